"""The places in one frame where an object may be, each with a score that is about 1 at the click.

A detection is a row of x, y, angle and score.
"""

import numpy as np
from scipy import ndimage

from physicsformer.video import matching
from physicsformer.video.appearance import Appearance
from physicsformer.video.shapes import rotation

XY, ANGLE, SCORE = slice(0, 2), 2, 3
MOST = 12  # in a frame
WEAKEST = 0.12
TURNS = np.arange(16) * np.pi / 8
STREAK = 7  # radii: how far from its middle a blurred ball may reach


class Detector:
    def __init__(self, appearance: Appearance, size: tuple[int, ...]) -> None:
        self.appearance, shape = appearance, appearance.shape
        self.template = appearance.template[: 0 if shape.round else None]
        self.inside = appearance.points[: len(appearance.template)]
        self.cell = max(2, round(0.6 * shape.radius))
        self.cells = np.zeros((size[0] // self.cell + 5, size[1] // self.cell + 5), np.float32)
        self.found = np.empty((self.cells.size, 3))
        self.half = np.abs(shape.outline).max(axis=0)
        self.usual, self.shares = 1.0, np.zeros(0)  # the match, and the share of each colour, at the click

    def calibrate(self, image: np.ndarray, plate: np.ndarray, tolerance: np.ndarray, changed: np.ndarray) -> None:
        evidence = self._weighed(image, plate, tolerance, changed)
        pose = np.r_[self.appearance.shape.center, self.appearance.shape.angle]
        self.usual = max(self._match(image, evidence, pose), 0.35)
        self.shares = self._counts(evidence, pose)[1:] + np.r_[np.full(len(self.appearance.palette), 1e-3), 0]
        self.shares /= self.shares.sum()

    def detect(
        self, image: np.ndarray, plate: np.ndarray, tolerance: np.ndarray, changed: np.ndarray, before: np.ndarray
    ) -> np.ndarray:
        """[K, 4], the best first. `before` has detections of the last frame, from which the search also starts."""
        own, evidence = self.appearance, self._weighed(image, plate, tolerance, changed)
        starts = [self._turned(image, evidence, point) for point in self._peaks()]
        if not own.shape.round:
            starts += [row[:3].copy() for row in before[:3]]
        rows = []
        for pose in starts:
            matched = matching.climb(image, evidence, own.points, own.weights, self.template, own.shape.radius, pose)
            if matched > WEAKEST * self.usual and self._in_view(pose, image):
                rows.append(self._scored(evidence, pose, matched / self.usual))
        kept: list[np.ndarray] = []
        for row in sorted(rows, key=lambda row: -row[SCORE]):
            if row[SCORE] > WEAKEST and not any(self._overlap(row, other) for other in kept):
                kept.append(row)
        return np.reshape(kept, (-1, 4))

    def _weighed(self, image: np.ndarray, plate: np.ndarray, tolerance: np.ndarray, changed: np.ndarray) -> np.ndarray:
        self.cells[:] = 0
        evidence = np.zeros((*tolerance.shape, 2), np.float32)
        matching.weigh(image, plate, tolerance, changed, self.appearance.palette, evidence, self.cells, self.cell)
        return evidence

    def _peaks(self) -> list[np.ndarray]:
        found = self.found[: matching.peaks(self.cells, 0.05, self.found)]
        points = []
        while len(found) and len(points) < (MOST if self.appearance.shape.round else MOST // 2):
            best = found[found[:, 2].argmax()]
            points.append((best[XY] + 0.5) * self.cell - 0.5)
            found = found[(np.abs(found[:, XY] - best[XY]).max(axis=1) > 2) & (found[:, 2] > 0.1 * best[2])]
        return points

    def _turned(self, image: np.ndarray, evidence: np.ndarray, point: np.ndarray) -> np.ndarray:
        shape = self.appearance.shape
        poses = [np.array([*point, shape.angle + turn]) for turn in TURNS[: 1 if shape.round else None]]
        return poses[0] if shape.round else max(poses, key=lambda pose: self._match(image, evidence, pose))

    def _match(self, image: np.ndarray, evidence: np.ndarray, pose: np.ndarray) -> float:
        return matching.match(image, evidence, self.appearance.points, self.appearance.weights, self.template, *pose)

    def _counts(self, evidence: np.ndarray, pose: np.ndarray) -> np.ndarray:
        matching.tally(evidence, self.inside, pose, counts := np.zeros(len(self.appearance.palette) + 2))
        return counts

    def _in_view(self, pose: np.ndarray, image: np.ndarray) -> bool:
        """A ball that the picture's edge cuts would seem to slow down there."""
        margin = 0.7 * self.half.min() if self.appearance.shape.round else 0
        return bool(margin <= pose[0] < image.shape[1] - margin and margin <= pose[1] < image.shape[0] - margin)

    def _scored(self, evidence: np.ndarray, pose: np.ndarray, matched: float) -> np.ndarray:
        counts = self._counts(evidence, pose)
        changed = max(counts[1:].sum(), 1)
        if not self.appearance.shape.round:  # a template also matches a background of its colour
            return np.array([*pose, matched * min(1, 0.2 + 2 * changed / len(self.inside))])
        own, alike = 1 - counts[-1] / changed, np.sqrt(self.shares * counts[1:] / changed).sum()
        if matched < 0.9 and own > 0.6 and (streak := self._streak(evidence, pose[XY])):
            return np.array([*streak[0], pose[ANGLE], max(streak[1], matched) * own])
        return np.array([*pose, min(matched, 1.1) * (0.3 + 0.3 * own + 0.4 * alike)])

    def _streak(self, evidence: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, float] | None:
        """The middle and the score of a blurred ball: as wide as ever and of the same mass, but longer and fainter."""
        radius = self.half.min()
        stride, reach = max(1, int(radius / 5)), int(STREAK * radius)
        left, top = np.maximum(point.astype(int) - reach, 0)
        weights = evidence[top : top + 2 * reach : stride, left : left + 2 * reach : stride, matching.WEIGHT]
        x, y = ((point - (left, top)) / stride).astype(int)
        labels, _ = ndimage.label(weights > 0.45 * weights[y, x])
        rows, columns = np.nonzero(labels == labels[y, x])
        if not labels[y, x] or len(rows) < 8 or max(np.ptp(rows), np.ptp(columns)) * stride > 1.5 * reach:
            return None
        shares, points = weights[rows, columns] ** 2, np.c_[columns, rows] * stride + (left, top)
        middle = shares @ points / shares.sum()
        width, length = 2 * np.sqrt(np.abs(np.linalg.eigvalsh((points - middle).T * shares @ (points - middle))))
        width, length = np.array([width, length]) / np.sqrt(shares.sum()) / radius
        mass = shares.sum() * stride**2 / (np.pi * self.appearance.shape.radius**2) / self.usual
        if 0.6 < width < 1.3 and length > 1.35 * max(width, 1) and 0.3 < mass < 1.7:
            return middle, 0.8 * min(1, mass / 0.7)
        return None

    def _overlap(self, row: np.ndarray, other: np.ndarray) -> bool:
        apart = (row[XY] - other[XY]) @ rotation(-other[ANGLE]) / self.half
        return bool(np.hypot(*apart) < 1.25)
