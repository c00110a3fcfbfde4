"""A track as stretches of steady acceleration, with hits between them.

Shapes: R rows, P pieces, S steps.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from physicsformer.mechanics.measures.path import Path

PLAIN = 3.0  # standard errors within which a velocity or an acceleration is taken to be nil, or to be another's
UNSEEN = 0.4  # the share of its standard error that such a one keeps as doubt
FEWEST_ROWS = 4  # of a piece whose velocity is believed
MOST_IN_A_HIT = 5  # pieces
EDGE = 1e-7  # seconds


class Pieces:
    """Along each axis a piece has three uncorrelated coefficients: its mean place, its mean velocity and its bend."""

    def __init__(
        self, times: np.ndarray, points: np.ndarray, edges: list[int], noise: float, hits: Sequence[float]
    ) -> None:
        self.rows, self.frame = np.diff(edges), float(np.median(np.diff(times)))
        self.middles, self.shapes = np.zeros(len(self.rows)), np.zeros((len(self.rows), 2))
        self.values, lengths = np.zeros((len(self.rows), 3, 2)), np.ones((len(self.rows), 3, 1))
        misses = 0.0
        for p, (start, stop) in enumerate(pairwise(edges)):
            self.middles[p] = times[start:stop].mean()
            own = times[start:stop] - self.middles[p]
            self.shapes[p] = (own**3).sum() / (own**2).sum(), (own**2).mean()
            basis = np.stack([own**0, own, (own**2 - self.shapes[p, 0] * own - self.shapes[p, 1]) * (len(own) > 2)])
            lengths[p, :, 0] = np.maximum((basis**2).sum(axis=1), 1e-9 * self.frame**4)
            self.values[p] = basis @ (points[start:stop] - points[start]) / lengths[p]
            self.values[p, 0] += points[start]
            misses += ((points[start:stop] - basis.T @ self.values[p]) ** 2).sum()
        free = np.ptp(points, axis=0).astype(bool).sum() * np.maximum(self.rows - 3, 0).sum()
        self.noise = float(np.sqrt((misses + 4 * noise**2) / (free + 4)))
        self.errors = self.noise / np.sqrt(lengths) * np.ones(2)
        self.errors[self.rows < 3, 2] = 0.0
        self.shared = np.zeros((len(self.rows), 2), bool)  # which have the track's usual acceleration
        self._simplify()
        self.breaks = np.array([self._meeting(p, times[row - 1], times[row]) for p, row in enumerate(edges[1:-1])])
        self.breaks = np.maximum.accumulate(self.breaks)
        self.flanks, self.hits = self._flanks(hits), tuple(hits)

    def path(self, times: np.ndarray, rng: np.random.Generator | None) -> Path:
        """The best fit, or with `rng` a draw from those that the rows allow."""
        values, breaks = self.values, self.breaks
        if rng:
            draws = rng.standard_normal(values.shape)
            draws[:, 2] = np.where(self.shared, rng.standard_normal(2), draws[:, 2])
            values = values + self.errors * draws
            breaks = self._breaks_under(values)
        times = np.union1d(times, np.r_[breaks - EDGE, breaks + EDGE])
        states = self._states(breaks.searchsorted(times), times, values)
        joints = np.reshape([(breaks[a] - EDGE, breaks[b - 1] + EDGE) for a, b in self.flanks], (-1, 2))
        for first, last in times.searchsorted(joints):  # within a hit, the velocity goes evenly from one to the other
            rate = (states[last, 1] - states[first, 1]) / (times[last] - times[first])
            states[first + 1 : last, 1] = states[first, 1] + rate * (times[first + 1 : last, None] - times[first])
            states[first + 1 : last, 2] = rate
        return Path(times, states, joints, 3 * self.frame, self.hits)

    def _breaks_under(self, values: np.ndarray) -> np.ndarray:
        """Where the pieces of another draw meet, to first order."""
        earlier = np.arange(len(self.breaks))
        best, drawn = (
            self._states(earlier, self.breaks, each) - self._states(earlier + 1, self.breaks, each)
            for each in (self.values, values)
        )
        jumps = best[:, 1]
        delays = ((best - drawn)[:, 0] * jumps).sum(axis=1) / ((jumps**2).sum(axis=1) + (self.noise / self.frame) ** 2)
        return np.maximum.accumulate(self.breaks + np.nan_to_num(delays).clip(-self.frame / 2, self.frame / 2))

    def _states(self, pieces: np.ndarray | int, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """[S, 3, 2]"""
        own = (times - self.middles[pieces])[..., None]
        skew, spread = self.shapes[pieces, :1], self.shapes[pieces, 1:]
        place, velocity, bend = np.moveaxis(values[pieces], -2, 0)
        position = place + velocity * own + bend * (own**2 - skew * own - spread)
        return np.stack([position, velocity + bend * (2 * own - skew), 2 * bend + 0 * own], axis=-2)

    def _simplify(self) -> None:
        """Flights share one acceleration, and what glides or rests has none. That steadies the velocities at hits."""
        seen, unseen = (self.values[:, 2].copy(), self.errors[:, 2].max(axis=1)), np.ones(len(self.rows), bool)
        for axis in range(2):
            bends, errors = self.values[:, 2, axis], self.errors[:, 2, axis]
            plainness = np.abs(bends) / np.where(errors > 0, errors, np.inf)
            best, nil = int((plainness * (self.rows >= FEWEST_ROWS)).argmax()), plainness < PLAIN
            off = np.abs(bends - bends[best])
            shared = (off < PLAIN * np.hypot(errors, errors[best])) & (off < np.abs(bends)) & ~nil[best] & (errors > 0)
            if shared.any():
                weights = errors[shared] ** -2
                bends[shared], errors[shared] = weights @ bends[shared] / weights.sum(), weights.sum() ** -0.5
            nil &= ~shared
            bends[nil], errors[nil] = 0.0, UNSEEN * errors[nil]
            still = nil & (np.abs(self.values[:, 1, axis]) < PLAIN * self.errors[:, 1, axis])
            self.values[still, 1, axis], self.errors[still, 1:, axis] = 0.0, UNSEEN * self.errors[still, 1:, axis]
            self.shared[:, axis], unseen = shared, unseen & nil
        self._brake(*seen, unseen)
        self.errors[~self.values[:, 1:].any(axis=(1, 2)), 1:] = 0.0  # at rest

    def _brake(self, bends: np.ndarray, errors: np.ndarray, unseen: np.ndarray) -> None:
        """Friction that no one piece shows plainly may still show in all that glide, each along its own heading."""
        speeds = np.linalg.norm(self.values[:, 1], axis=1)
        if (glides := unseen & (speeds > 0) & (errors > 0)).any():
            headings, weights = self.values[glides, 1] / speeds[glides, None], errors[glides] ** -2
            slowing = max(-weights @ (bends[glides] * headings).sum(axis=1) / weights.sum(), 0.0)
            plainness = slowing**2 * weights.sum()
            self.values[glides, 2] = -slowing * plainness / (plainness + 1) * headings

    def _meeting(self, p: int, last: float, first: float) -> float:
        """When piece `p` and the next come nearest, about the rows between which they part."""
        times = np.linspace(last - 0.9 * self.frame, first + 0.9 * self.frame, 57)
        gaps = self._states(p, times, self.values)[:, 0] - self._states(p + 1, times, self.values)[:, 0]
        pull = self.noise * (times - times.mean()) / (first - last) / 3  # where they run together, the middle
        return float(times[((gaps**2).sum(axis=1) + pull**2).argmin()])

    def _flanks(self, hits: Sequence[float]) -> list[tuple[int, int]]:
        """The pieces on either side of each joint. Brief ones between them are a soft hit, or too brief to tell."""
        flanks, before, count = [], 0, len(self.rows)
        while before < count - 1:
            later = range(min(before + 1 + MOST_IN_A_HIT, count - 1), before + 1, -1)
            after = next((after for after in later if self._is_one_hit(before, after, hits)), before + 1)
            flanks.append((before, after))
            before = after
        return flanks

    def _is_one_hit(self, before: int, after: int, hits: Sequence[float]) -> bool:
        start, end, within = self.breaks[before], self.breaks[after - 1], slice(before + 1, after)
        if sum(start - self.frame < time < end + self.frame for time in hits) > 1:
            return False
        if self.rows[within].sum() < FEWEST_ROWS <= min(self.rows[before], self.rows[after]):
            return True
        if self.rows[within].max() > 0.7 * min(self.rows[before], self.rows[after]):
            return False
        first, last = self._states(np.array([before, after]), np.array([start, end]), self.values)[:, 1]
        change = last - first
        means = self.values[within, 1]
        shares = ((means - first) @ change / max(change @ change, 1e-30)).clip(0, 1)
        astray = np.linalg.norm(means - first - shares[:, None] * change, axis=1)
        return bool((astray < 0.05 * np.linalg.norm(change) + PLAIN * self.errors[within, 1].max(axis=1)).all())
