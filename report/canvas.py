"""Colours, and writing a figure as a PNG or a GIF."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.animation import PillowWriter
from matplotlib.figure import Figure

from physicsformer.core.errors import UserError
from physicsformer.core.files import atomic

INKS = {
    "gray": "#8a8a8a", "red": "#d62728", "blue": "#2458d3", "green": "#2ca02c",
    "brown": "#8c564b", "purple": "#8e44ad", "cyan": "#17becf", "yellow": "#e3c414",
}  # fmt: skip


def is_animated(path: Path) -> bool:
    if path.suffix.lower() not in (".png", ".gif"):
        raise UserError(f"{path}: a picture's name must end in .png or .gif")
    return path.suffix.lower() == ".gif"


def save_still(path: Path, figure: Figure) -> None:
    with atomic(path) as scratch:
        figure.savefig(scratch, format="png")


def save_animation(path: Path, figure: Figure, draw: Callable[[int], None], count: int, fps: int) -> None:
    writer = PillowWriter(fps=fps)
    with atomic(path) as scratch, writer.saving(figure, scratch, dpi=70):
        for k in range(count):
            draw(k)
            writer.grab_frame()
            figure.set_layout_engine("none")  # laid out once, so that nothing jitters
