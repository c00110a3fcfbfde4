"""What acts on one object: gravity, a table's tilt, braking, drag, a ball's skid, and its link."""

import math

import numpy as np

from physicsformer.core.compiled import compiled
from physicsformer.mechanics.engine.state import (
    ANCHOR_X,
    ANCHOR_Y,
    ANGULAR_DRAG,
    DAMPING,
    DECELERATION,
    FALL,
    INVERSE_MASS,
    INVERSE_ROLL,
    LENGTH,
    LINEAR_DRAG,
    LINK,
    QUADRATIC_DRAG,
    ROD,
    ROLL_X,
    ROLL_Y,
    ROLLING_INERTIA,
    SKID,
    SPIN,
    SPRING,
    STIFFNESS,
    STRING,
    TILT_X,
    TILT_Y,
    VX,
    VY,
    X,
    Y,
)

TAUT = 0.002  # a string that is slack by less than this pulls


@compiled
def fly(
    state: np.ndarray, i: int, law: np.ndarray, bodies: np.ndarray, links: np.ndarray, time: float, pressed: bool
) -> None:
    """Change object i's velocities by `time` of flight. Nothing that slows a body may turn it round."""
    if not bodies[i, INVERSE_MASS]:
        return
    vx, vy, damping = state[i, VX], state[i, VY], bodies[i, DAMPING]
    state[i, VX] += time * law[TILT_X]
    state[i, VY] += time * law[TILT_Y]
    if links[i, LINK] == SPRING:  # taken at the step's middle, or the swing would grow
        x, y = state[i, X] + vx * time / 2 - links[i, ANCHOR_X], state[i, Y] + vy * time / 2 - links[i, ANCHOR_Y]
        pull = time * links[i, STIFFNESS] * (1 - links[i, LENGTH] / math.sqrt(x * x + y * y + 1e-18))
        state[i, VX] -= pull * x
        state[i, VY] -= pull * y

    speed = math.sqrt(state[i, VX] ** 2 + state[i, VY] ** 2)
    if speed > 0:
        braking = bodies[i, DECELERATION] / speed if pressed or not law[FALL] else 0.0  # there is none in the air
        kept = max(1 - time * (braking + damping * (law[LINEAR_DRAG] + speed * law[QUADRATIC_DRAG])), 0.0)
        for part in (VX, VY, ROLL_X, ROLL_Y):
            state[i, part] *= kept
        if law[FALL]:
            state[i, SPIN] *= max(1 - time * braking, 0.0)
    state[i, SPIN] *= max(1 - time * damping * law[ANGULAR_DRAG], 0.0)
    if bodies[i, INVERSE_ROLL]:
        _skid(state, i, time * damping * law[SKID])
    state[i, VY] += time * law[FALL]
    if links[i, LINK] == STRING or links[i, LINK] == ROD:
        _swing(state, i, links, time, vx, vy)


@compiled
def _skid(state: np.ndarray, i: int, impulse: float) -> None:
    slip_x, slip_y = state[i, VX] - state[i, ROLL_X], state[i, VY] - state[i, ROLL_Y]
    share = min(impulse / math.sqrt(slip_x**2 + slip_y**2 + 1e-18), ROLLING_INERTIA / (1 + ROLLING_INERTIA))
    state[i, VX] -= share * slip_x
    state[i, VY] -= share * slip_y
    state[i, ROLL_X] += share / ROLLING_INERTIA * slip_x
    state[i, ROLL_Y] += share / ROLLING_INERTIA * slip_y


@compiled
def _swing(state: np.ndarray, i: int, links: np.ndarray, time: float, vx: float, vy: float) -> None:
    """Pull along the link as it lies at the step's middle, until no speed is left along it at the end.

    That turns the velocity, which was `vx` and `vy` when the step began, and takes no energy from a swing.
    """
    x, y = state[i, X] - links[i, ANCHOR_X], state[i, Y] - links[i, ANCHOR_Y]
    end_x, end_y = x + time * (vx + state[i, VX]) / 2, y + time * (vy + state[i, VY]) / 2
    mid_x, mid_y = x + end_x, y + end_y
    pull = (state[i, VX] * end_x + state[i, VY] * end_y) / max(mid_x * end_x + mid_y * end_y, 1e-12)
    taut = max(x * x + y * y, end_x * end_x + end_y * end_y) > (links[i, LENGTH] - TAUT) ** 2
    if links[i, LINK] == ROD or (taut and pull > 0):
        state[i, VX] -= pull * mid_x
        state[i, VY] -= pull * mid_y


@compiled
def keep_length(state: np.ndarray, i: int, links: np.ndarray) -> None:
    x, y = state[i, X] - links[i, ANCHOR_X], state[i, Y] - links[i, ANCHOR_Y]
    share = links[i, LENGTH] / math.sqrt(x * x + y * y + 1e-18)
    if links[i, LINK] == ROD or (links[i, LINK] == STRING and share < 1):
        state[i, X], state[i, Y] = links[i, ANCHOR_X] + share * x, links[i, ANCHOR_Y] + share * y
