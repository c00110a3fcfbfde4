"""One step of a flat world. It is cut short at each moment of impact, so that nothing passes through anything.

Shapes: N objects, K = N + the fixed bodies.
"""

import math

import numpy as np

from physicsformer.core.compiled import compiled, compiled_with_arrays
from physicsformer.mechanics.engine.contacts import SOFTEST_HIT, collide, parting
from physicsformer.mechanics.engine.forces import fly, keep_length
from physicsformer.mechanics.engine.geometry import (
    FIRST,
    GAP,
    NORMAL_X,
    NORMAL_Y,
    SECOND,
    Shapes,
    next_near,
    place_corners,
    touch_points,
)
from physicsformer.mechanics.engine.state import (
    ABSENT,
    ANGLE,
    APPROACH,
    BONDED,
    DRIVEN,
    FALL,
    GHOST,
    HARDEST,
    HITTING,
    INVERSE_MASS,
    LINK,
    REACH,
    ROW_SIZE,
    SPIN,
    SURFACE,
    TOUCHING,
    VX,
    VY,
    Dynamics,
    Scratch,
    X,
    Y,
)

SKIN = 0.005  # shapes this near act on each other
NEAR = 0.01  # and those this near are said to touch
BOND = 0.2  # how far apart two that have stuck may be found
SHORTEST_PART = 1 / 24  # of a step
LONGEST_WAY = 0.25  # that an object in contact may go before its contacts are found again
RESTING, REST_STEPS = 4e-4, 8  # an object that is this slow for so long is not stepped until something touches it


@compiled_with_arrays
def new_scratch(shapes: Shapes, objects: int) -> Scratch:
    return Scratch(
        np.zeros(objects, np.int64),
        np.zeros(objects, np.int64),
        np.zeros(objects),
        np.zeros(objects, np.bool_),
        np.zeros((objects, shapes.owners[-1] + 1), np.bool_),
        np.zeros((shapes.starts[objects], 2)),
        np.zeros((32 * objects, ROW_SIZE)),
        np.full((32 * objects + 1, 3), -1.0),
    )


@compiled
def step(state: np.ndarray, dynamics: Dynamics, scratch: Scratch, time: float, touching: np.ndarray) -> None:
    """Advance `state` [N, 8] by `time`, and mark in `touching` [N, K] what touched and what hit."""
    shapes, law, bodies, links, _, _ = dynamics
    modes, calm, owed, pressed, _, _, contacts, loads = scratch
    objects, left = len(state), time
    for i in range(objects):
        owed[i] = time
    while left > 0:
        found = _find_contacts(state, dynamics, scratch, left)
        acting, part = _sort_out(contacts, found, pressed), left
        if acting:
            for c in range(acting):
                contacts[c, APPROACH] = -parting(state, contacts, c)
            for i in range(objects):
                if pressed[i] and owed[i] > 0:  # its weight comes first, so that its support can answer it
                    fly(state, i, law, bodies, links, owed[i], True)
                    owed[i] = 0.0
            collide(state, acting, dynamics, scratch, time if left == time else 0.0)
            for i in range(objects):
                if pressed[i]:  # an edit may have made it far faster than anything in the clip
                    part = min(part, LONGEST_WAY / (abs(state[i, VX]) + abs(state[i, VY]) + 1e-9))
        else:
            loads[0, 0] = -1.0

        for c in range(found):
            i, j, gap = int(contacts[c, FIRST]), int(contacts[c, SECOND]), contacts[c, GAP]
            closing = -parting(state, contacts, c) if c >= acting else 0.0
            if closing > 0 and closing * part > gap - SKIN / 5:
                part = min(max((gap - SKIN / 5) / closing, SHORTEST_PART * time / max(closing, 1.0)), left)
            if gap < NEAR or c < acting:
                sag = abs(law[FALL] * contacts[c, NORMAL_Y]) * time
                hit = c < acting and contacts[c, HARDEST] > SOFTEST_HIT + sag
                level = max(touching[i, shapes.owners[j]], HITTING if hit else TOUCHING)
                touching[i, shapes.owners[j]] = level
                if j < objects:
                    touching[j, i] = level
            if gap < -SKIN or (gap > SKIN and c < acting):
                _mend_gap(state, contacts, c, bodies)

        for i in range(objects):
            if modes[i] != ABSENT and calm[i] < REST_STEPS:
                vx, vy, spin = state[i, VX], state[i, VY], state[i, SPIN]
                if modes[i] == DRIVEN and owed[i] > 0:
                    fly(state, i, law, bodies, links, part, False)
                    owed[i] -= part
                state[i, X] += part * (vx + state[i, VX]) / 2
                state[i, Y] += part * (vy + state[i, VY]) / 2
                state[i, ANGLE] += part * (spin + state[i, SPIN]) / 2
                if links[i, LINK] and modes[i] == DRIVEN and bodies[i, INVERSE_MASS]:
                    keep_length(state, i, links)
        left -= part

    for i in range(objects):
        slow = state[i, VX] ** 2 + state[i, VY] ** 2 + (state[i, SPIN] / 2) ** 2 < RESTING**2
        borne = pressed[i] or law[FALL] == 0 or links[i, LINK] != 0 or bodies[i, INVERSE_MASS] == 0
        calm[i] = calm[i] + 1 if slow and modes[i] == DRIVEN and (borne or calm[i] >= REST_STEPS) else 0
        if calm[i] >= REST_STEPS:
            state[i, VX:] = 0.0


