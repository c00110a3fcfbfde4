"""The impulses at contacts: Newton's restitution and Coulomb's friction, solved one contact at a time.

Each impulse acts on both bodies, equal and opposite.
"""

import math

import numpy as np

from physicsformer.core.compiled import compiled
from physicsformer.mechanics.engine.geometry import CORNER, FIRST, NORMAL_X, NORMAL_Y, POINT_X, POINT_Y, SECOND
from physicsformer.mechanics.engine.state import (
    ACTIVE,
    APPROACH,
    BONDED,
    COULOMB,
    DEAD,
    FALL,
    HARDEST,
    HOLD,
    INVERSE_INERTIA,
    INVERSE_MASS,
    INVERSE_ROLL,
    LINK,
    PLANAR,
    PUSHED,
    RESTITUTION,
    ROLL_X,
    ROLL_Y,
    RUBBED,
    RUBBED_UP,
    SPIN,
    STEP,
    STICKY,
    SURFACE,
    TARGET,
    VX,
    VY,
    Dynamics,
    Scratch,
    X,
    Y,
)

PASSES = 10  # over the contacts, since each impulse changes what the others have to do
COLD_PASSES = 40  # for a pile whose loads at the last step are not known
WAVES = 24  # of a hit along a row of objects that touch
SETTLED = 1e-5
SOFTEST_HIT = 0.004


@compiled
def collide(state: np.ndarray, count: int, dynamics: Dynamics, scratch: Scratch, loaded: float) -> None:
    """Resolve the first `count` contacts. Their objects were just given their weight for the time `loaded`."""
    contacts, bears = scratch.contacts, loaded > 0 and dynamics.law[FALL] != 0
    for wave in range(WAVES):
        lively = False
        for c in range(count):
            lively |= _aim(state, c, dynamics, scratch, wave)
        for c in range(count):  # a hit runs along a row one contact at a time, as in Newton's cradle
            waits = (
                lively
                and wave < WAVES - 1
                and contacts[c, APPROACH] < SOFTEST_HIT
                and _passes_on(dynamics, contacts, c)
            )
            contacts[c, ACTIVE] = not waits
        known = _resume(state, count, dynamics.bodies, scratch, loaded) if bears and not wave else True
        for _ in range(PASSES if known else COLD_PASSES):
            change = 0.0
            for c in range(count):
                if contacts[c, ACTIVE]:
                    change += _resolve(state, contacts, c, dynamics.bodies)
            if change < SETTLED:
                break
        if bears and not wave:
            _remember(count, scratch, loaded, 2 * STEP * abs(dynamics.law[FALL]))
        waiting = False
        for c in range(count):
            waiting |= not contacts[c, ACTIVE] and parting(state, contacts, c) < -SETTLED
        if not waiting:
            break


@compiled
def parting(state: np.ndarray, contacts: np.ndarray, c: int) -> float:
    """The speed at which a contact opens."""
    speed = 0.0
    for sign, i in ((1.0, int(contacts[c, FIRST])), (-1.0, int(contacts[c, SECOND]))):
        if i < len(state):
            along = state[i, VX] * contacts[c, NORMAL_X] + state[i, VY] * contacts[c, NORMAL_Y]
            speed += sign * (along + state[i, SPIN] * _levers(state, contacts, c, i)[0])
    return speed


