"""The force heads at work, on one object or one contact at a time. `model/heads/forces.py` is what trains them.

The heads give the sizes of changes. Directions are geometry, and each impulse acts on both bodies, equal and opposite.

Shapes: N objects, C contacts.
"""

import math

import numpy as np

from physicsformer.mechanics.engine.compiled import compiled
from physicsformer.mechanics.engine.geometry import CONTACT_SIZE, FIRST, NORMAL_X, NORMAL_Y, POINT_X, POINT_Y, SECOND
from physicsformer.mechanics.engine.properties import (
    BOUNCE,
    BRAKING,
    DEAD_SPEED,
    DRAG,
    FIXED_BOUNCE,
    FIXED_FRICTION,
    FRICTION,
    GRAVITY,
    GRIP,
    INVERSE_INERTIA,
    INVERSE_MASS,
    INVERSE_ROLL,
    OWN_BOUNCE,
    OWN_BRAKING,
    SPIN_DRAG,
    SQUARE_DRAG,
)

# An object's state. A ball's roll is the velocity that its turning would give it on the floor.
X, Y, ANGLE, VX, VY, SPIN, ROLL_X, ROLL_Y = range(8)
STATE_SIZE = 8

# The networks, each from three numbers to one.
REBOUND, TRACTION, PUSH, RUB, BRAKING_CURVE, DRAG_CURVE, SQUARE_CURVE, SLIP_CURVE, ROLL_CURVE = range(9)
NETWORKS = 9
PASSES = 8  # over the contacts, since each impulse changes what the others have to do
SETTLED = 1e-5

# What a contact's row holds besides its geometry.
APPROACH, TARGET, HOLD, PUSHED, RUBBED, RUBBED_UP = range(CONTACT_SIZE, CONTACT_SIZE + 6)
ROW_SIZE = CONTACT_SIZE + 6


@compiled
def network(weights: np.ndarray, k: int, a: float, b: float, c: float) -> float:
    """`weights` [NETWORKS, 5, H] holds each hidden unit's three weights in, its bias and its weight out."""
    total = 0.0
    for h in range(weights.shape[2]):
        unit = weights[k, 0, h] * a + weights[k, 1, h] * b + weights[k, 2, h] * c + weights[k, 3, h]
        total += weights[k, 4, h] * (unit if unit > 0 else 0.0)
    return total


@compiled
def _curve(weights: np.ndarray, k: int, log_speed: float) -> float:
    return math.exp(network(weights, k, log_speed / 2 + 1, 0.0, 0.0))


@compiled
def fly(state: np.ndarray, i: int, law: np.ndarray, bodies: np.ndarray, weights: np.ndarray, time: float) -> None:
    """Change object i's velocities by `time` of free flight. Nothing that slows a body may turn it round."""
    speed = math.sqrt(state[i, VX] ** 2 + state[i, VY] ** 2)
    if speed > 0:
        slowing, braking, log_speed = 0.0, law[BRAKING] + bodies[i, OWN_BRAKING], math.log(speed)
        for k, strength in ((BRAKING_CURVE, braking), (DRAG_CURVE, law[DRAG]), (SQUARE_CURVE, law[SQUARE_DRAG])):
            slowing += strength * _curve(weights, k, log_speed) if strength > 0 else 0.0
        for part in (VX, VY, ROLL_X, ROLL_Y):
            state[i, part] *= max(1 - time * slowing / speed, 0.0)
    spin = abs(state[i, SPIN])
    if law[SPIN_DRAG] > 0 and spin > 0:
        state[i, SPIN] *= max(1 - time * law[SPIN_DRAG] * _curve(weights, DRAG_CURVE, math.log(spin)) / spin, 0.0)
    slip_x, slip_y = state[i, VX] - state[i, ROLL_X], state[i, VY] - state[i, ROLL_Y]
    slip = math.sqrt(slip_x**2 + slip_y**2)
    if bodies[i, INVERSE_ROLL] > 0 and slip > SETTLED:
        braked, turned = _curve(weights, SLIP_CURVE, math.log(slip)), _curve(weights, ROLL_CURVE, math.log(slip))
        share = min(time * law[GRIP] / slip, 1 / (braked + turned))
        state[i, VX] -= share * braked * slip_x
        state[i, VY] -= share * braked * slip_y
        state[i, ROLL_X] += share * turned * slip_x
        state[i, ROLL_Y] += share * turned * slip_y
    state[i, VY] += time * law[GRAVITY]


@compiled
def levers(state: np.ndarray, contacts: np.ndarray, c: int, i: int) -> tuple[float, float]:
    """How far a unit of impulse along the normal, and along the tangent, turns object i."""
    x, y = contacts[c, POINT_X] - state[i, X], contacts[c, POINT_Y] - state[i, Y]
    nx, ny = contacts[c, NORMAL_X], contacts[c, NORMAL_Y]
    return x * ny - y * nx, x * nx + y * ny


@compiled
def parting(state: np.ndarray, contacts: np.ndarray, c: int) -> float:
    """The speed at which a contact opens."""
    speed = 0.0
    for sign, i in ((1.0, int(contacts[c, FIRST])), (-1.0, int(contacts[c, SECOND]))):
        if i < len(state):
            along = state[i, VX] * contacts[c, NORMAL_X] + state[i, VY] * contacts[c, NORMAL_Y]
            speed += sign * (along + state[i, SPIN] * levers(state, contacts, c, i)[0])
    return speed