@compiled
def _find_contacts(state: np.ndarray, dynamics: Dynamics, scratch: Scratch, time: float) -> int:
    """All that could touch a driven object within `time`. A touch wakes an object, and takes it off its track."""
    shapes, pairs = dynamics.shapes, dynamics.pairs
    modes, calm, _, _, stuck, placed, contacts, _ = scratch
    objects, boxes, fastest = len(state), shapes.boxes, 0.0
    for i in range(objects):
        if modes[i] != ABSENT:
            place_corners(placed, shapes, i, state[i, X], state[i, Y], state[i, ANGLE])
            rim = abs(state[i, SPIN]) * (boxes[i, 2] - shapes.radii[i])
            fastest = max(fastest, math.sqrt(state[i, VX] ** 2 + state[i, VY] ** 2) + rim)
    margin, found, woke = NEAR + 2 * fastest * time, 0, True
    while woke:  # what has just woken must find its own supports
        found, woke = 0, False
        for i in range(objects):
            for j in range(i + 1, objects if modes[i] != ABSENT else 0):
                active = modes[i] != modes[j] or (modes[i] == DRIVEN and min(calm[i], calm[j]) < REST_STEPS)
                if not active or modes[j] == ABSENT:
                    continue
                within, reach = margin + BOND * stuck[i, j], pairs[i, j, REACH]
                apart = (state[i, X] - state[j, X]) ** 2 + (state[i, Y] - state[j, Y]) ** 2
                if apart < (boxes[i, 2] + boxes[j, 2] + within + reach) ** 2 and pairs[i, j, SURFACE] != GHOST:
                    before = found
                    found = touch_points(shapes, placed, i, j, (math.nan, math.nan), within, reach, contacts, found)
                    if _bond(contacts, before, found, stuck[i, j]):
                        for k in (i, j):
                            woke |= modes[k] != DRIVEN or calm[k] >= REST_STEPS
                            modes[k], calm[k] = DRIVEN, min(calm[k], REST_STEPS - 1)
    for i in range(objects if len(boxes) > objects else 0):
        if modes[i] == DRIVEN and calm[i] < REST_STEPS:
            x, y = state[i, X], state[i, Y]
            j = next_near(shapes, objects, objects, x, y, boxes[i, 2] + margin)
            while j < len(boxes):
                before, k = found, shapes.owners[j]
                found = touch_points(shapes, placed, i, j, (x, y), margin, pairs[i, k, REACH], contacts, found)
                _bond(contacts, before, found, stuck[i, k])
                j = next_near(shapes, objects, j + 1, x, y, boxes[i, 2] + margin)
    return found


@compiled
def _bond(contacts: np.ndarray, start: int, stop: int, stuck: bool) -> bool:
    """Two that have stuck are held at their nearest points. True if any of these contacts acts."""
    least = math.inf
    for c in range(start, stop):
        least = min(least, contacts[c, GAP])
    for c in range(start, stop):
        contacts[c, BONDED] = stuck and contacts[c, GAP] < least + NEAR
    return least < SKIN or (stuck and stop > start)


@compiled
def _sort_out(contacts: np.ndarray, found: int, pressed: np.ndarray) -> int:
    """Bring the contacts that act to the front, and return their number."""
    acting = 0
    for i in range(len(pressed)):
        pressed[i] = False
    for c in range(found):
        if contacts[c, GAP] < SKIN or contacts[c, BONDED]:
            for side in (FIRST, SECOND):
                if contacts[c, side] < len(pressed):
                    pressed[int(contacts[c, side])] = True
            for k in range(BONDED + 1 if acting < c else 0):
                contacts[acting, k], contacts[c, k] = contacts[c, k], contacts[acting, k]
            acting += 1
    return acting


@compiled
def _mend_gap(state: np.ndarray, contacts: np.ndarray, c: int, bodies: np.ndarray) -> None:
    """Undo part of an overlap, or of a gap between two that have stuck, without moving their centre of mass."""
    i, j, gap = int(contacts[c, FIRST]), int(contacts[c, SECOND]), contacts[c, GAP]
    total = bodies[i, INVERSE_MASS] + (bodies[j, INVERSE_MASS] if j < len(state) else 0.0) + 1e-12
    for sign, k in ((-1.0, i), (1.0, j)):
        if k < len(state):
            shift = sign * 0.3 * (gap - math.copysign(SKIN, gap)) * bodies[k, INVERSE_MASS] / total
            state[k, X] += shift * contacts[c, NORMAL_X]
            state[k, Y] += shift * contacts[c, NORMAL_Y]


@compiled
def keep_resting_contacts(scratch: Scratch, before: np.ndarray, now: np.ndarray) -> None:
    """An object that was not stepped still touches what it did."""
    calm, modes = scratch.calm, scratch.modes
    for i in range(len(calm)):
        if calm[i] >= REST_STEPS and modes[i] != ABSENT:
            for k in range(before.shape[1]):
                if before[i, k] and not now[i, k] and (k >= len(calm) or calm[k] >= REST_STEPS):
                    now[i, k] = TOUCHING
