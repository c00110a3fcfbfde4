"""Progress bars with the time left, on standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm:
    """A bar that shows only once the work has taken a moment, and redraws rarely in a log file."""
    return tqdm(items, desc=label, delay=1, mininterval=0.2 if sys.stderr.isatty() else 20, **options)
