"""Clients made of pyzmq and the .proto files alone."""

import numpy as np
import zmq

from efda.v1 import control_pb2, events_pb2, posteriors_pb2
from support.waiting import PATIENCE_SECONDS


def events(numbers, labels=None, *, ids=None, origin=None, **fields):
    """An Events message. `origin` is a producer and a sequence number."""
    numbers = np.asarray(numbers, dtype="<f8")
    message = events_pb2.Events(rows=len(numbers), numbers={"float64": numbers.tobytes()}, **fields)
    for column, texts in ((message.labels, labels), (message.ids, ids)):
        if texts is not None:
            column.values.extend(str(text).encode() for text in texts)
    if origin:
        message.origin.producer, message.origin.sequence = origin
    return message


def late_labels(ids, labels, **fields):
    """An Events message without features."""
    return events(np.empty((len(ids), 0)), labels, ids=ids, **fields)


def retraction(ids, **fields):
    return late_labels(ids, None, retract=True, **fields)


def probabilities(messages):
    """The rows of Posteriors messages that have the same classes."""
    blocks = [np.frombuffer(m.probabilities.float32, "<f4").reshape(m.rows, -1) for m in messages]
    return np.vstack(blocks)


def cause(message):
    """That of an Error or a Refusal, such as "bad_value"."""
    return control_pb2.Cause.Name(message.cause).removeprefix("CAUSE_").lower()


class Control:
    def __init__(self, socket):
        self.socket = socket

    def send(self, *attachments, **fields):
        self.socket.send_multipart(
            [control_pb2.Request(**fields).SerializeToString(), *attachments]
        )

    def receive(self):
        return control_pb2.Reply.FromString(self.socket.recv_multipart()[0])

    def call(self, *attachments, **fields):
        """As in call(show={"model": "m"})."""
        self.send(*attachments, **fields)
        return self.receive()

    def download(self, transfer_id, **export):
        """The last reply, and the model file so far."""
        file = b""
        while True:
            self.send(export=export, transfer={"id": transfer_id, "offset": len(file)})
            head, *pieces = self.socket.recv_multipart()
            reply = control_pb2.Reply.FromString(head)
            file += b"".join(pieces)
            if not reply.done.more:
                return reply, file

    def upload(self, transfer_id, file, piece_bytes, **command):
        """The reply to the last piece, or the first error."""
        for offset in range(0, len(file), piece_bytes):
            end = offset + piece_bytes
            transfer = {"id": transfer_id, "offset": offset, "more": end < len(file)}
            reply = self.call(file[offset:end], transfer=transfer, **command)
            if reply.HasField("error"):
                break
        return reply

    def learn(self, message, **fields):
        reply = self.call(learn={"events": message, **fields})
        assert reply.HasField("outcome"), reply
        return reply.outcome


class Feed:
    """Loses nothing: it waits for the daemon's subscription, and blocks when the queue is full."""

    def __init__(self, socket):
        self.socket = socket
        assert socket.recv() == b"\x01"

    def send(self, message):
        self.socket.send(message.SerializeToString())


class Subscriber:
    """Its subscription is live once it is made."""

    def __init__(self, socket, model):
        self.socket = socket
        socket.subscribe(f"{model}/")
        self.greeting = self.receive()

    def receive(self):
        topic, body = self.socket.recv_multipart()
        message = posteriors_pb2.Posteriors.FromString(body)
        assert topic == f"{message.model}/".encode()
        return message

    def take(self, rows):
        """The messages that hold the next `rows` posteriors."""
        messages = []
        while sum(message.rows for message in messages) < rows:
            if (message := self.receive()).rows > 0:
                messages.append(message)
        return messages


class Sockets:
    """Makes the clients. Keyword arguments are ZeroMQ socket options."""

    def __init__(self):
        self._context = zmq.Context()
        self._sockets = []

    def close(self):
        for socket in self._sockets:
            socket.close(linger=0)
        self._context.term()

    def open(self, kind, endpoint=None, **options):
        socket = self._context.socket(kind)
        self._sockets.append(socket)

        patience = 1000 * PATIENCE_SECONDS
        defaults = {"linger": 0, "rcvtimeo": patience, "sndtimeo": patience, "reconnect_ivl": 20}
        for name, value in (defaults | options).items():
            setattr(socket, name, value)
        if endpoint:
            socket.connect(endpoint)
        return socket

    def control(self, daemon, kind=zmq.DEALER, **options):
        return Control(self.open(kind, daemon.status()["control"], **options))

    def feed(self, daemon, **options):
        return Feed(self.open(zmq.XPUB, daemon.status()["feed"], xpub_nodrop=1, **options))

    def subscriber(self, daemon, model="default", **options):
        return Subscriber(self.open(zmq.SUB, daemon.status()["posteriors"], **options), model)
