"""Several faults of one input, reported together so that the user mends them in one pass."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from physicsformer.core.errors import UserError

SHOWN = 5  # in the one-line message


class Problems(UserError):
    """`each` has a line for every fault."""

    def __init__(self, each: Sequence[str]) -> None:
        self.each = tuple(dict.fromkeys(each))
        super().__init__(self.each)

    def __str__(self) -> str:
        rest = len(self.each) - SHOWN
        return " | ".join(self.each[:SHOWN]) + f" | and {rest} more" * (rest > 0)


class Checks:
    """Runs independent checks to the end, whichever of them fail."""

    def __init__(self) -> None:
        self.found: list[str] = []

    @contextmanager
    def one(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.found += error.each if isinstance(error, Problems) else [str(error)]

    def require_passed(self) -> None:
        if self.found:
            raise Problems(self.found)
