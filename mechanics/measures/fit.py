"""The curve through one object's track: pieces where it is hit, a spline where it swings, and draws of either.

Shapes: R rows.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import make_lsq_spline
from scipy.special import ndtri

from physicsformer.mechanics.measures.partition import PRICE, partition
from physicsformer.mechanics.measures.path import Path
from physicsformer.mechanics.measures.pieces import Pieces

FEWEST_STEPS = 600  # of a path
DEGREE = 5  # of a spline
ROWS_A_KNOT = (3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 90, 128, 180)


class Spline:
    def __init__(self, times: np.ndarray, points: np.ndarray, rows_a_knot: int, noise: float) -> None:
        inner = np.interp(np.linspace(0, 1, len(times) // rows_a_knot + 1), np.linspace(0, 1, len(times)), times)
        self.times, self.knots = times, np.r_[[times[0]] * DEGREE, inner, [times[-1]] * DEGREE]
        self.smooth = make_lsq_spline(times, points, self.knots, DEGREE)(times)
        misses, numbers = ((points - self.smooth) ** 2).sum(), len(inner) + DEGREE - 1
        self.tracked = np.ptp(points, axis=0) > 0
        self.noise = math.sqrt(misses / self.tracked.sum() / (len(times) - numbers))
        self.misfit, self.price = misses / noise**2, 2 * numbers * PRICE

    def path(self, times: np.ndarray, rng: np.random.Generator | None) -> Path:
        """The best fit, or with `rng` that of the same curve under fresh noise."""
        points = self.smooth + (self.noise * self.tracked * rng.standard_normal(self.smooth.shape) if rng else 0)
        curve = make_lsq_spline(self.times, points, self.knots, DEGREE)
        return Path(times, np.stack([curve(times, order) for order in range(3)], axis=1), np.empty((0, 2)), 0.0)


class Fit:
    """Of `points` [R, 2] at `times` [R], over `span`. `hits` are the times at which the object is known to be hit."""

    def __init__(
        self,
        times: np.ndarray,
        points: np.ndarray,
        span: tuple[float, float],
        least_noise: float,
        hits: Sequence[float],
    ) -> None:
        noise = max(noise_of(times, points), least_noise)
        edges, cost = partition(times, points, noise)
        self.curve: Pieces | Spline = Pieces(times, points, edges, noise, hits)
        if self.curve.noise > 1.2 * noise or len(times) < 60:  # few rows give a poor first guess at the noise
            noise = max(self.curve.noise, noise)
            edges, cost = partition(times, points, noise)
            self.curve = Pieces(times, points, edges, noise, hits)
        if len(edges) > 3 and not hits:
            usable = [rows for rows in ROWS_A_KNOT if rows <= len(times) > 1.5 * (len(times) / rows + DEGREE)]
            splines = (Spline(times, points, rows, noise) for rows in usable)
            best = min(splines, key=lambda each: each.misfit + each.price / 2, default=None)
            self.curve = best if best and best.misfit + best.price < cost else self.curve
        self.times = np.linspace(*span, max(FEWEST_STEPS, len(times)))

    def path(self, seed: Sequence[int] | None = None) -> Path:
        return self.curve.path(self.times, np.random.default_rng(seed) if seed else None)


def noise_of(times: np.ndarray, points: np.ndarray) -> float:
    """The spread of a row, from what a parabola through each three leaves of the fourth. Hits are too few to count."""
    if len(times) < 4:
        return 0.0
    windows, values = sliding_window_view(times, 4), sliding_window_view(points, 4, axis=0)
    weights = 1 / (windows[:, :, None] - windows[:, None, :] + np.eye(4)).prod(axis=2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    misses = np.abs(np.einsum("rak,rk->ra", values - values[..., :1], weights))
    moves = np.ptp(values, axis=2) > 0
    # Where rows repeat, they are exact or rounded. Only motion then shows the noise, and much of it may be hits.
    share = 0.5 if moves[:, moves.any(axis=0)].all() else 0.3
    return float(np.quantile(misses[moves], share) / ndtri(0.5 + share / 2)) if moves.any() else 0.0
