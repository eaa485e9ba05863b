"""CURVE keys, from the files of `efda keygen`."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import zmq

from efda._errors import Invalid

StrPath = str | os.PathLike[str]

_KEY = re.compile(rb"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}")
_SECRET_PREFIX = b"secret "


@dataclass(frozen=True)
class Keys:
    """Holds the secret's path and not the secret, so that a pickled client does not either."""

    secret_file: Path
    server: bytes = field(repr=False)

    @classmethod
    def of(cls, key: StrPath | None, server_key: StrPath | None) -> "Keys | None":
        if key is None and server_key is None:
            return None
        if key is None or server_key is None:
            raise Invalid("give both key and server_key, or neither")
        return cls(Path(key).expanduser().absolute(), _public_key(server_key))

    def secure(self, socket: "zmq.Socket[bytes]") -> None:
        secret = _secret_key(self.secret_file)
        socket.curve_serverkey = self.server
        socket.curve_publickey = zmq.curve_public(secret)
        socket.curve_secretkey = secret


def _secret_key(path: Path) -> bytes:
    prefix, found, key = path.read_bytes().strip().partition(_SECRET_PREFIX)
    if prefix or not found or not _KEY.fullmatch(key):
        raise Invalid(f"{path} is not a secret key file from efda keygen")
    if path.stat().st_mode & 0o077:
        raise Invalid(f"others can read the secret key {path}; give it the mode 0600")
    return key


def _public_key(given: StrPath) -> bytes:
    text = os.fsencode(given)
    if text.startswith(_SECRET_PREFIX):
        raise Invalid("a secret key was given in place of a public one")

    # A path can look like a key.
    if _KEY.fullmatch(text) and not text.endswith(b".pub") and not os.path.exists(text):
        return text
    key = Path(given).expanduser().read_bytes().strip()
    if not _KEY.fullmatch(key):
        raise Invalid(f"{given} is not a public key file from efda keygen")
    return key
