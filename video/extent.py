"""From one click to the object's shape.

Masks are proposed at several sizes: what differs from other frames, what differs from the colour around, and what has
the click's colour. Shapes are fitted to each. The best has edges all round it, and moves where its surroundings do not.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from physicsformer.video.background import Background
from physicsformer.video.pixels import colors_at, distance, median
from physicsformer.video.shapes import Shape, rotation

HALF = 32  # of a window's side, in its own pixels
DISTANCES = np.hypot(*np.mgrid[-HALF : HALF + 1, -HALF : HALF + 1])
STRIDES = (1, 2, 4, 8)
MOVED = 1.2  # tolerances
FINALISTS = 14
SMALLEST = 4.0  # the radius of an object that cannot be made out
CORNERED = 7.0  # and of the smallest whose corners can
NECK = 0.6  # of an object's width: what is thinner is a string, a cue or a finger
LEANING = {"disc": 0.05, "box": 0.0, "ellipse": -0.01, "polygon": -0.04}  # freer shapes fit anything better

Pixels = tuple[np.ndarray, ...]
Changes = Callable[[Pixels], list[np.ndarray]]


@dataclass(frozen=True)
class Extent:
    shape: Shape
    score: float
    stride: int = 1
    motion: float = 0.0  # how much more of it changes in other frames than of its surroundings


def extent_at_click(background: Background, frame: int, click: np.ndarray) -> Extent:
    image = background.samples[frame]

    def changes(at: Pixels) -> list[np.ndarray]:
        """From the plate, from the frames in which the object has left, and from nearly all frames."""
        samples = np.stack([sample[at] for sample in background.samples.values()])
        each, tolerance = distance(samples, image[at]), background.tolerance[at]
        left = each[:, DISTANCES < 3].mean(axis=1) > 1.5 * tolerance[DISTANCES < 3].mean()
        found = [distance(image[at], background.plate[at]), np.sort(each, axis=0)[len(each) // 4]]
        found += [distance(image[at], _barest(samples[left]))] if 0 < left.mean() < 0.8 else []
        return [change / tolerance for change in found] if left.any() else []

    return _best(image, click, changes, background.noise, 0.45 * max(image.shape), max(image.shape))


def _barest(windows: np.ndarray) -> np.ndarray:
    """The median of those with the fewest edges. In the others, a long object may only have moved along itself."""
    edges = distance(windows[:, 1:, 1:], windows[:, :-1, 1:]) + distance(windows[:, 1:, 1:], windows[:, 1:, :-1])
    order = np.argsort((edges * np.exp(-DISTANCES[1:, 1:] / (HALF / 2))).sum(axis=(1, 2)))
    return median(windows[order[: 1 + 2 * (len(order) > 4)]])


def extent_in_motion(
    background: Background, shape: Shape, poses: Mapping[int, np.ndarray], click: np.ndarray
) -> Extent:
    """From several frames, each moved so that the object is where `shape` is. Hands and clutter average out."""
    reach = int(min(2.2 * shape.outer_radius + 14, 4 * HALF + 2 * shape.radius))
    corner = shape.center.round() - reach
    own = (np.stack(np.meshgrid(*[np.arange(2 * reach + 1)] * 2), -1) + corner - shape.center) @ rotation(-shape.angle)
    images, changes = [], []
    for frame, (x, y, angle, size, *_) in poses.items():
        points = size * own @ rotation(angle) + (x, y)
        images.append(colors_at(background.samples[frame], points).astype(np.uint8))
        changes.append(distance(images[-1], colors_at(background.plate, points)) / background.noise)
    change, side = np.sort(changes, axis=0)[len(changes) // 2], max(background.plate.shape)
    found = _best(
        median(np.stack(images)), click - corner, lambda at: [change[at]], background.noise, 1.6 * reach, side
    )
    return replace(found, shape=replace(found.shape, center=found.shape.center + corner))


def _best(image: np.ndarray, click: np.ndarray, changes: Changes, noise: float, reach: float, side: int) -> Extent:
    """`changes` gives, for some pixels, ways to measure how they differ in other frames, in tolerances."""

    def scored(shape: Shape, stride: int, motion: float, slack: float) -> Extent:
        too_large, too_small = max(0, shape.radius / side - 0.08), max(0, SMALLEST - shape.radius)
        off_middle = np.hypot(*((click - shape.center) @ rotation(-shape.angle) / np.abs(shape.outline).max(axis=0)))
        prior = LEANING[shape.kind] - 3 * too_large - 0.1 * too_small - 0.6 * max(0, off_middle - 0.4)
        prior -= 2 * max(0, off_middle - 0.75)  # at an arm's very end, it is what the hand holds that is meant
        prior -= 0.08 * (shape.round and shape.outer_radius > 1.8 * shape.inner_radius)
        prior -= 0.04 * (not shape.round) * max(0, CORNERED - shape.radius)
        return Extent(shape, shape.support(image, slack) + 0.5 * motion + prior, stride, motion)

    windows = [
        _Window(image, click, stride, changes, noise) for stride in STRIDES if stride == 1 or stride * HALF < reach
    ]
    found = [scored(shape, w.stride, w.motion(shape), w.stride) for w in windows for shape in w.shapes()]
    finalists = [
        scored(each.shape.snapped(image, each.stride), each.stride, each.motion, 0.6)
        for each in sorted(found, key=lambda each: -each.score)[:FINALISTS]
    ]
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


class _Window:
    """The pixels around a click, every `stride`th."""

    def __init__(self, image: np.ndarray, click: np.ndarray, stride: int, changes: Changes, noise: float) -> None:
        self.click, self.stride, self.noise = click, stride, noise
        x, y = click.round().astype(int)[:, None] + stride * np.arange(-HALF, HALF + 1)
        height, width, _ = image.shape
        self.points = np.stack(np.meshgrid(x, y), axis=-1).astype(float)
        self.in_view = ((y >= 0) & (y < height))[:, None] & (x >= 0) & (x < width)
        at = np.ix_(y.clip(0, height - 1), x.clip(0, width - 1))
        self.image, self.changes = image[at], changes(at)
        self.moved = [_filled(change > MOVED) for change in self.changes]

    def shapes(self) -> list[Shape]:
        """Each once, though many masks may lead to it."""
        found: dict[tuple[object, ...], Shape] = {}
        for shape in (shape for mask in self._masks() for shape in self._shapes(mask & self.in_view)):
            if shape.inner_radius > 1.2 and shape.depths(self.click) > -1.5:
                found.setdefault((shape.kind, *(np.r_[shape.center, shape.radius] / self.stride).round()), shape)
        return list(found.values())

    def _masks(self) -> Iterator[np.ndarray]:
        for change, moved in zip(self.changes, self.moved, strict=True):
            if moved[DISTANCES < 4].any():
                yield moved
                peak = np.quantile(change[moved & (DISTANCES < 10)], 0.8)
                yield from (_filled(change > share * peak) for share in (0.25, 0.5) if share * peak > 1.3 * MOVED)
        for ring in (12, 20, 31) if self.stride == 1 else (20, 31):
            change = distance(self.image, np.median(self.image[np.abs(DISTANCES - ring) < 1], axis=0))
            peak = np.quantile(change[ring / 3 > DISTANCES], 0.8)
            yield from (_filled(change > share * peak) for share in (0.3, 0.55) if share * peak > self.noise)
        unlike = distance(self.image, np.median(self.image[DISTANCES < 2], axis=0))
        yield from (_filled(unlike < limit) for limit in (30, 65))

    def _shapes(self, mask: np.ndarray) -> list[Shape]:
        labels, _ = ndimage.label(mask)
        if not (own := labels[DISTANCES < 2.5].max() if not mask[HALF, HALF] else labels[HALF, HALF]):
            return []
        depths = ndimage.distance_transform_edt(labels == own)
        holding = np.where(depths * 1.3 + 1.5 > DISTANCES, depths, 0)  # the discs that reach the click
        middle, radius = np.unravel_index(holding.argmax(), mask.shape), holding.max()
        if not (1.4 if self.stride == 1 else 2.5) < radius < 0.8 * HALF:
            return []
        cores, _ = ndimage.label(depths > NECK * radius)
        body = (ndimage.distance_transform_edt(cores != cores[middle]) <= 1.42 * NECK * radius + 0.5) & (labels == own)
        center = self.points[(depths > radius - 0.6) & (holding > 0)].mean(axis=0)
        shapes = [Shape.disc(center, (radius - 0.2) * self.stride)]
        if not (body[[0, -1]].any() or body[:, [0, -1]].any()) and min(body.any(0).sum(), body.any(1).sum()) > 2:
            shapes += Shape.around(self.points[body], self.stride)
        return shapes

    def motion(self, shape: Shape) -> float:
        points, normals = shape.rim
        margin = 1.5 * self.stride + 0.2 * shape.inner_radius
        inside = [shape.center + share * (points - shape.center) for share in (0.5, 0.85)]
        at = np.stack([*inside, points + margin * normals]) - self.points[0, 0]
        x, y = np.moveaxis((at / self.stride).round().astype(int).clip(0, 2 * HALF), -1, 0)
        return max([0.0, *(moved[y[:2], x[:2]].mean() - moved[y[2], x[2]].mean() for moved in self.moved)])


def _filled(mask: np.ndarray) -> np.ndarray:
    """With what it encloses, unless that is most of the window."""
    labels, count = ndimage.label(~mask)
    is_open = np.bincount(labels.ravel(), minlength=count + 1) > mask.size / 4
    is_open[np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]] = True
    return mask | ~is_open[labels]
