"""Where a scene lies in its panel, and what stands still there: axes, bounds, regions and fixed bodies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from physicsformer.data.scene import Place, Scene
from physicsformer.report.worlds import palette as p
from physicsformer.report.worlds.panel import Panel, stretch
from physicsformer.report.worlds.pen import Pen, disc, polygon, rectangle

SQUARE, WIDE = 392, 512  # the width in dots of a stage that is about as high, and of a lower one
LOWEST = 0.45  # of its width
MARGIN = 22
WIDEST_VIEW = 70  # in object widths. A world is followed this far, or as far as the scene itself reaches


@dataclass(frozen=True)
class Stage:
    box: Bbox  # in dots
    centre: np.ndarray  # in the user's units
    scale: float  # dots in one of them
    y_down: bool

    @classmethod
    def around(cls, scene: Scene, panels: Sequence[Panel], y_down: bool) -> Self:
        low, high = _extent(scene, panels)
        shape = (high - low)[1] / (high - low)[0]
        is_wide = shape < 0.75 and bool(scene.fixed or scene.bounds)
        size = (WIDE, round(max(shape, LOWEST) * (WIDE - 2 * MARGIN)) + 2 * MARGIN) if is_wide else (SQUARE, SQUARE)
        scale = float(min((np.array(size) - 2 * MARGIN) / (high - low)))
        return cls(Bbox([(0, 0), size]), (low + high) / 2, scale, y_down)

    def moved(self, x: float, y: float) -> Self:
        return replace(self, box=self.box.translated(x, y))

    def offset(self, vector: ArrayLike) -> np.ndarray:
        return np.multiply(vector, (self.scale, -self.scale if self.y_down else self.scale))

    def place(self, points: ArrayLike) -> np.ndarray:
        return self.offset(np.subtract(points, self.centre)) + self.box.get_points().mean(axis=0)

    def draw_axes(self, pen: Pen) -> None:
        pen.draw(rectangle(self.box), fill=p.GROUND)
        for axis, half in enumerate(np.divide(self.box.size, 2 * self.scale)):
            locator = MaxNLocator(int(self.box.size[axis] / 70), steps=[1, 2, 5, 10])
            for value in locator.tick_values(self.centre[axis] - half, self.centre[axis] + half):
                if abs(value - self.centre[axis]) < half - 8 / self.scale:
                    ends = self.box.get_points().copy()
                    ends[:, axis] = self.place((value, value))[axis]
                    pen.draw(Path(ends), edge=p.mixed(p.GROUND, p.RULE, 0.35))
                    label = f"{round(value, 12) + 0:.6g}"
                    at = ends[0] - ((4, 0) if axis else (0, 9))
                    pen.write(at, label, p.FAINT_TEXT, min(9, 45 / len(label)) if axis else 9, 1 if axis else 0.5)

    def draw_places(self, pen: Pen, scene: Scene) -> None:
        if scene.bounds:
            outline = polygon(self.place(scene.in_source_units(np.array(scene.bounds))))
            pen.draw(outline, edge=p.FAINT_TEXT, dashes=(1, 4))
        for region in scene.regions:
            self._draw_place(pen, scene, region, p.REGION_FILL, p.mixed(p.REGION_FILL, p.REGION, 0.5), 1)
        for body in scene.fixed:
            self._draw_place(pen, scene, body, p.FIXED_FILL, p.FIXED, 1.5)

    def _draw_place(self, pen: Pen, scene: Scene, place: Place, fill: str, edge: str, width: float) -> None:
        points, radius = (
            self.place(scene.in_source_units(np.array(place.points))),
            place.radius * scene.scale * self.scale,
        )
        if len(points) == 1:
            pen.draw(disc(points[0], radius), fill, edge, width)
            return
        path, inside = (polygon(points), fill) if place.closed else (Path(points), None)
        pen.draw(path, inside, edge, max(2 * radius, width if place.closed else 2 * width))
        if radius > 2 * width:
            pen.draw(path, inside, fill, 2 * (radius - width))


def reaches(scene: Scene) -> np.ndarray:
    """[N], from each object's centre to its farthest point, in the user's units."""
    own = [np.linalg.norm(body.outline, axis=1).max() if body.outline else body.extents[0] for body in scene.bodies]
    return scene.scale * np.array(own)


def _extent(scene: Scene, panels: Sequence[Panel]) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a box that holds the scene and the worlds, all but what falls or flies very far."""
    reach = reaches(scene)[:, None]
    known = [scene.in_source_units(scene.tracks) + side * reach for side in (-1, 1)]
    for place in (*scene.fixed, *scene.regions, Place(name="bounds", points=scene.bounds)):
        known += [scene.in_source_units(np.reshape(place.points, (-1, 2)) + side * place.radius) for side in (-1, 1)]
    low, high = _corners(known)
    room = np.maximum(WIDEST_VIEW * 2 * reach.mean() - (high - low), 0.2 * (high - low)) / 2
    paths = [stretch(panel.times, panel.positions(scene), panel.since, panel.end) for panel in panels]
    followed = [(path + side * reach).clip(low - room, high + room) for path in paths for side in (-1, 1)]
    return _corners([low, high, *followed])


def _corners(points: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    flat = np.concatenate([each.reshape(-1, 2) for each in points])
    return np.nanmin(flat, axis=0), np.nanmax(flat, axis=0)
