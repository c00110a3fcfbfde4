"""Rows in which a tracker says something that cannot be so. Each is dropped, with a warning."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data.readers.clip import Clip
from physicsformer.data.readers.steps import SLACK, Steps

LONGEST_STRAY = 5  # rows
FAR = 2.0  # in widths


def without_placeholders(clip: Clip, width: float) -> Clip:
    """Trackers write 0,0 or -1,-1 or 9999,9999 for an object that they have lost."""
    x, y = clip.positions[..., 0], clip.positions[..., 1]
    if not (round_pair := (x == y) & (x % 1 == 0)).any():
        return clip
    for i in np.flatnonzero(round_pair.any(axis=0)).tolist():
        steps = clip.steps(i, width)
        runs = [run for run in _still_runs(steps) if round_pair[steps.frames[run.start], i]]
        real = clip.without_rows(i, np.flatnonzero(round_pair[:, i])).steps(i, width)
        if lost := [frame for run in runs if _is_cut_off(steps, run, real) for frame in steps.frames[run]]:
            clip = _as_lost(clip, i, lost)
    for value in (0, -1):  # no two objects are in one place
        there = (clip.positions == value).all(axis=-1)
        shared = there & (there.sum(axis=1, keepdims=True) > 1)
        for i in np.flatnonzero(shared.any(axis=0)).tolist():
            clip = _as_lost(clip, i, np.flatnonzero(shared[:, i]).tolist())
    return clip


def without_strays(clip: Clip, width: float) -> Clip:
    faults: dict[str, Callable[[Steps], Iterator[slice]]] = {
        "stands still at {} and then catches up; the tracker likely held its last place": _held,
        "is far off its path at {}; the tracker likely took something else for it": _strays,
    }
    for i, tracked in enumerate(clip.objects):
        for cause, find in faults.items():
            steps = clip.steps(i, width)
            if frames := sorted({frame for run in find(steps) for frame in steps.frames[run]}):
                warning = f"{tracked} {cause.format(clip.when(frames))}, so those rows are not used"
                clip = clip.without_rows(i, frames).noting(warning)
    return clip


def noting_jumps(clip: Clip, width: float) -> Clip:
    """Those that are left, and that no hit from another object explains."""
    tracks = [clip.steps(i, width) for i in range(len(clip.objects))]
    fastest = max(steps.pace.max(initial=0) for steps in tracks)
    for tracked, steps in zip(clip.objects, tracks, strict=True):
        if (jumps := steps.jumps & (steps.lengths > FAR / 2 + 2 * fastest * steps.durations)).any():
            found = f"jumps {steps.lengths[jumps].max():.1f} widths at {clip.when(steps.frames[1:][jumps].tolist())}"
            clip = clip.noting(f"{tracked} {found}; the tracker may have given its name to another object there")
    return clip


def require_flat(clip: Clip, width: float, place: str) -> None:
    """Objects at different heights would seem to collide where one passes over the other."""
    known = [i for i in range(len(clip.objects)) if not np.isnan(clip.heights[:, i]).all()]
    if not known:
        return
    low, high = np.nanpercentile(clip.heights[:, known], [2, 98], axis=0, method="nearest")
    if high.max() - low.min() > width:
        i = known[high.argmax()]
        found = f"{clip.objects[i]} has z = {high.max():g} at {clip.when([int(np.nanargmax(clip.heights[:, i]))])}"
        remedy = "in 3-D, give shapes and sizes; along x and z, pass --columns y=z; to ignore z, z=none"
        raise UserError(f"{place}: the scene is not flat: {found}, over a width from the lowest z; {remedy}")


def _as_lost(clip: Clip, i: int, frames: list[int]) -> Clip:
    value = clip.positions[frames[0], i, 0]
    found = f"{clip.objects[i]} reads {value:g},{value:g} in its rows at {clip.when(frames)}"
    return clip.without_rows(i, frames).noting(f"{found}; the tracker had likely lost it, so it counts as unseen there")


def _still_runs(steps: Steps) -> list[slice]:
    """The rows, split wherever the position changes at all."""
    return _split(steps.lengths > 0)


def _split(cuts: np.ndarray) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *(np.flatnonzero(cuts) + 1).tolist(), len(cuts) + 1])]


def _is_cut_off(steps: Steps, run: slice, real: Steps) -> bool:
    """Whether every step into or out of `run` is too long for the speed that the `real` rows show nearby."""
    doors = [k for k in (run.start - 1, run.stop - 1) if 0 <= k < len(steps.lengths)]
    if len(real) < 2:  # it rests on a round pair, such as 50,50
        return bool(doors) and steps.points[run.start, 0] <= 0 and bool(steps.jumps[doors].all())
    first, last = np.searchsorted(real.times, steps.times[[run.start, run.stop - 1]])
    near = slice(max(first - 3, 0), last + 2)
    speeds = np.maximum(real.pace[near], real.lengths[near] / real.durations[near])
    pace = np.interp(steps.times[doors], real.times[1:][near], speeds)
    return bool(doors) and bool((steps.lengths[doors] > SLACK + 1.5 * pace * steps.durations[doors]).all())


def _held(steps: Steps) -> Iterator[slice]:
    for run in _still_runs(steps) if steps.jumps.any() else ():
        repeats = run.stop - run.start > 1 and run.start > 0 and run.stop < len(steps)
        if repeats and steps.jumps[run.stop - 1] and steps.can_reach(run.start, run.stop):
            yield slice(run.start + 1, run.stop)


def _strays(steps: Steps) -> Iterator[slice]:
    """A few rows between two jumps, out and back; or one that lies far off, at either end."""
    yield from (slice(row, row + 1) for row in steps.spikes if steps.can_reach(row - 1, row + 1))
    for run in _split(steps.jumps) if steps.jumps.any() else ():
        if run.start == 0 or run.stop == len(steps):
            if run.stop - run.start == 1 and steps.lengths[max(run.start - 1, 0)] > FAR:
                yield run
        elif run.stop - run.start <= LONGEST_STRAY and steps.can_reach(run.start - 1, run.stop):
            yield run
