"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Something the user can put right. Its message is one line that names the file, the place and the cause."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside a `UserError`."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def nearest(word: str, valid: Iterable[str]) -> str:
    return f"the nearest is {difflib.get_close_matches(word, list(valid), n=1, cutoff=0)[0]!r}"
