"""Puts arrays into protobuf messages as whole buffers.

The generated classes would visit each element, and copy a block several times. Serialised fields
can simply be joined, so these functions give pieces that are copied once, when they are sent.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda._errors import Invalid

Pieces = list[bytes | memoryview]

MESSAGE_BYTES = 64 << 20


def field(number: int, pieces: Pieces) -> Pieces:
    """A field of bytes, of packed numbers, or of a message."""
    return [_header(number, sum(map(len, pieces))), *pieces]


def buffer(array: NDArray[Any], dtype: str) -> Pieces:
    """The array's elements in row-major order."""
    return [np.ascontiguousarray(array, dtype).data.cast("B")] if array.size else []


def varints(codes: NDArray[Any], bound: int) -> Pieces:
    """Whole numbers below `bound`, all padded to the same length."""
    if bound <= 0x80:
        return buffer(codes, "u1")
    digits = codes[:, None] >> np.arange(0, bound.bit_length(), 7) & 0x7F
    digits[:, :-1] |= 0x80
    return buffer(digits, "u1")


def join(pieces: Pieces) -> bytes:
    message = b"".join(pieces)
    if len(message) > MESSAGE_BYTES:
        raise Invalid(f"a message of {len(message)} bytes; the limit is {MESSAGE_BYTES}")
    return message


@functools.lru_cache(maxsize=256)
def _header(number: int, size: int) -> bytes:
    return _varint(number << 3 | 2) + _varint(size)


def _varint(number: int) -> bytes:
    digits = []
    while number > 0x7F:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    digits.append(number)
    return bytes(digits)
