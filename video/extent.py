"""From one click to the object's shape.

Masks are proposed at several sizes: what differs from other frames, what differs from the colour around, and what has
the click's colour. Shapes are fitted to each. The best has edges all round it, and moves where its surroundings do not.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from physicsformer.video.background import Background
from physicsformer.video.pixels import distance, median
from physicsformer.video.shapes import Shape

HALF = 32  # of a window's side, in its own pixels
SMALLEST = 4.0  # the radius of an object that cannot be made out
NECK = 0.6  # of an object's width: what is thinner is a string, a cue or a finger
LEANING = {"disc": 0.05, "box": 0.0, "ellipse": -0.01, "polygon": -0.04}  # freer shapes fit anything better


@dataclass(frozen=True)
class Extent:
    shape: Shape
    score: float
    stride: int = 1
    motion: float = 0.0  # how much more of it changes in other frames than of its surroundings


def find_extent(background: Background, frame: int, click: np.ndarray) -> Extent:
    image = background.samples[frame]
    strides = [stride for stride in (1, 2, 4, 8) if stride == 1 or stride * HALF < 0.45 * max(image.shape)]
    found = [each for stride in strides for each in _Window(background, frame, click, stride).extents()]
    finalists = []
    for extent in sorted(found, key=lambda each: -each.score)[:16]:
        shape = extent.shape.snapped(image, extent.stride)
        finalists.append(replace(extent, shape=shape, score=_score(shape, image, 0.6, extent.motion)))
    if not finalists:
        return Extent(Shape.disc(click, SMALLEST), 0.0)
    best = max(finalists, key=lambda each: each.score)
    wholes = [each for each in finalists if _is_whole_of(each, best)]
    return max(wholes, key=lambda each: each.score, default=best)


def _is_whole_of(whole: Extent, part: Extent) -> bool:
    """A spot on a ball has edges as good as the ball's."""
    holds = whole.shape.depths(part.shape.placed(part.shape.outline)).min() > -1.5
    larger = 1.35 < whole.shape.radius / part.shape.radius < 5
    return bool(holds and larger and whole.score > part.score - 0.12 and whole.motion > part.motion - 0.15)


def _score(shape: Shape, image: np.ndarray, slack: float, motion: float) -> float:
    too_large = max(0.0, shape.radius / max(image.shape) - 0.08) * 3
    too_small = max(0.0, SMALLEST - shape.radius) * 0.06
    return shape.support(image, slack) + 0.5 * motion + LEANING[shape.kind] - too_large - too_small


class _Window:
    """The pixels around a click, every `stride`th."""

    def __init__(self, background: Background, frame: int, click: np.ndarray, stride: int) -> None:
        self.whole, self.click, self.stride, self.noise = background.samples[frame], click, stride, background.noise
        x, y = click.round().astype(int)[:, None] + stride * np.arange(-HALF, HALF + 1)
        height, width, _ = self.whole.shape
        self.points = np.stack(np.meshgrid(x, y), axis=-1).astype(float)
        self.in_view = ((y >= 0) & (y < height))[:, None] & (x >= 0) & (x < width)
        at = np.ix_(y.clip(0, height - 1), x.clip(0, width - 1))
        self.image, self.tolerance = self.whole[at], background.tolerance[at]
        self.distances = np.hypot(*np.mgrid[-HALF : HALF + 1, -HALF : HALF + 1])
        samples = np.stack([sample[at] for sample in background.samples.values()])
        near = self.distances < 3
        left = distance(samples[:, near], self.image[near]).mean(axis=1) > 1.5 * self.tolerance[near].mean()
        plates = [background.plate[at], *([median(samples[left])] if 0 < left.mean() < 0.8 else [])]
        self.changes = [distance(self.image, plate) for plate in plates]
        self.moved = [_filled(change > 1.3 * self.tolerance) for change in self.changes]

    def extents(self) -> Iterator[Extent]:
        seen = set()
        for mask in self._masks():
            for shape in self._shapes(mask & self.in_view):
                key = shape.kind, *(2 * np.r_[shape.center, shape.radius] / self.stride).round()
                if key not in seen and shape.inner_radius > 1.2 and shape.depths(self.click) > -1.5:
                    seen.add(key)
                    motion = self._motion(shape)
                    yield Extent(shape, _score(shape, self.whole, self.stride, motion), self.stride, motion)

    def _masks(self) -> Iterator[np.ndarray]:
        near = self.distances < 4
        for change, moved in zip(self.changes, self.moved, strict=True):
            if moved[near].any():
                yield moved
                peak = np.quantile(change[moved & (self.distances < 10)], 0.8)
                yield from (_filled(change > share * peak) for share in (0.25, 0.5) if share * peak > self.noise)
        for ring in (12, 20, 31) if self.stride == 1 else (20, 31):
            change = distance(self.image, np.median(self.image[np.abs(self.distances - ring) < 1], axis=0))
            peak = np.quantile(change[self.distances < ring / 3], 0.8)
            yield from (_filled(change > share * peak) for share in (0.3, 0.55) if share * peak > self.noise)
        unlike = distance(self.image, np.median(self.image[self.distances < 2], axis=0))
        yield from (_filled(unlike < limit) for limit in (30, 65))

    def _shapes(self, mask: np.ndarray) -> list[Shape]:
        labels, _ = ndimage.label(mask)
        if not (own := labels[self.distances < 2.5].max() if not mask[HALF, HALF] else labels[HALF, HALF]):
            return []
        depths = ndimage.distance_transform_edt(labels == own)
        holding = np.where(depths * 1.3 + 1.5 > self.distances, depths, 0)  # the discs that reach the click
        middle, radius = np.unravel_index(holding.argmax(), mask.shape), holding.max()
        if not (1.4 if self.stride == 1 else 2.5) < radius < 0.8 * HALF:
            return []
        cores, _ = ndimage.label(depths > NECK * radius)
        body = (ndimage.distance_transform_edt(cores != cores[middle]) <= 1.42 * NECK * radius + 0.5) & (labels == own)
        center = self.points[(depths > radius - 0.6) & (holding > 0)].mean(axis=0)
        shapes = [Shape.disc(center, (radius - 0.2) * self.stride)]
        if not (body[[0, -1]].any() or body[:, [0, -1]].any()) and min(body.any(0).sum(), body.any(1).sum()) > 2:
            corners = self.points[body][:, None] + 0.25 * self.stride * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
            shapes += Shape.around(corners.reshape(-1, 2))
        return shapes

    def _motion(self, shape: Shape) -> float:
        points, normals = shape.rim()
        margin = 1.5 * self.stride + 0.2 * shape.inner_radius
        inside = [shape.center + share * (points - shape.center) for share in (0.5, 0.85)]
        at = np.stack([*inside, points + margin * normals]) - self.points[0, 0]
        x, y = np.moveaxis((at / self.stride).round().astype(int).clip(0, 2 * HALF), -1, 0)
        return max(0.0, *(moved[y[:2], x[:2]].mean() - moved[y[2], x[2]].mean() for moved in self.moved))


def _filled(mask: np.ndarray) -> np.ndarray:
    """With what it encloses, unless that is most of the window."""
    labels, count = ndimage.label(~mask)
    is_open = np.bincount(labels.ravel(), minlength=count + 1) > mask.size / 4
    is_open[np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]] = True
    return mask | ~is_open[labels]
