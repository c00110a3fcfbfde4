"""A track as smooth pieces, with a kink wherever it was hit. This knows no physics: each piece is a parabola, or still.

Lengths are in object widths, and times in seconds.

Shapes: R rows, P pieces, S moments, D = 3 coordinates (x, y, and the angle times an arm).
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from physicsformer.mechanics.identify.cuts import best_cuts

FEWEST_ROWS = 3  # any two rows fit a line, whatever happened between them
UNSURE = 0.1**2  # the variance of a velocity that no rows show, over the squared top speed
MEDIAN_ERRORS = {1: 0.6745, 2: math.sqrt(2 * math.log(2))}  # in spreads, by the number of coordinates

Timed = tuple[np.ndarray, np.ndarray]  # times [R], and rows


def track_noise(tracks: list[Timed]) -> float:
    """The spread of a coordinate's error, from what a parabola leaves of each four rows that are not all alike."""
    errors = [np.zeros(0)]
    for times, rows in (track for track in tracks if len(track[0]) >= 4):
        windows = np.lib.stride_tricks.sliding_window_view(np.arange(len(times)), 4)
        apart = times[windows][:, :, None] - times[windows][:, None] + np.eye(4)
        weights = 1 / apart.prod(axis=-1)
        weights /= np.linalg.norm(weights, axis=-1, keepdims=True)
        error = np.linalg.norm(np.einsum("wk,wkd->wd", weights, rows[windows]), axis=-1)
        errors.append(error[np.ptp(rows[windows], axis=1).any(axis=-1)] / MEDIAN_ERRORS[rows.shape[1]])
    pooled = np.concatenate(errors)
    return float(np.median(pooled)) if len(pooled) else 0.0


def top_speed(tracks: list[Timed], noise: float) -> float:
    """Over enough rows to stand clear of the noise. A single leap, which is a tracker's slip, does not count."""
    for lag in (2**power for power in range(17)):
        best = 0.0, 0.0
        for times, rows in (track for track in tracks if len(track[0]) > lag):
            distances = np.linalg.norm(rows[lag:] - rows[:-lag], axis=-1)
            speeds = distances / (times[lag:] - times[:-lag])
            k = np.argsort(speeds)[-min(2 * lag + 1, (len(speeds) + 1) // 2)]
            best = max(best, (speeds[k], distances[k]))
        if best[1] > 15 * noise:
            return float(best[0])
    return 0.0


@dataclass(frozen=True, eq=False)
class Pieces:
    times: np.ndarray  # [R]
    rows: np.ndarray  # [R, D]
    noise: float
    top: float  # the clip's top speed
    bend: float  # what is expected of half an acceleration, over the square of that
    starts: np.ndarray  # [P], each piece's first row
    still: np.ndarray  # [P]

    @classmethod
    def of(cls, times: np.ndarray, rows: np.ndarray, noise: float, top: float, bend: float) -> "Pieces":
        spans = np.array(best_cuts(times * top, np.ascontiguousarray(rows), noise, bend, 3 if rows[:, 2].any() else 2))
        return cls(times, rows, noise, top, bend, spans[:, 0], spans[:, 2] > 0)

    def with_rows(self, rows: np.ndarray) -> "Pieces":
        return replace(self, rows=rows)

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.times))

    @cached_property
    def first(self) -> np.ndarray:
        return self.times[self.starts]

    @cached_property
    def last(self) -> np.ndarray:
        return self.times[self.starts + self.counts - 1]

    @cached_property
    def cuts(self) -> np.ndarray:
        """[P - 1]: when each piece gives way to the next, which is where the two cross."""
        ends, begins, each = self.last[:-1], self.first[1:], np.arange(len(self) - 1)
        middle, margin = (ends + begins) / 2, 1e-4 * (begins - ends)
        apart = self.within(each + 1, middle)[0] - self.within(each, middle)[0]
        jump, change = apart[:, :2], apart[:, 3:5]
        moment = middle - (jump * change).sum(axis=1) / ((change**2).sum(axis=1) + 1e-6 * self.top**2)
        return moment.clip(ends + margin, begins - margin)

    @cached_property
    def kinks(self) -> np.ndarray:
        """[P - 1, D]: the change of velocity at each cut."""
        each = np.arange(len(self) - 1)
        return (self.within(each + 1, self.cuts)[0] - self.within(each, self.cuts)[0])[:, 3:]

    @cached_property
    def accelerations(self) -> tuple[np.ndarray, np.ndarray]:
        """[P, 2], with nothing expected of them, and their spreads [P]. Those are infinite where rows are too few."""
        terms, covariance = self._solve(1e3)
        errors = np.where(self.counts > FEWEST_ROWS, 2 * np.sqrt(abs(covariance[:, 2, 2])), np.inf)
        return 2 * terms[:, 2, :2] * self.top**2 * ~self.still[:, None], errors * self.top**2

    def at(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates and their rates [S, 2 D], and the variance of those rates [S], which is 0 at rest."""
        return self.within(np.searchsorted(self.cuts, times), times)

    def within(self, pieces: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `at`, with each moment's piece given."""
        terms, covariance = (own[pieces] for own in self._fit)
        elapsed = (times - self.first[pieces]) * self.top
        rates = terms[:, 1] + 2 * elapsed[:, None] * terms[:, 2]
        places = terms[:, 0] + elapsed[:, None] * (terms[:, 1] + rates) / 2
        beyond = (elapsed < -1e-6) | ((times - self.last[pieces]) * self.top > 1e-6)  # the kink may lie anywhere there
        variance = covariance[:, 1, 1] + 4 * elapsed * (covariance[:, 1, 2] + elapsed * covariance[:, 2, 2])
        variance = (variance + UNSURE * beyond) * ~self.still[pieces]
        return np.concatenate([places, rates * self.top], axis=1), variance * self.top**2

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray]:
        """Each piece's terms [P, 3, D] and their covariance, in a unit of time that makes the top speed one."""
        terms, covariance = self._solve(self.bend)
        terms[self.still] = 0
        terms[self.still, 0] = (np.add.reduceat(self.rows, self.starts) / self.counts[:, None])[self.still]
        for k in np.flatnonzero((self.counts == 1) & ~self.still):
            before, after = max(self.starts[k] - 1, 0), min(self.starts[k] + 1, len(self.times) - 1)
            elapsed = max((self.times[after] - self.times[before]) * self.top, 1e-9)
            terms[k, 1], covariance[k] = (self.rows[after] - self.rows[before]) / elapsed, 0
        covariance[:, 1, 1] += UNSURE * (self.counts < FEWEST_ROWS)
        return terms, covariance

    def _solve(self, bend: float) -> tuple[np.ndarray, np.ndarray]:
        powers = ((self.times - np.repeat(self.first, self.counts)) * self.top)[:, None] ** np.arange(5)
        normal = np.add.reduceat(powers, self.starts)[:, [[0, 1, 2], [1, 2, 3], [2, 3, 4]]] / self.noise**2
        covariance = np.linalg.inv(normal + np.diag([0, 1e-2, bend**-2]) + 1e-12 * normal * np.eye(3))
        origins = self.rows[self.starts]
        offsets = self.rows - np.repeat(origins, self.counts, axis=0)
        terms = covariance @ np.add.reduceat(powers[:, :3, None] * offsets[:, None], self.starts) / self.noise**2
        terms[:, 0] += origins
        return terms, covariance
