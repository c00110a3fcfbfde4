"""Progress bars with the time left, on standard error."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")
R = TypeVar("R")


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm:
    """A bar that shows only once the work has taken a moment, and redraws rarely in a log file."""
    interval = 0.2 if sys.stderr.isatty() else 20
    return tqdm(items, desc=label, delay=1, mininterval=interval, disable=not speaks(), **options)


def speaks() -> bool:
    """Of several launched processes, only the first reports; and no worker does."""
    return os.environ.get("RANK", "0") == "0" and multiprocessing.parent_process() is None


def in_batches(work: Callable[[Sequence[T]], Iterable[R]], items: Sequence[T], size: int, label: str) -> Iterator[R]:
    with progress(None, label, total=len(items), unit="scene") as bar:
        for start in range(0, len(items), size):
            yield from work(items[start : start + size])
            bar.update(min(size, len(items) - start))
