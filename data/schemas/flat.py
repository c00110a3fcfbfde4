"""Flat worlds of many kinds, each with its own sizes, speeds, masses, drag, bounce and friction.

Their properties are the model's priors. A frame is one step of the engine.
"""

from dataclasses import dataclass, field

import numpy as np

from physicsformer.data import state
from physicsformer.data.episode import Setup
from physicsformer.data.scene import Body, Forces
from physicsformer.data.schemas.layout import GRAVITY, polar

FRAME_TIME = 1 / 240
FRAMES = 480
WALLS = 4  # the first bodies of every world


@dataclass
class _Room:
    """Bodies on a level plane, between walls at plus and minus `half`. Lengths are given in object widths."""

    rng: np.random.Generator
    width: float  # in metres
    half: np.ndarray
    bodies: list[Body] = field(default_factory=list)
    start: list[np.ndarray] = field(default_factory=list)

    def add(self, shape: str, at: np.ndarray, extents: tuple[float, ...], angle: float = 0, **traits: float) -> None:
        x, y, z = (self.width * extent for extent in extents)
        mass, fixed = traits.pop("mass", 1.0), bool(traits.pop("fixed", False))
        self.bodies.append(
            Body(
                color=str(self.rng.choice(state.COLORS)),
                material="rubber",
                shape=shape,
                extents=(x, y, z),
                mass=mass,
                fixed=fixed,
                friction=traits["friction"],
                restitution=traits["restitution"],
            )
        )
        motion = np.zeros(state.MOTION_SIZE, np.float32)
        motion[state.FLOOR_POSITION] = self.width * np.asarray(at)
        motion[state.ORIENTATION] = np.cos(angle / 2), 0, 0, np.sin(angle / 2)
        self.start.append(motion)

    def wall_in(self, **surface: float) -> None:
        for axis, side in ((0, -1), (0, 1), (1, -1), (1, 1)):
            extents = np.where(np.arange(2) == axis, 1, self.half + 2)
            self.add("cube", side * (self.half + 1) * (np.arange(2) == axis), (*extents, 3), fixed=True, **surface)

    def scatter(self, shapes: list[str], sizes: float, masses: float, bounce: float, friction: float) -> list[int]:
        """`sizes` and `masses` are the spreads of their logarithms. Returns the new bodies' indices."""
        first, liveliness = len(self.bodies), self.rng.choice([0.005, 0.05])
        for shape in shapes:
            radius = 0.5 * self.rng.lognormal(0, sizes)
            extents = (
                (0.9 * radius, 0.9 * radius * self.rng.uniform(0.7, 1.2), 0.5) if shape == "cube" else (radius,) * 3
            )
            area = 4 * extents[0] * extents[1] if shape == "cube" else np.pi * radius**2
            self.add(
                shape,
                self._free_place(1.6 * radius),
                extents,
                self.rng.uniform(0, np.pi),
                mass=area * self.rng.lognormal(0, masses),
                friction=friction,
                restitution=np.clip(self.rng.normal(bounce, liveliness), 0, 1),
            )
        return list(range(first, len(self.bodies)))

    def shoot(self, among: list[int], speed: float) -> None:
        """Send some of these objects towards others, at up to `speed` metres a second."""
        for i in self.rng.permutation(among)[: self.rng.integers(1, 4)]:
            aim = (self.start[self.rng.choice([j for j in among if j != i])] - self.start[i])[state.FLOOR_POSITION]
            aim += self.rng.normal(0, 0.35 * self.width, 2)
            self.start[i][state.FLOOR_VELOCITY] = polar(speed * self.rng.uniform(0.6, 1), np.arctan2(aim[1], aim[0]))

    def setup(self, forces: Forces, dead_speed: float, planar: bool = True) -> Setup:
        return Setup(
            bodies=tuple(self.bodies),
            start=np.array(self.start),
            frames=FRAMES,
            frame_time=FRAME_TIME,
            forces=forces,
            bounce_threshold=dead_speed,
            planar=planar,
        )

    def _free_place(self, reach: float) -> np.ndarray:
        while True:
            place = self.rng.uniform(-1, 1, 2) * (self.half - reach)
            if all(self._room_at(place, body, row) > reach for body, row in zip(self.bodies, self.start, strict=True)):
                return place
            reach *= 0.9995

    def _room_at(self, place: np.ndarray, body: Body, row: np.ndarray) -> float:
        w, *_, z = row[state.ORIENTATION]
        local = complex(*(place - row[state.FLOOR_POSITION] / self.width)) / complex(w, z) ** 2
        return float(
            np.hypot(*np.maximum(np.abs([local.real, local.imag]) - np.divide(body.extents[:2], self.width), 0))
        )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _table(rng: np.random.Generator, shapes: list[str], friction: float, wall_friction: float) -> Setup:
    room = _Room(rng, _log_uniform(rng, 0.15, 2), rng.uniform([4, 3], [9, 6]))
    speed, bounce = room.width * rng.uniform(8, 20), rng.uniform(0.45, 1)
    room.wall_in(friction=wall_friction, restitution=np.clip(bounce + rng.normal(-0.1, 0.25), 0, 1))
    for _ in range(rng.choice(3, p=[0.7, 0.2, 0.1])):
        at = rng.uniform(-0.6, 0.6, 2) * room.half
        room.add("cylinder", at, (rng.uniform(0.4, 1),) * 3, fixed=True, friction=wall_friction, restitution=bounce)
    objects = room.scatter(shapes, rng.choice([0, 0.25]), rng.choice([0.02, 0.2, 0.6]), bounce, friction)
    room.shoot(objects, speed)
    forces = Forces(
        drag=_log_uniform(rng, 5e-4, 0.04) * speed / room.width / (1 + speed),
        floor_drag=_log_uniform(rng, 5e-4, 0.05) * speed**2 / room.width * (rng.random() < 0.85),
        spin_drag=(rng.uniform(0, 2) * bool(friction), 0),
    )
    return room.setup(forces, dead_speed=speed * _log_uniform(rng, 0.003, 0.03))


