"""A world's inferred properties: in SI units where the scene has a scale, and otherwise in the tracks' own.

Shapes: D draws, N objects.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.engine import properties as p
from physicsformer.mechanics.engine import state as s
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.parameters import Parameters, dynamics_of

INTERVAL = (0.1, 0.9)
SPREADS = 1.28  # from the middle of a normal distribution to either end of that
UNITS = {(0, 0): "", (1, 0): "{0}", (1, 2): "{0}/{1}²", (0, 1): "1/{1}", (-1, 0): "1/{2}"}
OF_SOME_KINDS = (p.SPIN_DRAG, p.GRIP, p.FRICTION, p.FIXED_FRICTION)  # shown only if the world is likely of such a kind
OF_AIR = (p.DRAG, p.SQUARE_DRAG, p.SPIN_DRAG)


class Estimate(NamedTuple):
    """The median, and an interval that should hold the truth four times in five. A unit is the tracks' own length."""

    value: float
    low: float
    high: float
    unit: str

    def __str__(self) -> str:
        return f"{self.value:.3g} {self.unit}".strip() + f" ({self.low:.3g} to {self.high:.3g})"


def estimates(clip: Clip, draws: Sequence[Parameters], masses: np.ndarray) -> dict[str, Estimate]:
    """From `draws` and their `masses` [D, N]. What the world lacks, such as gravity on a table, is left out."""
    scene, found = clip.scene, {}
    metres, time = scene.metres or 1.0, clip.units.time / (1 if scene.has_clock else scene.frame_time)
    words = "m" if scene.metres else "units", "s" if scene.has_clock else "frame", "m" if scene.metres else "unit"
    for name, values, lengths, rates in (*_shared(clip, draws), *_particular(clip, draws)):
        factor = (clip.units.width * scene.scale * metres) ** lengths / time**rates
        found[name] = _summary(values * factor, UNITS[lengths, rates].format(*words))
    for name, value, error in clip.findings.mended:
        value, low, high = (metres * (value + np.array([0, -SPREADS, SPREADS]) * error)).tolist()
        found[name] = Estimate(value, low, high, words[0])
    weighed = any(np.isfinite(body.mass) for body in scene.bodies)
    for i, body in enumerate(scene.bodies if weighed or len(scene.bodies) > 1 else ()):
        found[f"mass of {body.name}"] = _summary(masses[:, i], "kg" * weighed)
    return found


def _shared(clip: Clip, draws: Sequence[Parameters]) -> Iterator[tuple[str, np.ndarray, int, int]]:
    vectors, objects, findings = np.array([own.properties for own in draws]), len(clip.free), clip.findings
    own = vectors[:, len(p.OF_WORLD) :].reshape(len(draws), -1, len(p.OF_OBJECT)).mean(axis=1)
    added = {p.BRAKING: own[:, p.OWN_BRAKING], p.BOUNCE: 2 * own[:, p.OWN_BOUNCE], p.FIXED_BOUNCE: own[:, p.OWN_BOUNCE]}
    lacking = set() if clip.scene.fixed else {p.FIXED_BOUNCE, p.FIXED_FRICTION}
    lacking |= {p.BOUNCE, p.FRICTION, p.SPIN_DRAG} if objects == 1 else set()
    for of_fixed, parts in ((False, {p.BOUNCE, p.FRICTION}), (True, {p.FIXED_BOUNCE, p.FIXED_FRICTION})):
        hits = [hit.sticks for hit in findings.meetings if (hit.other >= objects) == of_fixed]
        lacking |= parts if hits and all(hits) else set()
    if findings.rides and all(hit.other < objects for hit in findings.meetings):
        lacking.add(p.FIXED_BOUNCE)
    for k, each in enumerate(p.OF_WORLD[: p.DEAD_SPEED]):
        values = (vectors[:, k] + added.get(k, 0)).clip(each.low, each.high)
        low, middle, _ = np.quantile(values, [INTERVAL[0], 0.5, INTERVAL[1]])
        unseen = findings.gravity and k in OF_AIR and low < middle / 2
        if (middle if k in OF_SOME_KINDS else values.any()) and k not in lacking and not unseen:
            yield each.name, values, each.lengths, each.rates


def _particular(clip: Clip, draws: Sequence[Parameters]) -> Iterator[tuple[str, np.ndarray, int, int]]:
    """What the further terms give, and the pairs that stuck."""
    names, terms = [own.name for own in clip.scene.bodies] + [own.name for own in clip.scene.fixed], draws[0].terms
    worlds = [dynamics_of(clip, own) for own in draws if terms and own.terms == terms]
    for name, _, i, k in terms:
        if name.startswith("tilt"):
            yield name, np.array([own.law[s.TILT_X if name[-1] == "x" else s.TILT_Y] for own in worlds]), 1, 2
        elif name == "braking":
            yield f"braking of {names[i]}", np.array([own.bodies[i, s.DECELERATION] for own in worlds]), 1, 2
        elif name in ("bounce", "friction"):
            values = np.array([own.pairs[i, k, s.RESTITUTION if name == "bounce" else s.COULOMB] for own in worlds])
            yield f"{name} of {names[i]} and {names[k]}", values.clip(max=1 if name == "bounce" else np.inf), 0, 0
    for i, k in {tuple(sorted(own[:2])) for own in clip.findings.meetings if own.sticks}:
        yield f"bounce of {names[i]} and {names[k]}", np.zeros(1), 0, 0


def _summary(values: np.ndarray, unit: str) -> Estimate:
    value, low, high = np.quantile(values, [0.5, *INTERVAL]).tolist()
    return Estimate(value, low, high, unit)
