"""Where a scene lies in its panel, and what stands still there: axes, bounds, regions and fixed bodies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from physicsformer.data.scene import Place, Scene
from physicsformer.report.worlds import palette as p
from physicsformer.report.worlds.axes import draw_ticks, length_unit
from physicsformer.report.worlds.panel import Panel, stretch
from physicsformer.report.worlds.pen import Pen, disc, polygon, rectangle

SQUARE, WIDE = 392, 512  # the width in dots of a stage that is about as high, and of a lower one
LOWEST, LOWEST_RAIL = 0.45, 0.18  # of its width; the second where only x was tracked
MARGIN = 22
WIDEST_VIEW = 70  # in object widths. A world is followed this far, or as far as the scene itself reaches


@dataclass(frozen=True)
class Stage:
    box: Bbox  # in dots
    centre: np.ndarray  # in the user's units
    scale: float  # dots in one of them
    y_down: bool

    @classmethod
    def around(cls, scene: Scene, panels: Sequence[Panel], y_down: bool, frame: tuple[int, int] | None) -> Self:
        """`frame` is the width and the height of the film's, where one lies behind."""
        frame = frame if scene.homography is None else None  # in perspective, its edges may be past the horizon
        low, high = _extent(scene, panels, frame)
        shape, margin = (high - low)[1] / (high - low)[0], 0 if frame else 2 * MARGIN
        is_wide = shape < (0.95 if scene.video else 0.75)
        lowest = LOWEST_RAIL if scene.axes == "x" else LOWEST
        size = (WIDE, round(max(shape, lowest) * (WIDE - margin)) + margin) if is_wide else (SQUARE, SQUARE)
        scale = float(min((np.array(size) - margin) / (high - low)))
        return cls(Bbox([(0, 0), size]), (low + high) / 2, scale, y_down)

    def moved(self, x: float, y: float) -> Self:
        return replace(self, box=self.box.translated(x, y))

    def offset(self, vector: ArrayLike) -> np.ndarray:
        return np.multiply(vector, (self.scale, -self.scale if self.y_down else self.scale))

    def place(self, points: ArrayLike) -> np.ndarray:
        return self.offset(np.subtract(points, self.centre)) + self.box.get_points().mean(axis=0)

    def draw_axes(self, pen: Pen, scene: Scene) -> None:
        pen.draw(rectangle(self.box), fill=p.GROUND)
        unit, halves = length_unit(scene), np.multiply(self.box.size, (1, -1 if self.y_down else 1)) / (2 * self.scale)
        for axis in map("xy".index, scene.axes):
            first, last = unit.factor * (self.centre[axis] + np.array([-1, 1]) * halves[axis])
            draw_ticks(pen, self.box, axis, (first, last), unit.name)

    def draw_places(self, pen: Pen, scene: Scene) -> None:
        opacity = 0.4 if scene.video else 1.0
        if scene.bounds:
            outline = polygon(self.place(scene.in_source_units(np.array(scene.bounds))))
            pen.draw(outline, edge=p.FAINT_TEXT, dashes=(1, 4))
        for region in scene.regions:
            fill, rim = (p.POCKET_FILL, 2) if region.swallows else (p.REGION_FILL, 1)
            self._draw_place(pen, scene, region, (fill, opacity), p.mixed(fill, p.REGION, 0.5), rim)
        for body in scene.fixed:
            self._draw_place(pen, scene, body, (p.FIXED_FILL, opacity), p.FIXED, 1.5)

    def _draw_place(
        self, pen: Pen, scene: Scene, place: Place, fill: tuple[str, float], edge: str, width: float
    ) -> None:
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


def _extent(scene: Scene, panels: Sequence[Panel], frame: tuple[int, int] | None) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a box that holds the scene and the worlds, all but what falls or flies very far."""
    reach = reaches(scene)[:, None]
    known = [scene.in_source_units(scene.tracks) + side * reach for side in (-1, 1)]
    for place in (*scene.fixed, *scene.regions, Place(name="bounds", points=scene.bounds)):
        known += [scene.in_source_units(np.reshape(place.points, (-1, 2)) + side * place.radius) for side in (-1, 1)]
    known += [np.array(link.anchor) for panel in panels for link in panel.world.links]
    low, high = _corners([np.array([(0, 0), frame]) - 0.5] if frame else known)
    widest = 0 if scene.video else WIDEST_VIEW * 2 * reach.mean()
    room = np.maximum(widest - (high - low), 0.2 * (high - low)) / 2
    paths = [stretch(panel.times, panel.positions(scene), panel.since, panel.end) for panel in panels]
    followed = [(path + side * reach).clip(low - room, high + room) for path in paths for side in (-1, 1)]
    return _corners([low, high, *followed])


def _corners(points: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    flat = np.concatenate([each.reshape(-1, 2) for each in points])
    return np.nanmin(flat, axis=0), np.nanmax(flat, axis=0)
