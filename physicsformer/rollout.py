"""Rollouts of the future, and of each world with an object removed.

An object follows its observed track until the intervention reaches it, or the clip ends; only then does the model
drive it. What was seen is better than any prediction, and an error made early would spread to the whole scene.

Shapes: M worlds, S steps, N objects.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from physicsformer.data import state
from physicsformer.geometry import gaps
from physicsformer.model import PhysicsFormer
from physicsformer.stepping import real_pairs
from physicsformer.trunk import is_present


@dataclass(frozen=True)
class Observed:
    """A cleaned clip, sampled once a step up to its last frame."""

    states: Tensor  # [S, N, 35]
    contacts: Tensor  # [S - 1, N, N], the pairs seen to touch on the way from each step to the next
    conditions: Tensor  # [6]


@dataclass(frozen=True)
class Rollout:
    """A scene's 1 + N worlds: the real one, then one without each object. They run on past the clip."""

    positions: Tensor  # [1 + N, S, N, 3]
    touch: Tensor  # [1 + N, S - 1, N, N], the probability of a contact in each step; 0 or 1 where it was observed
    gaps: Tensor  # [1 + N, S - 1, N, N], at the end of each step; infinite for an absent object
    driven: Tensor  # [1 + N, S - 1, N], whether the model moved the object


@torch.no_grad()
def roll_out(model: PhysicsFormer, clips: Sequence[Observed], future_steps: int) -> list[Rollout]:
    """All the worlds of all `clips` in one batch, with the clips' ends aligned."""
    steps, objects = (max(clip.states.shape[axis] for clip in clips) for axis in (0, 1))
    tracks = torch.stack([_pad(clip.states, (steps, objects, state.STATE_SIZE), torch.nan) for clip in clips])
    seen = torch.stack([_pad(clip.contacts, (steps - 1, objects, objects), False) for clip in clips])
    sizes = [clip.states.shape[1] for clip in clips]
    scene = torch.tensor([c for c, size in enumerate(sizes) for _ in range(1 + size)])
    removed = torch.cat([torch.arange(-1, size) for size in sizes])[:, None] == torch.arange(objects)
    scene, removed = scene.to(tracks.device), removed.to(tracks.device)

    states = tracks[scene].masked_fill(removed[:, None, :, None], torch.nan)
    states = F.pad(states, (0, 0, 0, 0, 0, future_steps), value=torch.nan)
    seen = F.pad(seen[scene], (0, 0, 0, 0, 0, future_steps))
    conditions = torch.stack([clip.conditions for clip in clips])[scene]
    touch, driven = _drive(model, states, seen, conditions, removed, clip_steps=steps - 1)

    room = gaps(states[:, 1:]).masked_fill(~real_pairs(is_present(states[:, 1:])), torch.inf)
    rollouts = []
    for c, (clip, n) in enumerate(zip(clips, sizes, strict=True)):
        own = scene == c, slice(steps - len(clip.states), None), slice(n)
        rollouts.append(Rollout(states[own][..., state.POSITION], touch[own][..., :n], room[own][..., :n], driven[own]))
    return rollouts


def _drive(
    model: PhysicsFormer, states: Tensor, seen: Tensor, conditions: Tensor, removed: Tensor, clip_steps: int
) -> tuple[Tensor, Tensor]:
    """Overwrite `states` [M, S, N, 35] wherever the model drives. Returns `Rollout`'s touch and driven."""
    touch, driven = seen.float(), torch.zeros_like(seen[..., 0])
    reached = removed
    for s in range(seen.shape[1]):
        reached = _spread(reached, seen[:, s]) if s < clip_steps else torch.ones_like(reached)
        active = (reached & ~removed).any(dim=1).nonzero()[:, 0]
        if not len(active):
            continue
        step = model.step(states[active, max(s + 1 - model.config.context, 0) : s + 1], conditions[active])
        following, logits = step.states[:, -1], step.touch[:, -1]
        # Between two objects that still follow their tracks, what was seen stands.
        predicted = reached[active, :, None] | reached[active, None, :]
        touch[active, s] = torch.where(predicted, logits.sigmoid(), touch[active, s])
        reached[active] = _spread(reached[active], touch[active, s] > 0.5)
        states[active, s + 1] = torch.where(reached[active, :, None], following, states[active, s + 1])
        driven[:, s] = reached & ~removed
    gone = removed[:, None, :, None] | removed[:, None, None, :]
    return touch.masked_fill(gone, 0), driven


def _spread(reached: Tensor, contacts: Tensor) -> Tensor:
    """Whatever touches a reached object is reached. Two rounds follow a chain of hits within one step."""
    for _ in range(2):
        reached = reached | (contacts & reached[:, None, :]).any(dim=-1)
    return reached


def _pad(values: Tensor, shape: tuple[int, ...], fill: float) -> Tensor:
    """Steps are added before the start, and objects after the last."""
    padded = values.new_full(shape, fill)
    padded[shape[0] - len(values) :, : values.shape[1], : values.shape[2]] = values
    return padded
