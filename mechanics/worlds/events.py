"""From a rollout's states and contacts to a `World`: its events, and all of it in the user's units.

Shapes: T steps, N objects, K = N + the fixed bodies.
"""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from physicsformer.data import camera
from physicsformer.mechanics.engine.state import ANGLE, HITTING, TOUCHING, VX, VY, X, Y
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.worlds.spells import gaps_to, latch, onsets
from physicsformer.mechanics.worlds.world import SCENE, Event, World

Kind = Literal["enter", "leave", "start", "stop"]
Onset = tuple[int, int, int]  # a step, an object, and another object or a fixed body

MOST_POINTS = 20_000  # of a world's paths; its events are found at every step
# Times are those that the fastest object takes to go so many widths.
APART = 1.5  # for how long a pair must have parted for its next contact to be a new one
BRIEFEST_SPELL = 0.6  # of rest or of motion; a thrown ball does not stop at the top of its flight
SLOWEST = 0.006  # of the clip's top speed, where the conventions do not say


def world_of(
    clip: Clip,
    times: np.ndarray,
    states: np.ndarray,
    touching: np.ndarray,
    weigh: Callable[[], np.ndarray],
    pockets: np.ndarray | None = None,
) -> World:
    """`pockets` [N] is the region that swallowed each object, or -1."""
    scene, units, conventions = clip.scene, clip.units, clip.scene.conventions
    seconds, present, unit_speed = times * units.time, ~np.isnan(states[..., X]), units.width * scene.scale / units.time
    slack = 3 * clip.tracks.noise  # a border must be crossed by this much to be crossed back
    slowest = conventions.slowest / unit_speed if conventions.slowest else SLOWEST * clip.pace
    speeds = np.sqrt(states[..., VX] ** 2 + states[..., VY] ** 2)
    moving = latch(speeds - slowest, slowest / 3, times, BRIEFEST_SPELL / clip.pace)
    events = _hits(clip, times, touching, moving)

    def add(flags: np.ndarray, rises: Kind, falls: Kind, other: int, counted: np.ndarray) -> np.ndarray:
        for s, i in zip(*np.nonzero((flags[1:] != flags[:-1]) & counted), strict=True):
            events.append(Event(float(seconds[s + 1]), rises if flags[s + 1, i] else falls, int(i), other))
        return flags

    stays, swallowed = present[1:] & present[:-1], np.zeros(states.shape[1], bool) if pockets is None else pockets >= 0
    for r, region in enumerate(clip.regions):
        if not region.swallows:
            gaps = gaps_to(states, clip.shapes, np.array(region.points), region.closed, float(region.radius), True)
            add(latch(-gaps, slack, times, 0.0), "enter", "leave", r, stays)
    for i in np.flatnonzero(swallowed & present.any(axis=0)).tolist() if pockets is not None else ():
        events.append(Event(float(seconds[present[:, i]][-1]), "enter", i, int(pockets[i])))  # type: ignore[index]
    in_view = add(present & _within(clip, states, times, slack), "enter", "leave", SCENE, present[1:] | ~swallowed)
    add(moving, "start", "stop", SCENE, stays)

    kept: slice | np.ndarray = slice(None)
    if len(times) > MOST_POINTS:
        ends = [len(clip.tracks.times) - 1, len(times) - 1]
        kept = np.union1d(np.arange(0, len(times), math.ceil(len(times) / MOST_POINTS)), ends)
    return World(
        times=seconds[kept],
        positions=scene.in_source_units(states[kept, :, X : Y + 1] * units.width + units.centre),
        velocities=states[kept, :, VX : VY + 1] * unit_speed,
        angles=states[kept, :, ANGLE].copy(),
        moving=(moving & in_view if conventions.only_in_view else moving)[kept],
        in_view=in_view[kept],
        weigh=weigh,
        events=tuple(sorted(events, key=lambda event: event.time)),
    )


def _hits(clip: Clip, times: np.ndarray, touching: np.ndarray, moving: np.ndarray) -> list[Event]:
    objects, gentle, apart = len(clip.free), clip.scene.conventions.every_touch_hits, APART / clip.pace
    found = onsets(touching, times, TOUCHING if gentle else HITTING, apart)
    if gentle:
        found += _last_touches(touching, times, moving & (clip.shapes.radii[:objects] > 0), found, apart)
    soft = {
        (min(own[:2]), max(own[:2])): (own.duration, own.touching) for own in clip.findings.meetings if own.duration
    }
    return [
        Event(
            float(times[s] * clip.units.time),
            "collision" if k < objects else "contact",
            i,
            k if k < objects else k - objects,
            *soft.get((i, k), (0.0, True)),
        )
        for s, i, k in found
    ]


def _within(clip: Clip, states: np.ndarray, times: np.ndarray, slack: float) -> np.ndarray:
    if clip.bounds is None:
        return np.array(True)
    if clip.view == "clevrer" and not clip.scene.bounds:  # there an object is in view while any part of it is
        depths = camera.depths_in_view(states[..., X : Y + 1] * clip.units.width, clip.scene.bodies)
        return latch(depths / clip.units.width, slack, times, 0.0)
    return latch(-gaps_to(states, clip.shapes, np.array(clip.bounds.points), True, 0.0, False), slack, times, 0.0)


def _last_touches(
    touching: np.ndarray, times: np.ndarray, rolling: np.ndarray, firsts: list[Onset], apart: float
) -> list[Onset]:
    """CRAFT's discs hit what they roll on over and over. The last time stands for all, so that "after" finds one."""
    found = []
    for (i, k), began in {(i, k): s for s, i, k in firsts}.items():
        either_rolls = rolling[:, i] | (k < rolling.shape[1] and rolling[:, k])
        steps = np.flatnonzero((touching[:, i, k] > 0) & either_rolls)
        if len(steps) and times[steps[-1]] - times[began] > apart:
            found.append((int(steps[-1]), i, k))
    return found
