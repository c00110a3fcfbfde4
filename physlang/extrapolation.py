"""Baselines that learn nothing and are told nothing.

Shapes: B batch, H frames ahead, N slots.
"""

import torch
from torch import Tensor, nn

from physicsformer.physlang import states
from physicsformer.physlang.words import Words
from physicsformer.physlang.world import FRAME_TIME, HORIZON

RECENT = 5  # frames


def times_ahead(like: Tensor) -> Tensor:
    """[H, 1, 1], in seconds."""
    return torch.arange(1, HORIZON + 1, device=like.device)[:, None, None] * FRAME_TIME


def steady_acceleration(velocities: Tensor) -> Tensor:
    """[B, N, 3]. No model is told the gravity. A median is not thrown by a bounce."""
    return velocities[:, -RECENT - 1 :].diff(dim=1).sort(dim=1).values[:, RECENT // 2] / FRAME_TIME


class Extrapolation(nn.Module):
    """Each block keeps its velocity or, if `ballistic`, its acceleration."""

    def __init__(self, ballistic: bool, features: int, word_width: int) -> None:
        super().__init__()
        self.ballistic = ballistic

    def forward(self, context: Tensor, words: Words) -> Tensor:
        history, time = states.velocities(context), times_ahead(context)
        velocity, gained = history[:, -1:], steady_acceleration(history)[:, None] * time * self.ballistic
        return states.carried_on(context, time * (velocity + gained / 2), velocity + gained)
