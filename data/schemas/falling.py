"""Levels 1 and 5: things dropped, and things thrown."""

import numpy as np
from numpy.random import Generator

from physicsformer.data.episode import Setup
from physicsformer.data.schemas.layout import Layout, polar


def multi_drop(rng: Generator) -> Setup:
    """Tumbling balls and blocks fall from all over."""
    layout, count = Layout(rng), rng.integers(3, 7)
    for angle in np.linspace(0, 2 * np.pi, count, endpoint=False):
        add = layout.ball if rng.random() < 0.5 else layout.block
        at = (*polar(rng.uniform(0.9, 1.6), angle), rng.uniform(1, 3))
        add(at, rng.uniform(0.12, 0.25), turn=rng.normal(0, 1, 3), spin=rng.normal(0, 1.5, 3))
    return layout.setup()


def varied_mass_drop(rng: Generator) -> Setup:
    """Like balls of very different masses land together."""
    layout, radius, height = Layout(rng), rng.uniform(0.12, 0.25), rng.uniform(1.5, 3)
    for k, mass in enumerate(rng.permutation(np.geomspace(0.2, 20, rng.integers(2, 6)))):
        layout.ball((0.8 * k, 0, height), radius, mass=mass * rng.uniform(0.8, 1.2))
    return layout.setup()


def varied_height_drop(rng: Generator) -> Setup:
    """Like balls land in order of height."""
    layout, radius = Layout(rng), rng.uniform(0.12, 0.25)
    for k, height in enumerate(0.4 + rng.uniform(0.4, 0.9, rng.integers(3, 6)).cumsum()):
        layout.ball((0.8 * k, 0, height), radius)
    return layout.setup()


def simultaneous_drop(rng: Generator) -> Setup:
    """Different shapes, let go at one height, land together."""
    layout, drop = Layout(rng), rng.uniform(1, 3)
    for k, shape in enumerate(rng.permutation(rng.integers(3, 6)) % 3):
        size = rng.uniform(0.12, 0.28)
        if shape == 0:
            layout.cylinder((0.9 * k, 0, drop + size), size, size)
        else:
            (layout.ball if shape == 1 else layout.block)((0.9 * k, 0, drop + size), size)
    return layout.setup()


def horizontal_throw(rng: Generator) -> Setup:
    """A ball thrown level lands with one that is dropped."""
    layout, radius, height = Layout(rng), rng.uniform(0.1, 0.2), rng.uniform(1, 2.5)
    layout.ball((0, 0, height), radius, velocity=(rng.uniform(2, 5), 0, 0))
    layout.ball((0, 0.7, height), radius)
    return layout.setup()


def angled_throw(rng: Generator) -> Setup:
    """A ball thrown at 30 to 50 degrees flies further than it rises."""
    layout = Layout(rng)
    _throw(rng, layout, speed=rng.uniform(4, 7), degrees=rng.uniform(30, 50))
    return layout.setup()


def lob_throw(rng: Generator) -> Setup:
    """A ball lobbed steeply rises further than it flies."""
    layout = Layout(rng)
    _throw(rng, layout, speed=rng.uniform(5, 8), degrees=rng.uniform(78, 85))
    return layout.setup()


def multi_projectile(rng: Generator) -> Setup:
    """Several balls are in the air at once, on different arcs."""
    layout = Layout(rng)
    for lane in range(rng.integers(3, 6)):
        _throw(rng, layout, speed=rng.uniform(4, 7), degrees=rng.uniform(30, 75), y=0.6 * lane)
    return layout.setup()


def _throw(rng: Generator, layout: Layout, speed: float, degrees: float, y: float = 0) -> None:
    radius, (ahead, up) = rng.uniform(0.1, 0.2), polar(speed, np.radians(degrees))
    layout.ball((0, y, radius + 0.05), radius, velocity=(ahead, 0, up))
