"""From a rollout's states and contacts to a `World`: its events, and all of it in the user's units.

Shapes: T steps, N objects, K = N + the fixed bodies, P points of an outline.
"""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from physicsformer.data import camera
from physicsformer.data.scene import Place
from physicsformer.mechanics.engine.compiled import compiled_with_arrays
from physicsformer.mechanics.engine.dynamics import HITTING, TOUCHING
from physicsformer.mechanics.engine.forces import ANGLE, VX, VY, X, Y
from physicsformer.mechanics.engine.geometry import Shapes, place_corners, point_distance
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.worlds.world import SCENE, Event, World

Kind = Literal["enter", "leave", "start", "stop"]
Meeting = tuple[int, int, int]  # a step, an object, and another object or a fixed body

MOST_POINTS = 1500  # of a world's paths; its events are found at every step
APART = 1.5  # for how long a pair must have parted for its next contact to be a new one, in the clip's unit of time
BRIEFEST_SPELL = 0.6  # of rest or of motion; a thrown ball does not stop at the top of its flight
SLOWEST = 0.006  # of the clip's top speed, under the `plain` conventions


def world_of(
    clip: Clip, times: np.ndarray, states: np.ndarray, touching: np.ndarray, weigh: Callable[[], np.ndarray]
) -> World:
    scene, units, objects = clip.scene, clip.units, states.shape[1]
    seconds, present, pace = times * units.time, ~np.isnan(states[..., X]), units.width * scene.scale / units.time
    slack = 3 * clip.tracks.noise  # a border must be crossed by this much to be crossed back

    slowest = (scene.conventions.slowest or SLOWEST * pace) / pace
    moving = _latch(np.hypot(states[..., VX], states[..., VY]) - slowest, slowest / 3, times, BRIEFEST_SPELL)
    meetings = _onsets(touching, times, TOUCHING if scene.conventions.every_touch_hits else HITTING)
    if scene.conventions.every_touch_hits:
        meetings += _last_touches(touching, times, moving & (clip.shapes.counts[:objects] == 1), meetings)
    events = [
        Event(float(seconds[s]), "collision", i, k)
        if k < objects
        else Event(float(seconds[s]), "contact", i, k - objects)
        for s, i, k in meetings
    ]

    def add(flags: np.ndarray, rises: Kind, falls: Kind, other: int, counted: np.ndarray) -> np.ndarray:
        for s, i in zip(*np.nonzero((flags[1:] != flags[:-1]) & counted), strict=True):
            events.append(Event(float(seconds[s + 1]), rises if flags[s + 1, i] else falls, int(i), other))
        return flags

    stays = present[1:] & present[:-1]
    for r, region in enumerate(clip.regions):
        gaps = _gaps(states, clip.shapes, np.array(region.points), region.closed, True) - region.radius
        add(_latch(-gaps, slack, times, 0.0), "enter", "leave", r, stays)
    in_view = add(present & _within(clip.bounds, clip, states, times, slack), "enter", "leave", SCENE, np.array(True))
    add(moving, "start", "stop", SCENE, stays)

    kept = np.union1d(
        np.arange(0, len(times), math.ceil(len(times) / MOST_POINTS)), [len(clip.tracks.times) - 1, len(times) - 1]
    )
    return World(
        times=seconds[kept],
        positions=scene.in_source_units(states[kept, :, X : Y + 1] * units.width + units.centre),
        velocities=states[kept, :, VX : VY + 1] * pace,
        angles=states[kept, :, ANGLE],
        moving=(moving & in_view if scene.conventions.only_in_view else moving)[kept],
        in_view=in_view[kept],
        weigh=weigh,
        events=tuple(sorted(events, key=lambda event: event.time)),
    )


def _within(bounds: Place | None, clip: Clip, states: np.ndarray, times: np.ndarray, slack: float) -> np.ndarray:
    if bounds is None:
        return np.array(True)
    if clip.view == "clevrer" and not clip.scene.bounds:  # there an object is in view while any part of it is
        depths = camera.depths_in_view(states[..., X : Y + 1] * clip.units.width, clip.scene.bodies)
        return _latch(depths / clip.units.width, slack, times, 0.0)
    return _latch(-_gaps(states, clip.shapes, np.array(bounds.points), True, False), slack, times, 0.0)


def _last_touches(touching: np.ndarray, times: np.ndarray, rolling: np.ndarray, onsets: list[Meeting]) -> list[Meeting]:
    """CRAFT's discs hit what they roll on over and over. The last time stands for all, so that "after" finds one."""
    found = []
    for (i, k), began in {(i, k): s for s, i, k in onsets}.items():
        either_rolls = rolling[:, i] | (k < rolling.shape[1] and rolling[:, k])
        steps = np.flatnonzero((touching[:, i, k] > 0) & either_rolls)
        if len(steps) and times[steps[-1]] - times[began] > APART:
            found.append((int(steps[-1]), i, k))
    return found


@compiled_with_arrays
def _onsets(touching: np.ndarray, times: np.ndarray, least: int) -> list[Meeting]:
    """Each spell of contact, at the first moment when it is at `least` that hard."""
    steps, objects, others = touching.shape
    last, counted, found = np.full((objects, others), -np.inf), np.zeros((objects, others), np.bool_), []
    for s in range(steps):
        for i in range(objects):
            for k in range(i + 1, others):
                if touching[s, i, k]:
                    counted[i, k] &= times[s] - last[i, k] < APART
                    if touching[s, i, k] >= least and not counted[i, k]:
                        found.append((s, i, k))
                        counted[i, k] = True
                    last[i, k] = times[s]
    return found


@compiled_with_arrays
def _latch(values: np.ndarray, slack: float, times: np.ndarray, briefest: float) -> np.ndarray:
    """[T, N]: on where `values` rise above 0, until they fall below `-slack`. Briefer spells inside are undone."""
    flags = np.zeros(values.shape, np.bool_)
    for i in range(values.shape[1]):
        on, since = False, 0
        for s in range(len(values)):
            if on != (values[s, i] > (-slack if on else 0.0)):
                on = not on
                if since and times[s] - times[since] < briefest:
                    flags[since:s, i], since = on, 0
                else:
                    since = s
            flags[s, i] = on
    return flags


@compiled_with_arrays
def _gaps(states: np.ndarray, shapes: Shapes, points: np.ndarray, closed: bool, from_edge: bool) -> np.ndarray:
    """[T, N], from each object's edge or centre to a point, a line or an outline `points` [P, 2]; negative inside."""
    gaps, placed = np.full(states.shape[:2], np.nan), shapes.corners.copy()
    for s in range(len(states)):
        for i in range(states.shape[1]):
            x, y, angle = states[s, i, X], states[s, i, Y], states[s, i, ANGLE]
            if s and x == states[s - 1, i, X] and y == states[s - 1, i, Y]:
                gaps[s, i] = gaps[s - 1, i]
            elif not math.isnan(x):
                gaps[s, i] = point_distance(points, closed, x, y) - from_edge * shapes.radii[i]
                if from_edge and shapes.counts[i] > 1 and gaps[s, i] < shapes.boxes[i, 2]:
                    place_corners(placed, shapes.corners, shapes.counts[i], i, x, y, angle)
                    for k in range(shapes.counts[i]):
                        gaps[s, i] = min(gaps[s, i], point_distance(points, closed, placed[i, k, 0], placed[i, k, 1]))
    return gaps
