"""A track as smooth pieces, with a kink wherever it was hit. This knows no physics: each piece is a parabola, or still.

Units are the clip's own, in which its fastest object moves one width in a unit of time.

Shapes: R rows, S steps, D = 3 coordinates (x, y, and the angle times half a width).
"""

import math
from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.engine.compiled import compiled_with_arrays

SPREADS = np.array([0.3, 0.5, 0.025])  # expected of a piece's place, its velocity and half its acceleration
LONGEST_PIECE = 64  # rows
KINK_COST = 3.0  # in nats
FEWEST_ROWS = 3  # any two rows fit a line, whatever happened between them
UNSURE = 0.1**2


class SmoothTrack(NamedTuple):
    states: np.ndarray  # [S, 6], coordinates and their rates
    variance: np.ndarray  # [S], of those rates; 0 at rest
    kinks: np.ndarray  # [S, D], the change of velocity on the way to the next step


def track_noise(tracks: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """The spread of a position's error, from what a parabola leaves of each four rows. A repeated row tells nothing."""
    misses = [np.zeros(0)]
    for times, rows in (track for track in tracks if len(track[0]) >= 4):
        windows = np.lib.stride_tricks.sliding_window_view(np.arange(len(times)), 4)
        apart = times[windows][:, :, None] - times[windows][:, None] + np.eye(4)
        weights = 1 / apart.prod(axis=-1)
        weights /= np.linalg.norm(weights, axis=-1, keepdims=True)
        miss = np.linalg.norm(np.einsum("wk,wkd->wd", weights, rows[windows, :2]), axis=-1)
        misses.append(miss[np.ptp(rows[windows, :2], axis=1).any(axis=-1)])
    pooled = np.concatenate(misses)
    return float(np.median(pooled)) / math.sqrt(2 * math.log(2)) if len(pooled) else 0.0


def top_speed(tracks: list[tuple[np.ndarray, np.ndarray]], noise: float) -> float:
    """Over enough rows to stand clear of the noise. A single leap, which is a tracker's slip, does not count."""
    for lag in (2**power for power in range(12)):
        best = 0.0, 0.0
        for times, rows in (track for track in tracks if len(track[0]) > lag):
            distances = np.linalg.norm(rows[lag:, :2] - rows[:-lag, :2], axis=-1)
            speeds = distances / (times[lag:] - times[:-lag])
            k = np.argsort(speeds)[-min(2 * lag + 1, (len(speeds) + 1) // 2)]
            best = max(best, (speeds[k], distances[k]))
        if best[1] > 15 * noise:
            return float(best[0])
    return 0.0


def smooth_track(times: np.ndarray, rows: np.ndarray, noise: float, steps: np.ndarray) -> SmoothTrack:
    """From `rows` [R, D] at `times` [R], at each of the times `steps` [S]."""
    pieces = [_Piece(times, rows, noise, *span) for span in _spans(times, rows, noise, 3 if rows[:, 2].any() else 2)]
    track = SmoothTrack(np.zeros((len(steps), 6)), np.zeros(len(steps)), np.zeros((len(steps), 3)))
    start = 0
    for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
        stop = len(steps)
        if following:
            middle = np.array([(piece.last + following.first) / 2])
            jump, change = np.split((following.at(middle)[0] - piece.at(middle)[0])[0], 2)
            moment = middle[0] - jump[:2] @ change[:2] / (change[:2] @ change[:2] + 1e-6)  # where the two pieces cross
            stop = int(
                np.clip(
                    np.searchsorted(steps, moment),
                    *np.searchsorted(steps, [piece.last, following.first]) + np.array([1, 0]),
                )
            )
            track.kinks[stop - 1] = change
        track.states[start:stop], track.variance[start:stop] = piece.at(steps[start:stop])
        start = stop
    return track


class _Piece:
    def __init__(self, times: np.ndarray, rows: np.ndarray, noise: float, start: int, stop: int, still: int) -> None:
        self.first, self.last, self.rows = times[start], times[stop - 1], stop - start
        self.terms, self.covariance = np.zeros((3, 3)), np.zeros((3, 3))
        self.terms[0] = rows[start:stop].mean(axis=0)
        if still:
            return
        if self.rows == 1:
            before, after = max(start - 1, 0), min(start + 1, len(times) - 1)
            self.terms[1] = (rows[after] - rows[before]) / max(times[after] - times[before], 1e-9)
        else:
            design = (times[start:stop, None] - self.first) ** np.arange(3)
            self.covariance = np.linalg.inv(design.T @ design / noise**2 + np.diag([0, 1e-2, SPREADS[2] ** -2]))
            self.terms = self.covariance @ design.T @ rows[start:stop] / noise**2
        self.covariance[1, 1] += UNSURE * (self.rows < FEWEST_ROWS)

    def at(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        elapsed = times[:, None] - self.first
        slopes = np.c_[0 * elapsed, elapsed**0, 2 * elapsed]
        beyond = (times < self.first - 1e-9) | (times > self.last + 1e-9)  # the kink may lie anywhere out there
        variance = ((slopes @ self.covariance) * slopes).sum(axis=-1) + UNSURE * beyond * self.covariance.any()
        return np.c_[elapsed ** np.arange(3) @ self.terms, slopes @ self.terms], variance


@compiled_with_arrays
def _spans(times: np.ndarray, rows: np.ndarray, noise: float, coordinates: int) -> list[tuple[int, int, int]]:
    """The likeliest cuts, by dynamic programming: each piece's start, its stop, and whether it is still."""
    count = len(times)
    best, starts, stills = np.full(count + 1, np.inf), np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    best[0] = 0.0
    p0, p1, p2 = (noise / SPREADS[0]) ** 2, (noise / SPREADS[1]) ** 2, (noise / SPREADS[2]) ** 2
    moments, sums = np.zeros(5), np.zeros((3, 3))
    for start in range(count):
        moments[:] = sums[:] = squares = 0.0
        for stop in range(start + 1, min(start + LONGEST_PIECE, count) + 1):
            t, power = times[stop - 1] - times[start], 1.0
            for k in range(5):
                moments[k] += power
                power *= t
            for d in range(3):
                y = rows[stop - 1, d] - rows[start, d]
                squares += y * y
                sums[0, d], sums[1, d], sums[2, d] = sums[0, d] + y, sums[1, d] + y * t, sums[2, d] + y * t * t
            # The marginal likelihood of a linear model, by the LDL factors of its 3 x 3 normal equations.
            d0 = moments[0] + p0
            l1, l2 = moments[1] / d0, moments[2] / d0
            d1 = moments[2] + p1 - l1 * moments[1]
            l3 = (moments[3] - l1 * moments[2]) / d1
            d2 = moments[4] + p2 - l2 * moments[2] - l3 * l3 * d1
            level = bent = 0.0
            for d in range(3):
                second = sums[1, d] - l1 * sums[0, d]
                level += sums[0, d] ** 2 / d0
                bent += second**2 / d1 + (sums[2, d] - l2 * sums[0, d] - l3 * second) ** 2 / d2
            still = (squares - level) / (2 * noise**2) + coordinates / 2 * math.log(d0 / p0)
            moving = still - bent / (2 * noise**2) + coordinates / 2 * math.log(d1 * d2 / (p1 * p2))
            is_still = still < moving and (stop - start > 1 or count == 1)
            cost = best[start] + KINK_COST + (still if is_still else moving)
            if cost < best[stop]:
                best[stop], starts[stop], stills[stop] = cost, start, is_still
    spans, end = [], count
    while end > 0:
        spans.append((starts[end], end, stills[end]))
        end = starts[end]
    return spans[::-1]
