"""A baseline with no learned dynamics: equal discs that slow by CLEVRER's drag law and bounce by one constant.

The constants are the means of our table-top schema's. Shapes: B batch, T frames, N objects.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from physicsformer.data import state, table
from physicsformer.data.schemas.tabletop import REACH
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.heads.dynamics import Step
from physicsformer.model.trunk import STEP

RESTITUTION = 0.55
BOUNCE_THRESHOLD = 1.55  # hits that close more slowly do not bounce
SUBSTEPS = 12
SURE = 20.0  # as a logit


def with_disc_physics(encoder: PhysicsFormer) -> PhysicsFormer:
    """A copy with the same detector and rollouts, in which only the dynamics head is replaced."""
    plain = copy.deepcopy(encoder)
    plain.add_module("dynamics", DiscPhysics())
    return plain


class DiscPhysics(nn.Module):
    def forward(self, states: Tensor, conditions: Tensor, *unused: Any) -> Step:
        place, velocity = states[..., state.FLOOR_POSITION], states[..., state.FLOOR_VELOCITY]  # NaN where absent
        time = conditions[:, None, None, STEP] / SUBSTEPS
        floor_drag = table.FORCES.floor_drag * (1 - states[..., state.IS_SPHERE, None])
        touched = torch.zeros(*states.shape[:-1], states.shape[-2], dtype=torch.bool, device=states.device)
        for _ in range(SUBSTEPS):
            speed = velocity.norm(dim=-1, keepdim=True).clamp(min=1e-6)
            velocity = velocity * (1 - time * (table.FORCES.drag * (1 + speed) + floor_drag / speed)).clamp(min=0)
            place = place + time * velocity
            kick, hit = _hits(place, velocity)
            velocity, touched = velocity + kick, touched | hit
        following = states.clone()
        following[..., state.FLOOR_POSITION], following[..., state.FLOOR_VELOCITY] = place, velocity
        return Step(following, torch.where(touched, SURE, -SURE))


def _hits(place: Tensor, velocity: Tensor) -> tuple[Tensor, Tensor]:
    """Each disc's change of velocity [B, T, N, 2], and the pairs [B, T, N, N] that overlap and are closing."""
    offset = place[..., :, None, :] - place[..., None, :, :]
    distance = offset.norm(dim=-1, keepdim=True)
    normal = offset / distance
    closing = ((velocity[..., None, :, :] - velocity[..., :, None, :]) * normal).sum(dim=-1, keepdim=True)
    hit = (distance < REACH) & (closing > 0)
    kicks = normal * closing * (1 + RESTITUTION * (closing > BOUNCE_THRESHOLD)) / 2
    return kicks.where(hit, 0).sum(dim=-2), hit[..., 0]
