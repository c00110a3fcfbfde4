"""The one error that users are meant to see."""


class UserError(Exception):
    """Something the user can put right. Its message is one line that names the file, the place and the cause."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside a `UserError`."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
