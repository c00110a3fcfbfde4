"""One step of a flat world. It is cut short at each moment of impact, so that nothing passes through anything.

Shapes: N objects, M shapes, K = N + the fixed bodies, C contacts at most.
"""

import math
from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.engine.compiled import compiled, compiled_with_arrays
from physicsformer.mechanics.engine.forces import (
    ANGLE,
    APPROACH,
    ROW_SIZE,
    SPIN,
    VX,
    VY,
    X,
    Y,
    collide,
    fly,
    parting,
)
from physicsformer.mechanics.engine.geometry import (
    FIRST,
    GAP,
    NORMAL_X,
    NORMAL_Y,
    SECOND,
    Shapes,
    box_distance,
    place_corners,
    touch_points,
)
from physicsformer.mechanics.engine.properties import GRAVITY, INVERSE_MASS

STEP = 0.125  # the longest, in a clip's units: its fastest object then moves an eighth of a width
SKIN = 0.005  # shapes this near act on each other
NEAR = 0.01  # and those this near are said to touch
SOFTEST_HIT = 0.004
SHORTEST_PART = 1 / 24  # of a step
LONGEST_WAY = 0.25  # that an object in contact may go before its contacts are found again
RESTING, REST_STEPS = 4e-4, 8  # an object that is this slow for so long is not stepped until something touches it

ABSENT, FOLLOWING, DRIVEN = range(3)  # a following object keeps to its observed track, until a driven one touches it
APART, TOUCHING, HITTING = range(3)


class Dynamics(NamedTuple):
    shapes: Shapes
    law: np.ndarray  # the world's properties
    bodies: np.ndarray  # [N, 5], the objects'
    noise: float


class Scratch(NamedTuple):
    modes: np.ndarray  # [N]
    calm: np.ndarray  # [N], for how many steps each has been at rest
    owed: np.ndarray  # [N], how much of this step's free flight each has yet to get
    pressed: np.ndarray  # [N], whether it is in contact
    placed: np.ndarray  # [M, V, 2], all corners where they now are
    contacts: np.ndarray  # [C, ROW_SIZE]


@compiled_with_arrays
def new_scratch(shapes: Shapes, objects: int) -> Scratch:
    modes, calm, pressed = np.zeros(objects, np.int64), np.zeros(objects, np.int64), np.zeros(objects, np.bool_)
    return Scratch(modes, calm, np.zeros(objects), pressed, shapes.corners.copy(), np.zeros((32 * objects, ROW_SIZE)))


@compiled
def step(state: np.ndarray, dynamics: Dynamics, scratch: Scratch, time: float, touching: np.ndarray) -> None:
    """Advance `state` [N, 8] by `time`, and mark in `touching` [N, K] what touched and what hit."""
    shapes, law, bodies, noise = dynamics
    modes, calm, owed, pressed, _, contacts = scratch
    objects, left = len(state), time
    owed[:] = time
    while left > 0:
        found = find_contacts(state, shapes, scratch, left)
        acting = _sort_out(contacts, found, pressed)
        for i in range(objects):
            if pressed[i] and owed[i] > 0:  # its weight comes first, so that its support can answer it
                fly(state, i, law, bodies, owed[i])
                owed[i] = 0.0
        collide(state, contacts, acting, law, bodies, noise)

        part = left
        for i in range(objects):
            if pressed[i]:  # an edit may have made it far faster than anything in the clip
                part = min(part, LONGEST_WAY / (abs(state[i, VX]) + abs(state[i, VY]) + 1e-9))
        for c in range(found):
            i, j, gap = int(contacts[c, FIRST]), int(contacts[c, SECOND]), contacts[c, GAP]
            closing = -parting(state, contacts, c) if c >= acting else 0.0
            if closing > 0 and closing * part > gap - SKIN / 5:
                part = min(max((gap - SKIN / 5) / closing, SHORTEST_PART * time / max(closing, 1.0)), left)
            if gap < NEAR:
                hit = c < acting and contacts[c, APPROACH] > SOFTEST_HIT + 2 * abs(law[GRAVITY]) * time
                level = max(touching[i, shapes.owners[j]], HITTING if hit else TOUCHING)
                touching[i, shapes.owners[j]] = level
                if j < objects:
                    touching[j, i] = level
            if gap < -SKIN:
                _push_apart(state, contacts, c, bodies)

        for i in range(objects):
            if modes[i] != ABSENT and calm[i] < REST_STEPS:
                vx, vy, spin = state[i, VX], state[i, VY], state[i, SPIN]
                if modes[i] == DRIVEN and owed[i] > 0:
                    fly(state, i, law, bodies, part)
                    owed[i] -= part
                state[i, X] += part * (vx + state[i, VX]) / 2
                state[i, Y] += part * (vy + state[i, VY]) / 2
                state[i, ANGLE] += part * (spin + state[i, SPIN]) / 2
        left -= part

    for i in range(objects):
        slow = state[i, VX] ** 2 + state[i, VY] ** 2 + (state[i, SPIN] / 2) ** 2 < RESTING**2
        calm[i] = (
            calm[i] + 1
            if slow and modes[i] == DRIVEN and (pressed[i] or not law[GRAVITY] or calm[i] >= REST_STEPS)
            else 0
        )
        if calm[i] >= REST_STEPS:
            state[i, VX:] = 0.0


