"""Levels 2, 7 and 11: collisions on the floor, scattering, and games."""

import numpy as np
from numpy.random import Generator

from physicsformer.data.episode import Setup
from physicsformer.data.schemas.layout import Layout, polar


def head_on(rng: Generator) -> Setup:
    """Two balls meet on one line and rebound."""
    layout, radius = Layout(rng), rng.uniform(0.15, 0.25)
    for side in (-1, 1):
        at, heading = (side * rng.uniform(1, 1.6), 0), (-side * rng.uniform(2, 3), 0)
        layout.rolling_ball(at, radius, heading, restitution=rng.uniform(0.7, 0.95))
    return layout.setup()


def angled(rng: Generator) -> Setup:
    """Two balls meet where their paths cross, and both are turned."""
    layout, time = Layout(rng), rng.uniform(0.5, 0.9)
    for angle in (0, rng.uniform(1, 2.1)):
        heading = polar(rng.uniform(2, 3), angle)
        layout.rolling_ball(-time * heading, rng.uniform(0.18, 0.25), heading, restitution=rng.uniform(0.6, 0.9))
    return layout.setup()


def multi_body(rng: Generator) -> Setup:
    """Balls converge from all sides."""
    layout, time = Layout(rng), rng.uniform(0.6, 0.9)
    for angle in np.linspace(0, 2 * np.pi, rng.integers(3, 7), endpoint=False):
        heading = polar(rng.uniform(2, 2.4), angle + rng.normal(0, 0.1))
        layout.rolling_ball(-time * heading, rng.uniform(0.18, 0.25), heading, restitution=rng.uniform(0.6, 0.9))
    return layout.setup()


def chain(rng: Generator) -> Setup:
    """A hit passes down a row of balls."""
    layout, radius, gap = Layout(rng, floor_friction=0.1), rng.uniform(0.15, 0.22), rng.uniform(0.08, 0.25)
    layout.rolling_ball((-1.5, 0), radius, (rng.uniform(3, 4.5), 0), mass=1, friction=0.1, restitution=0.9)
    for k in range(rng.integers(3, 6)):
        layout.rolling_ball((k * (2 * radius + gap), 0), radius, mass=1, friction=0.1, restitution=0.9)
    return layout.setup()


def cluster(rng: Generator) -> Setup:
    """A heavy ball ploughs through a knot of small blocks."""
    layout = Layout(rng, floor_friction=0.2)
    layout.rolling_ball((-2, rng.normal(0, 0.03)), 0.25, (rng.uniform(3, 4.5), 0), mass=rng.uniform(4, 7))
    for angle in np.linspace(0, 2 * np.pi, rng.integers(4, 7), endpoint=False) + rng.uniform(0, 1):
        layout.block((*polar(0.33, angle), 0.11), 0.11, turn=(0, 0, rng.uniform(0, 1.6)), mass=0.5, friction=0.2)
    return layout.setup()


def asymmetric(rng: Generator) -> Setup:
    """A heavy ball barely notices the light one that it sends flying."""
    layout = Layout(rng)
    layout.rolling_ball((-1.6, 0), 0.3, (rng.uniform(2, 3), 0), mass=rng.uniform(8, 20), friction=0.1, restitution=0.8)
    layout.rolling_ball((0, rng.normal(0, 0.04)), 0.22, mass=rng.uniform(0.3, 0.8), friction=0.1, restitution=0.8)
    return layout.setup()


def explosion(rng: Generator) -> Setup:
    """Fragments fly out from one point."""
    layout, height = Layout(rng), rng.uniform(0.3, 1)
    for angle in np.linspace(0, 2 * np.pi, rng.integers(5, 9), endpoint=False):
        add = layout.ball if rng.random() < 0.5 else layout.block
        velocity = (*polar(rng.uniform(1.5, 3.5), angle), rng.uniform(1, 4))
        add((*polar(0.42, angle), height), rng.uniform(0.06, 0.1), velocity=velocity, spin=rng.normal(0, 3, 3))
    return layout.setup()


def impact(rng: Generator) -> Setup:
    """A heavy ball drops into a ring of light ones and scatters them."""
    layout = Layout(rng, floor_friction=0.2)
    layout.ball((*rng.normal(0, 0.01, 2), rng.uniform(1.2, 2.5)), 0.3, mass=rng.uniform(4, 8), friction=0.1)
    for angle in np.linspace(0, 2 * np.pi, rng.integers(4, 7), endpoint=False):
        layout.rolling_ball(polar(0.32, angle), 0.14, mass=0.4, friction=0.1)
    return layout.setup()


def funnel(rng: Generator) -> Setup:
    """Two slanting walls gather a wide front of balls through one gap."""
    layout, slant = Layout(rng, floor_friction=0.2), rng.uniform(0.35, 0.45)
    for side in (-1, 1):
        at = (*(np.array([0, side * 0.45]) - polar(1.3, -side * slant)), 0.3)
        layout.block(at, (1.3, 0.08, 0.3), turn=(0, 0, -side * slant), friction=0.05, restitution=0.1, fixed=True)
    for y in np.linspace(-1, 1, rng.integers(3, 6)):
        at, heading = (rng.uniform(-3.4, -2.6), y), (rng.uniform(3, 4), 0)
        layout.rolling_ball(at, 0.12, heading, friction=0.05, restitution=0.1)
    return layout.setup()


def directed(rng: Generator) -> Setup:
    """A stream of balls, aimed at a post, scatters to both sides."""
    layout, speed = Layout(rng, floor_friction=0.2), rng.uniform(3, 4)
    layout.cylinder((0, 0, 0.4), 0.35, 0.4, friction=0.1, restitution=0.8, fixed=True)
    for k in range(rng.integers(3, 6)):
        at = (-1.5 - 0.6 * k, (-1) ** k * rng.uniform(0.25, 0.38))
        layout.rolling_ball(at, 0.1, (speed, 0), friction=0.1, restitution=0.8)
    return layout.setup()


def billiard_break(rng: Generator) -> Setup:
    """A cue ball breaks a rack of six."""
    layout, radius = Layout(rng, floor_friction=0.2), 0.12
    cue, heading = (-2, rng.normal(0, 0.03)), (rng.uniform(4, 6), 0)
    layout.rolling_ball(cue, radius, heading, mass=1, friction=0.05, restitution=0.95)
    for at in _triangle(2 * radius + 0.01):
        layout.rolling_ball(at + rng.uniform(-0.002, 0.002, 2), radius, mass=1, friction=0.05, restitution=0.95)
    return layout.setup()


def bowling_strike(rng: Generator) -> Setup:
    """A heavy ball fells six pins."""
    layout = Layout(rng)
    layout.rolling_ball((-2.5, rng.uniform(0.02, 0.07)), 0.22, (rng.uniform(4, 6), 0), mass=7, friction=0.2)
    for at in _triangle(0.27):
        layout.cylinder((*at, 0.3), 0.08, 0.3, mass=0.8, friction=0.3, restitution=0.5)
    return layout.setup()


def _triangle(spacing: float) -> np.ndarray:
    return spacing * np.array([(row * np.sqrt(3) / 2, seat - row / 2) for row in range(3) for seat in range(row + 1)])
