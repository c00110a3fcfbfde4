"""The units in which a picture tells lengths and times, and the grid that shows them."""

from typing import NamedTuple

import numpy as np
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from physicsformer.data.scene import Scene
from physicsformer.data.units import PIXELS
from physicsformer.report.worlds import palette as p
from physicsformer.report.worlds.pen import Pen, text_width

TICK_SIZE = 9
TICK_GAPS = (70, 32)  # dots between the ticks of x, and of y


class Unit(NamedTuple):
    name: str  # empty for the tracks' own, where nothing names it
    factor: float  # how many of it make one of the source's


def length_unit(scene: Scene) -> Unit:
    """The tracks' own; but metres where those are pixels, or have no name, and there is a scale."""
    return Unit("m", scene.metres) if scene.metres and scene.unit in ("", PIXELS) else Unit(scene.unit, 1.0)


def speed_text(scene: Scene, speed: float) -> str:
    unit = length_unit(scene)
    span, per = (1.0, "s") if scene.has_clock else (scene.frame_time, "frame")
    return f"{speed * unit.factor * span:.3g} {unit.name or 'units'}/{per}"


def moment_text(scene: Scene, time: float, longest: float) -> str:
    """With as many decimals as suit a picture that lasts `longest` seconds."""
    if scene.conventions.counts_in_frames or not scene.has_clock:
        return f"frame {scene.frame_at(time - scene.duration)}"
    return f"{time:.{int(np.clip(2 - np.floor(np.log10(longest or 1)), 0, 9))}f} s"


def draw_ticks(pen: Pen, box: Bbox, axis: int, ends: tuple[float, float], unit: str) -> None:
    """`ends` are the values at the box's left and right, or its bottom and top. The last tick has the unit."""
    (first, last), start, size = ends, box.min[axis], box.size[axis]
    ticks = MaxNLocator(max(int(size / TICK_GAPS[axis]), 2), steps=[1, 2, 5, 10], min_n_ticks=3).tick_values(
        *sorted(ends)
    )
    places = {value: (value - first) / (last - first) * size for value in map(float, ticks)}
    shown = [value for value, place in places.items() if 5 < place < size - 5]
    for value in shown:
        line = box.get_points().copy()
        line[:, axis] = start + places[value]
        pen.draw(Path(line), edge=p.mixed(p.GROUND, p.RULE, 0.35))
        label = f"{round(value, 12) + 0:.10g} {unit * (value == shown[-1])}".strip()
        if axis:
            pen.write(line[0] - (3, 0), label, p.FAINT_TEXT, min(TICK_SIZE, 30 / text_width(label, 1)), 1)
        else:
            pen.write(line[0] - (0, 9), label, p.FAINT_TEXT, TICK_SIZE, 0.5)
