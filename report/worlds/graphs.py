"""Each tracked coordinate against time: dots as tracked, and a line as fitted. Lengths on the page are in dots.

Shapes: S steps, T frames, N objects.
"""

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Bbox
from PIL import Image

from physicsformer.data.scene import Scene
from physicsformer.mechanics.worlds.trajectories import Trajectories
from physicsformer.report.worlds import palette as p
from physicsformer.report.worlds.axes import draw_ticks, length_unit
from physicsformer.report.worlds.panel import called, resampled
from physicsformer.report.worlds.pen import Pen, disc, rectangle, shortened, text_width

LEFT, RIGHT, HEAD, HEIGHT, FOOT, ROW = 34, 14, 26, 130, 20, 16
NARROWEST = 400  # of a graph that stands beside another
MOST_DOTS = 200  # of one object
LONGEST_NAME = 150


def graphs(scene: Scene, fitted: Trajectories, y_down: bool, width: int, zoom: float) -> Image.Image:
    columns = max(min(len(scene.axes), width // NARROWEST), 1)
    key, cell = _key_places(scene, width), np.array([width / columns, HEAD + HEIGHT + FOOT])
    height = int(cell[1] * len(scene.axes) / columns + ROW * (key[-1][1] + 1) + 6)
    pen = Pen((width, height), zoom)
    pen.draw(rectangle(Bbox([(0, 0), (width, height)])), p.PAPER)
    for k, name in enumerate(scene.axes):
        left, top = cell[0] * (k % columns), height - cell[1] * (k // columns)
        box = Bbox([(left + LEFT, top - HEAD - HEIGHT), (left + cell[0] - RIGHT, top - HEAD)])
        _draw_graph(pen, box, scene, fitted, name, y_down)
    for (x, row, name), colour in zip(key, p.colours(scene.bodies), strict=True):
        y = ROW * (key[-1][1] - row + 0.5) + 4
        pen.draw(disc((x + 4, y), 4), colour, p.ink(colour))
        pen.write((x + 12, y), name, p.TEXT, 10.5)
    return pen.image()


def _draw_graph(pen: Pen, box: Bbox, scene: Scene, fitted: Trajectories, name: str, y_down: bool) -> None:
    assert fitted.times is not None
    axis, unit, times = "xy".index(name), length_unit(scene), scene.frame_times
    seen = scene.in_source_units(scene.tracks)[..., axis] * unit.factor  # [T, N]
    fit = fitted.positions[..., axis] * unit.factor  # [S, N]
    low, high = np.nanmin(seen), np.nanmax(seen)
    room = 0.08 * max(high - low, 2 * scene.bodies[0].extents[0] * scene.scale * unit.factor)
    ends = (high + room, low - room) if axis and y_down else (low - room, high + room)
    span = np.array([-0.02, 1.02]) * (scene.duration or scene.frame_time)

    def place(when: np.ndarray, values: np.ndarray) -> np.ndarray:
        return box.min + box.size * np.c_[(when - span[0]) / np.ptp(span), (values - ends[0]) / (ends[1] - ends[0])]

    pen.draw(rectangle(box), p.GROUND)
    clock = span if scene.has_clock else scene.first_frame + span / scene.frame_time
    draw_ticks(pen, box, 0, (clock[0], clock[1]), "s" if scene.has_clock else "frames")
    draw_ticks(pen, box, 1, ends, unit.name)
    residuals = seen - resampled(fitted.times, fit, times)
    residual = np.sqrt(np.ma.masked_invalid(residuals**2).mean())
    title = f"{name} against time"
    pen.write((box.x0, box.y1 + 10), title, p.TEXT, 11.5, bold=True)
    pen.write((box.x1, box.y1 + 10), f"dots tracked, line fitted; RMS {residual:.2g} {unit.name}", p.FAINT_TEXT, 10, 1)
    pen.clip(box)
    for colour, dots, line in zip(p.colours(scene.bodies), seen.T, fit.T, strict=True):
        rows = np.flatnonzero(~np.isnan(dots))
        rows = rows[:: len(rows) // MOST_DOTS + 1]
        for centre in place(times[rows], dots[rows]):
            pen.draw(disc(centre, 2.1), (p.ink(colour), 0.4))
        pen.draw(Path(place(fitted.times, line)), edge=p.mixed(p.ink(colour), p.TEXT, 0.35), width=1)
    pen.clip(None)


def _key_places(scene: Scene, width: int) -> list[tuple[float, int, str]]:
    """For each object's name, where it starts and its row."""
    places, x, row = [], float(LEFT), 0
    for body in scene.bodies:
        name = shortened(called(body.name), 10.5, LONGEST_NAME)
        if x + (length := text_width(name, 10.5) + 26) > width:
            x, row = LEFT, row + 1
        places.append((x, row, name))
        x += length
    return places
