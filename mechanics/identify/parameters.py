"""From the vector that is fitted to the engine's constants.

The vector holds the properties of `engine/properties.py`, and then one number for each of a list of terms: what only
some worlds have. Each term is an offset, so 0 leaves the world as it would be without it.

Shapes: N objects, K = N + the fixed bodies.
"""

from typing import Literal, NamedTuple

import numpy as np

from physicsformer.mechanics.engine import properties as p
from physicsformer.mechanics.engine import state as s
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.findings import Tether
from physicsformer.mechanics.identify.kalman import ModelError, Replay, replay

KINDS = {"string": s.STRING, "rod": s.ROD, "spring": s.SPRING}
USUAL_STIFFNESS = 0.03  # of a spring that never moves


class Term(NamedTuple):
    name: Literal["tilt along x", "tilt along y", "braking", "bounce", "friction", "length", "log stiffness"]
    spread: float
    object: int = -1
    other: int = -1  # of K


class Parameters(NamedTuple):
    values: np.ndarray
    terms: tuple[Term, ...] = ()

    @property
    def properties(self) -> np.ndarray:
        return self.values[: len(self.values) - len(self.terms)]

    @property
    def offsets(self) -> dict[Term, float]:
        return dict(zip(self.terms, self.values[len(self.values) - len(self.terms) :].tolist(), strict=True))


def link_terms(clip: Clip) -> tuple[Term, ...]:
    tethers = clip.findings.tethers
    terms = [Term("length", own.length_error + 1e-3, i) for i, own in tethers.items()]
    springs = {i: own for i, own in tethers.items() if own.kind == "spring"}
    return (*terms, *(Term("log stiffness", 0.05 if own.stiffness > 0 else 1.0, i) for i, own in springs.items()))


def masses_of(clip: Clip, parameters: Parameters) -> np.ndarray:
    return clip.inertia[:, 0] * np.exp(p.split(parameters.properties)[1][:, p.LOG_DENSITY])


def dynamics_of(clip: Clip, parameters: Parameters, noise: float = 0.0) -> s.Dynamics:
    (world, own), objects = p.split(parameters.properties), len(clip.inertia)
    law = np.zeros(s.PLANAR + 1)
    law[s.FALL], law[s.LINEAR_DRAG], law[s.QUADRATIC_DRAG] = world[p.GRAVITY], world[p.DRAG], world[p.SQUARE_DRAG]
    law[s.ANGULAR_DRAG], law[s.SKID], law[s.DEAD] = world[p.SPIN_DRAG], world[p.GRIP], world[p.DEAD_SPEED]
    law[s.PLANAR] = clip.scene.axes == "xy"

    bodies, light = np.ones((objects, 5)), 1 / masses_of(clip, parameters)
    _, gyration, radius_squared = clip.inertia.T
    bodies[:, s.INVERSE_MASS] = light
    bodies[:, s.INVERSE_INERTIA] = light / (gyration + world[p.GYRATION] * radius_squared)
    bodies[:, s.INVERSE_ROLL] = light / s.ROLLING_INERTIA * (radius_squared > 0) if world[p.GRIP] > 0 else 0
    bodies[:, s.DECELERATION] = np.maximum(world[p.BRAKING] + own[:, p.OWN_BRAKING], 0)
    for i in clip.findings.upright:
        bodies[i, s.INVERSE_INERTIA] = 0

    pairs, lively = clip.pairs.copy(), own[:, p.OWN_BOUNCE]
    pairs[:, :objects, s.RESTITUTION], pairs[:, :objects, s.COULOMB] = (
        world[p.BOUNCE] + lively + lively[:, None],
        world[p.FRICTION],
    )
    pairs[:, objects:, s.RESTITUTION], pairs[:, objects:, s.COULOMB] = (
        world[p.FIXED_BOUNCE] + lively[:, None],
        world[p.FIXED_FRICTION],
    )
    dynamics = s.Dynamics(clip.shapes, law, bodies, np.zeros((objects, 5)), pairs, float(noise))
    if parameters.terms:
        _add_terms(clip, dynamics, parameters.offsets)
    return dynamics


def _add_terms(clip: Clip, dynamics: s.Dynamics, offsets: dict[Term, float]) -> None:
    _, law, bodies, links, pairs, _ = dynamics
    named, objects = {(term.name, term.object, term.other): value for term, value in offsets.items()}, len(bodies)
    law[s.TILT_X], law[s.TILT_Y] = named.get(("tilt along x", -1, -1), 0), named.get(("tilt along y", -1, -1), 0)
    for i, tether in clip.findings.tethers.items():
        links[i] = _link(clip, tether, named["length", i, -1], named.get(("log stiffness", i, -1), 0), law[s.FALL])
    for (name, i, _), value in named.items():
        if name == "braking":
            bodies[i, s.DECELERATION] = max(bodies[i, s.DECELERATION] + value, 0)
    for kind, column in (("bounce", s.RESTITUTION), ("friction", s.COULOMB)):
        if seen := {(i, k): value for (name, i, k), value in named.items() if name == kind}:
            table = np.zeros(pairs.shape[:2])
            for k in {k for _, k in seen if k >= objects}:  # what a fixed body did to some, it would do to the others
                table[:, k] = np.mean([value for (_, other), value in seen.items() if other == k])
            for (i, k), value in seen.items():
                table[i, k] = table[(k, i) if k < objects else (i, k)] = value
            pairs[..., column] = np.maximum(pairs[..., column] + table, 0)


def _link(clip: Clip, tether: Tether, longer: float, log_stiffer: float, gravity: float) -> tuple[float, ...]:
    if tether.kind != "spring":  # the arc's middle is well known, and the anchor less so
        return KINDS[tether.kind], *(tether.anchor - longer * tether.axis), max(tether.length + longer, 0.01), 0.0
    stiffness = np.exp(log_stiffer) * (
        tether.stiffness * clip.units.time**2 if tether.stiffness > 0 else USUAL_STIFFNESS
    )
    if tether.rest is None:
        return s.SPRING, *tether.anchor, tether.length + longer, stiffness
    # Along one line, a spring is as one of no length from where its object would rest without its weight.
    return s.SPRING, *(tether.rest + tether.axis * (longer - gravity * tether.axis[1] / stiffness)), 0.0, stiffness


def replay_with(clip: Clip, parameters: Parameters, error: ModelError, keep: bool = True) -> Replay:
    dynamics = dynamics_of(clip, parameters)
    for i, tether in clip.findings.tethers.items():
        if tether.kind == "string" and tether.taut:  # or the rows' noise would slacken it
            dynamics.links[i, s.LINK] = s.ROD
    spins = 2 * clip.pace * p.split(parameters.properties)[1][:, p.FIRST_SPIN] * ~clip.angled
    return replay(clip.replayed, dynamics, spins, ModelError(flight_error(clip, error), error.hit), keep)


def flight_error(clip: Clip, error: ModelError) -> float:
    """In the clip's units, from those in which its top speed is one."""
    return error.flight * clip.pace**1.5
