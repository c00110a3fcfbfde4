"""Loops over single contacts or pixels are compiled on first use, and the machine code is kept in the user's cache.

Sums may be reordered, but NaN keeps its meaning: it marks what is absent or unseen.
"""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import UserWideCacheLocator

F = TypeVar("F", bound=Callable[..., Any])

OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
SOURCES = r"core\.compiled|mechanics|video|model\.(?:prisms|contact_points)"  # a change in any other spares the cache


def compiled(function: F) -> F:
    """For a function that makes no array, and that only compiled functions call.

    It need not count references, which would take most of its time, and it has no entry from Python to compile.
    """
    return compile_cached(function, _nrt=False, no_cpython_wrapper=True)


def compiled_with_arrays(function: F) -> F:
    return compile_cached(function)


def compile_cached(function: F, **options: bool) -> F:
    """Where the cache cannot be written, each process compiles for itself."""
    can_keep = BySource.from_function(function, inspect.getfile(function)) is not None
    usual, numba.config.CACHE_LOCATOR_CLASSES = numba.config.CACHE_LOCATOR_CLASSES, f"{__name__}.{BySource.__name__}"
    try:
        dispatcher = numba.njit(function, cache=can_keep, no_cfunc_wrapper=True, **OPTIONS | options)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = usual
    # Or it would be compiled once more for each constant that a caller passes.
    typed = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, named: typed(tuple(map(numba.types.unliteral, types)), named)
    return cast(F, dispatcher)


class BySource(UserWideCacheLocator):
    """numba watches a function's own file only. This gives a new folder whenever a file that it draws on changes."""

    def get_cache_path(self) -> str:
        usual = os.path.expanduser("~/.cache/physicsformer/compiled")  # noqa: PTH111 (a user may have no home)
        return str(Path(numba.config.CACHE_DIR or usual, fingerprint(Path(self._py_file))))


@cache
def fingerprint(file: Path) -> str:
    """Of a file, and of all the files with compiled code or its constants that it imports, directly or not."""
    text = file.read_text(encoding="utf-8")
    imported = re.findall(rf"^from (physicsformer\.(?:{SOURCES})[\w.]*) import", text, re.MULTILINE)
    others = [fingerprint(Path(str(sys.modules[name].__file__))) for name in imported]
    return hashlib.sha256("".join([text, *others]).encode()).hexdigest()[:20]
