"""Which interfaces there are, and which cells exist."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from cell import ON_EVENTS, OPERATIONS, Cell

from ways import files, native, python
from ways.way import Way


@dataclass(frozen=True)
class Interface:
    about: str
    open: Callable[[Cell], AbstractContextManager[Way]]
    operations: tuple[str, ...]
    many_models: bool = False
    from_empty: tuple[str, ...] = ()  # The operations that cannot start from a taught model.


_WITH_MERGE = (*ON_EVENTS, "merge")
_BASIC = ("learn", "predict", "both")

OURS = {
    "feed": Interface(
        "the C++ client on the feed", native.feed, (*ON_EVENTS, "ids"), many_models=True
    ),
    "acknowledged": Interface(
        "the C++ client on the control socket, pipelined",
        native.acknowledged,
        tuple(OPERATIONS),
        many_models=True,
    ),
    "engine": Interface(
        "embedded, without storage", native.engine, tuple(OPERATIONS), many_models=True
    ),
    "files": Interface(
        "the efda command on CSV", files.commands, _WITH_MERGE, from_empty=("both",)
    ),
    "python": Interface(
        "the methods of Model, such as partial_fit", python.calls, _WITH_MERGE, many_models=True
    ),
    "python-feed": Interface("Model.publisher()", python.stream, ON_EVENTS),
    "python-trainer": Interface("Model.trainer()", python.stream, ON_EVENTS),
}
PEERS = {
    "vw-daemon": Interface(
        "Vowpal Wabbit's daemon, on prepared text, pipelined",
        native.wabbit_daemon,
        ("both",),
        from_empty=("both",),
    ),
    "vw-files": Interface(
        "Vowpal Wabbit on text, less the start of its interpreter",
        files.wabbit_commands,
        _BASIC,
        from_empty=("learn", "both"),
    ),
    "sklearn": Interface("scikit-learn's GaussianNB", python.bayes, _BASIC),
}
INTERFACES = OURS | PEERS

_MERGING_KINDS = ("lda", "qda", "rda", "pda", "efda")


def exists(cell: Cell) -> bool:
    interface = INTERFACES[cell.interface]
    return (
        cell.operation in interface.operations
        and (cell.models == 1 or interface.many_models)
        and (cell.operation != "merge" or cell.kind in _MERGING_KINDS)
    )


def as_run(cell: Cell) -> Cell:
    """With what its interface cannot choose."""
    if cell.operation in INTERFACES[cell.interface].from_empty:
        cell = replace(cell, taught=0)
    return replace(cell, block=1) if cell.interface == "vw-daemon" else cell
