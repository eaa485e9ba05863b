"""The way to some models, for any thread or process."""

import os
import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from efda import _wire
from efda._channel import Channel, Inbox, Response
from efda._errors import NotFound, Refusal, RefusedRows, Unavailable
from efda._events import SCORED_ROWS, Batch
from efda._files import ModelFile, reading
from efda.v1 import posteriors_pb2
from efda.v1.control_pb2 import Reply, Request

if TYPE_CHECKING:
    from efda_native.engine import Engine

_PIECE_BYTES = 4 << 20


class Connection(ABC):
    engine: "Engine | None" = None  # If the models are in this process.
    is_heard = False  # That engine has subscribers, so what it publishes must be passed on.

    def __init__(self) -> None:
        self._local = threading.local()

    @abstractmethod
    def new_channel(self) -> Channel:
        """One that keeps the models alive."""

    @abstractmethod
    def subscribe(self, model: str, topic: str) -> Inbox:
        """Returns once it is live."""

    @abstractmethod
    def delete_with(self, owner: object, model: str) -> None:
        """Deletes the model when `owner` goes."""

    @abstractmethod
    def _own_channel(self) -> Channel: ...

    def channel(self) -> Channel:
        """This thread's own."""
        if getattr(self._local, "process", None) != os.getpid():
            self._local.channel = self._own_channel()
            self._local.process = os.getpid()
        channel: Channel = self._local.channel
        return channel

    def close(self) -> None:
        self._local = threading.local()

    def ask(self, **query: Any) -> Reply:
        with self.channel() as channel:
            return channel.call(Request(**query)).reply

    def command(self, name: str, arguments: Mapping[str, Any]) -> Reply.Done:
        """Returns once it is on disk, having been applied once."""
        with self.channel() as channel:
            fields: dict[str, Any] = {name: arguments, "origin": channel.number(1)}
            while (done := channel.call(Request(**fields)).reply.done).more:
                continue
            return done

    def upload(self, name: str, arguments: Mapping[str, Any], file: ModelFile) -> Reply.Done:
        """A command that takes a model file."""
        fields: dict[str, Any] = {name: arguments, "transfer": _new_transfer()}
        request = Request(**fields)
        with reading(file) as source:
            piece = source.read(_PIECE_BYTES)
            while piece and (following := source.read(_PIECE_BYTES)):
                request.transfer.more = True
                self._call_for_piece(request, [piece])
                request.transfer.offset += len(piece)
                piece = following

        with self.channel() as channel:
            request.transfer.more = False
            request.origin.CopyFrom(channel.number(1))
            return channel.call(request, [piece]).reply.done

    def download(self, export: Request.Export) -> Iterator[bytes]:
        """The pieces of a model file."""
        request = Request(export=export, transfer=_new_transfer())
        while True:
            reply, pieces = self._call_for_piece(request, [])
            yield from pieces
            if not reply.done.more:
                return
            request.transfer.offset += sum(map(len, pieces))

    def _call_for_piece(self, request: Request, attachments: list[bytes]) -> Response:
        try:
            with self.channel() as channel:
                return channel.call(request, attachments)
        except NotFound as error:
            if request.transfer.offset == 0:
                raise
            raise Unavailable(
                f"the transfer broke off after {request.transfer.offset} bytes, as it does if the "
                f"daemon restarts or nothing moves for a minute; start it again ({error})"
            ) from None

    def predict(
        self, batch: Batch, settings: dict[str, str], first_draw: int | None = None
    ) -> list[posteriors_pb2.Posteriors]:
        replies = []
        cuts = list(batch.cuts(SCORED_ROWS))
        with self.channel() as channel:
            for rows in cuts:
                while channel.is_full():
                    replies.append(channel.receive().reply)
                draw = None if first_draw is None else first_draw + rows.start
                options = Request.Predict(settings=settings, first_draw=draw).SerializeToString()
                events = _wire.field(Request.Predict.EVENTS_FIELD_NUMBER, batch.encode(rows))
                channel.send(_wire.field(Request.PREDICT_FIELD_NUMBER, [*events, options]))
            while channel.pending:
                replies.append(channel.receive().reply)

        refusals = [
            Refusal.of(refusal, rows.start + refusal.row)
            for rows, reply in zip(cuts, replies, strict=True)
            for refusal in reply.outcome.refusals
        ]
        if refusals:
            raise RefusedRows(refusals, len(refusals), len(batch))
        return [message for reply in replies for message in reply.outcome.posteriors]


def _new_transfer() -> Request.Transfer:
    return Request.Transfer(id=secrets.randbits(64))
