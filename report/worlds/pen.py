"""Drawing straight onto Matplotlib's rasteriser, which is fast enough to make a film while a visitor waits.

Lengths are in dots from the lower left corner. A dot is `zoom` pixels.
"""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike
from PIL import Image


class Pen:
    def __init__(self, size: tuple[int, int], zoom: float) -> None:
        self._renderer = RendererAgg(round(size[0] * zoom), round(size[1] * zoom), 72 * zoom)
        self._to_pixels, self._style = Affine2D().scale(zoom), self._renderer.new_gc()
        self._style.set_capstyle("round")
        self._style.set_snap(False)

    def clip(self, window: Bbox | None) -> None:
        self._style.set_clip_rectangle(window and window.transformed(self._to_pixels))

    def paste(self, image: Image.Image, corner: ArrayLike) -> None:
        """Pixel for pixel, with its lower left at `corner`."""
        x, y = self._to_pixels.transform(corner).round()
        self._renderer.draw_image(self._style, x, y, np.asarray(image.convert("RGBA"))[::-1].copy())

    def draw(
        self,
        path: Path,
        fill: ColorType | None = None,
        edge: ColorType | None = None,
        width: float = 1.0,
        dashes: Sequence[float] | None = None,
    ) -> None:
        self._style.set_foreground(to_rgba(edge or "none"), isRGBA=True)
        self._style.set_linewidth(width if edge else 0)
        self._style.set_dashes(0, dashes)
        self._renderer.draw_path(self._style, path, self._to_pixels, to_rgba(fill) if fill else None)

    def write(
        self,
        at: ArrayLike,
        text: str,
        colour: ColorType,
        size: float,
        align: float = 0.0,
        bold: bool = False,
        halo: ColorType | None = None,
    ) -> None:
        """`at` is halfway up a small letter, and `align` of the way along the text."""
        letters = _letters(text, bold)
        start = np.subtract(at, (align * text_width(text, size, bold), 0.33 * size))
        placed = moved(letters, start, size)
        if halo:
            self.draw(placed, edge=halo, width=3)
        self.draw(placed, fill=colour)

    def save(self) -> Any:
        return self._renderer.copy_from_bbox(Bbox([(0, 0), self._renderer.get_canvas_width_height()]))

    def restore(self, saved: Any) -> None:
        self._renderer.restore_region(saved)

    def image(self) -> Image.Image:
        return Image.fromarray(np.asarray(self._renderer.buffer_rgba())).convert("RGB")


def text_width(text: str, size: float, bold: bool = False) -> float:
    return size * float(np.asarray(_letters(text, bold).vertices)[:, 0].max(initial=0))


def shortened(text: str, size: float, room: float, bold: bool = False) -> str:
    """On one line, and cut to fit."""
    text = " ".join(text.split())
    while len(text) > 2 and (width := text_width(text, size, bold)) > room:
        text = text[: min(len(text) - 2, int(len(text) * room / width))].rstrip() + "…"
    return text


def moved(path: Path, origin: ArrayLike, scale: float) -> Path:
    return Path(np.asarray(path.vertices) * scale + np.asarray(origin), path.codes)


def disc(centre: ArrayLike, radius: float) -> Path:
    return moved(Path.unit_circle(), centre, radius)


def polygon(corners: ArrayLike) -> Path:
    return Path(np.vstack([corners, np.asarray(corners)[:1]]), closed=True)


def rectangle(box: Bbox) -> Path:
    return polygon(box.corners()[[0, 1, 3, 2]])


def arrowhead(tip: np.ndarray, heading: np.ndarray, length: float) -> Path:
    along = heading / np.linalg.norm(heading) * length
    across = 0.48 * along[::-1] * (-1, 1)
    return polygon([tip, tip - along + across, tip - 0.75 * along, tip - along - across])


@lru_cache(maxsize=2048)
def _letters(text: str, bold: bool) -> Path:
    """Their outlines, one dot to the em. Nothing in the text is taken for markup."""
    font = FontProperties(family="DejaVu Sans", weight="bold" if bold else "normal")
    with warnings.catch_warnings(action="ignore"):  # a letter that the font lacks is drawn as a box
        vertices, codes = text_to_path.get_text_path(font, text, ismath=False)
    return Path(np.reshape(vertices, (-1, 2)) / text_to_path.FONT_SCALE, codes if len(codes) else None)
