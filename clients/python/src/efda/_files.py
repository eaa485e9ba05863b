"""Model files, read and written a piece at a time."""

import contextlib
import io
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from efda._keys import StrPath

Destination = StrPath | IO[bytes]
ModelFile = bytes | Destination

_MAGIC = b"EFDAMODL"


def reading(file: ModelFile) -> contextlib.AbstractContextManager[IO[bytes]]:
    """A file that was open already stays so."""
    if isinstance(file, bytes):
        return io.BytesIO(file)
    if isinstance(file, str | os.PathLike):
        return open(file, "rb")
    return contextlib.nullcontext(file)


def writing(file: Destination) -> contextlib.AbstractContextManager[IO[bytes]]:
    """A pipe or a device stays what it is, and a file that was open already stays so."""
    if not isinstance(file, str | os.PathLike):
        return contextlib.nullcontext(file)

    path = Path(file)
    if path.is_file():
        with open(path, "rb") as earlier:
            if earlier.read(len(_MAGIC)) not in (b"", _MAGIC):
                raise FileExistsError(
                    f"{path} exists and is not a model file, so it is left as it is"
                )
    return open(path, "wb") if path.exists() and not path.is_file() else _replacing(path)


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Whole or not at all, and for its owner alone: a model can hold events."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
