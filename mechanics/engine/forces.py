"""The laws: drag and braking in flight, Newton's restitution and Coulomb's friction at a contact.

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
    ROLLING_INERTIA,
    SPIN_DRAG,
    SQUARE_DRAG,
)

# An object's state. A ball's roll is the velocity that its turning would give it on the floor.
X, Y, ANGLE, VX, VY, SPIN, ROLL_X, ROLL_Y = range(8)
STATE_SIZE = 8

PASSES = 8  # over the contacts, since each impulse changes what the others have to do
SETTLED = 1e-5

# What a contact's row holds besides its geometry.
APPROACH, TARGET, HOLD, PUSHED, RUBBED, RUBBED_UP = range(CONTACT_SIZE, CONTACT_SIZE + 6)
ROW_SIZE = CONTACT_SIZE + 6


@compiled
def fly(state: np.ndarray, i: int, law: np.ndarray, bodies: np.ndarray, time: float) -> None:
    """Change object i's velocities by `time` of free flight. Nothing that slows a body may turn it round."""
    speed = math.sqrt(state[i, VX] ** 2 + state[i, VY] ** 2)
    if speed > 0:
        slowing = max(law[BRAKING] + bodies[i, OWN_BRAKING], 0.0) + speed * (law[DRAG] + speed * law[SQUARE_DRAG])
        for part in (VX, VY, ROLL_X, ROLL_Y):
            state[i, part] *= max(1 - time * slowing / speed, 0.0)
    state[i, SPIN] *= max(1 - time * law[SPIN_DRAG], 0.0)
    slip_x, slip_y = state[i, VX] - state[i, ROLL_X], state[i, VY] - state[i, ROLL_Y]
    slip = math.sqrt(slip_x**2 + slip_y**2)
    if bodies[i, INVERSE_ROLL] > 0 and slip > SETTLED:
        share = min(time * law[GRIP] / slip, ROLLING_INERTIA / (1 + ROLLING_INERTIA))
        state[i, VX] -= share * slip_x
        state[i, VY] -= share * slip_y
        state[i, ROLL_X] += share / ROLLING_INERTIA * slip_x
        state[i, ROLL_Y] += share / ROLLING_INERTIA * slip_y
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
        lively = 1 / (1 + ((law[DEAD_SPEED] + 1e-9) / (approach + 1e-9)) ** 6)
        contacts[c, TARGET], contacts[c, HOLD] = approach * lively * min(max(bounce, 0.0), 1.0), friction
        contacts[c, PUSHED] = contacts[c, RUBBED] = contacts[c, RUBBED_UP] = 0.0
    for _ in range(PASSES):
        change = 0.0
        for c in range(count):
            change += _resolve(state, contacts, c, bodies)
        if change < SETTLED:
            break


@compiled
def _resolve(state: np.ndarray, contacts: np.ndarray, c: int, bodies: np.ndarray) -> float:
    """Revise one contact's impulse, given all the others."""
    i, j, nx, ny = int(contacts[c, FIRST]), int(contacts[c, SECOND]), contacts[c, NORMAL_X], contacts[c, NORMAL_Y]
    moves = 1.0 if j < len(state) else 0.0
    j = j if moves else i
    (push_i, rub_i), (push_j, rub_j) = levers(state, contacts, c, i), levers(state, contacts, c, j)
    mass_i, turn_i, roll_i = bodies[i, INVERSE_MASS], bodies[i, INVERSE_INERTIA], bodies[i, INVERSE_ROLL]
    mass_j, turn_j = moves * bodies[j, INVERSE_MASS], moves * bodies[j, INVERSE_INERTIA]
    roll_j = moves * bodies[j, INVERSE_ROLL]

    compliance = mass_i + mass_j + turn_i * push_i**2 + turn_j * push_j**2
    vx, vy = state[i, VX] - moves * state[j, VX], state[i, VY] - moves * state[j, VY]
    opening = vx * nx + vy * ny + state[i, SPIN] * push_i - moves * state[j, SPIN] * push_j
    pushed = max(contacts[c, PUSHED] + (contacts[c, TARGET] - opening) / compliance, 0.0)
    push, contacts[c, PUSHED] = pushed - contacts[c, PUSHED], pushed

    rub = rub_up = 0.0
    if contacts[c, HOLD] > 0:
        side_compliance = mass_i + mass_j + turn_i * rub_i**2 + turn_j * rub_j**2
        slip = vy * nx - vx * ny + state[i, SPIN] * rub_i - moves * state[j, SPIN] * rub_j
        slip += push * (turn_i * push_i * rub_i + turn_j * push_j * rub_j)
        # A rolling ball's surface also rubs up or down what it hits.
        climb = (state[i, ROLL_X] + moves * state[j, ROLL_X]) * nx + (state[i, ROLL_Y] + moves * state[j, ROLL_Y]) * ny
        sideways = contacts[c, RUBBED] - slip / side_compliance
        upwards = contacts[c, RUBBED_UP] - climb / (roll_i + roll_j) if roll_i + roll_j > 0 else 0.0
        wanted = math.sqrt(sideways**2 + upwards**2) + 1e-12
        share = min(contacts[c, HOLD] * pushed / wanted, 1.0)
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
    return (abs(push) + abs(rub) + abs(rub_up)) * compliance
