"""What can go wrong, by cause."""

from collections.abc import Sequence
from dataclasses import dataclass

from efda.v1 import control_pb2 as control


class Error(Exception):
    """The base of this package's errors."""


class Invalid(Error, ValueError):
    """Input, a name or a setting that makes no sense, or is past a limit."""


class NotFound(Error, LookupError):
    """There is no such model or class."""


class AlreadyExists(Error):
    """The name is taken."""


class Forbidden(Error, PermissionError):
    """The key, or the lack of one, does not allow this."""


class Unavailable(Error, ConnectionError):
    """There is no daemon, or it has not answered in time."""


@dataclass(frozen=True)
class Refusal:
    """A row that the daemon did not take or, if `rows` is more than 1, a run of them."""

    row: int  # Its position among the rows that were given, from 0.
    column: str | None
    cause: str  # Such as "bad_value".
    message: str
    rows: int = 1

    @classmethod
    def of(cls, refusal: control.Refusal, row: int) -> "Refusal":
        cause = cause_name(refusal.cause)
        return cls(row, refusal.column or None, cause, refusal.message, refusal.rows)

    def __str__(self) -> str:
        last = self.row + self.rows - 1
        place = f"row {self.row}" if self.rows == 1 else f"rows {self.row} to {last}"
        return (
            f"{place}, {self.column}: {self.message}" if self.column else f"{place}: {self.message}"
        )


class RefusedRows(Invalid):
    """Some rows were refused. The others were taken, so do not send them again."""

    def __init__(self, refusals: Sequence[Refusal], refused: int, total: int) -> None:
        super().__init__(refusals, refused, total)
        self.refusals = list(refusals)
        self.refused = refused  # On the feed, this may count more than are listed.
        self.total = total

    def __str__(self) -> str:
        lines = [f"{self.refused} of {self.total} rows refused", *map(str, self.refusals[:5])]
        if len(self.refusals) > 5:
            lines.append(f"and {len(self.refusals) - 5} more, in this error's `refusals`")
        return "\n  ".join(lines)


def cause_name(cause: int) -> str:
    known = cause in control.Cause.values()
    return control.Cause.Name(cause).removeprefix("CAUSE_").lower() if known else "unspecified"


def error_of(error: control.Error) -> Error:
    kinds: dict[int, type[Error]] = {
        control.CAUSE_NOT_FOUND: NotFound,
        control.CAUSE_ALREADY_EXISTS: AlreadyExists,
        control.CAUSE_FORBIDDEN: Forbidden,
        control.CAUSE_OUT_OF_ORDER: Unavailable,  # The daemon has lost its state.
    }
    return kinds.get(error.cause, Invalid)(error.message)
