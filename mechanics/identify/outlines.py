"""A scene's shapes, in object widths."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from physicsformer.data.scene import Body, Place, Point, Scene
from physicsformer.mechanics.engine.geometry import Shapes, pack_shapes

ENDLESS = 1e4  # widths, by which a floor goes on beyond what was drawn of it


@dataclass(frozen=True)
class Units:
    centre: np.ndarray  # in the scene's own units, as is `width`
    width: float
    time: float  # seconds

    def points(self, points: object) -> np.ndarray:
        return (np.array(points) - self.centre) / self.width

    def scene_points(self, points: np.ndarray) -> tuple[Point, ...]:
        return tuple((x, y) for x, y in (np.reshape(points, (-1, 2)) * self.width + self.centre).tolist())

    def place(self, place: Place) -> Place:
        return replace(
            place, points=tuple(map(tuple, self.points(place.points).tolist())), radius=place.radius / self.width
        )


def mean_width(scene: Scene) -> float:
    return 2 * float(np.mean([body.extents[0] for body in scene.bodies]))


def outline_of(body: Body, width: float, as_disc: bool = False) -> Place:
    """An outline whose angle is hidden stands as the disc of its area."""
    if as_disc or not body.outline:
        return Place(name=body.name, points=((0.0, 0.0),), radius=body.extents[0] / width)
    return Place(name=body.name, points=tuple(map(tuple, np.divide(body.outline, width))), closed=True)


def shapes_of(scene: Scene, units: Units, as_discs: np.ndarray, endless: Collection[int]) -> Shapes:
    """The fixed bodies with the indices `endless` are straight lines, which go on."""
    fixed = [units.place(place) for place in scene.fixed]
    for k in endless:
        start, end = np.array(fixed[k].points)
        beyond = ENDLESS * (end - start) / np.linalg.norm(end - start)
        fixed[k] = replace(fixed[k], points=(tuple(start - beyond), tuple(end + beyond)))
    return pack_shapes(
        [outline_of(*pair) for pair in zip(scene.bodies, [units.width] * len(as_discs), as_discs, strict=True)], fixed
    )


def inertia_of(outline: Place) -> tuple[float, float, float]:
    """Its area, and its squared radius of gyration or, in third place, a disc's squared radius."""
    if len(outline.points) == 1:
        return np.pi * outline.radius**2, 0.0, outline.radius**2
    a = np.array(outline.points) @ [1, 1j]
    b = np.roll(a, -1)
    slices = (a.conj() * b).imag / 2
    return slices.sum(), slices @ (abs(a) ** 2 + (a.conj() * b).real + abs(b) ** 2) / 6 / slices.sum(), 0.0


def inner_radius(outline: Place) -> float:
    if len(outline.points) == 1:
        return outline.radius
    a = np.array(outline.points) @ [1, 1j]
    return float((abs((a.conj() * np.roll(a, -1)).imag) / abs(np.roll(a, -1) - a)).min())
