"""Taking objects out of the plate. One that lingers for half of the film is in the median, and would not be seen."""

import numpy as np
from scipy import ndimage
from scipy.cluster.vq import vq

from physicsformer.video.appearance import palette_of
from physicsformer.video.background import Background, tolerance_of
from physicsformer.video.pixels import colors_at, distance
from physicsformer.video.shapes import Shape


class Cleaner:
    """Is told where objects cover the samples, and takes the median again without those pixels."""

    def __init__(self, background: Background) -> None:
        self.background, self.frames = background, list(background.samples)
        self.covered = np.zeros((len(self.frames), *background.tolerance.shape), bool)
        self.stale = np.zeros(background.tolerance.shape, bool)

    def cover(self, frame: int, shape: Shape) -> None:
        at, _ = self._pixels(shape)
        self.covered[self.frames.index(frame)][at] = self.stale[at] = True

    def cover_resting(self, shape: Shape, image: np.ndarray) -> None:
        """If the plate has some of the object that `image` has here, cover whatever looks like it in any sample."""
        background, (points, normals), (at, depths) = self.background, shape.rim, self._pixels(shape)
        around = palette_of(colors_at(image, points + _margin(shape) * normals))
        colors, inside = image[at].astype(float), depths > 0
        own = inside & (vq(colors, around)[1] > 2 * background.noise)
        own = own if own.sum() > 0.2 * inside.sum() else inside
        if not own.any() or (distance(background.plate[at], colors)[own] < 2 * background.noise).mean() < 0.25:
            return
        palette = palette_of(colors[own])
        for covered, sample in zip(self.covered, background.samples.values(), strict=True):
            seen = sample[at].astype(float)
            is_there = np.median(distance(seen, colors)[own]) < 2 * background.noise
            covered[at] |= is_there | inside & (vq(seen, palette)[1] < vq(seen, around)[1])
        self.stale[at] = True

    def repaint(self) -> None:
        """What no sample shows bare gets the colour of the nearest pixel that one does."""
        plate, samples = self.background.plate, self.background.samples.values()
        for box in ndimage.find_objects(ndimage.label(self.stale)[0]):
            rows, columns = wider = tuple(slice(max(side.start - 3, 0), side.stop + 3) for side in box)
            covered = self.covered[:, rows, columns]
            bare = len(covered) - covered.sum(axis=0)
            y, x = np.nonzero(bare < 0.8 * len(covered))  # fewer would hardly move the median
            colors = np.stack([sample[wider][y, x] for sample in samples]).astype(np.int16)
            colors[covered[:, y, x]] = 255
            plate[wider][y, x] = np.sort(colors, axis=0)[bare[y, x] // 2, np.arange(len(y))]
            if not bare.all() and bare.any():
                nearest = ndimage.distance_transform_edt(bare == 0, return_distances=False, return_indices=True)
                filled = ndimage.uniform_filter(plate[wider][tuple(nearest)], (5, 5, 1))
                plate[wider][bare == 0] = filled[bare == 0]
            self.background.tolerance[wider][1:-1, 1:-1] = tolerance_of(plate[wider], self.background.noise)[1:-1, 1:-1]
        self.stale[:] = False

    def _pixels(self, shape: Shape) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
        """The rows and columns in and just around a shape, and how deep in it each lies."""
        corners, margin = shape.placed(shape.outline), _margin(shape)
        low = np.clip(corners.min(axis=0) - margin, 0, self.stale.shape[::-1]).astype(int)
        high = np.clip(corners.max(axis=0) + margin + 1, 0, self.stale.shape[::-1]).astype(int)
        points = np.mgrid[low[0] : high[0], low[1] : high[1]].reshape(2, -1).T
        near = (depths := shape.depths(points)) > -margin
        return (points[near, 1], points[near, 0]), depths[near]


def _margin(shape: Shape) -> float:
    return 2 + 0.3 * shape.inner_radius
