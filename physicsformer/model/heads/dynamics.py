"""The dynamics head: which pairs touch in the next step, and what that and free flight do to each object.

The network gives only the sizes of changes. Their directions (along the velocity, along the contact normal) and the
integration are geometry, so without gravity a still object that nothing touches stays exactly still.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.data import state
from physicsformer.model.batching import needed
from physicsformer.model.layers import MASK_VALUE, mlp
from physicsformer.model.trunk import GRAVITY, STEP, Tokens, TrunkConfig
from physicsformer.model.vectors import cross, dot, length, multiply, rotate, turn_by

DIRECTIONS = 7  # along which a contact may push an object, and about which it may turn it
FLIGHT_WEIGHT = 10  # free flight changes a velocity far less than a hit does, but its errors add up over a rollout


@dataclass(frozen=True)
class Step:
    states: Tensor  # [B, T, N, 35], one step on
    touch: Tensor  # [B, T, N, N], logits; symmetric


class DynamicsHead(nn.Module):
    def __init__(self, config: TrunkConfig) -> None:
        super().__init__()
        self.flight = mlp(config.width, config.width, 4)
        self.touch = nn.Linear(config.pair_width, 1)
        self.hit = mlp(config.pair_width, config.pair_width, 3 * DIRECTIONS)

    def forward(self, states: Tensor, conditions: Tensor, tokens: Tokens, touching: Tensor | None = None) -> Step:
        """Training gives the true `touching` [B, T, N, N]; a rollout goes by the head's own verdict."""
        step, gravity, known = conditions[:, None, None, STEP], conditions[:, None, None, GRAVITY], states.nan_to_num()
        fixed = known[..., state.FIXED, None] > 0
        touch = self.touch(tokens.pairs)[..., 0]
        touch = (touch + touch.mT).masked_fill(~real_pairs(tokens.present) | (fixed & fixed.mT), MASK_VALUE)
        hit_kick, hit_shove, hit_twist = self._hits(known, tokens, touch > 0 if touching is None else touching)

        velocity, spin = known[..., state.VELOCITY], known[..., state.SPIN]
        drag, braking, lift, spin_drag = self.flight(tokens.objects).split(1, dim=-1)
        heading = velocity / length(velocity).clamp(min=0.03)
        kick = step * (0.1 * drag * velocity + 0.3 * braking * heading + (1 - 0.3 * lift) * gravity)
        twist = step * spin_drag * spin + hit_twist

        moved = [
            known[..., state.POSITION] + step * (velocity + kick / 2 + hit_shove),
            velocity + kick + hit_kick,
            multiply(turn_by(step * (spin + twist / 2)), known[..., state.ORIENTATION]),
            spin + twist,
        ]
        following = torch.cat([*moved, known[..., state.MOTION.stop :]], dim=-1)
        return Step(torch.where(states.isnan() | fixed, states, following), touch)

    def _hits(self, states: Tensor, tokens: Tokens, touching: Tensor) -> tuple[Tensor, ...]:
        """The sum over an object's contacts of their change to its velocity, its mean velocity and its spin."""
        *own, _ = pairs = needed(touching)  # few pairs touch
        geometry, body = tokens.geometry, states[tuple(own)]
        normal, relative, offset = geometry.normal[pairs], geometry.velocity[pairs], geometry.offset[pairs]
        up = F.pad(torch.ones_like(normal[:, :1]), (2, 0))
        spin, axis = body[:, state.SPIN] / 5, rotate(body[:, state.ORIENTATION], up)
        lever = 2 * offset / (1 + dot(offset, offset))  # fades for a body as large as the floor
        pushes = torch.stack([normal, relative, cross(up, normal), cross(spin, normal), lever, up, axis], dim=1)
        turns = torch.stack(
            [up, spin, *(cross(normal, v) for v in (up, relative, lever, axis)), cross(up, axis)], dim=1
        )
        sizes = self.hit(tokens.pairs[pairs]).unflatten(-1, (3, DIRECTIONS, 1))
        changes = (sizes * torch.stack([pushes, pushes, 3 * turns], dim=1)).sum(dim=2) * touching[pairs][:, None, None]
        return (
            changes.new_zeros(*states.shape[:-1], 3, 3).index_put(tuple(own), changes, accumulate=True).unbind(dim=-2)
        )


def real_pairs(present: Tensor) -> Tensor:
    """[..., N, N]: two different objects that are both there."""
    different = ~torch.eye(present.shape[-1], dtype=torch.bool, device=present.device)
    return present[..., :, None] & present[..., None, :] & different


def dynamics_losses(
    step: Step, truth: Tensor, touching: Tensor, present: Tensor, conditions: Tensor
) -> dict[str, Tensor]:
    """Errors are distances, not their squares: with mass hidden, the typical outcome of a hit beats the mean one."""
    miss = (step.states - truth.nan_to_num()).nan_to_num()
    error = length(miss[..., state.VELOCITY]) + length(miss[..., state.POSITION]) / conditions[:, None, None, STEP]
    error = (error + 0.1 * length(miss[..., state.SPIN]))[..., 0].log1p() * present
    hit, pairs = touching.any(dim=-1), step.touch > MASK_VALUE / 2
    contact = F.binary_cross_entropy_with_logits(step.touch * pairs, touching.float(), reduction="none") * pairs
    frames = present[..., 0].numel()
    return {
        "flight": FLIGHT_WEIGHT * (error * ~hit).sum() / frames / 4,
        "hit": (error * hit).sum() / frames,
        "touch": contact.sum() / frames,
    }
