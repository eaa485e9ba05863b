"""A daemon's control socket, for any thread or process."""

import os
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from efda import _wire
from efda._channel import Channel
from efda._errors import Refusal, RefusedRows
from efda._events import SCORED_ROWS, Batch
from efda._keys import StrPath
from efda._target import Target
from efda.v1 import posteriors_pb2
from efda.v1.control_pb2 import Reply, Request

ModelFile = bytes | StrPath


class Connection:
    def __init__(self, target: Target, owner: object = None) -> None:
        """It keeps `owner` alive, so that a private daemon lasts as long as any handle on it."""
        self.target = target
        self._owner = owner
        self._local = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Connection, (self.target,)

    def channel(self) -> Channel:
        """This thread's own."""
        if getattr(self._local, "process", None) != os.getpid():
            self._local.channel = Channel(self.target)
            self._local.process = os.getpid()
        channel: Channel = self._local.channel
        return channel

    def new_channel(self) -> Channel:
        return Channel(self.target, self._owner)

    def close(self) -> None:
        self._local = threading.local()

    def ask(self, **query: Any) -> Reply:
        with self.channel() as channel:
            return channel.call(Request(**query)).reply

    def command(self, name: str, arguments: Mapping[str, Any], file: ModelFile = b"") -> Reply.Done:
        """Returns once it is on disk, having been applied once."""
        data = file if isinstance(file, bytes) else Path(file).read_bytes()
        size = _wire.MESSAGE_BYTES
        pieces = [data[first : first + size] for first in range(0, len(data), size)]

        with self.channel() as channel:
            fields: dict[str, Any] = {name: arguments, "origin": channel.number(1)}
            return channel.call(Request(**fields), pieces).reply.done

    def export(self, request: Request.Export, path: StrPath | None) -> bytes:
        with self.channel() as channel:
            data = b"".join(channel.call(Request(export=request)).attachments)
        if path is not None:
            _write(Path(path), data)
        return data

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


def _write(path: Path, data: bytes) -> None:
    """Whole or not at all, and for its owner alone: a model can hold events."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
