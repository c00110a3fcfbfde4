"""A world's inferred properties, in the user's units.

Shapes: D draws, N objects, P properties.
"""

from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.engine import properties as p
from physicsformer.mechanics.identify.clip import Clip

INTERVAL = (0.1, 0.9)
UNITS = {(0, 0): "", (1, 1): "units/s", (1, 2): "units/s²", (0, 1): "1/s", (-1, 0): "1/unit"}
OF_FIXED = (p.FIXED_BOUNCE, p.FIXED_FRICTION)
OF_SOME_KINDS = (p.SPIN_DRAG, p.GRIP, p.FRICTION, p.FIXED_FRICTION)  # shown only if the world is likely of such a kind


class Estimate(NamedTuple):
    """The median, and an interval that should hold the truth four times in five. A unit is the tracks' own length."""

    value: float
    low: float
    high: float
    unit: str

    def __str__(self) -> str:
        return f"{self.value:.3g} {self.unit}".strip() + f" ({self.low:.3g} to {self.high:.3g})"


def estimates(clip: Clip, draws: np.ndarray, masses: np.ndarray) -> dict[str, Estimate]:
    """From `draws` [D, P] and their `masses` [D, N]. What the world lacks, such as gravity on a table, is left out."""
    length, found = clip.units.width * clip.scene.scale, {}
    own = draws[:, len(p.OF_WORLD) :].reshape(len(draws), -1, len(p.OF_OBJECT)).mean(axis=1)
    shared = {
        p.BRAKING: own[:, p.OWN_BRAKING],
        p.BOUNCE: 2 * own[:, p.OWN_BOUNCE],
        p.FIXED_BOUNCE: own[:, p.OWN_BOUNCE],
    }
    for k, each in enumerate(p.OF_WORLD[: p.DEAD_SPEED]):
        values = (draws[:, k] + shared.get(k, 0)).clip(each.low, each.high)
        likely = np.median(values) if k in OF_SOME_KINDS else values.any()
        if likely and (clip.scene.fixed or k not in OF_FIXED):
            values *= length**each.lengths / clip.units.time**each.rates
            found[each.name] = _summary(values, UNITS[each.lengths, each.rates])
    return found | {f"mass of {body.name}": _summary(masses[:, i], "") for i, body in enumerate(clip.scene.bodies)}


def _summary(values: np.ndarray, unit: str) -> Estimate:
    value, low, high = np.quantile(values, [0.5, *INTERVAL]).tolist()
    return Estimate(value, low, high, unit)
