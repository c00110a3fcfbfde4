"""The places in one frame where an object may be.

A detection is a row of x, y, angle, size, score and smear. Size and score are about 1 at the click. The smear is how
many radii a blurred ball has moved while the shutter was open.
"""

import cmath
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from scipy import ndimage

from physicsformer.video import matching
from physicsformer.video.appearance import Appearance
from physicsformer.video.background import Background
from physicsformer.video.matching import ANGLE, View

XY, SCORE, SMEAR = slice(0, 2), 4, 5
NOTHING = np.zeros((0, 6))
PEAKS, MOST = 32, 12  # that are tried in a frame, and kept
TURNED = 4  # peaks that are tried for an object that is not round
WEAKEST, RIVAL, LIKE = 0.1, 0.55, 0.65  # scores
NEAR = 8  # radii
TURNS = np.arange(16) * np.pi / 8
EDGE_SHARE = 0.5  # of the match that settles a pose
SHARP = 0.65  # the least cover of a ball that was not blurred when it was clicked
STREAK = 7  # radii: how far from its middle a blurred ball may reach
CROSS = ndimage.generate_binary_structure(2, 1)

Seen = tuple[np.ndarray, np.ndarray, np.ndarray]  # a frame, the plate, and the pixels where they differ


class Detector:
    def __init__(self, appearance: Appearance, background: Background, clicked: np.ndarray) -> None:
        self.appearance, self.shape, self.probes = appearance, appearance.shape, appearance.probes
        self.rough = self.probes.thinned(3)
        self.tolerance, self.evidence = background.tolerance, background.evidence
        self.half = np.abs(self.shape.outline).max(axis=0)
        self.cell = max(2, round(0.6 * self.shape.radius))
        self.cells = np.zeros(np.array(self.tolerance.shape) // self.cell + 5, np.float32)
        self.excess = np.empty((self.cells.size, 3), np.float32)
        pose = np.r_[self.shape.center, self.shape.angle, 1]
        with self._weighed(clicked, background.plate, background.changed(clicked)) as view:
            self.usual_cover = max(matching.cover(view, self.probes, pose), 0.35)
            self.usual_edge = max(matching.edge(view, self.probes, pose), 0.3)
            counts, share = self._tally(pose)
        self.usual_share, self.usual_colors = max(share, 0.25), (counts + 1e-3) / (counts + 1e-3).sum()

    def detect(self, seen: Seen, expected: np.ndarray | None, thorough: bool = True) -> np.ndarray:
        """[K, 6], the best first. With `expected` poses [E, 4], faint ones are sought only near those.

        If the object is clearly at one of them, or unless `thorough`, only what is much like it is sought.
        """
        rows: list[list[float]] = []
        with self._weighed(*seen) as view:
            guesses = [] if expected is None else [pose.copy() for pose in expected]
            self._try(view, guesses, [WEAKEST] * len(guesses), rows)
            is_found = any(row[SCORE] > LIKE and not row[SMEAR] for row in rows)
            self._try(view, *self._starts(view, expected, thorough and not is_found, rows), rows)
        kept: list[list[float]] = []
        for row in sorted(rows, key=lambda row: -row[SCORE]):
            if row[SCORE] > WEAKEST and self._in_view(row) and not self._is_among(row, kept, 1.25):
                kept.append(row)
        return np.reshape(kept, (-1, 6))

    def _try(self, view: View, starts: list[np.ndarray], floors: list[float], rows: list[list[float]]) -> None:
        """Add to `rows` the poses near `starts` whose cover reaches these shares of the usual."""
        radius = self.shape.radius
        covers = [matching.climb(view, self.rough, pose, 0.0, 0.3 * radius, 0.1 * radius) for pose in starts]
        for cover, floor, pose in sorted(zip(covers, floors, starts, strict=True), key=lambda each: each[1] - each[0]):
            if cover > floor * self.usual_cover and len(rows) < MOST and not self._is_among(pose.tolist(), rows, 0.3):
                finest = 0.04 if floor == WEAKEST and cover > 0.4 * self.usual_cover else 0.04 * radius
                matching.climb(view, self.probes, pose, EDGE_SHARE, 0.12 * radius, finest)
                rows.append(self._scored(view, pose, may_blur=floor == WEAKEST))

    def _starts(
        self, view: View, expected: np.ndarray | None, thorough: bool, rows: list[list[float]]
    ) -> tuple[list[np.ndarray], list[float]]:
        """The peaks of the evidence that are worth a try, each with its floor."""
        peaks, misses = np.empty((PEAKS, 3)), np.zeros(PEAKS)
        peaks = peaks[: matching.peaks(self.cells, self.excess, peaks)]
        points = (peaks[:, XY] + 0.5) * self.cell - 0.5
        if expected is not None and len(expected):
            misses = np.linalg.norm(points[:, None] - expected[:, XY], axis=2).min(axis=1) / self.shape.radius
        angle = self.shape.angle if expected is None or not len(expected) else expected[0, ANGLE]
        found, starts, floors = [row for row in rows if row[SCORE] > LIKE], [], []
        for rank, (point, excess, miss) in enumerate(zip(points.tolist(), peaks[:, 2], misses, strict=False)):
            is_near = thorough and (miss < NEAR or rank < 2)
            may_rival = excess > 0.6 * RIVAL * self.usual_cover and (rank < 6 or miss < 2 * NEAR)
            if (is_near or may_rival) and not self._is_among(point, found, 1) and (self.shape.round or rank < TURNED):
                starts.append(self._placed(view, np.array([*point, angle, 1])))
                floors.append(WEAKEST if is_near else RIVAL)
        return starts, floors

    def _placed(self, view: View, pose: np.ndarray) -> np.ndarray:
        """A peak may be only a part of a long object, which may also have turned."""
        if self.shape.round:
            return pose
        turned = max(
            (pose + np.array([0, 0, turn, 0]) for turn in TURNS),
            key=lambda each: matching.cover(view, self.rough, each),
        )
        poses = [pose, turned] if turned[ANGLE] != pose[ANGLE] else [pose]
        return max(poses, key=lambda each: matching.sweep(view, self.rough, each, self.half))

    @contextmanager
    def _weighed(self, image: np.ndarray, plate: np.ndarray, changed: np.ndarray) -> Iterator[View]:
        self.cells[:] = 0
        view = View(image, plate, self.evidence)
        matching.weigh(view, self.tolerance, changed, self.appearance.palette, self.cells, self.cell)
        yield view
        matching.clear(self.evidence, changed)

    def _tally(self, pose: np.ndarray) -> tuple[np.ndarray, float]:
        counts = np.zeros(len(self.appearance.palette) + 2)
        return counts[1:], matching.tally(self.evidence, self.appearance.inside, pose, counts)

    def _in_view(self, row: list[float]) -> bool:
        """A ball that the picture's edge cuts would seem to slow down there."""
        margin, (height, width) = 0.7 * self.half.min() * self.shape.round, self.tolerance.shape
        return bool(margin <= row[0] < width - margin and margin <= row[1] < height - margin)

    def _scored(self, view: View, pose: np.ndarray, may_blur: bool) -> list[float]:
        cover = min(matching.cover(view, self.probes, pose) / self.usual_cover, 1.1)
        edge = min(matching.edge(view, self.probes, pose) / self.usual_edge, 1)
        counts, share = self._tally(pose)
        changed, score = max(counts.sum(), 1), cover * (0.3 + 0.7 * edge)
        if not self.shape.round:  # a template also matches a background of its colour
            return [*pose.tolist(), score * min(1, 0.2 + 2 * changed / len(self.appearance.inside)), 0.0]
        own, alike = 1 - counts[-1] / changed, np.minimum(self.usual_colors, counts / changed).sum()
        score *= min(1, 0.25 + 0.9 * alike)
        blurred = may_blur and cover > 0.15 and edge < 0.85 and own > 0.6 and share < 0.9 * self.usual_share
        if blurred and (streak := self._streak(pose[XY])):
            middle, smear, fullness = streak
            return [middle.real, middle.imag, pose[ANGLE], 1, max(fullness * own, score), smear]
        place = self._centroid(pose[XY]) if self.usual_cover < SHARP else pose[XY]
        return [*place.tolist(), *pose[2:].tolist(), score, 0.0]

    def _centroid(self, point: np.ndarray) -> np.ndarray:
        """Of the evidence around `point`, unless a neighbour draws it away. A blurred ball has no edge."""
        reach = int(2.2 * self.half.max())
        left, top = np.maximum(point.astype(int) - reach, 0)
        weights = self.evidence[top : top + 2 * reach + 1, left : left + 2 * reach + 1, matching.WEIGHT]
        middle = np.add(ndimage.center_of_mass(weights)[::-1], (left, top)) if weights.any() else point
        return middle if np.linalg.norm(middle - point) < self.half.max() / 2 else point

    def _streak(self, point: np.ndarray) -> tuple[complex, float, float] | None:
        """The middle, smear and score of a blurred ball: as wide as ever and as much of it, but longer and fainter."""
        radius = self.half.min()
        stride, reach = max(1, int(radius / 4)), int(STREAK * radius)
        left, top = np.maximum(point.astype(int) - reach, 0)
        weights = self.evidence[top : top + 2 * reach : stride, left : left + 2 * reach : stride, matching.WEIGHT]
        x, y = ((point - (left, top)) / stride).astype(int)
        if not (0 <= y < len(weights) and 0 <= x < weights.shape[1] and weights[y, x]):
            return None
        labels, _ = ndimage.label(weights > 0.45 * weights[y, x], CROSS)
        rows, columns = np.nonzero(labels == labels[y, x])
        shares, points = weights[rows, columns] ** 2, (columns + 1j * rows) * stride + complex(left, top)
        mass = shares.sum() * stride**2 / (np.pi * self.shape.radius**2 * self.usual_share)
        if not 0.3 < mass < 1.6:
            return None
        middle = shares @ points / shares.sum()
        spread, stretch = shares @ np.abs(points - middle) ** 2, abs(shares @ (points - middle) ** 2)
        width, length = np.sqrt(2 * np.abs([spread - stretch, spread + stretch]) / shares.sum()) / radius
        if 0.6 < width < 1.3 and 1.35 * max(width, 1) < length < STREAK:
            return middle, float(2 * (length - max(width, 1))), 0.8 * min(1, mass / 0.7)
        return None

    def _is_among(self, row: list[float], others: list[list[float]], reach: float) -> bool:
        offsets = (complex(row[0] - each[0], row[1] - each[1]) * cmath.rect(1, -each[ANGLE]) for each in others)
        return any(abs(complex(each.real / self.half[0], each.imag / self.half[1])) < reach for each in offsets)