@compiled
def _aim(state: np.ndarray, c: int, dynamics: Dynamics, scratch: Scratch, wave: int) -> bool:
    """Set the speed at which a contact is to open, and its friction. True if it bounces."""
    contacts, law, pairs = scratch.contacts, dynamics.law, dynamics.pairs
    i, k = int(contacts[c, FIRST]), dynamics.shapes.owners[int(contacts[c, SECOND])]
    closing = max(-parting(state, contacts, c), 0.0)
    approach = closing if wave else min(closing, max(contacts[c, APPROACH], 0.0))  # as it was before this step's weight
    contacts[c, APPROACH], contacts[c, HARDEST] = approach, max(approach, contacts[c, HARDEST] if wave else 0.0)
    contacts[c, PUSHED] = contacts[c, RUBBED] = contacts[c, RUBBED_UP] = contacts[c, TARGET] = 0.0
    contacts[c, HOLD], bounce = pairs[i, k, COULOMB], pairs[i, k, RESTITUTION]
    dead = max(law[DEAD], 2 * STEP * abs(law[FALL] * contacts[c, NORMAL_Y])) + 1e-9  # or else what rests would hop
    if pairs[i, k, SURFACE] == STICKY and approach > dead:
        scratch.stuck[i, k], contacts[c, BONDED] = True, 1.0
    if contacts[c, BONDED] or approach < dead / 4:
        return False
    if dynamics.noise and approach > dead:
        bounce += dynamics.noise * np.random.standard_normal() * (bounce < 1)
        turn = law[PLANAR] * dynamics.noise / 2 * np.random.standard_normal()
        nx, ny = contacts[c, NORMAL_X], contacts[c, NORMAL_Y]
        contacts[c, NORMAL_X] = nx * math.cos(turn) - ny * math.sin(turn)
        contacts[c, NORMAL_Y] = ny * math.cos(turn) + nx * math.sin(turn)
    rebound = approach * min(max(bounce, 0.0), 1.0) / (1 + (dead / approach) ** 6)
    contacts[c, TARGET] = max(rebound - (closing - approach), 0.0)
    return approach > max(dead, SOFTEST_HIT)


@compiled
def _passes_on(dynamics: Dynamics, contacts: np.ndarray, c: int) -> bool:
    """A contact that bears weight cannot wait for a hit to reach it."""
    i, j, links = int(contacts[c, FIRST]), int(contacts[c, SECOND]), dynamics.links
    hanging = j < len(links) and links[i, LINK] != 0 and links[j, LINK] != 0
    return not contacts[c, BONDED] and (dynamics.law[FALL] == 0 or hanging)


@compiled
def _key(contacts: np.ndarray, c: int) -> float:
    return (contacts[c, SECOND] * 1024 + contacts[c, CORNER]) * 1024 + contacts[c, FIRST]


@compiled
def _resume(state: np.ndarray, count: int, bodies: np.ndarray, scratch: Scratch, time: float) -> bool:
    """Start each lasting contact from its last load, which is what lets a stack stand. True if any was known."""
    contacts, loads, known = scratch.contacts, scratch.loads, False
    for c in range(count):
        key, k = _key(contacts, c), 0
        while loads[k, 0] >= 0 and loads[k, 0] != key:
            k += 1
        if loads[k, 0] >= 0 and contacts[c, ACTIVE]:
            contacts[c, PUSHED], contacts[c, RUBBED], known = time * loads[k, 1], time * loads[k, 2], True
            _apply(state, contacts, c, bodies, contacts[c, PUSHED], contacts[c, RUBBED], 0.0)
    return known


@compiled
def _remember(count: int, scratch: Scratch, time: float, gentle: float) -> None:
    contacts, loads, k = scratch.contacts, scratch.loads, 0
    for c in range(count):
        if contacts[c, APPROACH] < gentle:
            loads[k, 0], loads[k, 1], loads[k, 2] = (
                _key(contacts, c),
                contacts[c, PUSHED] / time,
                contacts[c, RUBBED] / time,
            )
            k += 1
    loads[k, 0] = -1.0


@compiled
def _levers(state: np.ndarray, contacts: np.ndarray, c: int, i: int) -> tuple[float, float]:
    """How far a unit of impulse along the normal, and along the tangent, turns object i."""
    x, y = contacts[c, POINT_X] - state[i, X], contacts[c, POINT_Y] - state[i, Y]
    nx, ny = contacts[c, NORMAL_X], contacts[c, NORMAL_Y]
    return x * ny - y * nx, x * nx + y * ny


