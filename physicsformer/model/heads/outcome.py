"""Level 13: the head that says where each object ends up, trained on twins that differ in one thing.

Shapes: B pairs of twins, N objects.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.data import state
from physicsformer.model.layers import mlp
from physicsformer.model.trunk import Tokens, TrunkConfig
from physicsformer.model.vectors import length

DIFFERENT = 0.1  # the least difference between an object's two outcomes that is worth telling apart
TEMPERATURE = 0.25


def outcome(start: Tensor, end: Tensor) -> Tensor:
    """[..., 3] from two states: how far an object went across the floor and up, and its final speed."""
    moved = end[..., state.POSITION] - start[..., state.POSITION]
    return torch.cat([length(moved[..., :2]), moved[..., 2:], length(end[..., state.VELOCITY])], dim=-1).asinh()


class OutcomeHead(nn.Module):
    def __init__(self, config: TrunkConfig) -> None:
        super().__init__()
        self.predict = mlp(config.width, 2 * config.width, 3)

    def forward(self, tokens: Tokens) -> Tensor:
        return self.predict(tokens.objects[:, -1])


def what_if_loss(predicted: Tensor, true: Tensor) -> Tensor:
    """Both are [2, B, N, 3], for the real world and its re-simulated twin; `true` is NaN where there is no object.

    Where the change altered an object's fate, each prediction must lie nearer to its own outcome than to the twin's.
    """
    there, true = ~true[..., 0].isnan(), true.nan_to_num()
    own, twins = length(predicted - true)[..., 0], length(predicted - true.flip(0))[..., 0]
    altered = there.all(dim=0) & (length(true[0] - true[1])[..., 0] > DIFFERENT)
    contrast = (F.softplus((own - twins) / TEMPERATURE) * altered).sum() / (2 * altered.sum()).clamp(min=1)
    return contrast + (own * there).sum() / there.sum()
