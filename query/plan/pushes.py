"""The pushes that a plan chooses from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.worlds.world_model import WorldModel

STRENGTHS = (0.35, 0.65, 0.99)
HEADINGS = 48  # all round, for one object; several share them
AIMS = np.linspace(-0.85, 0.85, 7)  # across another object, from grazing its one side to grazing its other
TURN, STRENGTH_STEP = math.radians(3), 0.12  # pushes this far apart often end alike


class Push(NamedTuple):
    object: int
    heading: float  # radians from +x towards +y
    strength: float  # as a share of the highest speed allowed

    def velocity(self, limit: float) -> tuple[float, float]:
        """To the four digits that an answer shows."""
        x, y = (float(f"{self.strength * limit * part(self.heading):.4g}") for part in (math.cos, math.sin))
        return x, y

    @staticmethod
    def distances(pushes: Sequence["Push"]) -> np.ndarray:
        """Between each two, in turns and steps of strength."""
        objects, headings, strengths = np.array(pushes).T
        turns = np.angle(np.exp(1j * (headings[:, None] - headings))) / TURN
        return np.hypot(turns, (strengths[:, None] - strengths) / STRENGTH_STEP) + 10 * (objects[:, None] != objects)


def first_pushes(model: WorldModel, subjects: Sequence[int]) -> list[Push]:
    """All round, and more finely at each other object, where a small turn matters most."""
    scene, places = model.scene, model.clip.positions[-1] @ [1, 1j]
    radii, pushes = np.array([body.extents[0] for body in scene.bodies]) * scene.scale, []
    count = max(round(HEADINGS / math.sqrt(len(subjects))), 16)
    for i in (i for i in subjects if not np.isnan(places[i])):
        for k, strength in enumerate(STRENGTHS):
            pushes += [Push(i, 2 * math.pi * (h + k / len(STRENGTHS)) / count, strength) for h in range(count)]
        offsets = places - places[i]
        for j in [j for j in np.argsort(np.abs(offsets)) if abs(offsets[j]) > 0][: max(12 // len(subjects), 2)]:
            turns = np.arcsin((AIMS * (radii[i] + radii[j]) / abs(offsets[j])).clip(-1, 1))
            pushes += [Push(i, float(np.angle(offsets[j]) + turn), own) for turn in turns for own in STRENGTHS[1:]]
    return pushes


def nearby(push: Push, spread: float, rng: np.random.Generator) -> Push:
    strength = float(np.clip(push.strength + spread * STRENGTH_STEP * rng.standard_normal(), 0.02, STRENGTHS[-1]))
    return Push(push.object, push.heading + spread * TURN * rng.standard_normal(), strength)
