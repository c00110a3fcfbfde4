"""Level 12: drop an object from the input. What it touches must then go differently, and nothing else may."""

import torch
import torch.nn.functional as F
from torch import Tensor

from physicsformer.data import state
from physicsformer.model.trunk import is_present
from physicsformer.model.vectors import length

MARGIN = 0.05  # of velocity


def choose_dropped(states: Tensor) -> Tensor:
    """[B, N], one movable object of each scene in `states` [B, T, N, 35]."""
    movable = is_present(states[:, 0]) & (states[:, 0, :, state.FIXED] == 0)
    return F.one_hot((movable + torch.rand_like(movable, dtype=torch.float)).argmax(dim=1), movable.shape[1]).bool()


def drop(states: Tensor, touching: Tensor, dropped: Tensor) -> tuple[Tensor, Tensor]:
    """The states and the true contacts [B, T, N, N] without the `dropped` objects."""
    gone = dropped[:, None, :, None]
    return states.masked_fill(gone, torch.nan), touching & ~gone & ~gone.mT


def intervention_loss(whole: Tensor, without: Tensor, touching: Tensor, dropped: Tensor) -> Tensor:
    """`whole` and `without` are the predicted states [B, T, N, 35], with and without the dropped object."""
    change = length(without[..., state.VELOCITY].nan_to_num() - whole[..., state.VELOCITY].nan_to_num())[..., 0]
    movable = is_present(without) & (without[..., state.FIXED] == 0)
    affected = (touching & dropped[:, None, None]).any(dim=-1) & movable
    # A push passes down a stack or a row within the step, so those behind an affected object may go either way.
    linked = affected
    for _ in range(touching.shape[-1] - 2):
        linked = linked | ((touching & linked[:, :, None]).any(dim=-1) & movable)
    return (change * (movable & ~linked) + F.relu(MARGIN - change) * affected).sum() / movable.sum().clamp(min=1)
