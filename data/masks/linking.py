"""Which objects there are, and which detection is each one's in each frame.

Detections are linked by where they are. Their labels only vote, since an object that is partly hidden is often
mislabelled. No two of a CLEVRER scene's objects look alike.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from physicsformer.data.masks.detections import LOOKS, Detections

SAME_THING = 0.6  # the share of the smaller of two masks that lies in the other
REACH = 0.9  # how far an object may be from where it was last seen, in its widths; more after a gap
MISLABEL = 0.3  # the cost of each label that differs, where being at the end of that reach costs 1
FEWEST_FRAMES = 10  # for an object in the open; half as many at the border, and any if the clip cuts it short there

Look = tuple[int, int, int]


@dataclass
class Track:
    members: list[int]  # its detections, at most one a frame
    votes: np.ndarray  # [3, 8], for each label's values

    @property
    def look(self) -> Look:
        color, material, shape = self.votes.argmax(axis=1).tolist()
        return color, material, shape

    @property
    def weight(self) -> float:
        return float(self.votes[0].sum())


def link(found: Detections) -> dict[Look, list[int]]:
    """Each object's detections."""
    objects: dict[Look, list[int]] = {}
    for track in sorted(_tracks(found), key=lambda track: -track.weight):
        frames = found.frames[track.members]
        if track.look in objects:
            free = ~np.isin(frames, found.frames[objects[track.look]])
            if free.mean() > 0.5:
                objects[track.look] += np.array(track.members)[free].tolist()
                continue
        if _is_real(found, track) and (look := _unused_look(track, objects)):
            objects[look] = track.members
    return {look: sorted(members) for look, members in objects.items()}


def _tracks(found: Detections) -> list[Track]:
    sizes, votes, copies = np.sqrt(found.areas), _votes(found), _copies(found)
    tracks: list[Track] = []
    for frame in np.unique(found.frames):
        new = np.flatnonzero(found.frames == frame)
        last = np.array([track.members[-1] for track in tracks], int)
        looks = np.array([track.look for track in tracks], int).reshape(-1, 3)
        mislabels = (looks[:, None] != found.looks[new]).sum(axis=-1)
        reach = REACH * np.maximum(sizes[last, None], sizes[new]).clip(min=20)
        gaps = frame - found.frames[last, None]
        reach = reach * np.where(mislabels, 1, np.sqrt(gaps))
        distances = np.linalg.norm(found.centroids[last, None] - found.centroids[new], axis=-1) / reach
        costs = distances + MISLABEL * mislabels + 0.1 * np.log(gaps) + copies[new] / 4
        rows, columns = linear_sum_assignment(costs.clip(max=1.3))
        taken = {int(new[c]): tracks[r] for r, c in zip(rows, columns, strict=True) if costs[r, c] < 1.3}
        for d in new.tolist():
            if d in taken:
                taken[d].members.append(d)
                taken[d].votes += votes[d]
            elif not copies[d]:
                tracks.append(Track([d], votes[d].copy()))
    return tracks


def _votes(found: Detections) -> np.ndarray:
    """[D, 3, 8]. A label counts for less the less of the object shows, and the less sure the detector is."""
    weights = np.minimum(found.areas / 600, 1) * np.where(found.at_border, 0.3, 1) * found.scores**20
    return np.eye(len(LOOKS["color"]))[found.looks] * (weights[:, None, None] + 1e-9)


def _copies(found: Detections) -> np.ndarray:
    """[D], whether a surer detection covers the same thing."""
    near = np.abs(found.centroids[:, 0, None] - found.centroids[:, 0]) < 30
    a, b = np.nonzero(near & (found.frames[:, None] == found.frames) & (found.scores[:, None] < found.scores))
    covered = found.shared_area(a, b) > SAME_THING * np.minimum(found.areas[a], found.areas[b])
    return np.isin(np.arange(len(found.frames)), a[covered])


def _is_real(found: Detections, track: Track) -> bool:
    frames = found.frames[track.members]
    cut_short = frames[-1] == found.length - 1 or frames[0] == 0
    passing = cut_short or len(frames) > FEWEST_FRAMES / 2
    return len(frames) >= FEWEST_FRAMES or bool(passing and found.at_border[track.members].all())


def _unused_look(track: Track, taken: dict[Look, list[int]]) -> Look | None:
    """The likeliest, among the values that any of its detections had."""
    shares = track.votes / track.weight
    looks = [look for look in itertools.product(*map(np.flatnonzero, shares)) if look not in taken]
    best = max(looks, key=lambda look: shares[range(3), look].prod(), default=None)
    return None if best is None else (int(best[0]), int(best[1]), int(best[2]))
