"""A world from the clip's start to some time after its end.

An object keeps to its recorded track until an edit reaches it: until an object that is off its own track touches it,
or until it was about to touch one that is gone or changed. From then on the dynamics drive it. So errors of the model
enter only where the world differs from the clip.

Shapes: S steps of the clip, T steps in all, N objects, K = N + the fixed bodies, E edits, R pockets.
"""

import math
from typing import NamedTuple

import numpy as np

from physicsformer.core.compiled import compiled, compiled_with_arrays
from physicsformer.mechanics.engine.dynamics import REST_STEPS, keep_resting_contacts, new_scratch, step
from physicsformer.mechanics.engine.geometry import point_distance
from physicsformer.mechanics.engine.state import (
    ABSENT,
    ANGLE,
    DRIVEN,
    FALL,
    FOLLOWING,
    HITTING,
    ROLL_X,
    ROLL_Y,
    SPIN,
    STATE_SIZE,
    STICKY,
    SURFACE,
    VX,
    VY,
    Dynamics,
    Scratch,
    X,
    Y,
)
from physicsformer.mechanics.identify.tracks import Contacts, Record

# A row of edits. NaN leaves a place or a velocity as it is.
OBJECT, AT_STEP, REMOVED, RELEASED, SPEED_FACTOR, TURN, SHIFT_X, SHIFT_Y, NEW_X, NEW_Y, NEW_VX, NEW_VY = range(12)
# A row of pockets: its region's index, the span of its points, whether they are closed, and its radius.
REGION, FIRST_POINT, LAST_POINT, CLOSED, RADIUS = range(5)


class Jitter(NamedTuple):
    """How a sample strays from the likeliest world."""

    seed: int
    state: float  # 1 draws each state from its spread, and 0 takes it as recorded
    place: float  # the spread of a recorded position
    flight: float  # as in `ModelError`
    axes: np.ndarray  # [2], 0 along one that was not tracked
    angles: np.ndarray  # [N], added where no angle was tracked


class Course(NamedTuple):
    times: np.ndarray  # [T]
    substeps: int  # where an edit has made the world too quick for one
    until_settled: bool  # whether it ends once all is at rest or gone
    abyss: float  # the y past which what falls is gone; NaN where there is none
    pockets: np.ndarray  # [R, 5]
    points: np.ndarray  # of the pockets


class Rollout(NamedTuple):
    states: np.ndarray  # [T, N, 8]
    touching: np.ndarray  # [T, N, K]
    released: np.ndarray  # [N], the step from which the dynamics drove each, or -1
    pockets: np.ndarray  # [N], the region that swallowed each, or -1
    settled: bool


@compiled_with_arrays
def unroll(
    record: Record,
    contacts: Contacts,
    during: Dynamics,
    after: Dynamics,
    edits: np.ndarray,
    course: Course,
    jitter: Jitter,
) -> Rollout:
    """One set of dynamics holds `during` the clip, and the other `after` it."""
    np.random.seed(jitter.seed)
    (seen, objects, _), times = record.spread.shape, course.times
    states = np.empty((len(times), objects, STATE_SIZE))
    touching = np.zeros((len(times), objects, contacts.touching.shape[2]), np.uint8)
    state, scratch = np.zeros((objects, STATE_SIZE)), new_scratch(during.shapes, objects)
    changed, gone = np.zeros(objects, np.bool_), np.zeros(objects, np.bool_)
    modes, released, pockets, steps = scratch.modes, np.full(objects, -1), np.full(objects, -1), 0

    for s in range(len(times)):
        if s and _any_awake(scratch, s >= seen):
            time = times[s] - times[s - 1]
            for _ in range(course.substeps):
                step(state, during if s < seen else after, scratch, time / course.substeps, touching[s])
            if jitter.flight:
                _wander(state, scratch, jitter, jitter.flight * math.sqrt(time))
        if s:
            keep_resting_contacts(scratch, touching[s - 1], touching[s])
        if s < seen:
            for i in range(objects):
                if modes[i] != DRIVEN and not gone[i]:
                    _follow(state, i, s, record, contacts, during, scratch, changed, touching[s])
                    state[i, ANGLE] += jitter.angles[i]
                    pockets[i] = record.pockets[i] if s >= record.spans[i, 1] - 1 else -1
                changed[i] |= modes[i] == DRIVEN
            for e in range(len(edits)):
                i = int(edits[e, OBJECT])
                if edits[e, AT_STEP] == s and not gone[i]:
                    changed[i], gone[i] = True, edits[e, REMOVED] > 0
                    if modes[i] == FOLLOWING and edits[e, RELEASED] and pockets[i] < 0:
                        _release(state, i, modes, record.spread[s, i], jitter)
                    _apply(edits[e], state, i, scratch)
            for i in range(objects):
                loose = modes[i] == FOLLOWING and s >= record.free[i] and pockets[i] < 0
                if loose and (s == seen - 1 or _is_reached(contacts.soon[s], changed, i)):
                    _release(state, i, modes, record.spread[s, i], jitter)
        for i in range(objects):
            for d in range(STATE_SIZE):
                states[s, i, d] = math.nan if modes[i] == ABSENT else state[i, d]
            if modes[i] == DRIVEN and released[i] < 0:
                released[i] = s
            if modes[i] == DRIVEN and scratch.calm[i] < REST_STEPS:
                pockets[i] = _pocket_under(course, state[i, X], state[i, Y])
            if pockets[i] >= 0:
                modes[i], gone[i] = ABSENT, True
            if modes[i] == FOLLOWING and s == seen - 1:  # a hand still has it
                state[i, VX:] = 0.0
        steps = s + 1
        if course.until_settled and s >= seen and _is_settled(state, scratch, after.law[FALL], course.abyss):
            break
    settled = _is_settled(state, scratch, after.law[FALL], course.abyss)
    return Rollout(states[:steps], touching[:steps], released, pockets, settled)


