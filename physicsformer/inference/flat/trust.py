"""Whether the learned dynamics can reproduce a clip, and so how far to believe the worlds that they imagine."""

import numpy as np

from physicsformer.inference.flat.clip import Clip
from physicsformer.inference.flat.identification import Posterior

USUAL_FLIGHT_ERROR = 0.006


def misfit(clip: Clip, posterior: Posterior, weights: np.ndarray) -> float:
    return posterior.error.flight / USUAL_FLIGHT_ERROR


def trust_at(misfit: float) -> float:
    return min(1 / max(misfit, 1e-9), 1.0)


def misfit_warnings(misfit: float) -> list[str]:
    cause = "a force that it does not know (a slope, magnets), a wall that is not in the scene file, or a wrong size"
    return [f"the model cannot reproduce this clip, so it is unsure of what it imagines; look for {cause}"] * (
        misfit > 1
    )
