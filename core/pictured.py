"""Values that a notebook shows with a picture."""

from base64 import b64encode
from collections.abc import Callable
from html import escape
from typing import Any, Self

PAINTER = "_painter"


class Pictured:
    """The API gives each value that it returns a painter. It is no field, so copies and pickles go without it."""

    def pictured(self, painter: Callable[[], bytes]) -> Self:
        """`painter` makes a PNG, and is called only when one is wanted."""
        vars(self)[PAINTER] = painter
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != PAINTER}

    def _repr_png_(self) -> bytes | None:
        if callable(painter := vars(self).get(PAINTER)):
            vars(self)[PAINTER] = painter()
        return vars(self).get(PAINTER)

    def _repr_html_(self) -> str | None:
        if (png := self._repr_png_()) is None:
            return None
        caption = escape(getattr(self, "text", "") or repr(self))
        source = f"data:image/png;base64,{b64encode(png).decode()}"
        return f'<p>{caption}</p><img alt="Its picture" style="max-width: 100%" src="{source}">'
