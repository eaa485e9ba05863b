"""Which of a model's features an array, a sparse matrix or a list of texts stands for."""

from collections.abc import Sequence

from efda._features import MOST_FEATURES
from efda._schema import MATRIX, Schema, number_of

# These model the covariance of numbers, and would only count the entries of a sparse feature.
_GAUSSIAN_KINDS = ("lda", "qda", "rda", "pda", "fda", "mda")


def text_feature(schema: Schema, name: str | None) -> str | None:
    """The feature that a lone column of texts is, if that is clear."""
    if name not in schema.types and (name or len(schema.types) != 1):
        schema.refresh()
    if not schema.types or name in schema.types:
        return name or "text"
    if len(schema.types) == 1 and not schema.numeric():
        return next(iter(schema.types))
    return _only(schema, "text")


def sparse_feature(
    schema: Schema, width: int, names: Sequence[str], is_learned: bool
) -> str | None:
    """The feature that a sparse matrix is. None if each of its columns is a feature."""
    if not schema.may_be_sparse(MATRIX) and list(schema.types.values()) != ["sparse"]:
        schema.refresh()
    if schema.may_be_sparse(MATRIX):
        return MATRIX

    if any(name in schema.types for name in names) or _has_numbered(schema):
        return None
    if not names and (numeric := schema.numeric()):
        return None if len(numeric) == width else _only(schema, "sparse")
    if declared := _only(schema, "sparse"):
        return declared
    if schema.kind in _GAUSSIAN_KINDS and width <= MOST_FEATURES:
        return None

    if is_learned:
        schema.expect_sparse(MATRIX)
        schema.width_in_place = None
    return MATRIX


def has_matrix(schema: Schema) -> bool:
    """Whether the model has a sparse matrix in place of the features x0, x1, ..."""
    schema.refresh()
    return schema.may_be_sparse(MATRIX) and not _has_numbered(schema)


def array_features(schema: Schema, width: int, is_learned: bool, is_numbered: bool) -> list[str]:
    """The features that an array's columns are. Empty if the daemon needs no names for them.

    With `is_numbered`, they are x0, x1, ..., whatever else the model has.
    """
    if width == schema.width_in_place:
        return []
    if not (is_learned and schema.is_new_to_feed and schema.is_empty()):
        schema.refresh()

    names = _by_position(schema, width, is_numbered)
    if names and names != schema.numeric():
        return names
    schema.width_in_place = width if schema.types or is_learned else None
    return []


def numeric_features(schema: Schema, width: int) -> list[str]:
    """The model's numeric features if there are so many, or else x0, x1, ..."""
    if len(schema.numeric()) != width:
        schema.refresh()
    return schema.numeric() if len(schema.numeric()) == width else _numbered(width)


def prepare_for_feed(schema: Schema) -> None:
    """Asks now, so that a publisher of arrays need not wait for a daemon that is down."""
    schema.refresh()
    schema.is_new_to_feed = schema.is_empty()
    numeric = schema.numeric()
    if numeric and _by_position(schema, len(numeric), is_numbered=False) in ([], numeric):
        schema.width_in_place = len(numeric)


def _by_position(schema: Schema, width: int, is_numbered: bool) -> list[str]:
    numeric, numbered = schema.numeric(), _numbered(width)
    fits_order = len(schema.order) == width
    if not schema.types:  # Though rows may be on their way.
        return list(schema.order) if fits_order and schema.was_displaced else []
    if is_numbered or set(numeric) == set(numbered):
        return numbered
    if not numeric and schema.may_be_sparse(MATRIX):
        return numbered

    if len(numeric) == width:
        ordered = list(filter(set(numeric).__contains__, schema.order))
        return ordered if schema.was_displaced and len(ordered) == width else []
    if fits_order and not schema.types.keys().isdisjoint(schema.order):
        return list(schema.order)

    # Features that are simply fewer than the columns mean a wrong array, which is refused.
    has_holes = list(schema.types) != numbered[: len(numeric)]
    return numbered if has_holes and schema.types.keys() <= set(numbered) else []


def _numbered(width: int) -> list[str]:
    return [f"x{place}" for place in range(width)]


def _has_numbered(schema: Schema) -> bool:
    return any(number_of(name) is not None for name in schema.types)


def _only(schema: Schema, wanted: str) -> str | None:
    """The feature of that type, if there is just one."""
    names = [name for name, kind in schema.types.items() if kind == wanted]
    return names[0] if len(names) == 1 else None
