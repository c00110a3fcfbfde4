"""`ask` with no question: one question after another, with the model and the scene's worlds kept."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from physicsformer.core.errors import UserError, printable
from physicsformer.data.store import cache_folder

log = logging.getLogger(__name__)

HISTORY = 1000  # lines
LEAVING = ("quit", "exit", "q")


def converse(answer: Callable[[str], None], greeting: str) -> None:
    """Until the input ends. A refusal, or Ctrl-C, ends only its own question. Piped questions get no prompt."""
    typed, refused = sys.stdin.isatty(), 0
    if typed:
        log.info("%s\nAsk a question. The arrow keys bring back earlier ones, and Ctrl-D or 'quit' leaves.", greeting)
    with _history(typed):
        while True:
            try:
                if (question := input("? " * typed).strip()).lower() in LEAVING:
                    break
                if question:
                    answer(question)
            except EOFError:
                break
            except UserError as refusal:
                log.error("error: %s", printable(str(refusal)))
                refused += 1
            except KeyboardInterrupt:
                if not typed:
                    raise
                print()
    if refused and not typed:
        raise UserError(f"{refused} of the questions got no answer")


@contextmanager
def _history(typed: bool) -> Iterator[None]:
    """Importing readline is what gives `input` editing and history. Windows has none, and its console does both."""
    if not typed or sys.platform == "win32":
        yield
        return
    import readline

    file = cache_folder() / "history"
    readline.set_history_length(HISTORY)
    with suppress(OSError):
        readline.read_history_file(file)
    try:
        yield
    finally:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            readline.write_history_file(file)
