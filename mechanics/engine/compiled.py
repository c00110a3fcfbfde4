"""Loops over single contacts are compiled on first use, and the machine code is kept beside the source.

Sums may be reordered, but NaN keeps its meaning: it marks what is absent or unseen. numba notices a change to a
function's own file only, so after editing one that others call, delete `__pycache__`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

OPTIONS = {"cache": True, "nogil": True, "fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}


def compiled(function: F) -> F:
    """For a function that makes no array. It need not count references, which would take most of its time."""
    return cast(F, numba.njit(function, _nrt=False, **OPTIONS))


def compiled_with_arrays(function: F) -> F:
    return cast(F, numba.njit(function, _nrt=True, **OPTIONS))
