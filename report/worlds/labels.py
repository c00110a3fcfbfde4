"""Finding room for names beside what they name. Lengths are in dots."""

from collections.abc import Hashable

import numpy as np
from matplotlib.transforms import Bbox

TURNS = np.radians([90, 270, 0, 180, 45, 135, 315, 225, 67, 113, 293, 247, 22, 158, 338, 202])  # the nicest first
SIDES = np.c_[np.cos(TURNS), np.sin(TURNS)]
GAPS = (2.0, 11.0)
RELUCTANCE = 90  # square dots of overlap that a label bears before it changes sides in a film


class Labels:
    """Each label takes the place that covers least of what is already there."""

    def __init__(self, window: Bbox) -> None:
        self._window = window
        self._taken = np.zeros((0, 5))  # centre, half size, and how much covering it matters
        self._kept, self._chosen = 0, dict[Hashable, int]()

    def avoid(self, centres: np.ndarray, half_size: float | np.ndarray, weight: float = 1.0) -> None:
        centres = np.reshape(centres, (-1, 2))
        rows = np.column_stack([centres, np.broadcast_to(half_size, centres.shape), np.full(len(centres), weight)])
        self._taken = np.concatenate([self._taken, rows[~np.isnan(centres[:, 0])]])

    def avoid_line(self, points: np.ndarray, weight: float) -> None:
        self.avoid(spaced(points, 6)[0], 3, weight)

    def keep(self) -> None:
        """What is taken so far stays taken in every frame."""
        self._kept = len(self._taken)

    def next_frame(self) -> None:
        self._taken = self._taken[: self._kept]

    def place(
        self, key: Hashable, anchor: np.ndarray, reach: float | np.ndarray, size: tuple[float, float]
    ) -> np.ndarray:
        """The centre of a label of `size`, by something that extends `reach` from `anchor`."""
        half = np.array(size) / 2
        edges = SIDES * reach + (1.5 * SIDES).clip(-1, 1) * half
        centres = anchor + np.concatenate([edges + gap * SIDES for gap in GAPS])
        centres = centres.clip(self._window.min + half + 2, self._window.max - half - 2)
        near = self._taken[
            (np.abs(self._taken[:, :2] - anchor) < self._taken[:, 2:4] + reach + 2 * half + 16).all(axis=1)
        ]
        others, halves, weights = near[:, :2], near[:, 2:4], near[:, 4]
        overlaps = (half + halves - np.abs(centres[:, None] - others)).clip(0, 2 * np.minimum(half, halves))
        costs = overlaps.prod(axis=-1) @ weights + 1.5 * np.arange(len(centres))
        if key in self._chosen:
            costs[self._chosen[key]] -= RELUCTANCE
        self._chosen[key] = int(costs.argmin())
        self.avoid(centres[self._chosen[key]], half, 2)
        return centres[self._chosen[key]]


def spaced(points: np.ndarray, gap: float, most: int = 400) -> tuple[np.ndarray, np.ndarray]:
    """Points `gap` apart along a line, and its direction at each."""
    points = points[~np.isnan(points[:, 0])]
    if len(points) < 2:
        return points[:0], points[:0]
    lengths = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum()
    wanted = np.arange(gap / 2, min(lengths[-1] - gap / 4, most * gap), gap)
    here, behind = (np.column_stack([np.interp(at, lengths, axis) for axis in points.T]) for at in (wanted, wanted - 3))
    return here, here - behind
