"""Small 3-D scenes with known outcomes, made by the simulator."""

from dataclasses import replace

import numpy as np

from physicsformer import Layout
from physicsformer.data.engines import physx
from physicsformer.data.schemas.catalog import Schema
from physicsformer.data.spatial.trials import as_3d, staged


def skittle(rng):
    """A ball rolls into a pin, and a block stands aside."""
    layout = Layout(rng)
    layout.rolling_ball((-2, 0), 0.2, (3, 0), mass=3, friction=0.5, restitution=0.3)
    layout.cylinder((0, 0, 0.3), 0.08, 0.3, mass=0.5, friction=0.5, restitution=0.3)
    layout.block((0, 1.5, 0.2), 0.2, mass=1, friction=0.5, restitution=0.3)
    return layout.setup()


def simulated(build, frames=24, seed=0):
    """The setup, and its clip."""
    setup, _ = staged(Schema(build, 1), np.random.default_rng(seed))
    setup = replace(setup, frames=frames + 90)
    return setup, as_3d(setup.scene(physx.simulate(replace(setup, frames=frames))[0]))


def by_shape(scene):
    return {body.shape: k for k, body in enumerate(scene.bodies[:-1])}
