"""The table-top schema: objects slide in from all sides and collide. Its constants are fitted to CLEVRER.

Objects are added one by one, each aimed at one that is already there. The aim rests on a rough sketch of the
paths, so some hits glance or miss once an engine runs the scene; what happens is only ever read from the engine.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from physicsformer.data import state, table
from physicsformer.data.episode import Setup
from physicsformer.data.flight import glide
from physicsformer.data.scene import Body

FRAMES = table.CLIP_FRAMES + table.FUTURE_FRAMES
ARENA = np.array([[-2.5, -1.65], [1.25, 1.65]])  # the corners between which objects stand and meet
OBJECT_COUNTS = {2: 0.02, 3: 0.04, 4: 0.34, 5: 0.3, 6: 0.3}
CROWD_COUNTS = range(7, 16)
CROWD_ARENA = np.array([[-4.5, -2.6], [1.8, 2.6]])
REACH = 0.44  # between the centres of two objects that touch, on average


@dataclass
class _Sketch:
    body: Body
    path: np.ndarray  # [FRAMES, 2]
    velocity: np.ndarray  # [FRAMES, 2]
    last_hit: int = 0

    @classmethod
    def launch(cls, body: Body, position: np.ndarray, velocity: np.ndarray) -> "_Sketch":
        sketch = cls(body, np.tile(position, (FRAMES, 1)), np.zeros((FRAMES, 2)))
        sketch.turn(0, velocity)
        return sketch

    def turn(self, frame: int, velocity: np.ndarray) -> None:
        speed = float(np.hypot(*velocity))
        distance, speeds = glide(self.body, table.FORCES, speed, np.arange(FRAMES - frame) * table.FRAME_TIME)
        heading = velocity / max(speed, 1e-9)
        self.path[frame:] = self.path[frame] + distance[:, None] * heading
        self.velocity[frame:] = speeds[:, None] * heading
        self.last_hit = frame


def tabletop(rng: np.random.Generator) -> Setup:
    """Objects slide in over a table and collide, as in CLEVRER."""
    bodies = _draw_bodies(rng, rng.choice(list(OBJECT_COUNTS), p=list(OBJECT_COUNTS.values())))
    return _lay_out(rng, bodies, min(int(rng.choice([1, 2, 3], p=[0.03, 0.37, 0.6])), len(bodies)), ARENA)


def crowded(rng: np.random.Generator) -> Setup:
    """The table-top with 7 to 15 objects."""
    return _lay_out(rng, _draw_bodies(rng, rng.choice(CROWD_COUNTS)), int(rng.integers(3, 6)), CROWD_ARENA)


def _lay_out(rng: np.random.Generator, bodies: list[Body], movers: int, standing_room: np.ndarray) -> Setup:
    sketches = [_mover(rng, bodies[0], rng.uniform(*ARENA), int(rng.triangular(8, 38, 85)), _direction(rng))]
    for body in bodies[1:]:
        spare_movers = movers - sum(bool(sketch.velocity[0].any()) for sketch in sketches)
        aimed = spare_movers > 0 or len(sketches) < 4
        moving = rng.random() < spare_movers / max(min(len(bodies), 4) - len(sketches), 1) * 0.8
        sketch = _aim(rng, body, sketches, moving or spare_movers >= len(bodies) - len(sketches)) if aimed else None
        sketches.append(sketch or _bystander(rng, body, sketches, standing_room))

    start = np.zeros((len(bodies), state.MOTION_SIZE), np.float32)
    for row, sketch in zip(start, sketches, strict=True):
        half_turn = rng.uniform(0, np.pi) if sketch.body.shape == "cube" else 0
        row[state.POSITION] = *sketch.path[0], sketch.body.extents[2]
        row[state.FLOOR_VELOCITY] = sketch.velocity[0]
        row[state.ORIENTATION] = np.cos(half_turn), 0, 0, np.sin(half_turn)
    order = rng.permutation(len(bodies))  # so that an object's index says nothing of its part
    return Setup(
        bodies=tuple(bodies[i] for i in order),
        start=start[order],
        frames=FRAMES,
        frame_time=table.FRAME_TIME,
        forces=table.FORCES,
        planar=True,
        bounce_threshold=rng.uniform(1.0, 2.1),
    )


def _draw_bodies(rng: np.random.Generator, count: int) -> list[Body]:
    looks = list(itertools.product(state.COLORS, state.MATERIALS, table.SHAPES))
    return [
        replace(table.body(*looks[i]), mass=rng.lognormal(0, 0.17), friction=0.03, restitution=rng.uniform(0.3, 0.8))
        for i in rng.choice(len(looks), count, replace=False)
    ]


def _direction(rng: np.random.Generator, around: float = 0, spread: float = np.pi) -> np.ndarray:
    angle = around + rng.uniform(-spread, spread)
    return np.array([np.cos(angle), np.sin(angle)])


def _mover(rng: np.random.Generator, body: Body, place: np.ndarray, frame: int, heading: np.ndarray) -> _Sketch:
    """An object launched at frame 0 so as to be at `place` at `frame`."""
    speed = rng.uniform(*table.LAUNCH_SPEEDS)
    distance, _ = glide(body, table.FORCES, speed, np.array(frame * table.FRAME_TIME))
    return _Sketch.launch(body, place - distance * heading, speed * heading)


def _aim(rng: np.random.Generator, body: Body, others: list[_Sketch], moving: bool) -> _Sketch | None:
    """Place `body` so that it meets one of `others`, and bend both sketches there."""
    for _ in range(40):
        target = others[rng.integers(len(others))]
        frame = target.last_hit + 8 + int(rng.gamma(2, 24 if moving else 16))
        if frame >= FRAMES - 4 or (np.clip(target.path[frame], *ARENA) != target.path[frame]).any():
            continue
        heading = _direction(rng)
        closing = target.velocity[frame] - moving * 1.8 * heading
        if np.hypot(*closing) < rng.uniform(0.2, 1.0):
            continue
        normal = _direction(rng, np.arctan2(closing[1], closing[0]), 0.35 if rng.random() < 0.7 else 1.2)
        place = target.path[frame] + REACH * normal
        sketch = _mover(rng, body, place, frame, heading) if moving else _Sketch.launch(body, place, np.zeros(2))
        if _clear(sketch, others, until=frame - 3):
            speed = max((target.velocity[frame] - sketch.velocity[frame]) @ normal, 0)
            kick = (0.72 if speed > 1.55 else 0.5) * speed * normal
            target.turn(frame, target.velocity[frame] - kick)
            sketch.turn(frame, sketch.velocity[frame] + kick)
            return sketch
    return None


def _bystander(rng: np.random.Generator, body: Body, others: list[_Sketch], room: np.ndarray) -> _Sketch:
    """A still object that nothing is aimed at during the clip, though it may be in the way in another world."""
    for attempt in itertools.count():
        sketch = _Sketch.launch(body, rng.uniform(*room), np.zeros(2))
        if _clear(sketch, others, until=table.CLIP_FRAMES if attempt < 40 else 1):
            break
    return sketch


def _clear(sketch: _Sketch, others: list[_Sketch], until: int) -> bool:
    apart = np.linalg.norm(np.stack([other.path[:until] for other in others]) - sketch.path[:until], axis=-1)
    return bool(apart[:, 0].min() > 0.7 and apart.min() > REACH)
