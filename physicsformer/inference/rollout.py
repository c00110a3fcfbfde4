"""Rollouts of the future, and of each world with an object removed.

An object follows its observed track until the intervention reaches it, or the clip ends; only then does the model
drive it. What was seen is better than any prediction, and an error made early would spread to the whole scene.

On an accelerator nothing here waits for a value: see `batching.needed`.

Shapes: B scenes, M = B (1 + N) worlds, S steps, N objects.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from physicsformer.data import state
from physicsformer.inference.observation import Observed
from physicsformer.model.batching import needed
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.heads.dynamics import real_pairs
from physicsformer.model.pair_events import PairEvents, inside_view, summarize
from physicsformer.model.pair_features import gaps
from physicsformer.model.trunk import is_present


@dataclass(frozen=True)
class Rollout:
    """Each scene's 1 + N worlds: the real one, then one without each object. They run on past the clip."""

    positions: Tensor  # [B, 1 + N, S, N, 3]
    touch: Tensor  # [B, 1 + N, S - 1, N, N], the probability of a contact in each step; 0 or 1 where it was observed
    gaps: Tensor  # [B, 1 + N, S - 1, N, N], at the end of each step; infinite for an absent object
    driven: Tensor  # [B, 1 + N, S - 1, N], whether the model moved the object

    def pair_events(self, times: Tensor, worlds: int | slice, steps: slice = slice(None)) -> PairEvents:
        """`times` [S] are those of `positions`."""
        touch, room, driven = self.touch[:, worlds], self.gaps[:, worlds], self.driven[:, worlds]
        middles = ((times[1:] + times[:-1]) / 2)[steps]
        return summarize(touch[..., steps, :, :], room[..., steps, :, :], driven[..., steps, :], middles)


def roll_out(model: PhysicsFormer, clips: Sequence[Observed], future_steps: int) -> Rollout:
    """All the worlds of `clips`, which have equally many objects, in one batch. Their ends are aligned."""
    steps, objects, device = max(len(clip.states) for clip in clips), clips[0].states.shape[1], model.device

    def in_each_world(parts: list[Tensor], length: int, fill: float) -> Tensor:
        padded = [F.pad(part, (0, 0, 0, 0, length - len(part), future_steps), value=fill) for part in parts]
        return torch.stack(padded).to(device).repeat_interleave(1 + objects, dim=0)

    removed = torch.eye(1 + objects, dtype=torch.bool, device=device)[:, 1:].repeat(len(clips), 1)
    states = in_each_world([clip.states for clip in clips], steps, torch.nan)
    states = states.masked_fill(removed[:, None, :, None], torch.nan)
    seen = in_each_world([clip.contacts for clip in clips], steps - 1, False)
    conditions = torch.stack([clip.conditions for clip in clips]).to(device).repeat_interleave(1 + objects, dim=0)
    touch, driven = _drive(model, states, seen, conditions, removed, clip_steps=steps - 1)

    positions = states[..., state.POSITION].contiguous()
    room = gaps(states[:, 1:]).masked_fill(~real_pairs(is_present(states[:, 1:])), torch.inf)
    inside = inside_view(positions)
    has_entered = (inside > 0).cumsum(dim=1)[:, :-1] > 0
    touch.diagonal(dim1=-2, dim2=-1).copy_((inside[:, :-1] > 0) & (inside[:, 1:] <= 0))
    room.diagonal(dim1=-2, dim2=-1).copy_(inside[:, 1:].where(has_entered, torch.inf))
    return Rollout(*(part.unflatten(0, (len(clips), -1)) for part in (positions, touch, room, driven)))


def _drive(
    model: PhysicsFormer, states: Tensor, seen: Tensor, conditions: Tensor, removed: Tensor, clip_steps: int
) -> tuple[Tensor, Tensor]:
    """Overwrite `states` [M, S, N, 35] wherever the model drives. Returns `Rollout`'s touch and driven."""
    touch, driven = seen.float(), torch.zeros_like(seen[..., 0])
    reached = removed
    for s in range(seen.shape[1]):
        reached = _spread(reached, seen[:, s]) if s < clip_steps else torch.ones_like(reached)
        [active] = needed((reached & ~removed).any(dim=1))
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
