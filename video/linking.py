"""From each frame's detections to one object's path, by a beam search outward from each click.

A path pays for every change of velocity and for every frame in which it sees nothing, and gains by each detection's
score. Points are complex numbers here, in radii of the object, and times are in frames.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from physicsformer.video.rivals import NOBODY, STRONG, trails

UNSEEN = -1
BEAM, BEHIND = 10, 16.0  # the paths that are kept, and how much more than the best one they may cost
GAIN, BREAK_EVEN, GAP = 8.0, 0.3, 1.0
BOUNCE, STRIKE = 2.5, 5.0  # the costs of a change of velocity as large as the speed, and of a far larger one
LONGEST_GAP = 1.5  # seconds, or a dozen frames if that is longer


class _Path(NamedTuple):
    cost: float
    frame: int  # of its last detection
    pick: int
    point: complex
    velocity: complex | None
    unrest: float  # the size of its recent changes of velocity
    rivals: frozenset[int]  # the trails that were seen elsewhere while it was seen
    earlier: "_Path | None"


@dataclass(frozen=True)
class Linker:
    points: Sequence[np.ndarray]  # for each frame, its detections
    scores: Sequence[np.ndarray]
    times: np.ndarray
    frame_rate: float

    def picks(self, clicks: Mapping[int, int]) -> np.ndarray:
        """The detection taken in each frame. `clicks` has those that the user chose, or `UNSEEN` until the next."""
        picks, frames = np.full(len(self.times), UNSEEN), sorted(clicks)
        for first, last in pairwise([-1, *frames, len(picks)]):
            if clicks.get(first) == UNSEEN:
                continue
            onward, back = picks.copy(), picks.copy()
            if first >= 0:
                onward[first:last] = self._followed(np.arange(first, last), clicks[first])
            if clicks.get(last, UNSEEN) != UNSEEN:
                back[first + 1 : last + 1] = self._followed(np.arange(last, first, -1), clicks[last])[::-1]
            picks[first + 1 : last] = self._joined(onward, back, range(first + 1, last))
        picks[frames] = [clicks[frame] for frame in frames]
        return picks

    def _joined(self, onward: np.ndarray, back: np.ndarray, frames: range) -> np.ndarray:
        """The later click is a correction, so its path holds back to where the two come closest."""
        both = [t for t in frames if UNSEEN not in (onward[t], back[t])]
        meeting = min(both[::-1], key=lambda t: abs(self.points[t][onward[t]] - self.points[t][back[t]]), default=None)
        if meeting is None:
            return np.maximum(onward, back)[frames]
        return np.where(np.array(frames) < meeting, onward[frames], back[frames])

    def _followed(self, frames: np.ndarray, pick: int) -> np.ndarray:
        points, scores = [self.points[t] for t in frames], [self.scores[t] for t in frames]
        times = np.abs(self.times[frames] - self.times[frames[0]])
        numbers = [own.tolist() for own in trails(points, scores, times)]
        longest = max(12, LONGEST_GAP * self.frame_rate)
        beam = [_Path(0.0, 0, pick, points[0][pick], None, 0.0, _rivals(frozenset(), numbers[0], pick), None)]
        for t in range(1, len(frames)):
            grown = [path._replace(cost=path.cost + GAP) for path in beam]
            for k, (point, score) in enumerate(zip(points[t].tolist(), scores[t].tolist(), strict=True)):
                for path in beam:
                    elapsed = float(times[t] - times[path.frame])
                    if numbers[t][k] not in path.rivals and elapsed <= longest:
                        cost = path.cost + _step_cost(path, point, score, elapsed, t - path.frame - 1)
                        grown.append(_extended(path, cost, t, k, point, elapsed, numbers[t]))
            beam = _best(grown)
        picks, last = np.full(len(frames), UNSEEN), beam[0]
        while last.earlier:
            picks[last.frame], last = last.pick, last.earlier
        picks[0] = pick
        return _trimmed(picks, np.array([0 if k == UNSEEN else own[k] for own, k in zip(scores, picks, strict=True)]))


def _step_cost(path: _Path, point: complex, score: float, elapsed: float, missed: int) -> float:
    gain = GAIN * (min(score, 1) - BREAK_EVEN)
    if path.velocity is None:
        return 1.5 * math.log1p(abs(point - path.point) ** 2 / (3 * elapsed) ** 2) + min(missed, 4) - gain
    travel, miss = abs(path.velocity) * elapsed, abs(point - path.point - path.velocity * elapsed)
    spread = 0.2 + 0.12 * travel + path.unrest * min(elapsed, 6) * (1 + 0.3 * min(missed, 6))
    costs = [(miss / spread) ** 2 / 2 + 0.5 * min(missed, 4) + (20 if missed > 3 and score < STRONG else 0)]
    if score > (STRONG if missed > 1 else 0.25):
        reach = abs(point - path.point) / (1 + 1.1 * travel)
        costs.append(BOUNCE + min(missed, 5) + reach**4)
    if score > STRONG and missed < 3:
        costs.append(STRIKE + 2 * missed + (abs(point - path.point) / (6 + travel)) ** 2)
    return min(costs) - gain


def _extended(path: _Path, cost: float, t: int, k: int, point: complex, elapsed: float, numbers: list[int]) -> _Path:
    velocity = (point - path.point) / elapsed
    change = 0.15 * abs(velocity) if path.velocity is None else abs(velocity - path.velocity)
    unrest = (path.unrest + min(change, 0.3 + 0.3 * abs(velocity))) / 2
    return _Path(cost, t, k, point, velocity, unrest, _rivals(path.rivals, numbers, k), path)


def _rivals(known: frozenset[int], numbers: list[int], pick: int) -> frozenset[int]:
    new = [number for number in numbers if number not in (NOBODY, numbers[pick]) and number not in known]
    return known.union(new) if new else known


def _best(paths: list[_Path]) -> list[_Path]:
    """Of paths whose last two detections are the same, only the cheapest can win."""
    kept: dict[tuple[object, ...], _Path] = {}
    paths.sort(key=lambda path: path.cost)
    for path in paths:
        if len(kept) < BEAM and path.cost < paths[0].cost + BEHIND:
            kept.setdefault((path.frame, path.pick, path.earlier and path.earlier[1:3]), path)
    return list(kept.values())


def _trimmed(picks: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Without stretches that are never sure, and the half-hidden detections beside a gap, which lie off centre."""
    seen = np.flatnonzero(picks != UNSEEN)
    for run in np.split(seen, np.flatnonzero(np.diff(seen) > 2) + 1):
        if run[0] and scores[run].max() < STRONG:
            picks[run] = UNSEEN
        for end in (run, run[::-1]):
            if 0 < end[0] < len(picks) - 1:
                faded = scores[end] < 0.65 * np.quantile(scores[end[:20]], 0.75)
                picks[end[np.logical_and.accumulate(faded)]] = UNSEEN
    return picks
