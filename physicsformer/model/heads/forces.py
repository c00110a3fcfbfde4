"""The force heads of flat worlds: what free flight and a contact do to a body, given its world's properties.

They are nine small networks. `inference/flat/forces.py` runs the same weights in compiled loops.

Shapes: B examples, C points at which one pair touches, H hidden units.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.mechanics.engine.forces import BRAKING_CURVE, NETWORKS, PUSH, REBOUND, ROLL_CURVE, RUB, TRACTION

TRAINING_PASSES = 3


class ContactBatch(NamedTuple):
    """A pair's six velocities are each body's along x and y and its spin. A fixed body's inverse masses are 0."""

    before: Tensor  # [B, 6]
    after: Tensor  # [B, 6]
    inverse_mass: Tensor  # [B, 6]
    normals: Tensor  # [B, C, 6], from those velocities to the speed at which each point opens; 0 for padding
    tangents: Tensor  # [B, C, 6], and to that at which it slips
    bounce: Tensor  # [B]
    friction: Tensor  # [B]
    dead_speed: Tensor  # [B]


class ForceHeads(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.randn(NETWORKS, 5, width) * torch.tensor([0.6, 0.6, 0.6, 0.6, 0.05])[:, None])
        self.weights.data[:, 4].abs_()  # each output starts above the zero at which it is cut off
        self.weights.data[PUSH, 2].abs_()  # and a push grows with the rebound, or else that is unlearned at once

    def effective(self) -> Tensor:
        """The two networks that size impulses have no biases, so twice the speeds give twice the impulse."""
        mask = torch.ones_like(self.weights)
        mask[[PUSH, RUB], 3] = 0
        return self.weights * mask

    def curves(self, speed: Tensor) -> Tensor:
        """[B, 5]: how much a unit of braking, drag and square drag slows at `speed`, and of grip slows and turns."""
        weights = self.effective()[BRAKING_CURVE : ROLL_CURVE + 1]
        return torch.stack([_network(each, speed.log() / 2 + 1) for each in weights], dim=-1).exp()

    def forward(self, batch: ContactBatch, passes: int = TRAINING_PASSES) -> Tensor:
        """The velocities [passes, B, 6] after each pass over the points of contact."""
        weights, velocity, points = self.effective(), batch.before, range(batch.normals.shape[1])
        approach = F.relu(-(batch.normals * velocity[:, None]).sum(dim=-1))
        lively = (3 * ((approach + 1e-9) / (batch.dead_speed[:, None] + 1e-9)).log()).tanh()
        target = approach * _positive(_network(weights[REBOUND], batch.bounce[:, None].expand_as(lively), lively))
        hold = _network(weights[TRACTION], batch.friction).abs() * (batch.friction > 0)
        # In a pile, other contacts undo this one's work. So the heads learn to revise any first guess, however wrong.
        gives = (batch.normals**2 * batch.inverse_mass[:, None]).sum(dim=-1) + 1e-12
        guess = self.training * approach / gives * F.relu(2 * torch.randn_like(approach))
        velocity = velocity + (guess[..., None] * batch.normals).sum(dim=1) * batch.inverse_mass
        pushed, rubbed = list(guess.unbind(dim=1)), [torch.zeros_like(hold) for _ in points]
        after = []
        for c in [*points] * passes:
            normal, tangent = batch.normals[:, c], batch.tangents[:, c]
            give, side_give = gives[:, c], (tangent**2 * batch.inverse_mass).sum(dim=-1) + 1e-12
            opening = (normal * velocity).sum(dim=-1)
            push = _positive(_network(weights[PUSH], opening, pushed[c] * give, target[:, c])) / give
            velocity = velocity + (push - pushed[c])[:, None] * normal * batch.inverse_mass
            wanted = rubbed[c] - (tangent * velocity).sum(dim=-1) / side_give
            rub = wanted.sign() * _network(weights[RUB], wanted.abs(), hold * push).abs() * (hold > 0)
            velocity = velocity + (rub - rubbed[c])[:, None] * tangent * batch.inverse_mass
            pushed[c], rubbed[c] = push, rub
            after += [velocity] * (c == points[-1])
        return torch.stack(after)


def _network(weights: Tensor, *inputs: Tensor) -> Tensor:
    return F.relu(torch.stack(inputs, dim=-1) @ weights[: len(inputs)] + weights[3]) @ weights[4]


def _positive(x: Tensor) -> Tensor:
    """Cut off at zero. Below it, only a gradient that leads back up passes, so a network neither dies nor runs away."""
    if x.requires_grad:
        below = x.detach() < 0
        x.register_hook(lambda gradient: gradient.where(~below | (gradient < 0), 0))
    return x + (F.relu(x) - x).detach()