def smooth_table(rng: np.random.Generator) -> Setup:
    """Discs glide between walls and bumpers, and nothing makes them spin."""
    return _table(rng, ["cylinder"] * rng.integers(2, 7), 0.0, 0.0)


def rough_table(rng: np.random.Generator) -> Setup:
    """Discs and boxes slide between walls, and spin one another as they hit."""
    shapes = rng.choice(["cylinder", "cube"], rng.integers(2, 7), p=[0.7, 0.3]).tolist()
    return _table(rng, shapes, rng.uniform(0.02, 0.5), rng.uniform(0.02, 0.6))


def rolling_table(rng: np.random.Generator) -> Setup:
    """Balls are struck with spin, skid until they roll, and rebound from cushions."""
    room = _Room(rng, _log_uniform(rng, 0.05, 0.3), rng.uniform([6, 4], [16, 9]))
    friction, bounce = rng.uniform(0.02, 0.12), rng.uniform(0.8, 1)
    room.wall_in(friction=rng.uniform(0.1, 0.6), restitution=rng.uniform(0.55, 1))
    balls = room.scatter(["sphere"] * rng.integers(2, 6), 0, rng.choice([0.01, 0.2], p=[0.8, 0.2]), bounce, friction)
    grip = rng.uniform(0.12, 0.3)
    room.add("cube", np.zeros(2), (40, 40, 1), fixed=True, friction=2 * grip - friction, restitution=0.0)
    room.start[-1][state.POSITION][2] = -1.5 * room.width
    speed = np.sqrt(grip * GRAVITY * room.width / _log_uniform(rng, 0.004, 0.06))
    room.shoot(balls, speed)
    for i in balls:
        (vx, vy), roll = room.start[i][state.FLOOR_VELOCITY] / (room.width / 2), rng.uniform(-0.3, 1.2)
        room.start[i][state.SPIN] = -roll * vy, roll * vx, np.hypot(vx, vy) * rng.normal(0, 0.5)
    resistance = _log_uniform(rng, 0.004, 0.03) * GRAVITY * 3.5 / (room.width / 2)
    forces = Forces(gravity=(0, 0, -GRAVITY), spin_drag=(rng.uniform(0, 0.05), resistance))
    return room.setup(forces, dead_speed=0.03 * speed, planar=False)


def side_view(rng: np.random.Generator) -> Setup:
    """Discs and boxes fall, or are thrown, onto ramps and shelves above a floor."""
    room = _Room(rng, _log_uniform(rng, 0.15, 0.6), rng.uniform([4, 4], [8, 7]))
    bounce, friction = rng.uniform(0, 0.8), rng.uniform(0.05, 0.8)
    surface = {"friction": friction * rng.uniform(0.6, 1.4), "restitution": np.clip(rng.normal(bounce, 0.15), 0, 1)}
    room.wall_in(**surface)
    for _ in range(rng.integers(1, 5)):
        at, slope = rng.uniform([-0.8, -0.7], [0.8, 0.4]) * room.half, rng.normal(0, 0.4) * (rng.random() < 0.7)
        room.add("cube", at, (rng.uniform(1, 2.5), 0.12, 3), slope, fixed=True, **surface)
    shapes = rng.choice(["cylinder", "cube"], rng.integers(2, 7)).tolist()
    objects = room.scatter(shapes, 0.25, rng.choice([0.02, 0.2, 0.6]), bounce, friction)
    speed = float(np.sqrt(2 * GRAVITY * room.width * room.half[1]))
    room.shoot(objects, speed)
    drag = _log_uniform(rng, 1e-3, 0.1) / (1 + speed)
    forces = Forces(gravity=(0, -GRAVITY, 0), drag=drag, spin_drag=(_log_uniform(rng, 0.01, 1), 0))
    return room.setup(forces, dead_speed=speed * _log_uniform(rng, 0.02, 0.12))


SCHEMAS = {schema.__name__: schema for schema in (smooth_table, rough_table, rolling_table, side_view)}
