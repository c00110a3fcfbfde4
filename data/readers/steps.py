"""One object's rows, and which of the steps between them no moving body could have made.

Shapes: R rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SLACK = 0.5  # in widths: how far noise or a change of outline may move a centre
SURGE = 3.0  # how many times faster than its neighbours a true step may be
GAP = 3.0  # in the object's usual steps: over a longer one, anything may have happened


@dataclass(frozen=True)
class Steps:
    frames: np.ndarray  # [R], in the clip
    times: np.ndarray  # [R]
    points: np.ndarray  # [R, 2], in widths

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.linalg.norm(np.diff(self.points, axis=0), axis=-1)

    @cached_property
    def durations(self) -> np.ndarray:
        return np.diff(self.times)

    @cached_property
    def pace(self) -> np.ndarray:
        """[R - 1], the greater of the speeds before and after each step. Each is a median of 3, to ignore a slip."""
        speeds = self.lengths / self.durations
        if len(speeds) < 4:
            return np.full(len(speeds), speeds.max(initial=0))
        threes = np.sort(sliding_window_view(speeds, 3), axis=-1)[:, 1]
        medians = np.concatenate([[0, 0, min(speeds[:2])], threes, [min(speeds[-2:]), 0, 0]])
        return np.maximum(medians[:-4], medians[4:])

    @cached_property
    def jumps(self) -> np.ndarray:
        """[R - 1]"""
        return self._brief & (self.lengths > SLACK + SURGE * self.pace * self.durations)

    @property
    def spikes(self) -> list[int]:
        """The rows that lie further from the line between their neighbours than a bounce could put them."""
        before, after = self.durations[:-1, None], self.durations[1:, None]
        between = (self.points[:-2] * after + self.points[2:] * before) / (before + after)
        reach = SLACK + np.maximum(self.pace[:-1], self.pace[1:]) * (before + after)[:, 0] * 0.75
        off = np.linalg.norm(self.points[1:-1] - between, axis=-1)
        highest = (off > np.r_[0, off][:-1]) & (off > np.r_[off, 0][1:])
        return (1 + np.flatnonzero((off > reach) & highest & self._brief[:-1] & self._brief[1:])).tolist()

    @cached_property
    def _brief(self) -> np.ndarray:
        return self.durations <= GAP * np.median(self.durations) if len(self) > 1 else np.zeros(0, bool)

    def can_reach(self, row: int, later: int) -> bool:
        """Whether the object could have gone from one row to a later one, at the pace that it has there."""
        pace, distance = self.pace[[row, later - 1]].max(), np.linalg.norm(self.points[later] - self.points[row])
        return bool(distance <= SLACK + 1.5 * pace * (self.times[later] - self.times[row]))

    def velocity(self, rows: slice) -> np.ndarray:
        times, points = self.times[rows], self.points[rows]
        return (points[-1] - points[0]) / (times[-1] - times[0]) if len(times) > 1 else np.zeros(2)
