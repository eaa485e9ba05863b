"""The daemon's service, in this process. Programs use efda.embedded()."""

class Engine:
    def call(self, frames: list[bytes], /) -> list[bytes]:
        """A control request and its attachments, and the same of its reply."""

    def learn_one(self, model: str, x: object, label: str, weight: float | None) -> bytes | None:
        """None if x is not plain numbers and texts. Otherwise a Reply: empty if all is well."""

    def predict_one(
        self, model: str, x: object
    ) -> tuple[list[str], list[float], int | None] | None:
        """The classes, their probabilities and the decision. None if it takes a request."""

    def listen(self, listens: bool, /) -> None: ...
    def take_published(self) -> list[tuple[str, bytes, int]]:
        """Each message's topic, bytes and rows."""
