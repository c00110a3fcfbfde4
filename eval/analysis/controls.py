"""Ways to take the physics away from a model, or to give it the wrong physics."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch

from physicsformer.data import state
from physicsformer.data.scene import Scene
from physicsformer.inference.observation import Observed


def zero_physics(observed: Observed) -> Observed:
    """The paper's control: the encoder's input is all zeros, looks included."""
    parts = ("states", "contacts", "chance", "time")
    return replace(observed, **{name: torch.zeros_like(getattr(observed, name)) for name in parts})


def without_velocity(observed: Observed) -> Observed:
    """Positions stay, and with them any contacts seen in the clip."""
    states = observed.states.clone()
    for part in (state.VELOCITY, state.SPIN):
        states[..., part] *= 0  # what was unknown stays so
    return replace(observed, states=states)


def swapped_tracks(scene: Scene) -> Scene:
    """Each object with the next one's track."""
    angles = None if scene.angles is None else np.roll(scene.angles, 1, axis=1)
    return replace(scene, motion=np.roll(scene.motion, 1, axis=1), angles=angles)


def other_motion(scene: Scene, others: Iterable[Scene]) -> Scene:
    """The same objects, moving as those of the first of `others` that has enough; failing that, as one another."""
    count = len(scene.bodies)
    donor = next((other for other in others if len(other.bodies) >= count), swapped_tracks(scene))
    angles = None if donor.angles is None else donor.angles[:, :count]
    return replace(donor, bodies=scene.bodies, motion=donor.motion[:, :count], angles=angles)