@compiled
def collide(
    state: np.ndarray,
    contacts: np.ndarray,
    count: int,
    law: np.ndarray,
    bodies: np.ndarray,
    weights: np.ndarray,
    noise: float,
) -> None:
    """Apply the impulses of the first `count` contacts. `noise` is the spread of a hit's outcome, as a share of it."""
    for c in range(count):
        i, j = int(contacts[c, FIRST]), int(contacts[c, SECOND])
        approach = contacts[c, APPROACH] = max(-parting(state, contacts, c), 0.0)
        bounce, friction = law[FIXED_BOUNCE] + bodies[i, OWN_BOUNCE], law[FIXED_FRICTION]
        if j < len(state):
            bounce, friction = law[BOUNCE] + bodies[i, OWN_BOUNCE] + bodies[j, OWN_BOUNCE], law[FRICTION]
        if noise and approach > law[DEAD_SPEED]:
            bounce += noise * np.random.standard_normal()
            turn, nx, ny = noise / 2 * np.random.standard_normal(), contacts[c, NORMAL_X], contacts[c, NORMAL_Y]
            contacts[c, NORMAL_X] = nx * math.cos(turn) - ny * math.sin(turn)
            contacts[c, NORMAL_Y] = ny * math.cos(turn) + nx * math.sin(turn)
        ratio = ((approach + 1e-9) / (law[DEAD_SPEED] + 1e-9)) ** 6
        lively = (ratio - 1) / (ratio + 1)
        contacts[c, TARGET] = approach * max(network(weights, REBOUND, min(bounce, 1.0), lively, 0.0), 0.0)
        contacts[c, HOLD] = abs(network(weights, TRACTION, friction, 0.0, 0.0)) if friction > 0 else 0.0
        contacts[c, PUSHED] = contacts[c, RUBBED] = contacts[c, RUBBED_UP] = 0.0
    for _ in range(PASSES):
        change = 0.0
        for c in range(count):
            change += _resolve(state, contacts, c, bodies, weights)
        if change < SETTLED:
            break


@compiled
def _resolve(state: np.ndarray, contacts: np.ndarray, c: int, bodies: np.ndarray, weights: np.ndarray) -> float:
    """Revise one contact's impulse, given all the others. Impulses reach the heads as the speeds that they cause."""
    i, j, nx, ny = int(contacts[c, FIRST]), int(contacts[c, SECOND]), contacts[c, NORMAL_X], contacts[c, NORMAL_Y]
    moves = 1.0 if j < len(state) else 0.0
    j = j if moves else i
    (push_i, rub_i), (push_j, rub_j) = levers(state, contacts, c, i), levers(state, contacts, c, j)
    mass_i, turn_i, roll_i = bodies[i, INVERSE_MASS], bodies[i, INVERSE_INERTIA], bodies[i, INVERSE_ROLL]
    mass_j, turn_j = moves * bodies[j, INVERSE_MASS], moves * bodies[j, INVERSE_INERTIA]
    roll_j = moves * bodies[j, INVERSE_ROLL]

    give = mass_i + mass_j + turn_i * push_i**2 + turn_j * push_j**2
    vx, vy = state[i, VX] - moves * state[j, VX], state[i, VY] - moves * state[j, VY]
    opening = vx * nx + vy * ny + state[i, SPIN] * push_i - moves * state[j, SPIN] * push_j
    pushed = max(network(weights, PUSH, opening, contacts[c, PUSHED] * give, contacts[c, TARGET]), 0.0) / give
    push, contacts[c, PUSHED] = pushed - contacts[c, PUSHED], pushed

    rub = rub_up = 0.0
    if contacts[c, HOLD] > 0:
        side_give = mass_i + mass_j + turn_i * rub_i**2 + turn_j * rub_j**2
        slip = vy * nx - vx * ny + state[i, SPIN] * rub_i - moves * state[j, SPIN] * rub_j
        slip += push * (turn_i * push_i * rub_i + turn_j * push_j * rub_j)
        # A rolling ball's surface also rubs up or down what it hits.
        climb = (state[i, ROLL_X] + moves * state[j, ROLL_X]) * nx + (state[i, ROLL_Y] + moves * state[j, ROLL_Y]) * ny
        sideways = contacts[c, RUBBED] - slip / side_give
        upwards = contacts[c, RUBBED_UP] - climb / (roll_i + roll_j) if roll_i + roll_j > 0 else 0.0
        wanted = math.sqrt(sideways**2 + upwards**2) + 1e-12
        share = abs(network(weights, RUB, wanted, contacts[c, HOLD] * pushed, 0.0)) / wanted
        rub, contacts[c, RUBBED] = share * sideways - contacts[c, RUBBED], share * sideways
        rub_up, contacts[c, RUBBED_UP] = share * upwards - contacts[c, RUBBED_UP], share * upwards

    for k, mass, turn, roll in (
        (i, mass_i, turn_i * (push * push_i + rub * rub_i), roll_i),
        (j, -mass_j, -turn_j * (push * push_j + rub * rub_j), roll_j),
    ):
        state[k, VX] += mass * (push * nx - rub * ny)
        state[k, VY] += mass * (push * ny + rub * nx)
        state[k, SPIN] += turn
        state[k, ROLL_X] += roll * rub_up * nx
        state[k, ROLL_Y] += roll * rub_up * ny
    return (abs(push) + abs(rub) + abs(rub_up)) * give
