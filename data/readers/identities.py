"""Which rows belong to which object, where a tracker has split one into several or swapped two."""

import itertools
import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from physicsformer.data.readers.clip import Clip, Tracked
from physicsformer.data.readers.steps import Steps

SAME_PLACE = 0.25  # in widths
LOST_FOR = 30  # frames: the longest gap that motion alone may bridge
ENDS = 4  # rows, from which the velocity at an end of a track is read
FLICKER = 2  # rows
MOST_SWAPS = 50  # any more are warned of as jumps


def joined(clip: Clip, width: float, listed: Collection[str]) -> Clip:
    """One object for ids that take over from one another. Two that the scene file has `listed` stay two."""
    tracks = {i: steps for i in range(len(clip.objects)) if len(steps := clip.steps(i, width))}
    objects, values, kept = list(clip.objects), clip.values.copy(), dict.fromkeys(range(len(clip.objects)))
    misfits = {
        (i, j): misfit
        for i, j in itertools.permutations(tracks, 2)
        if (tracks[i].frames[0], i) < (tracks[j].frames[0], j) and _may_be_one(objects[i], objects[j], listed)
        if (misfit := _misfit(tracks[i], tracks[j], bool(objects[i].words and objects[j].words))) < 1
    }
    owner = {i: i for i in tracks}
    for earlier, later in sorted(misfits, key=misfits.__getitem__):
        i, j = owner[earlier], owner[later]
        apart = np.linalg.norm(values[:, i, :2] - values[:, j, :2], axis=-1) > 2 * SAME_PLACE * width
        if j != later or i == j or apart.any() or not _may_be_one(objects[i], objects[j], listed):
            continue
        start = clip.when([int(tracks[j].frames[0])])
        clip = clip.noting(
            f"{objects[j]}, from {start}, is taken to be {objects[i]}, to which the tracker gave a new id"
        )
        values[:, i] = np.where(np.isnan(values[:, i, :1]), values[:, j], values[:, i])
        first, second = (objects[j], objects[i]) if objects[j].name in listed else (objects[i], objects[j])
        objects[i] = replace(first, words={**second.words, **first.words}, radius=first.radius or second.radius)
        owner = {k: i if own == j else own for k, own in owner.items()}
        del kept[j]
    return replace(clip, objects=tuple(objects), values=values).only(list(kept))


def without_flickers(clip: Clip, listed: Collection[str]) -> Clip:
    """An id with no name and no words, which comes and goes at once, was a false detection."""
    counts, kept = clip.seen.sum(axis=0), []
    for i, tracked in enumerate(clip.objects):
        brief = 0 < counts[i] <= FLICKER and counts.max() >= 10 * FLICKER and not clip.seen[[0, -1], i].any()
        if brief and tracked.name.isdigit() and not tracked.words and tracked.name not in listed:
            when = clip.when(np.flatnonzero(clip.seen[:, i]).tolist())
            clip = clip.noting(f"{tracked} is seen only at {when}; it is likely a false detection, and is left out")
        else:
            kept.append(i)
    return clip.only(kept)


def unswapped(clip: Clip, width: float) -> Clip:
    """Two objects swapped names where each jumps to the other's place. The names before that are taken as right."""
    for _ in range(MOST_SWAPS):
        pairs = itertools.combinations(range(len(clip.objects)), 2)
        if not (swaps := [(frame, i, j) for i, j in pairs if (frame := _first_swap(clip, width, i, j))]):
            break
        frame, i, j = min(swaps)
        values = clip.values.copy()
        values[frame:, [i, j]] = values[frame:, [j, i]]
        found = f"{clip.objects[i]} and {clip.objects[j]} jump to each other's places at {clip.when([frame])}"
        clip = replace(clip, values=values).noting(f"{found}; the tracker likely swapped their names, which is undone")
    return clip


def _may_be_one(a: Tracked, b: Tracked, listed: Collection[str]) -> bool:
    """Ids differ only in their digits, or in nothing that is said of them."""
    if a.name in listed and b.name in listed:
        return False
    alike = all(a.words[word] == b.words[word] for word in a.words.keys() & b.words.keys())
    one_size = not (a.radius and b.radius) or 0.7 < a.radius / b.radius < 1 / 0.7
    ids = re.sub(r"[\d\W_]", "", a.name) == re.sub(r"[\d\W_]", "", b.name)
    return alike and one_size and (ids or (bool(a.words) and a.words == b.words))


def _misfit(earlier: Steps, later: Steps, by_looks: bool) -> float:
    """Under 1 where the `later` track could carry on the `earlier`, or lies on it."""
    if ((earlier.frames >= later.frames[0]) & (earlier.frames <= later.frames[-1])).any():
        during = later.frames <= earlier.frames[-1]
        beside = np.stack([np.interp(later.times[during], earlier.times, axis) for axis in earlier.points.T], axis=-1)
        # If the width were given far too large, all objects would seem to be in one place.
        reach = min(SAME_PLACE, 0.05 * np.ptp(np.r_[earlier.points, later.points], axis=0).max() + 0.05)
        return float(np.median(np.linalg.norm(beside - later.points[during], axis=-1)) / reach)
    last = int(np.searchsorted(earlier.frames, later.frames[0])) - 1
    gap, offset = later.times[0] - earlier.times[last], later.points[0] - earlier.points[last]
    before, after = earlier.velocity(slice(max(last + 1 - ENDS, 0), last + 1)), later.velocity(slice(ENDS))
    speed = max(np.linalg.norm(before), np.linalg.norm(after))
    if by_looks:
        return float(np.linalg.norm(offset) / (1.5 + 1.5 * speed * gap))
    if later.frames[0] - earlier.frames[last] > LOST_FOR:
        return np.inf
    bends = np.linspace(0, gap, 21)[:, None]  # it may have been hit, once, while it was lost
    return float(
        np.linalg.norm(offset - before * bends - after * (gap - bends), axis=-1).min() / (0.75 + 0.2 * speed * gap)
    )


def _first_swap(clip: Clip, width: float, i: int, j: int) -> int | None:
    frames = np.flatnonzero(clip.seen[:, i] & clip.seen[:, j])
    a, b = (Steps(frames, clip.moments[frames], clip.positions[frames, k] / width) for k in (i, j))
    crossed = np.maximum(*(np.linalg.norm(p.points[1:] - q.points[:-1], axis=-1) for p, q in ((a, b), (b, a))))
    if not (nearer := crossed < np.minimum(a.lengths, b.lengths)).any():
        return None
    reach = 0.3 + 1.5 * np.maximum(a.pace, b.pace) * a.durations
    swaps = nearer & (np.minimum(a.lengths, b.lengths) > reach) & (crossed <= reach)
    return int(frames[swaps.argmax() + 1]) if swaps.any() else None
