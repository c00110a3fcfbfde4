"""A 3-D scene's real world, run on past the clip, and its changed worlds.

As on the table, an object follows its track until a change reaches it, or the clip ends.

Shapes: W worlds, T frames, N bodies with the floor.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from physicsformer.data import state
from physicsformer.data.scene import Scene
from physicsformer.data.schemas.layout import FRAME_TIME, GRAVITY
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial.facts import future_frames
from physicsformer.inference.spatial.bodies import Bodies
from physicsformer.model.contact_points import FAR
from physicsformer.model.heads.impulses import ImpulseHead

STEPS = 2  # in a frame
TOUCH = 0.01  # m/s; a weaker push is no contact
BODIES_AT_ONCE = 2500  # on a CPU, more would leave the cache


class Run(NamedTuple):
    """Of one world, or with W in front. A contact is just before its frame."""

    motion: np.ndarray  # [T, N, 13]
    pushes: np.ndarray  # [T, N, N], symmetric
    room: np.ndarray  # [T, N, N]
    driven: np.ndarray  # [T, N], whether the model moved the body

    @property
    def touching(self) -> np.ndarray:
        return self.pushes > TOUCH

    def first(self, frames: int) -> "Run":
        return Run(*(part[:frames] for part in self))


@torch.no_grad()
def real_runs(head: ImpulseHead, clips: Sequence[Scene]) -> list[Run]:
    """Of `clips` with equally many bodies. Contacts in the clip are those that the head expects from frame to frame."""
    before = np.concatenate([clip.states()[:-1] for clip in clips])
    parts = np.array_split(before, 1 + before[..., 0].size // BODIES_AT_ONCE)
    contacts = zip(*(_step(bodies_of(head, part)) for part in parts), strict=True)
    ends = np.cumsum([clip.frames - 1 for clip in clips])[:-1]
    pushes, room = (np.split(np.concatenate(each), ends) for each in contacts)
    lengths = [future_frames(clip) for clip in clips]
    future = _run(bodies_of(head, np.concatenate([clip.states([-1]) for clip in clips])), max(lengths))
    runs = []
    for k, clip in enumerate(clips):
        seen = clip.motion, *(np.concatenate([each[k][:1], each[k]]) for each in (pushes, room))
        both = zip((*seen, np.zeros(clip.motion.shape[:2], bool)), future, strict=True)
        runs.append(Run(*(np.concatenate([own, later[k, 1 : 1 + lengths[k]]]) for own, later in both)))
    return runs


@torch.no_grad()
def changed_runs(head: ImpulseHead, changes: Sequence[tuple[Scene, Run, c.World]]) -> list[Run]:
    """Each is a clip, its real run, and what is different. All have equally many bodies."""
    order, size = sorted(range(len(changes)), key=lambda k: len(changes[k][1].motion)), len(changes[0][0].bodies)
    runs: dict[int, Run] = {}
    for part in np.array_split(order, -(-len(changes) * size // BODIES_AT_ONCE)):
        clips, real, worlds = zip(*(changes[k] for k in part), strict=True)
        states, reached = np.concatenate([clip.states([0]) for clip in clips]), np.zeros((len(part), size), bool)
        for row, hit, world in zip(states, reached, worlds, strict=True):
            body, hit[world.changed] = row[world.changed], True
            body[state.MASS] *= c.MASS_FACTORS.get(world.change, 1)
            for rate in (state.VELOCITY, state.SPIN):
                body[rate] *= c.SPEED_FACTORS.get(world.change, 1)
            if world.change == "removed":
                body[state.MOTION] = np.nan
        frames = len(real[-1].motion)
        padded = (
            np.stack([each.take(range(frames), axis=0, mode="clip") for each in parts])
            for parts in zip(*real, strict=True)
        )
        found = _run(bodies_of(head, states), frames - 1, Run(*padded), reached)
        runs |= {k: Run(*(each[n] for each in found)).first(len(real[n].motion)) for n, k in enumerate(part)}
    return [runs[k] for k in range(len(changes))]


def bodies_of(head: ImpulseHead, states: np.ndarray) -> Bodies:
    return Bodies(head, states, GRAVITY, FRAME_TIME / STEPS)


def _step(bodies: Bodies) -> tuple[np.ndarray, np.ndarray]:
    pushes, room = bodies.advance(STEPS)
    return pushes + pushes.mT, np.minimum(room, room.mT)


def _run(bodies: Bodies, frames: int, real: Run | None = None, reached: np.ndarray | None = None) -> Run:
    """With W in front. Bodies that are not `reached` follow the `real` run, until one that is reached touches them."""
    movable, pairs = ~bodies.fixed.reshape(bodies.shape), (*bodies.shape, bodies.shape[1])
    reached = movable if reached is None else reached
    found = [Run(bodies.read(), np.zeros(pairs, np.float32), np.full(pairs, FAR, np.float32), reached)]
    for t in range(1, 1 + frames):
        pushes, room = _step(bodies)
        if real:
            touching = np.maximum(pushes, real.pushes[:, t]) > TOUCH
            for _ in range(2):  # follows a chain of hits within one frame
                reached = reached | ((touching & reached[:, None]).any(axis=-1) & movable)
            bodies.write(real.motion[:, t], movable & ~reached)
            own = reached[:, None] | reached[:, :, None]
            pushes, room = np.where(own, pushes, real.pushes[:, t]), np.where(own, room, real.room[:, t])
        found.append(Run(bodies.read(), pushes, room, reached | real.driven[:, t] if real else reached))
    return Run(*(np.stack(each, axis=1) for each in zip(*found, strict=True)))
