"""Six schemas that no shipped model was trained on. Pass this file as `--schema-file`."""

import numpy as np
from numpy.random import Generator

from physicsformer.data.episode import Setup
from physicsformer.data.schemas.layout import Layout, polar


def seesaw(rng: Generator) -> Setup:
    """A weight drops on one end of a plank, and throws the block on the other."""
    layout = Layout(rng)
    layout.block((0, 0, 0.15), (0.06, 0.4, 0.15), fixed=True)
    layout.block((0, 0, 0.34), (1.1, 0.25, 0.04), mass=rng.uniform(1, 2), restitution=0.1)
    layout.block((-rng.uniform(0.3, 0.9), 0, 0.48), 0.1, mass=rng.uniform(0.1, 0.4))
    layout.ball((rng.uniform(0.5, 0.9), 0, rng.uniform(1, 2)), 0.16, mass=rng.uniform(1, 5))
    return layout.setup()


def arch(rng: Generator) -> Setup:
    """A ball rolls at two pillars that carry a lintel and a block."""
    layout, height = Layout(rng), rng.uniform(0.3, 0.45)
    for side in (-1, 1):
        layout.block((0, side * 0.45, height), (0.1, 0.1, height))
    layout.block((0, 0, 2 * height + 0.06), (0.14, 0.65, 0.06))
    layout.block((0, rng.uniform(-0.3, 0.3), 2 * height + 0.24), 0.12)
    layout.rolling_ball((-2, rng.uniform(-0.7, 0.7)), 0.2, (rng.uniform(2, 5), 0), mass=rng.uniform(1, 4))
    return layout.setup()


def stairs(rng: Generator) -> Setup:
    """A ball and a block are pushed off the top of three steps."""
    layout, rise = Layout(rng), rng.uniform(0.1, 0.17)
    for step in range(3):
        layout.block((0.7 * step - 1, 0, rise * (3 - step)), (0.35, 0.9, rise * (3 - step)), fixed=True)
    layout.ball((-1.1, -0.4, 6 * rise + 0.13), 0.13, velocity=(rng.uniform(0.8, 2.5), 0, 0))
    layout.block((-1.1, 0.4, 6 * rise + 0.12), 0.12, velocity=(rng.uniform(1.2, 3.2), 0, 0))
    return layout.setup()


def ramp_into_pins(rng: Generator) -> Setup:
    """A ball rolls off a ramp, towards pins that stand here and there."""
    layout, rise = Layout(rng), rng.uniform(0.3, 0.5)
    layout.wedge((-1.2, 0, rise), (0.9, 0.5, rise))
    layout.ball((-1.7, 0, rise * (1 + 0.5 / 0.9) + 0.25), 0.18, velocity=(rng.uniform(0.5, 1.5), 0, 0), mass=3)
    for k in range(rng.integers(2, 5)):
        layout.cylinder((0.3 + 0.45 * k, rng.uniform(-0.4, 0.4), 0.25), 0.07, 0.25, mass=rng.uniform(0.3, 1.2))
    return layout.setup()


def bank_shot(rng: Generator) -> Setup:
    """A puck rebounds from a wall, towards a slab and a ball."""
    layout, angle = Layout(rng, floor_friction=0.1), rng.uniform(0.6, 0.9)
    layout.block((0, 1.3, 0.25), (2.5, 0.1, 0.25), fixed=True, friction=0.05, restitution=0.9)
    velocity = (*polar(rng.uniform(3, 5), angle), 0)
    layout.cylinder((-1.8, 0, 0.07), 0.2, 0.07, velocity=velocity, friction=0.1, restitution=0.9)
    layout.block((rng.uniform(0.2, 0.8), rng.uniform(-0.1, 0.4), 0.1), (0.2, 0.2, 0.1), friction=0.2)
    layout.rolling_ball((rng.uniform(1.3, 2), rng.uniform(-0.9, 0)), 0.15)
    return layout.setup()


def crossfire(rng: Generator) -> Setup:
    """Balls and blocks are thrown from all sides at one point in the air."""
    layout, time = Layout(rng), rng.uniform(0.45, 0.7)
    for angle in np.linspace(0, 2 * np.pi, rng.integers(3, 5), endpoint=False) + rng.uniform(0, 2):
        at = np.array([*polar(rng.uniform(1.3, 2), angle), rng.uniform(0.3, 1)])
        velocity = (rng.normal((0, 0, 1.5), 0.15) - at) / time + (0, 0, 9.81 * time / 2)
        (layout.ball if rng.random() < 0.7 else layout.block)(at, rng.uniform(0.13, 0.2), velocity=velocity)
    return layout.setup()


SCHEMAS = {seesaw: 9, arch: 3, stairs: 8, ramp_into_pins: 11, bank_shot: 7, crossfire: 5}
