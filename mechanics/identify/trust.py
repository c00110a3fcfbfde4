"""Whether the engine can reproduce a clip, and so how far to believe the worlds that it imagines.

Shapes: S steps, N objects, K = N + the fixed bodies.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from physicsformer.mechanics.engine.state import STEP
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.kalman import ModelError
from physicsformer.mechanics.identify.survey.survey import moment

USUAL_FLIGHT_ERROR = 0.004  # the most that ordinary clips need
USUAL_SURPRISES = 1.5  # one may be a cue or a hand
SHARP_TURN = 0.25  # a change of velocity, as a share of the top speed
LEEWAY = 2.0  # in the time that the fastest object takes for a width, between a turn and the contact that explains it
BRIEF = 20  # frames of motion, in fewer of which a hit cannot be told from a strange force
HOPELESS = 2.5  # a misfit under which imagined worlds are not worth a guess


class Surprise(NamedTuple):
    object: int
    step: int
    cause: str


class Misfit(NamedTuple):
    size: float  # 1 is as much as an ordinary clip leaves unexplained, at the most
    cause: str
    surprises: tuple[Surprise, ...] = ()

    @property
    def warning(self) -> str:
        return f"the model cannot reproduce this clip, so it is unsure of what it imagines: {self.cause}"


def misfit(clip: Clip, error: ModelError, touching: np.ndarray) -> Misfit:
    """`touching` [S, N, K] is what was found to touch."""
    explained = maximum_filter1d(touching.any(axis=-1), 2 * round(LEEWAY / STEP / clip.pace) + 1, axis=0)
    sharp = np.linalg.norm(clip.replayed.kinks[..., :2], axis=-1) > SHARP_TURN * clip.pace
    steps = np.arange(len(sharp))[:, None]
    sharp &= (steps >= clip.free) & (steps < clip.tracks.spans[:, 1] - 1)
    surprises = []
    for step, i in np.argwhere(sharp & ~explained).tolist():
        name, when = clip.scene.bodies[i].name, moment(clip.scene, clip.tracks.times[step] * clip.units.time)
        cause = f"{name} turns at {when} with nothing there (a wall that is not in the scene file? a hand?)"
        surprises.append(Surprise(i, step, cause))
    cause = "objects curve or change speed as no force that it knows would make them (magnets? a side view?)"
    flight = error.flight / USUAL_FLIGHT_ERROR
    if (~np.isnan(clip.tracks.rows[..., 0]) & (clip.tracks.variance > 0)).any(axis=1).sum() < BRIEF:
        flight = min(flight, HOPELESS)
    found = [(flight, cause), *((len(surprises) / USUAL_SURPRISES, own.cause) for own in surprises[-1:])]
    return Misfit(*max(found), tuple(surprises))
