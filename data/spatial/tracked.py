"""A 3-D scene as motion capture would give it."""

from dataclasses import replace

import numpy as np

from physicsformer.data import state
from physicsformer.data.scene import Scene


def as_tracked(scene: Scene) -> Scene:
    """Poses and sizes alone, with no velocity, mass, friction or restitution."""
    motion = scene.motion.copy()
    motion[..., state.VELOCITY] = motion[..., state.SPIN] = np.nan
    return replace(scene, bodies=tuple(body.as_seen() for body in scene.bodies), motion=motion)