@compiled
def _resolve(state: np.ndarray, contacts: np.ndarray, c: int, bodies: np.ndarray) -> float:
    """Revise one contact's impulse, given all the others, and return the change of speed that this makes."""
    i, j, nx, ny = int(contacts[c, FIRST]), int(contacts[c, SECOND]), contacts[c, NORMAL_X], contacts[c, NORMAL_Y]
    moves, bonded = 1.0 if j < len(state) else 0.0, contacts[c, BONDED] != 0
    j = j if moves else i
    (push_i, rub_i), (push_j, rub_j) = _levers(state, contacts, c, i), _levers(state, contacts, c, j)
    inverse_mass = bodies[i, INVERSE_MASS] + moves * bodies[j, INVERSE_MASS]
    turn_i, turn_j = bodies[i, INVERSE_INERTIA], moves * bodies[j, INVERSE_INERTIA]
    if not inverse_mass:
        return 0.0
    if bonded and turn_i + turn_j > 0:
        twist = (state[i, SPIN] - moves * state[j, SPIN]) / (turn_i + turn_j)
        state[i, SPIN] -= turn_i * twist
        state[j, SPIN] += turn_j * twist

    compliance = inverse_mass + turn_i * push_i**2 + turn_j * push_j**2
    vx, vy = state[i, VX] - moves * state[j, VX], state[i, VY] - moves * state[j, VY]
    opening = vx * nx + vy * ny + state[i, SPIN] * push_i - moves * state[j, SPIN] * push_j
    pushed = contacts[c, PUSHED] + (contacts[c, TARGET] - opening) / compliance
    pushed = pushed if bonded else max(pushed, 0.0)
    push, contacts[c, PUSHED] = pushed - contacts[c, PUSHED], pushed

    rub = rub_up = 0.0
    if bonded or contacts[c, HOLD] > 0:
        slip = vy * nx - vx * ny + state[i, SPIN] * rub_i - moves * state[j, SPIN] * rub_j
        slip += push * (turn_i * push_i * rub_i + turn_j * push_j * rub_j)
        sideways = contacts[c, RUBBED] - slip / (inverse_mass + turn_i * rub_i**2 + turn_j * rub_j**2)
        upwards, rolls = 0.0, bodies[i, INVERSE_ROLL] + moves * bodies[j, INVERSE_ROLL]
        if rolls > 0:  # a ball that rolls on a table also rubs up or down what it hits
            climb = (state[i, ROLL_X] + moves * state[j, ROLL_X]) * nx + (
                state[i, ROLL_Y] + moves * state[j, ROLL_Y]
            ) * ny
            upwards = contacts[c, RUBBED_UP] - climb / rolls
        share = 1.0 if bonded else min(contacts[c, HOLD] * pushed / math.sqrt(sideways**2 + upwards**2 + 1e-24), 1.0)
        rub, contacts[c, RUBBED] = share * sideways - contacts[c, RUBBED], share * sideways
        rub_up, contacts[c, RUBBED_UP] = share * upwards - contacts[c, RUBBED_UP], share * upwards
    _apply(state, contacts, c, bodies, push, rub, rub_up)
    return (abs(push) + abs(rub) + abs(rub_up)) * compliance


@compiled
def _apply(
    state: np.ndarray, contacts: np.ndarray, c: int, bodies: np.ndarray, push: float, rub: float, rub_up: float
) -> None:
    nx, ny = contacts[c, NORMAL_X], contacts[c, NORMAL_Y]
    for sign, i in ((1.0, int(contacts[c, FIRST])), (-1.0, int(contacts[c, SECOND]))):
        if i < len(state):
            push_lever, rub_lever = _levers(state, contacts, c, i)
            state[i, VX] += sign * bodies[i, INVERSE_MASS] * (push * nx - rub * ny)
            state[i, VY] += sign * bodies[i, INVERSE_MASS] * (push * ny + rub * nx)
            state[i, SPIN] += sign * bodies[i, INVERSE_INERTIA] * (push * push_lever + rub * rub_lever)
            state[i, ROLL_X] += bodies[i, INVERSE_ROLL] * rub_up * nx
            state[i, ROLL_Y] += bodies[i, INVERSE_ROLL] * rub_up * ny
