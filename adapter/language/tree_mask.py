"""Attention masks under which several continuations share one sequence.

Shapes: B sequences, L tokens.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

TRUNK, PADDING = -1, -2  # in place of a question's or a choice's number


class Tokenized(NamedTuple):
    question: list[int]
    choices: list[list[int]]


def visibility(*forks: Tensor) -> Tensor:
    """[B, L, L]: whether a token sees another, given the branch [B, L] that each takes at each fork of a tree."""
    visible = torch.ones(2 * forks[0].shape[1:], dtype=torch.bool, device=forks[0].device).tril()
    for branch in forks:
        visible = visible & ((branch[:, None, :] == TRUNK) | (branch[:, None, :] == branch[:, :, None]))
    return visible


def unpack(inputs: Tensor, visible: Tensor, places: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """One sequence for each branch, padded at its end where that changes nothing; and where `places` are in them."""
    length = inputs.shape[1]
    rows, columns = places // length, places % length
    tips = (visible[rows, :, columns] * torch.arange(length, device=inputs.device)).argmax(dim=-1)
    branches, branch_of = (rows * length + tips).unique(return_inverse=True)
    sequences = [inputs[row, visible[row, tip]] for row, tip in (divmod(k, length) for k in branches.tolist())]
    return pad_sequence(sequences, batch_first=True), (branch_of, visible[rows, columns].sum(dim=-1) - 1)