@compiled
def _follow(
    state: np.ndarray,
    i: int,
    s: int,
    record: Record,
    contacts: Contacts,
    dynamics: Dynamics,
    scratch: Scratch,
    changed: np.ndarray,
    touching: np.ndarray,
) -> None:
    scratch.modes[i] = FOLLOWING if record.spans[i, 0] <= s < record.spans[i, 1] else ABSENT
    for d in range(STATE_SIZE):
        state[i, d] = record.states[s, i, d]
    for k in range(touching.shape[1]):
        touching[i, k] = contacts.touching[s, i, k] if k >= len(changed) or not changed[k] else 0
        if touching[i, k] == HITTING and dynamics.pairs[i, k, SURFACE] == STICKY:
            scratch.stuck[i, k] = True


@compiled
def _any_awake(scratch: Scratch, after_clip: bool) -> bool:
    """In the clip, an object at rest may yet be hit by one that follows its track."""
    for i in range(len(scratch.modes)):
        if scratch.modes[i] == DRIVEN and (scratch.calm[i] < REST_STEPS or not after_clip):
            return True
    return False


@compiled
def _is_settled(state: np.ndarray, scratch: Scratch, gravity: float, abyss: float) -> bool:
    for i in range(len(state)):
        if scratch.modes[i] == DRIVEN and scratch.calm[i] < REST_STEPS and not gravity * (state[i, Y] - abyss) > 0:
            return False
    return True


@compiled
def _is_reached(soon: np.ndarray, changed: np.ndarray, i: int) -> bool:
    for j in range(len(changed)):  # noqa: SIM110
        if soon[i, j] and (changed[i] or changed[j]):
            return True
    return False


@compiled
def _pocket_under(course: Course, x: float, y: float) -> int:
    pockets = course.pockets
    for r in range(len(pockets)):
        points = course.points[int(pockets[r, FIRST_POINT]) : int(pockets[r, LAST_POINT])]
        if point_distance(points, pockets[r, CLOSED] > 0, x, y) < pockets[r, RADIUS]:
            return int(pockets[r, REGION])
    return -1


@compiled
def _release(state: np.ndarray, i: int, modes: np.ndarray, spread: np.ndarray, jitter: Jitter) -> None:
    modes[i] = DRIVEN
    if jitter.state and spread[0]:
        for d in (X, Y):
            state[i, d] += jitter.axes[d] * jitter.place * np.random.standard_normal()
            error = jitter.axes[d] * spread[0] * np.random.standard_normal()
            state[i, VX + d] += error
            state[i, ROLL_X + d] += error + jitter.axes[d] * spread[1] * np.random.standard_normal()


@compiled
def _apply(edit: np.ndarray, state: np.ndarray, i: int, scratch: Scratch) -> None:
    if not math.isnan(edit[NEW_X]):
        state[i, X], state[i, Y] = edit[NEW_X], edit[NEW_Y]
    if not math.isnan(edit[NEW_VX]):  # a ball that is struck skids at first
        state[i, VX], state[i, VY] = edit[NEW_VX], edit[NEW_VY]
        state[i, SPIN] = state[i, ROLL_X] = state[i, ROLL_Y] = 0.0
        for k in range(len(state), scratch.stuck.shape[1]):
            scratch.stuck[i, k] = False
    state[i, X] += edit[SHIFT_X]
    state[i, Y] += edit[SHIFT_Y]
    state[i, ANGLE] += edit[TURN]
    state[i, SPIN] *= edit[SPEED_FACTOR]
    cos, sin = edit[SPEED_FACTOR] * math.cos(edit[TURN]), edit[SPEED_FACTOR] * math.sin(edit[TURN])
    for d in (VX, ROLL_X):
        state[i, d], state[i, d + 1] = (
            cos * state[i, d] - sin * state[i, d + 1],
            sin * state[i, d] + cos * state[i, d + 1],
        )
    if edit[REMOVED]:
        scratch.modes[i] = ABSENT
    for k in range(len(state)):  # what rested on it must find out
        scratch.calm[k] = 0


@compiled
def _wander(state: np.ndarray, scratch: Scratch, jitter: Jitter, spread: float) -> None:
    """What the model cannot explain of a flight. It fades with the speed, so that things still come to rest."""
    for i in range(len(state)):
        if scratch.modes[i] == DRIVEN and not scratch.pressed[i] and scratch.calm[i] < REST_STEPS:
            size = min(spread, 0.1 * math.sqrt(state[i, VX] ** 2 + state[i, VY] ** 2))
            for d in (X, Y):
                error = jitter.axes[d] * size * np.random.standard_normal()
                state[i, VX + d] += error
                state[i, ROLL_X + d] += error
