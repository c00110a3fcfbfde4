"""Levels 3 and 6: stacks that stand or fall, and dominoes."""

import numpy as np
from numpy.random import Generator

from physicsformer.data.episode import Setup
from physicsformer.data.schemas.layout import Layout


def simple(rng: Generator) -> Setup:
    """Two or three blocks stand on one another."""
    return _tower(rng, rng.normal(0, 0.03, rng.integers(2, 4)))


def tall(rng: Generator) -> Setup:
    """A tower of five to seven stands."""
    return _tower(rng, rng.normal(0, 0.03, rng.integers(5, 8)))


def unstable(rng: Generator) -> Setup:
    """Each block juts out past the last, and the tower falls."""
    return _tower(rng, rng.uniform(0.65, 0.85, rng.integers(4, 6)).cumsum())


def offset(rng: Generator) -> Setup:
    """Blocks jut out to each side in turn, and the tower stands."""
    count = rng.integers(3, 6)
    return _tower(rng, rng.uniform(0.25, 0.4, count) * (-1) ** np.arange(count))


def pyramid(rng: Generator) -> Setup:
    """Rows of three, two and one stand."""
    layout, half = Layout(rng), rng.uniform(0.15, 0.25)
    pitch = half * rng.uniform(2.1, 2.4)
    for row in range(3):
        for seat in range(3 - row):
            layout.block(((seat + row / 2) * pitch, 0, (2 * row + 1) * half), half, restitution=0.1)
    return layout.setup()


def domino_line(rng: Generator) -> Setup:
    """The first domino is tipped, and all fall in order."""
    layout, half_height = Layout(rng, floor_friction=0.8, floor_restitution=0), rng.uniform(0.22, 0.3)
    spacing, push = half_height * rng.uniform(0.9, 1.2), rng.uniform(2.5, 3.5)
    for k in range(rng.integers(5, 9)):
        tip = push * (k == 0)  # about its front edge
        layout.block(
            (k * spacing, 0, half_height),
            (0.04, 0.15, half_height),
            spin=(0, tip, 0),
            velocity=(tip * half_height, 0, tip * 0.04),
            mass=0.5,
            friction=0.2,
            restitution=0,
        )
    return layout.setup()


def _tower(rng: Generator, shifts: np.ndarray) -> Setup:
    """`shifts` are along x, in half sides."""
    layout, half = Layout(rng), rng.uniform(0.15, 0.25)
    for k, shift in enumerate(shifts):
        layout.block((shift * half, 0, (2 * k + 1) * half), half, restitution=0.1)
    return layout.setup()
