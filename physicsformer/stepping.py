"""The stepping head: which pairs touch in the next step, and what that and free flight do to each object.

The network gives only the sizes of changes. Their directions (along the velocity, along the contact normal) and the
integration are geometry, so a still object that nothing touches stays exactly still.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.blocks import HIDDEN, mlp
from physicsformer.data import state
from physicsformer.geometry import length, multiply, turn_by
from physicsformer.trunk import GRAVITY, STEP, Tokens, TrunkConfig

FLIGHT_WEIGHT = 10  # free flight changes a velocity far less than a hit does, but its errors add up over a rollout


@dataclass(frozen=True)
class Step:
    states: Tensor  # [B, T, N, 35], one step on
    touch: Tensor  # [B, T, N, N], logits; symmetric


class SteppingHead(nn.Module):
    def __init__(self, config: TrunkConfig) -> None:
        super().__init__()
        self.flight = mlp(config.width, config.width, 4)
        self.touch = nn.Linear(config.pair_width, 1)
        self.hit = mlp(config.pair_width, config.pair_width, 7)

    def forward(self, states: Tensor, conditions: Tensor, tokens: Tokens, touching: Tensor | None = None) -> Step:
        """Training gives the true `touching` [B, T, N, N]; a rollout goes by the head's own verdict."""
        step, gravity = conditions[:, None, None, STEP], conditions[:, None, None, GRAVITY]
        touch = self.touch(tokens.pairs)[..., 0]
        touch = (touch + touch.mT).masked_fill(~real_pairs(tokens.present), HIDDEN)
        hit_kick, hit_shove, hit_twist = self._hits(tokens, touch > 0 if touching is None else touching)

        position, velocity, spin = (states[..., part] for part in (state.POSITION, state.VELOCITY, state.SPIN))
        known_velocity, known_spin = velocity.nan_to_num(), spin.nan_to_num()
        drag, braking, fall, spin_drag = self.flight(tokens.objects).split(1, dim=-1)
        heading = known_velocity / length(known_velocity).clamp(min=0.03)
        kick = step * (0.1 * drag * known_velocity + 0.3 * braking * heading + fall * gravity)
        twist = step * 3 * spin_drag * known_spin + hit_twist

        moved = {
            "position": position + step * (velocity + kick / 2 + hit_shove),
            "velocity": velocity + kick + hit_kick,
            "orientation": multiply(
                turn_by(step * (known_spin + twist / 2)), states[..., state.ORIENTATION].nan_to_num()
            ),
            "spin": spin + twist,
        }
        following = torch.cat([*moved.values(), states[..., state.MOTION.stop :]], dim=-1)
        return Step(torch.where(states.isnan(), states, following), touch)

    def _hits(self, tokens: Tokens, touching: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The sum over an object's contacts of their change to its velocity, its mean velocity and its spin."""
        normal, relative = tokens.geometry.normal, tokens.geometry.velocity
        up = F.pad(torch.ones_like(normal[..., :1]), (2, 0))
        directions = torch.stack([normal, relative, torch.linalg.cross(up, normal)], dim=-2)
        kick, shove, twist = (self.hit(tokens.pairs) * touching[..., None]).split([3, 3, 1], dim=-1)
        total_kick, total_shove = ((sizes[..., None] * directions).sum(dim=(-3, -2)) for sizes in (kick, shove))
        return total_kick, total_shove, 3 * (twist * up).sum(dim=-2)


def real_pairs(present: Tensor) -> Tensor:
    """[..., N, N]: two different objects that are both there."""
    different = ~torch.eye(present.shape[-1], dtype=torch.bool, device=present.device)
    return present[..., :, None] & present[..., None, :] & different


def stepping_losses(
    step: Step, truth: Tensor, touching: Tensor, present: Tensor, conditions: Tensor
) -> dict[str, Tensor]:
    """Errors are distances, not their squares: with mass hidden, the typical outcome of a hit beats the mean one."""
    miss = (step.states - truth.nan_to_num()).nan_to_num()
    error = length(miss[..., state.VELOCITY]) + length(miss[..., state.POSITION]) / conditions[:, None, None, STEP]
    error = (error + 0.1 * length(miss[..., state.SPIN]))[..., 0] * present
    hit, pairs = touching.any(dim=-1), real_pairs(present)
    contact = F.binary_cross_entropy_with_logits(step.touch * pairs, touching.float(), reduction="none") * pairs
    frames = present[..., 0].numel()
    return {
        "flight": FLIGHT_WEIGHT * (error * ~hit).sum() / frames / 4,
        "hit": (error * hit).sum() / frames,
        "touch": contact.sum() / frames,
    }
