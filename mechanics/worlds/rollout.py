"""A world from the clip's start to some time after its end.

An object keeps to its recorded track until an edit reaches it: until an object that is off its own track touches it,
or until it was about to touch one that is gone or changed. From then on the dynamics drive it. So errors of the model
enter only where the world differs from the clip.

Shapes: S steps of the clip, T steps in all, N objects, K = N + the fixed bodies.
"""

import math
from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.engine.compiled import compiled, compiled_with_arrays
from physicsformer.mechanics.engine.dynamics import (
    ABSENT,
    DRIVEN,
    FOLLOWING,
    REST_STEPS,
    Dynamics,
    Scratch,
    keep_resting_contacts,
    new_scratch,
    step,
)
from physicsformer.mechanics.engine.forces import ANGLE, ROLL_X, ROLL_Y, SPIN, STATE_SIZE, VX, VY, X, Y
from physicsformer.mechanics.engine.properties import INVERSE_INERTIA, INVERSE_MASS, INVERSE_ROLL
from physicsformer.mechanics.identify.record import Contacts, Record

# A row of edits. NaN leaves a place or a velocity as it is; at step -1 nothing is done.
AT_STEP, REMOVED, SPEED_FACTOR, MASS_FACTOR, NEW_X, NEW_Y, NEW_VX, NEW_VY = range(8)
EDIT_SIZE = 8
STRUCK_ROLL = 0.0  # a ball that is given a new velocity skids at first


class Jitter(NamedTuple):
    """How a sample strays from the likeliest world."""

    seed: int
    state: float  # 1 draws each state from its spread, and 0 takes it as recorded
    place: float  # the spread of a recorded position
    flight: float  # as in `ModelError`
    angles: np.ndarray  # [N], added where no angle was tracked


@compiled_with_arrays
def unroll(
    record: Record, contacts: Contacts, dynamics: Dynamics, edits: np.ndarray, times: np.ndarray, jitter: Jitter
) -> tuple[np.ndarray, np.ndarray]:
    """The states [T, N, 8] and what touched [T, N, K] at `times` [T]. It changes the masses in `dynamics`."""
    np.random.seed(jitter.seed)
    seen, objects, _ = record.spread.shape
    states = np.full((len(times), objects, STATE_SIZE), np.nan)
    touching = np.zeros((len(times), objects, contacts.touching.shape[2]), np.uint8)
    state, scratch = np.zeros((objects, STATE_SIZE)), new_scratch(dynamics.shapes, objects)
    modes, changed, gone = scratch.modes, np.zeros(objects, np.bool_), np.zeros(objects, np.bool_)

    for s in range(len(times)):
        if s and _any_awake(scratch, s >= seen):
            step(state, dynamics, scratch, times[s] - times[s - 1], touching[s])
            if jitter.flight:
                _wander(state, scratch, jitter.flight * math.sqrt(times[s] - times[s - 1]))
        if s:
            keep_resting_contacts(scratch, touching[s - 1], touching[s])
        if s < seen:
            for i in range(objects):
                if modes[i] != DRIVEN and not gone[i]:
                    modes[i] = FOLLOWING if record.spans[i, 0] <= s < record.spans[i, 1] else ABSENT
                    for d in range(STATE_SIZE):
                        state[i, d] = record.states[s, i, d]
                    state[i, ANGLE] += jitter.angles[i]
                    for k in range(touching.shape[2]):
                        touching[s, i, k] = contacts.touching[s, i, k] if k >= objects or not changed[k] else 0
                changed[i] |= modes[i] == DRIVEN
            for i in range(objects):
                if edits[i, AT_STEP] == s:
                    changed[i], gone[i] = True, edits[i, REMOVED] > 0
                    if modes[i] == FOLLOWING and (s == seen - 1 or _moves(edits[i])):
                        _release(state, i, modes, record.spread[s, i], jitter)
                    _apply(edits[i], state, i, scratch, dynamics.bodies)
            for i in range(objects):
                if modes[i] == FOLLOWING and (s == seen - 1 or _is_reached(contacts.soon[s], changed, i)):
                    _release(state, i, modes, record.spread[s, i], jitter)
        for i in range(objects):
            if modes[i] != ABSENT:
                for d in range(STATE_SIZE):
                    states[s, i, d] = state[i, d]
    return states, touching


@compiled
def _any_awake(scratch: Scratch, after_clip: bool) -> bool:
    """In the clip, an object at rest may yet be hit by one that follows its track."""
    for i in range(len(scratch.modes)):
        if scratch.modes[i] == DRIVEN and (scratch.calm[i] < REST_STEPS or not after_clip):
            return True
    return False


@compiled
def _is_reached(soon: np.ndarray, changed: np.ndarray, i: int) -> bool:
    for j in range(len(changed)):  # noqa: SIM110
        if soon[i, j] and (changed[i] or changed[j]):
            return True
    return False


@compiled
def _moves(edit: np.ndarray) -> bool:
    return edit[SPEED_FACTOR] != 1 or not (math.isnan(edit[NEW_X]) and math.isnan(edit[NEW_VX]))


@compiled
def _release(state: np.ndarray, i: int, modes: np.ndarray, spread: np.ndarray, jitter: Jitter) -> None:
    modes[i] = DRIVEN
    if jitter.state and spread[0]:
        for d in (X, Y):
            state[i, d] += jitter.place * np.random.standard_normal()
            error = jitter.state * spread[0] * np.random.standard_normal()
            state[i, VX + d] += error
            state[i, ROLL_X + d] += error + jitter.state * spread[1] * np.random.standard_normal()


@compiled
def _apply(edit: np.ndarray, state: np.ndarray, i: int, scratch: Scratch, bodies: np.ndarray) -> None:
    if not math.isnan(edit[NEW_X]):
        state[i, X], state[i, Y] = edit[NEW_X], edit[NEW_Y]
    if not math.isnan(edit[NEW_VX]):
        state[i, VX], state[i, VY], state[i, SPIN] = edit[NEW_VX], edit[NEW_VY], 0.0
        state[i, ROLL_X], state[i, ROLL_Y] = STRUCK_ROLL * edit[NEW_VX], STRUCK_ROLL * edit[NEW_VY]
    for d in range(VX, STATE_SIZE):
        state[i, d] *= edit[SPEED_FACTOR]
    for column in (INVERSE_MASS, INVERSE_INERTIA, INVERSE_ROLL):
        bodies[i, column] /= edit[MASS_FACTOR]
    if edit[REMOVED]:
        scratch.modes[i] = ABSENT
    scratch.calm[:] = 0  # what rested on it must find out


@compiled
def _wander(state: np.ndarray, scratch: Scratch, spread: float) -> None:
    """What the model cannot explain of a flight. It fades with the speed, so that things still come to rest."""
    for i in range(len(state)):
        speed = math.hypot(state[i, VX], state[i, VY])
        if scratch.modes[i] == DRIVEN and not scratch.pressed[i] and speed:
            for d in (X, Y):
                error = min(spread, 0.1 * speed) * np.random.standard_normal()
                state[i, VX + d] += error
                state[i, ROLL_X + d] += error
