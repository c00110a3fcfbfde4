"""An object's convex shape in the picture, and how well an image's edges bear it out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy.spatial import ConvexHull

from physicsformer.data import outlines
from physicsformer.video.pixels import colors_at, distance

Kind = Literal["disc", "ellipse", "box", "polygon"]

RIM_POINTS = 48
FAINT = 14.0  # a step in colour that counts as half an edge
_TURNS = np.arange(RIM_POINTS) * 2 * np.pi / RIM_POINTS
CIRCLE = np.c_[np.cos(_TURNS), np.sin(_TURNS)]
SQUARE = np.array([[1.0, 1], [-1, 1], [-1, -1], [1, -1]])


def rotation(angle: float) -> np.ndarray:
    """To multiply rows of points by."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


ANGLES = np.radians(np.arange(-45, 45, 1.5))
TILTS = np.stack([rotation(-angle) for angle in ANGLES])


@dataclass(frozen=True, kw_only=True, eq=False)
class Shape:
    kind: Kind
    center: np.ndarray
    outline: np.ndarray  # [K, 2] about the centre, before it is turned
    angle: float = 0.0

    @classmethod
    def disc(cls, center: np.ndarray, radius: float) -> Self:
        return cls(kind="disc", center=center, outline=CIRCLE * radius)

    @classmethod
    def around(cls, points: np.ndarray, stride: int = 1) -> list[Self]:
        """The box, the ellipse and the polygon that fit the centres of some pixels."""
        hull = points[ConvexHull(points, qhull_options="QJ").vertices]
        hull = hull + 0.25 * stride * np.sign(hull - points.mean(axis=0))
        turned = hull @ TILTS
        best = int(np.ptp(turned, axis=1).prod(axis=1).argmin())
        angle, (low, high) = ANGLES[best], (turned[best].min(axis=0), turned[best].max(axis=0))
        box = cls(kind="box", center=(low + high) / 2 @ rotation(angle), outline=SQUARE * (high - low) / 2, angle=angle)
        center, (variances, axes) = points.mean(axis=0), np.linalg.eigh(np.cov(points.T))
        tilt = float(np.arctan(axes[1, 1] / (axes[0, 1] or 1e-9)))
        ellipse = cls(kind="ellipse", center=center, outline=CIRCLE * 2 * np.sqrt(variances[::-1]), angle=tilt)
        return [box, ellipse, cls(kind="polygon", center=center, outline=_simplified(hull - center))]

    @property
    def round(self) -> bool:
        return self.kind in ("disc", "ellipse")

    @cached_property
    def radius(self) -> float:
        """Of the disc with its area."""
        return outlines.disc_radius(self.outline)

    @cached_property
    def inner_radius(self) -> float:
        return float(outlines.depths(self.outline, np.zeros(2)))

    @property
    def outer_radius(self) -> float:
        return float(np.linalg.norm(self.outline, axis=1).max())

    def posed(self, pose: np.ndarray) -> Self:
        """At an x, y, angle and size."""
        return replace(self, center=pose[:2], angle=pose[2], outline=self.outline * pose[3])

    def placed(self, points: np.ndarray) -> np.ndarray:
        """From the shape's own axes to the picture's."""
        return points @ rotation(self.angle) + self.center

    def depths(self, points: np.ndarray) -> np.ndarray:
        if self.kind == "disc":
            return np.hypot(*self.outline[0]) - np.linalg.norm(points - self.center, axis=-1)
        return outlines.depths(self.outline, (points - self.center) @ rotation(-self.angle))

    @cached_property
    def rim(self) -> tuple[np.ndarray, np.ndarray]:
        """Points spread along its edge, and the outward direction at each."""
        sides = np.roll(self.outline, -1, axis=0) - self.outline
        lengths = np.hypot(*sides.T)
        ends = np.cumsum(lengths)
        along = (np.arange(RIM_POINTS) + 0.5) * ends[-1] / RIM_POINTS
        side = np.searchsorted(ends, along)
        forward = sides[side] / lengths[side, None]
        points = self.outline[side] + forward * (along - ends[side] + lengths[side])[:, None]
        return self.placed(points), forward @ rotation(self.angle - np.pi / 2)

    def support(self, image: np.ndarray, slack: float) -> float:
        """From 0 to 1: how much of its rim has an edge within `slack`, and running along it."""
        points, normals = self.rim
        steps = _steps(image, points + slack * np.array([-1, 0, 1])[:, None, None] * normals, normals, max(slack, 1.2))
        return float((1 - FAINT / (steps.max(axis=0) + FAINT)).mean())

    def snapped(self, image: np.ndarray, slack: float) -> Self:
        """Moved and stretched by a few times `slack` at most, onto the image's edges."""
        (points, normals), half = self.rim, np.abs(self.outline).max(axis=0)
        own, outward = (points - self.center) @ rotation(-self.angle), normals @ rotation(-self.angle)
        # What a shift, a stretch and a turn, each of one pixel, move each point of the rim by, outwards.
        turn = (own[:, 0] * outward[:, 1] - own[:, 1] * outward[:, 0]) / half.max()
        moves = np.c_[outward, outward * own / half, turn]
        freedoms = np.array([[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 1, 0]]) if self.kind == "disc" else np.eye(5)
        offsets = np.linspace(-1, 1, 17) * min(max(2 * slack, 0.15 * half.min()), 0.45 * half.min())
        edges = np.sqrt(_steps(image, points + offsets[:, None, None] * normals, normals, 1.0))
        change, trials = np.zeros(5), np.vstack([np.zeros(5), freedoms, -freedoms])
        for step in offsets[-1] * np.repeat([0.4, 0.2, 0.1, 0.05], 4):
            at = np.interp((change + step * trials) @ moves.T, offsets, np.arange(len(offsets)) * 0.9999)
            below, columns = at.astype(int), np.arange(RIM_POINTS)
            found = edges[below, columns] * (1 - at % 1) + edges[below + 1, columns] * (at % 1)
            change = change + step * trials[found.sum(axis=1).argmax()]
        outline, angle = self.outline * np.maximum(1 + change[2:4] / half, 0.5), self.angle + change[4] / half.max()
        return replace(self, center=self.placed(change[:2]), outline=outline, angle=angle)


def _steps(image: np.ndarray, points: np.ndarray, normals: np.ndarray, reach: float) -> np.ndarray:
    """The change of colour across the rim, less that along it."""
    across, along = reach * normals, reach * normals[:, ::-1] * [-1, 1]
    a, b, c, d = colors_at(image, np.stack([points + across, points - across, points + along, points - along]))
    return np.maximum(distance(a, b) - distance(c, d), 0)


def _simplified(corners: np.ndarray) -> np.ndarray:
    """Without the corners that add least to its area."""
    kept, small = [complex(x, y) for x, y in corners.tolist()], 0.03 * outlines.area(corners)
    while len(kept) > 3:
        areas = [((kept[k] - kept[k - 1]).conjugate() * (kept[k - 2] - kept[k - 1])).imag / 2 for k in range(len(kept))]
        if len(kept) <= 8 and min(areas) > small:
            break
        del kept[areas.index(min(areas)) - 1]
    return np.c_[np.real(kept), np.imag(kept)]
