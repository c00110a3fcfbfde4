"""Levels 4, 8, 9 and 10: friction, ramps and obstacles, a hinge, and spin."""

import numpy as np
from numpy.random import Generator

from physicsformer.data.episode import Setup
from physicsformer.data.schemas.layout import GRAVITY, Layout, polar


def cube_slide(rng: Generator) -> Setup:
    """A block slides to a stop."""
    layout, half = Layout(rng, floor_friction=0.3), rng.uniform(0.15, 0.3)
    layout.block((0, 0, half), half, velocity=(rng.uniform(2, 4), 0, 0), friction=rng.uniform(0.2, 0.5))
    return layout.setup()


def ramp_roll(rng: Generator) -> Setup:
    """A ball rolls down a ramp without slipping."""
    layout, radius = Layout(rng), rng.uniform(0.12, 0.25)
    layout.ball(ramp(layout, rng.uniform(0.25, 0.5), friction=0.8, clearance=radius), radius, friction=0.8)
    return layout.setup()


def ramp_slide(rng: Generator) -> Setup:
    """A block slides down a ramp without rolling."""
    layout, half, slope = Layout(rng), rng.uniform(0.12, 0.25), rng.uniform(0.35, 0.55)
    at = ramp(layout, slope, friction=0.1, clearance=half)
    layout.block(at, half, turn=(0, slope, 0), friction=rng.uniform(0.05, 0.2))
    return layout.setup()


def ramp(layout: Layout, slope: float, friction: float, clearance: float) -> tuple[float, float, float]:
    """Add a ramp of `slope` radians, and return a place `clearance` off its surface, near the top."""
    rise = 1.2 * np.tan(slope)
    layout.wedge((0, 0, rise), (1.2, 0.6, rise), friction=friction, restitution=0.1)
    return -0.8 + clearance * np.sin(slope), 0, rise + 0.8 * np.tan(slope) + clearance * np.cos(slope)


def friction_compare(rng: Generator) -> Setup:
    """Like blocks set off together, and the rougher stop sooner."""
    layout, half, speed = Layout(rng, floor_friction=0.2), rng.uniform(0.15, 0.25), rng.uniform(2.5, 4)
    for lane, friction in enumerate(rng.uniform(0.15, 0.3, rng.integers(2, 5)).cumsum()):
        layout.block((0, 0.8 * lane, half), half, velocity=(speed, 0, 0), friction=friction)
    return layout.setup()


def friction_variety(rng: Generator) -> Setup:
    """Slabs and pucks slide apart, each slowing by its own friction."""
    layout = Layout(rng, floor_friction=0.1)
    for angle in np.linspace(0, 2 * np.pi, rng.integers(3, 7), endpoint=False):
        at, velocity = (*polar(0.8, angle), 0.08), (*polar(rng.uniform(2, 3.5), angle), 0)
        if rng.random() < 0.5:
            layout.cylinder(at, 0.22, 0.08, velocity=velocity, friction=rng.uniform(0.05, 0.9))
        else:
            layout.block(at, (0.22, 0.22, 0.08), velocity=velocity, friction=rng.uniform(0.05, 0.9))
    return layout.setup()


def obstacle_drop(rng: Generator) -> Setup:
    """A falling ball glances off a fixed one on its way down."""
    layout = Layout(rng)
    layout.ball((0, 0, rng.uniform(0.8, 1.2)), 0.35, fixed=True)
    layout.ball((rng.uniform(0.1, 0.3), rng.normal(0, 0.05), rng.uniform(2.2, 3)), rng.uniform(0.12, 0.2))
    return layout.setup()


def wedge_deflect(rng: Generator) -> Setup:
    """A steep wedge turns a fall into flight to the side."""
    layout, rise = Layout(rng), rng.uniform(0.45, 0.7)
    layout.wedge((0, 0, rise), (0.6, 0.6, rise), restitution=0.7)
    layout.ball((rng.uniform(-0.2, 0.2), 0, rng.uniform(2.2, 3)), rng.uniform(0.12, 0.2), restitution=0.7)
    return layout.setup()


def block_stacking(rng: Generator) -> Setup:
    """Slabs drop one after another and settle into a stack."""
    layout = Layout(rng, floor_restitution=0)
    for k, height in enumerate(rng.uniform(0.4, 0.6, rng.integers(3, 6)).cumsum()):
        half = (0.4 - 0.04 * k, 0.4 - 0.04 * k, 0.1)
        layout.block((*rng.normal(0, 0.02, 2), height), half, turn=(0, 0, rng.uniform(0, 1.6)), restitution=0)
    return layout.setup()


def projectile_trajectory(rng: Generator) -> Setup:
    """A ball clears a wall and hits the block behind it."""
    layout, distance, time, wall = Layout(rng), rng.uniform(3, 4.5), rng.uniform(1, 1.3), rng.uniform(0.3, 0.5)
    layout.block((distance / 2, 0, wall), (0.1, 0.8, wall), fixed=True)
    layout.block((distance, 0, 0.3), 0.3)
    layout.ball((0, 0, 0.4), 0.14, velocity=(distance / time, rng.normal(0, 0.05), GRAVITY * time / 2))
    return layout.setup()


def hinged_door(rng: Generator) -> Setup:
    """A ball swings a door open."""
    layout, half_width = Layout(rng), rng.uniform(0.4, 0.6)
    layout.block((half_width, 0, 0.75), (half_width, 0.05, 0.7), mass=rng.uniform(2, 4), hinged=True)
    at = (half_width * rng.uniform(1.1, 1.7), -1.5)
    layout.rolling_ball(at, 0.2, (0, rng.uniform(2.5, 4)), mass=rng.uniform(1.5, 3), friction=0.1)
    return layout.setup()


def angular_momentum(rng: Generator) -> Setup:
    """Tossed bars keep their spin until they land."""
    layout = Layout(rng)
    for k in range(rng.integers(1, 4)):
        spin = rng.uniform(4, 9) * np.eye(3)[rng.integers(1, 3)]  # about an axis of symmetry, so it does not wander
        layout.block((1.5 * k, 0, 1), (rng.uniform(0.3, 0.5), 0.1, 0.1), velocity=(0, 0, rng.uniform(3, 6)), spin=spin)
    return layout.setup()
