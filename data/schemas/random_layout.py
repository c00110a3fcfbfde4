"""Layouts drawn at random, so that a model learns contact and not the curriculum's set pieces."""

import numpy as np
from numpy.random import Generator

from physicsformer.data.episode import Setup
from physicsformer.data.schemas.layout import GRAVITY, Layout, Traits, polar

PITCH = 1.6  # between the cells of the grid, each of which holds one group, so that none start inside another
MOST_BODIES = 8


def random_layout(rng: Generator) -> Setup:
    """Stacks, ledges, ramps, doors and rows, with things thrown, rolled and dropped at them."""
    layout = Layout(rng, floor_friction=rng.uniform(0.05, 0.9), floor_restitution=rng.uniform(0, 0.6))
    cells = PITCH * (np.array(np.divmod(rng.permutation(9), 3)).T - 1.0)
    targets, movers = int(rng.integers(1, 3)), int(rng.integers(1, 4))
    groups = (_stack, _stack, _ledge, _ramp, _row, _door, _post)
    heights = [
        groups[rng.integers(len(groups))](rng, layout, cell, (MOST_BODIES - movers) // targets)
        for cell in cells[:targets]
    ]
    for k, cell in enumerate(cells[targets : targets + movers]):
        aim = rng.integers(targets)
        _mover(rng, layout, cell, cells[aim] + rng.normal(0, 0.12, 2), heights[aim], k)
    return layout.setup()


def _material(rng: Generator) -> Traits:
    return {"mass": np.exp(rng.normal(0, 0.9)), "friction": rng.uniform(0.02, 1), "restitution": rng.uniform(0, 0.95)}


def _solid(rng: Generator, layout: Layout, shape: str, at: np.ndarray, half: np.ndarray, traits: Traits) -> None:
    if shape == "sphere":
        layout.ball(at, half[2], **traits)
    elif shape == "cylinder":
        layout.cylinder(at, half[0], half[2], **traits)
    else:
        layout.block(at, half, **traits)


def _stack(rng: Generator, layout: Layout, cell: np.ndarray, most: int, base: float = 0) -> float:
    """Each group returns its height."""
    count, place, lean = rng.integers(1, most + 1), cell.copy(), rng.choice([0.01, 0.05, 0.12])
    for k in range(count):
        half = rng.uniform((0.08, 0.08, 0.05), 0.33)
        shape = rng.choice(["cube", "cube", "cube", "cylinder", *["sphere"] * int(k == count - 1)])
        traits = _material(rng) | {"turn": (0, 0, rng.choice([0, rng.uniform(0, 3)]))}
        _solid(rng, layout, shape, np.array([*place, base + half[2]]), half, traits)
        base, place = base + 2 * half[2], place + rng.normal(0, lean, 2)
    return base


def _ledge(rng: Generator, layout: Layout, cell: np.ndarray, most: int) -> float:
    half = rng.uniform((0.1, 0.2, 0.1), (0.5, 0.5, 0.5))
    layout.block((*cell, half[2]), half, **_material(rng) | {"fixed": True})
    return _stack(rng, layout, cell + rng.normal(0, 0.15, 2), max(min(most - 1, 2), 1), 2 * half[2])


def _ramp(rng: Generator, layout: Layout, cell: np.ndarray, most: int) -> float:
    slope, size, yaw = rng.uniform(0.15, 0.8), rng.uniform(0.08, 0.2), rng.choice([0, 0, rng.uniform(0, 6.3)])
    rise = 0.7 * np.tan(slope)
    layout.wedge((*cell, rise), (0.7, 0.45, rise), **_material(rng) | {"turn": (0, 0, yaw)})
    at = np.array([*(cell + polar(size * np.sin(slope) - 0.4, yaw)), rise + 0.4 * np.tan(slope) + size * np.cos(slope)])
    shape = "sphere" if yaw or rng.random() < 0.4 else "cube"
    _solid(rng, layout, shape, at, np.full(3, size), _material(rng) | {"turn": (0, slope, 0)})
    return rise


def _row(rng: Generator, layout: Layout, cell: np.ndarray, most: int) -> float:
    shape, yaw, count = (
        rng.choice(["cube", "cylinder", "sphere"]),
        rng.uniform(0, 6.3),
        min(int(rng.integers(2, 5)), most),
    )
    half = (
        rng.uniform((0.03, 0.08, 0.15), (0.1, 0.2, 0.35)) if shape != "sphere" else np.full(3, rng.uniform(0.08, 0.15))
    )
    pitch = 2 * half[0] + rng.uniform(0.01, 0.15)
    for k in range(count):
        at = np.array([*(cell + polar((k - (count - 1) / 2) * pitch, yaw)), half[2]])
        _solid(rng, layout, shape, at, half, _material(rng) | {"turn": (0, 0, yaw)})
    return 2 * half[2]


def _door(rng: Generator, layout: Layout, cell: np.ndarray, most: int) -> float:
    half = rng.uniform((0.25, 0.03, 0.3), (0.55, 0.08, 0.7))
    traits = _material(rng) | {"hinged": True, "turn": (0, 0, rng.uniform(0, 6.3))}
    layout.block((*cell, half[2] + 0.05), half, **traits)
    return 2 * half[2]


def _post(rng: Generator, layout: Layout, cell: np.ndarray, most: int) -> float:
    half, shape = rng.uniform(0.1, 0.45, 3), rng.choice(["cube", "cylinder", "sphere"])
    traits = _material(rng) | {"fixed": True, "turn": (0, 0, rng.uniform(0, 3))}
    _solid(rng, layout, shape, np.array([*cell, half[2]]), half, traits)
    return 2 * half[2]


def _mover(rng: Generator, layout: Layout, cell: np.ndarray, aim: np.ndarray, height: float, number: int) -> None:
    shape, half = rng.choice(["sphere", "sphere", "cube", "cylinder"]), rng.uniform(0.08, 0.26, 3)
    way, traits = rng.choice(["along the floor", "thrown", "dropped"], p=(0.45, 0.35, 0.2)), _material(rng)
    if way == "along the floor":
        heading = (aim - cell) / np.linalg.norm(aim - cell) * rng.uniform(1, 8)
        if shape == "sphere":
            return layout.rolling_ball(cell, half[2], heading, **traits)
        at, traits["velocity"], traits["turn"] = np.array([*cell, half[2]]), (*heading, 0), (0, 0, rng.uniform(0, 3))
    elif way == "thrown":
        at, time = np.array([*cell, rng.uniform(0.5, 1.8)]), rng.uniform(0.25, 0.9)
        climb = (height * rng.uniform(0.3, 1) - at[2]) / time + GRAVITY * time / 2
        traits["velocity"] = (*(aim - cell) / time, climb)
    else:
        at = np.array([*aim, 2 * height + rng.uniform(0.8, 1) + 1.2 * number])
    if way != "along the floor" and rng.random() < 0.7:
        traits["turn"], traits["spin"] = rng.normal(0, 1, 3), rng.normal(0, 2.5, 3)
    return _solid(rng, layout, shape, at, half, traits)
