"""What a clip's frames tell: the masses, frictions and restitutions that were not given, and whether it fits at all.

Shapes: S scenes, K runs of each, N bodies with the floor.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from physicsformer.data import state
from physicsformer.data.scene import Scene
from physicsformer.data.schemas.layout import FRAME_TIME, GRAVITY
from physicsformer.inference.spatial.bodies import PROPERTIES, motion_errors
from physicsformer.inference.spatial.rollout import STEPS, bodies_of
from physicsformer.model.heads.impulses import ImpulseHead

USUAL, SPREAD = (0.0, 0.45, 0.35), (1.0, 0.25, 0.25)  # of the logarithm of a mass, a friction and a restitution
LEAST, MOST = (-5.0, 0.01, 0.0), (5.0, 1.5, 1.0)
RUNS, RUN_FRAMES = 8, 3
ROUNDS, RATE = 14, 0.35
EVIDENCE = 6.0  # what a run weighs against the prior
CHECKED_FRAMES, MISS, OFTEN = 6, 0.025, 0.6  # an object that ends up so many metres off, so often, does not fit


def is_described(clip: Scene) -> bool:
    values = clip.states([0])[0]
    return (
        not np.isnan(values[:, state.FRICTION : state.RESTITUTION + 1]).any()
        and not np.isnan(values[clip.movable, state.MASS]).any()
    )


def identified(head: ImpulseHead, clips: Sequence[Scene]) -> list[Scene]:
    """By gradient descent through the head, on the runs in which velocities change most. All have N bodies."""
    given = np.stack([clip.states([0])[0, :, PROPERTIES] for clip in clips])
    given[..., 0] = np.log(given[..., 0])
    usual = np.broadcast_to(USUAL, given.shape).copy()
    usual[..., 0] = np.ma.masked_invalid(given[..., 0]).mean(axis=1, keepdims=True).filled(0)
    runs = np.stack([clip.states()[_telling_runs(clip)] for clip in clips])
    known, usual_, spread, least, most = (
        head.rounds.new_tensor(np.array(a)) for a in (given, usual, SPREAD, LEAST, MOST)
    )
    offsets = torch.zeros_like(known, requires_grad=True)
    optimizer = torch.optim.Adam([offsets], RATE, betas=(0.6, 0.9))

    def properties() -> torch.Tensor:
        values = (usual_ + spread * offsets).clamp(least, most).where(known.isnan(), known)
        return torch.cat([values[..., :1].exp(), values[..., 1:]], dim=-1)

    for number in range(ROUNDS):
        with torch.enable_grad():
            bodies = bodies_of(head, runs[:, :, 0].reshape(-1, *runs.shape[-2:]))
            bodies.properties = properties().repeat_interleave(RUNS, dim=0).flatten(0, 1)
            bodies.advance(STEPS * RUN_FRAMES)
            errors = motion_errors(bodies, runs[:, :, -1, :, state.MOTION], RUN_FRAMES * FRAME_TIME)
            loss = EVIDENCE * (errors / 0.1).log1p().sum() + offsets.square().sum() / 2
            offsets.grad = torch.autograd.grad(loss, offsets)[0].nan_to_num(0, 0, 0)
        optimizer.param_groups[0]["lr"] = RATE * min(1, 2 * (1 - number / ROUNDS))
        optimizer.step()
    return [
        replace(
            clip,
            bodies=tuple(
                replace(b, mass=m, friction=f, restitution=r) for b, (m, f, r) in zip(clip.bodies, own, strict=True)
            ),
        )
        for clip, own in zip(clips, properties().tolist(), strict=True)
    ]


def _telling_runs(clip: Scene) -> np.ndarray:
    """[K, 2], their first and last frames."""
    change = np.diff(clip.motion[:, clip.movable, state.VELOCITY], axis=0)
    unexplained = np.minimum(
        *(np.linalg.norm(np.add(change, (0, 0, fall)), axis=-1) for fall in (0, GRAVITY * FRAME_TIME))
    )
    worth, starts = np.sqrt(unexplained).sum(axis=1), []
    for _ in range(RUNS):
        starts.append(max(min(int(worth.argmax()) - 1, clip.frames - 1 - RUN_FRAMES), 0))
        worth[starts[-1] : starts[-1] + RUN_FRAMES] -= 1e3
    return np.minimum(np.add.outer(starts, [0, RUN_FRAMES]), clip.frames - 1)


@torch.no_grad()
def doubt_about(head: ImpulseHead, clip: Scene) -> str | None:
    """Why nothing should be answered, if an object keeps straying from where the head expects it."""
    if clip.frames <= CHECKED_FRAMES:
        return None
    starts = np.unique(np.linspace(0, clip.frames - 1 - CHECKED_FRAMES, RUNS).astype(int))
    bodies = bodies_of(head, clip.states(starts))
    bodies.advance(STEPS * CHECKED_FRAMES)
    misses = np.linalg.norm((bodies.read() - clip.motion[starts + CHECKED_FRAMES])[..., state.POSITION], axis=-1)
    often = (misses > MISS).mean(axis=0)
    if often.max() <= OFTEN:
        return None
    return (
        f"the {clip.bodies[often.argmax()].name} does not move as a rigid body would under gravity and contact alone; "
        "check the units, the frame time, its size and that z is up, and add what holds it, with `fixed: true`"
    )
