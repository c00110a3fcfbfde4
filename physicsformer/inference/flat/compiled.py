"""Loops over single contacts are compiled on first use, and the machine code is kept beside the source."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Sums may be reordered, but NaN keeps its meaning: it marks what is absent or unseen."""
    options = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
    return cast(F, numba.njit(function, cache=True, nogil=True, **options))
