"""Coloured blocks under a rule and a gravity, on any of our engines.

Shapes: T frames, N blocks.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from physicsformer.data import state
from physicsformer.data.engines.choice import Engine
from physicsformer.data.episode import Setup
from physicsformer.data.scene import Body, Forces
from physicsformer.physlang.rules import Rule, gravity_at, mass_and_friction

FRAME_TIME = 0.02  # every second one of the paper's steps
CONTEXT, HORIZON = 20, 10  # frames
MOST_BLOCKS = 6
RESTITUTION = 0.3
STEADY_FRAMES = 5  # a varying gravity is held for this long
ROOM = 2.5  # half the side of the closed room, which stands on the floor
ROOM_CENTRE = np.array([0, 0, ROOM])


@dataclass(frozen=True, kw_only=True, eq=False)
class World:
    colors: tuple[str, ...]
    edges: np.ndarray  # [N]
    start: np.ndarray  # [N, 13]
    gravity: str
    walled: bool

    def play(self, rule: Rule | None, onset: int, frames: int, engine: Engine) -> tuple[np.ndarray, np.ndarray]:
        """The blocks' motion [T, N, 13], with `rule` in force after the frame `onset`, and the contacts [C, 3].

        Engines fix masses and gravity at the start, so each change starts a new run from the last one's end.
        In contacts, the floor and the walls come after the blocks.
        """
        steady = range(0, frames, STEADY_FRAMES) if self.gravity == "varying" else ()
        walls, places = _walls(self.walled)
        motion, contacts = [np.concatenate([self.start, places])[None]], []
        for first, last in pairwise(sorted({0, onset, *steady, frames - 1})):
            setup = Setup(
                bodies=(*self._blocks(rule if first >= onset else None), *walls),
                start=motion[-1][-1],
                frames=last - first + 1,
                frame_time=FRAME_TIME,
                forces=Forces(gravity=gravity_at(self.gravity, (first + last) / 2 * FRAME_TIME)),
            )
            moved, touched = engine(setup)
            motion.append(moved[1:])
            contacts.append(touched + np.array([first, 0, 0]))
        return np.concatenate(motion)[:, : len(self.colors)], np.concatenate(contacts)

    def _blocks(self, rule: Rule | None) -> list[Body]:
        """Engines average two frictions. Walls have none and a block has twice its own, so it slides at its own."""
        traits = [mass_and_friction(color, rule) for color in self.colors]
        return [
            _box(color, np.full(3, edge / 2), mass=mass, friction=2 * friction)
            for color, edge, (mass, friction) in zip(self.colors, self.edges, traits, strict=True)
        ]


@dataclass(frozen=True, kw_only=True, eq=False)
class RuledEpisode:
    rule: Rule
    onset: int  # the last frame that the rule has not touched
    gravity: str
    colors: tuple[str, ...]
    edges: np.ndarray  # [N]
    motion: np.ndarray  # [T, N, 6]: position and velocity

    @classmethod
    def played(cls, world: World, rule: Rule, onset: int, frames: int, engine: Engine) -> "RuledEpisode":
        motion = world.play(rule, onset, frames, engine)[0][..., : state.VELOCITY.stop]
        return cls(rule=rule, onset=onset, gravity=world.gravity, colors=world.colors, edges=world.edges, motion=motion)


def start_of(positions: np.ndarray, velocities: np.ndarray | float, turns: Rotation) -> np.ndarray:
    """[N, 13], without spin."""
    start = np.zeros((len(positions), state.MOTION_SIZE), np.float32)
    start[:, state.POSITION], start[:, state.VELOCITY] = positions, velocities
    start[:, state.ORIENTATION] = turns.as_quat(scalar_first=True)
    return start


def _walls(closed: bool) -> tuple[list[Body], np.ndarray]:
    """The floor, and for a `closed` room its other five faces. Each is a metre thick, and outlasts any flight."""
    outward = np.array([(0, 0, -1), *([(0, 0, 1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)] * closed)])
    bodies = [_box("gray", np.where(side, 0.5, 200), mass=1, friction=0, fixed=True) for side in outward]
    return bodies, start_of(ROOM_CENTRE + outward * (ROOM + 0.5), 0, Rotation.identity())


def _box(color: str, half: np.ndarray, mass: float, friction: float, fixed: bool = False) -> Body:
    x, y, z = half.tolist()
    body = Body(color=color, material="rubber", shape="cube", extents=(x, y, z), restitution=RESTITUTION)
    return replace(body, mass=mass, friction=friction, fixed=fixed)
