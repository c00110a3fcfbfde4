"""From each frame's detections to one object's path, by a search outward from each click.

Points are complex numbers here, in radii of the object, and times are in frames.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from physicsformer.video.beam import UNSEEN, Beam, Candidate
from physicsformer.video.rivals import STRONG, trails


@dataclass(frozen=True)
class Linker:
    candidates: Sequence[Sequence[Candidate]]  # in each frame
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
        if not both:
            return np.maximum(onward, back)[frames]
        meeting = min(both[::-1], key=lambda t: abs(self.candidates[t][onward[t]][0] - self.candidates[t][back[t]][0]))
        return np.where(np.array(frames) < meeting, onward[frames], back[frames])

    def _followed(self, frames: np.ndarray, pick: int) -> np.ndarray:
        points = [np.array([each.point for each in self.candidates[t]], complex) for t in frames]
        scores = [np.array([each.score for each in self.candidates[t]]) for t in frames]
        times = np.abs(self.times[frames] - self.times[frames[0]])
        numbers = [own.tolist() for own in trails(points, scores, times)]
        beam = Beam(complex(points[0][pick]), 0.0, self.frame_rate, pick, numbers[0])
        for t in range(1, len(frames)):
            beam.add(float(times[t]), self.candidates[frames[t]], numbers[t])
        picks = np.array(beam.picks())
        taken = [(0, 0) if k == UNSEEN else (points[t][k], scores[t][k]) for t, k in enumerate(picks)]
        return _trimmed(picks, *map(np.array, zip(*taken, strict=True)))


def _trimmed(picks: np.ndarray, points: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Without stretches that are never sure, and the half-hidden detections beside a gap, which lie off centre."""
    seen, last = np.flatnonzero(picks != UNSEEN), 0
    for run in np.split(seen, np.flatnonzero(np.diff(seen) > 2) + 1):
        # What comes out of hiding elsewhere is moving. A thing that is uncovered there is another.
        uncovered = (
            len(run) > 3 and np.abs(points[run] - points[run[0]]).max() < 1 < abs(points[run[0]] - points[last]) / 4
        )
        if run[0] and (uncovered or (run[0] - last > 3 and scores[run].max() < STRONG)):
            picks[run] = UNSEEN
        else:
            last = run[-1]
        for end in (run, run[::-1]):
            if 0 < end[0] < len(picks) - 1:
                faded = scores[end] < 0.65 * np.quantile(scores[end[:20]], 0.75)
                picks[end[np.logical_and.accumulate(faded)]] = UNSEEN
    return picks
