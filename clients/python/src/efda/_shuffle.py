"""An order for the rows of `fit` that depends only on what they are.

The default kind learns row by row. scikit-learn expects the same model from any order of the same
rows, and from a row of weight 3 as from three copies of it.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from efda._features import Features
from efda._sparse import Sparse
from efda._texts import Texts

_Hashes = NDArray[np.uint64]
_Rows = NDArray[np.intp]

# Whole weights become copies while that makes at most so many rows, or ten times those given.
_MOST_COPIES = 100_000
_LEAST_ORDERED_ROWS = 32


def is_in_order(features: Features) -> bool:
    """Whether a number or a time rises through the rows, so that their order means something."""
    if len(features) < _LEAST_ORDERED_ROWS:
        return False
    columns = [*features.numbers.T] if isinstance(features.numbers, np.ndarray) else []
    columns += [np.array(texts.values, object)[texts.codes] for _, texts in features.texts]
    return any(_rises(one[:_LEAST_ORDERED_ROWS]) and _rises(one) for one in columns)


def shuffled(
    features: Features, labels: Texts, weights: NDArray[np.float64] | None
) -> tuple[_Rows, NDArray[np.float64] | None]:
    """The rows to learn, in order, and their weights."""
    rows = np.arange(len(features))
    hashes = _mixed(_of_features(features) + _of_texts(labels))
    if weights is not None and _are_few_copies(weights):
        rows, weights = rows.repeat(weights.astype(np.intp)), None
    if weights is not None:
        hashes = _mixed(hashes + _of_numbers(weights))

    # Each copy of a row gets a place of its own.
    rows = rows[hashes[rows].argsort(kind="stable")]
    copy = np.arange(len(rows)) - np.searchsorted(hashes[rows], hashes[rows])
    rows = rows[_mixed(hashes[rows] + copy.astype(np.uint64)).argsort(kind="stable")]
    return rows, None if weights is None else weights[rows]


def taken(features: Features, rows: _Rows) -> Features:
    return replace(
        features,
        numbers=features.numbers[rows],
        texts=[(name, replace(one, codes=one.codes[rows])) for name, one in features.texts],
        sparse=[(name, _taken_vectors(one, rows)) for name, one in features.sparse],
        index=None,
    )


def _rises(column: NDArray[Any]) -> bool:
    earlier, later = column[:-1], column[1:]
    return bool((later >= earlier).all() and (later > earlier).mean() > 0.5)


def _are_few_copies(weights: NDArray[np.float64]) -> bool:
    are_counts = ((weights >= 0) & (weights == weights.round())).all()
    return bool(are_counts and weights.sum() <= max(_MOST_COPIES, 10 * len(weights)))


def _taken_vectors(vectors: Sparse, rows: _Rows) -> Sparse:
    lengths = np.diff(vectors.starts)[rows]
    starts = np.append(0, lengths.cumsum())
    entries = np.arange(starts[-1]) + (vectors.starts[rows] - starts[:-1]).repeat(lengths)
    return Sparse(starts, vectors.indices[entries], vectors.values[entries], vectors.tokens)


def _mixed(bits: _Hashes) -> _Hashes:
    """The last step of Steele, Lea and Flood's SplitMix64."""
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def _of_numbers(numbers: NDArray[Any]) -> _Hashes:
    floats: NDArray[np.float64] = np.nan_to_num(numbers.astype(float) + 0.0, nan=np.pi)
    return floats.view(np.uint64)


def _of_bytes(values: Sequence[bytes]) -> _Hashes:
    return np.fromiter(map(zlib.crc32, values), np.uint64, len(values))


def _of_texts(texts: Texts) -> _Hashes:
    return _of_bytes(texts.values).take(texts.codes)


def _of_vectors(vectors: Sparse) -> _Hashes:
    tokens = (
        vectors.indices if vectors.tokens is None else _of_bytes(vectors.tokens)[vectors.indices]
    )
    entries = _mixed(_mixed(tokens.astype(np.uint64)) + _of_numbers(vectors.values))
    sums: _Hashes = np.diff(np.append(np.uint64(0), entries.cumsum())[vectors.starts])
    return sums


def _of_features(features: Features) -> _Hashes:
    numbers = features.numbers
    hashes = np.zeros(len(features), np.uint64)
    for column in numbers.T if isinstance(numbers, np.ndarray) else ():
        hashes = _mixed(hashes + _of_numbers(column))
    if not isinstance(numbers, np.ndarray):
        hashes = _of_vectors(Sparse.of_scipy(numbers))
    for _, texts in features.texts:
        hashes = _mixed(hashes + _of_texts(texts))
    for _, vectors in features.sparse:
        hashes = _mixed(hashes + _of_vectors(vectors))
    return hashes