@compiled
def find_contacts(state: np.ndarray, shapes: Shapes, scratch: Scratch, time: float) -> int:
    """All that could touch a driven object within `time`. A touch wakes an object, and takes it off its track."""
    corners, counts, radii, _, boxes = shapes
    modes, calm, _, _, placed, contacts = scratch
    objects, fastest, found = len(state), 0.0, 0
    for i in range(objects):
        if modes[i] != ABSENT:
            place_corners(placed, corners, counts[i], i, state[i, X], state[i, Y], state[i, ANGLE])
            rim = abs(state[i, SPIN]) * (boxes[i, 2] - radii[i])
            fastest = max(fastest, math.sqrt(state[i, VX] ** 2 + state[i, VY] ** 2) + rim)
    margin = NEAR + 2 * fastest * time
    for i in range(objects):
        for j in range(i + 1, objects):
            active = (modes[i] == DRIVEN and calm[i] < REST_STEPS) or (modes[j] == DRIVEN and calm[j] < REST_STEPS)
            active = active or (modes[i] != modes[j])
            apart = (state[i, X] - state[j, X]) ** 2 + (state[i, Y] - state[j, Y]) ** 2
            if active and min(modes[i], modes[j]) != ABSENT and apart < (boxes[i, 2] + boxes[j, 2] + margin) ** 2:
                before = found
                found = touch_points(placed, counts, radii, i, j, (math.nan, math.nan), margin, contacts, found)
                for c in range(before, found):
                    for k in (i, j):
                        if contacts[c, GAP] < SKIN:
                            modes[k], calm[k] = DRIVEN, min(calm[k], REST_STEPS - 1)
    for i in range(objects):
        if modes[i] == DRIVEN and calm[i] < REST_STEPS:
            centre = state[i, X], state[i, Y]
            for j in range(objects, len(counts)):
                if box_distance(boxes, j, *centre) < boxes[i, 2] + margin:
                    found = touch_points(placed, counts, radii, i, j, centre, margin, contacts, found)
    return found


@compiled
def _sort_out(contacts: np.ndarray, found: int, pressed: np.ndarray) -> int:
    """Bring the contacts that act to the front, and return their number."""
    acting = 0
    pressed[:] = False
    for c in range(found):
        if contacts[c, GAP] < SKIN:
            for side in (FIRST, SECOND):
                if contacts[c, side] < len(pressed):
                    pressed[int(contacts[c, side])] = True
            for k in range(GAP + 1):
                contacts[acting, k], contacts[c, k] = contacts[c, k], contacts[acting, k]
            acting += 1
    return acting


@compiled
def _push_apart(state: np.ndarray, contacts: np.ndarray, c: int, bodies: np.ndarray) -> None:
    """Undo part of an overlap, which tracks' errors cause, without moving the pair's centre of mass."""
    i, j = int(contacts[c, FIRST]), int(contacts[c, SECOND])
    total = bodies[i, INVERSE_MASS] + (bodies[j, INVERSE_MASS] if j < len(state) else 0.0)
    for sign, k in ((-1.0, i), (1.0, j)):
        if k < len(state):
            shift = sign * 0.3 * (contacts[c, GAP] + SKIN) * bodies[k, INVERSE_MASS] / total
            state[k, X] += shift * contacts[c, NORMAL_X]
            state[k, Y] += shift * contacts[c, NORMAL_Y]


@compiled
def keep_resting_contacts(scratch: Scratch, before: np.ndarray, now: np.ndarray) -> None:
    """An object that was not stepped still touches what it did."""
    calm = scratch.calm
    for i in range(len(calm)):
        if calm[i] >= REST_STEPS:
            for k in range(before.shape[1]):
                if before[i, k] and not now[i, k] and (k >= len(calm) or calm[k] >= REST_STEPS):
                    now[i, k] = TOUCHING
