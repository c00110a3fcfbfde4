"""Whether the learned dynamics can reproduce a clip, and so how far to believe the worlds that they imagine.

Shapes: S steps, N objects, K = N + the fixed bodies.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from physicsformer.mechanics.engine.dynamics import STEP
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.kalman import ModelError

USUAL_FLIGHT_ERROR = 0.004  # the most that ordinary clips need
USUAL_SURPRISES = 1.5  # one may be a cue or a hand
SHARP_TURN = 0.25  # a change of velocity, as a share of the top speed
LEEWAY = 2.0  # in the clip's unit of time, between a turn and the contact that explains it


class Misfit(NamedTuple):
    size: float  # 1 is as much as an ordinary clip leaves unexplained, at the most
    cause: str

    @property
    def warning(self) -> str:
        return f"the model cannot reproduce this clip, so it is unsure of what it imagines: {self.cause}"


def misfit(clip: Clip, error: ModelError, touching: np.ndarray) -> Misfit:
    """`touching` [S, N, K] is what was found to touch."""
    cause = "objects curve or change speed as no force that it knows would make them (a slope? magnets? a side view?)"
    found = [Misfit(error.flight / USUAL_FLIGHT_ERROR, cause)]
    explained = maximum_filter1d(touching.any(axis=-1), 2 * round(LEEWAY / STEP) + 1, axis=0)
    sharp = np.linalg.norm(clip.tracks.kinks[..., :2], axis=-1) > SHARP_TURN
    if len(surprises := np.argwhere(sharp & ~explained)):
        step, i = surprises[-1]
        name, seconds = clip.scene.bodies[i].name, clip.tracks.times[step] * clip.units.time
        cause = (
            f"{name} turns at {seconds:.2f} s with nothing there (a wall that is not in the scene file? a wrong size?)"
        )
        found.append(Misfit(len(surprises) / USUAL_SURPRISES, cause))
    return max(found)
