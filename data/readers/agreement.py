"""Whether the tracks, the sizes and the walls can be of one scene. Where they cannot, their units likely differ."""

import itertools

import numpy as np

from physicsformer.data import outlines
from physicsformer.data.readers.clip import Clip
from physicsformer.data.readers.context import Context
from physicsformer.data.readers.description import PlaceEntry
from physicsformer.data.readers.problems import Problems

VAST = 400  # widths: a football pitch is as long
LEAP = 5  # widths in one step
NEAR = 2  # widths: things that come this near bear their sizes out
DWARFED = 8  # times: the least by which two usual units differ, with some room


def require_agreement(clip: Clip, context: Context) -> None:
    radii = np.array([each.radius or np.nan for each in clip.objects])
    width = 2 * float(np.nan_to_num(radii).max())
    walls = _walls_fault(clip, context, width)
    faults = [width and (_too_small(clip, context, width, bool(walls)) or _too_large(clip, radii)), walls]
    if found := [fault for fault in (*faults, _bounds_fault(clip, context)) if fault]:
        remedy = "give every length in the tracks' unit"
        raise Problems([f"{context.place}: {fault}; {remedy}" for fault in found])


def _too_small(clip: Clip, context: Context, width: float, walls_differ: bool) -> str | None:
    fixed = context.description.fixed
    vast = VAST * (5 if fixed and not walls_differ else 1)  # a golf ball's ground is longer still
    if clip.span < vast * width or (len(clip.objects) == 1 and not fixed):
        return None
    tracks = [clip.steps(i, width) for i in range(len(clip.objects))]
    leap = max((np.percentile(steps.lengths, 90) for steps in tracks if len(steps) > 1), default=0)
    gaps = [*(np.nanmin(apart) for _, _, apart in _separations(clip)), _nearest(clip, fixed)]
    if leap < LEAP or min(gaps) < NEAR * width:
        return None
    found = f"the largest object is {width:.3g} wide, but the tracks span {clip.span:.4g}, at {leap:.0f} widths a step"
    return f"the sizes and the tracks disagree: {found}"


def _too_large(clip: Clip, radii: np.ndarray) -> str | None:
    """Objects that move about inside one another. Two ids on one object keep their distance, and are not meant."""
    pairs = [(apart[~np.isnan(apart)], radii[i] + radii[j]) for i, j, apart in _separations(clip)]
    if not pairs or np.concatenate([apart < reach / 2 for apart, reach in pairs]).mean() < 0.5:
        return None
    apart, reach = max(pairs, key=lambda pair: np.ptp(pair[0]))
    low, high = np.percentile(apart, [10, 90])
    if high - low <= 0.1 * clip.span or np.median(np.abs(np.diff(apart))) > (high - low) / 5:
        return None
    found = f"objects {reach:.3g} wide would move about inside one another, since the tracks span only {clip.span:.3g}"
    return f"the sizes and the tracks disagree: {found}"


def _walls_fault(clip: Clip, context: Context, width: float) -> str | None:
    if not (walls := [entry for entry in context.description.fixed if entry.line]):
        return None
    corners = np.concatenate([entry.points for entry in context.description.fixed])
    reach, own = np.abs(corners).max(), np.nanpercentile(np.abs(clip.sample), 98)
    sides = np.ptp(corners, axis=0)
    if DWARFED * reach < own and DWARFED * np.linalg.norm(sides) < clip.span:
        disagree = _nearest(clip, walls) > max(NEAR * width, reach)
    else:
        enclosing = any(entry.line and entry.line[0] == entry.line[-1] for entry in walls)
        disagree = enclosing and DWARFED**2 * own < reach and DWARFED**2 * clip.span < sides.min()
    found = f"the walls lie within {reach:.4g} of the origin, and the tracks within {own:.4g}"
    return f"the walls and the tracks disagree: {found}" if disagree else None


def _bounds_fault(clip: Clip, context: Context) -> str | None:
    if not (bounds := context.description.bounds):
        return None
    inside = outlines.depths(outlines.counter_clockwise(np.array(bounds)), clip.sample) >= 0
    return None if inside.any() else "the bounds and the tracks disagree: no object is ever inside the bounds"


def _separations(clip: Clip) -> list[tuple[int, int, np.ndarray]]:
    """For each pair that is ever seen together."""
    sample, pairs = clip.sample, itertools.combinations(range(len(clip.objects)), 2)
    every = ((i, j, np.linalg.norm(sample[:, i] - sample[:, j], axis=-1)) for i, j in pairs)
    return [(i, j, apart) for i, j, apart in every if not np.isnan(apart).all()]


def _nearest(clip: Clip, places: list[PlaceEntry]) -> float:
    points = clip.sample[~np.isnan(clip.sample[..., 0])]
    return min((float(entry.gaps(points[:: 1 + len(points) // 2000]).min()) for entry in places), default=np.inf)
