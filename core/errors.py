"""The one error that users are meant to see."""

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class UserError(Exception):
    """Something the user can put right. Its message is one line that names the file, the place and the cause."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside a `UserError`."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def system_fault(error: OSError, path: Path | str) -> str:
    name = str(error.filename or path)
    return f"{name if len(name) < 300 else name[:100] + '...'}: {error.strerror or error}"


def printable(text: str) -> str:
    """With control characters spelled out, so that a user's text cannot send escape codes to a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def nearest(word: str, valid: Iterable[str]) -> str:
    return f"the nearest is {difflib.get_close_matches(word, list(valid), n=1, cutoff=0)[0]!r}"


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """A fault in the code of a user's `file`, as one line."""
    try:
        yield
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) == file]
        place = f"{file}, line {lines[-1]}" if lines else file
        raise UserError(f"{place}: {type(error).__name__}: {first_line(error)}") from error
