"""Worlds and words as padded tensors.

Shapes: B scenes, N objects, C choices in all, L tokens of a question and one of its choices.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from physicsformer.adapter.language.tree_mask import Tokenized
from physicsformer.inference.worlds import Worlds
from physicsformer.model.batching import stack_padded


class WorldsBatch(NamedTuple):
    """`Worlds`, stacked. The last axis of `clip`, `future` and `without` holds the fields of `PairEvents`."""

    present: Tensor  # [B, N]
    appearance: Tensor  # [B, N, 14]
    motion: Tensor  # [B, N, 4]
    clip: Tensor  # [B, N, N, 4]
    future: Tensor  # [B, N, N, 4]
    without: Tensor  # [B, N, N, N, 4]


class TextBatch(NamedTuple):
    """Each choice after its question."""

    scene: Tensor  # [C], indices into B
    words: Tensor  # [C, L]
    part: Tensor  # [C, L]: 0 for padding, 1 in the question, 2 in the choice


def stack_worlds(worlds: Sequence[Worlds]) -> WorldsBatch:
    return WorldsBatch(
        present=stack_padded([torch.ones_like(w.appearance[:, 0], dtype=torch.bool) for w in worlds]),
        appearance=stack_padded([w.appearance for w in worlds]),
        motion=stack_padded([w.motion for w in worlds]),
        clip=stack_padded([w.clip.stacked() for w in worlds]),
        future=stack_padded([w.future.stacked() for w in worlds]),
        without=stack_padded([w.without.stacked() for w in worlds]),
    )


def stack_text(scenes: Sequence[Sequence[Tokenized]]) -> TextBatch:
    rows = [(b, q.question, choice) for b, scene in enumerate(scenes) for q in scene for choice in q.choices]
    both = [
        torch.tensor([question + choice, [1] * len(question) + [2] * len(choice)]).T for _, question, choice in rows
    ]
    words, part = pad_sequence(both, batch_first=True).unbind(dim=-1)
    return TextBatch(torch.tensor([b for b, _, _ in rows]), words, part)
