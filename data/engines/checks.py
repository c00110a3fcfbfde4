"""An engine against closed forms."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from physicsformer.data import state
from physicsformer.data.engines.choice import Engine
from physicsformer.data.schemas.layout import FRAME_TIME, GRAVITY, Layout
from physicsformer.data.schemas.sliding import ramp


@dataclass(frozen=True)
class Check:
    name: str
    quantity: str
    measured: float
    expected: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return abs(self.measured - self.expected) <= self.tolerance


def check_engine(engine: Engine) -> Iterator[Check]:
    def floor(friction: float = 0.5, restitution: float = 0) -> Layout:
        return Layout(np.random.default_rng(0), friction, restitution)

    def run(layout: Layout, part: slice = state.POSITION) -> np.ndarray:
        setup = layout.setup()
        return engine(setup)[0][:, setup.scene().movable, part]

    second = round(1 / FRAME_TIME)

    (layout := floor()).ball((0, 0, 10), 0.2)
    yield Check("free fall", "drop in 1 s", 10 - run(layout)[second, 0, 2], GRAVITY / 2, 0.05)

    (layout := floor()).ball((0, 0, 5), 0.2, velocity=(3, 0, 4))
    x, _, z = run(layout)[:, 0].T
    yield Check("projectile", "range", float(np.interp(-5, -z[30:second], x[30:second])), 2 * 3 * 4 / GRAVITY, 0.03)

    (layout := floor(restitution=0.7)).ball((0, 0, 2.2), 0.2, restitution=0.7)
    yield Check("bounce", "share of height regained", (run(layout)[45:, 0, 2].max() - 0.2) / 2, 0.7**2, 0.02)

    (layout := floor(friction=0.3)).block((0, 0, 0.2), 0.2, velocity=(3, 0, 0), friction=0.3)
    yield Check("slide", "stopping distance", run(layout)[-1, 0, 0], 3**2 / (2 * 0.3 * GRAVITY), 0.03)

    layout = floor()
    layout.ball(ramp(layout, slope=0.3, friction=0.8, clearance=0.2), 0.2, friction=0.8)
    speed = float(np.linalg.norm(run(layout, state.VELOCITY)[second, 0]))
    yield Check("ramp", "a rolling ball's speed after 1 s", speed, 5 / 7 * GRAVITY * math.sin(0.3), 0.04)

    (layout := floor()).ball((0, 0, 30), 0.2, velocity=(3, 0, 0), mass=1, restitution=0.5)
    layout.ball((1, 0, 30), 0.2, mass=2, restitution=0.5)
    first, other = run(layout, state.VELOCITY)[second, :, 0]
    yield Check("momentum", "total after a hit", first + 2 * other, 3, 0.01)
    yield Check("momentum", "the struck ball's speed", other, (1 + 0.5) * 3 / (1 + 2), 0.03)

    layout = floor()
    for k in range(5):
        layout.block((0, 0, 0.2 + 0.4 * k), 0.2, mass=1, restitution=0)
    positions = run(layout)
    yield Check(
        "resting stack", "drift of five blocks", np.linalg.norm(positions - positions[0], axis=-1).max(), 0, 0.01
    )
