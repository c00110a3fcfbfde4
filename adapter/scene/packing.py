"""One sequence for a scene and many questions, under a tree mask.

    prefix --+-- question --+-- choice, cue
             |              +-- choice, cue
             +-- question ----- choice, cue

A word sees the prefix and its own branch, and positions restart at each fork, so each choice is scored as if it were
alone. The prefix is a set: its tokens share one position, and each sees only itself and the null token.

Shapes: B sequences, C choices in all, L tokens in a sequence, T = 64 tokens in a prefix.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from physicsformer.adapter.language.tree_mask import PADDING, TRUNK, Tokenized, visibility
from physicsformer.adapter.scene.projector import NULL

FIRST_WORD = 2  # the position after the null token's and the set's


class Packing(NamedTuple):
    words: Tensor  # [B, L], token ids; 0 under the prefix and the padding
    question: Tensor  # [B, L], the question that a token belongs to
    choice: Tensor  # [B, L]
    positions: Tensor  # [B, L]
    cues: Tensor  # [C], flat indices of the tokens that answer

    def fill(self, embed: nn.Module, prefix: Tensor) -> Tensor:
        """[B, L, D] from the words and `prefix` [B, T, D]."""
        prefix = F.pad(prefix, (0, 0, 0, self.words.shape[1] - prefix.shape[1]))
        return prefix.where((self.question == TRUNK)[..., None], embed(self.words))

    def visible(self) -> Tensor:
        """[B, L, L]."""
        columns = torch.arange(self.words.shape[1], device=self.words.device)
        alone = (columns == NULL) | (columns == columns[:, None])
        return visibility(self.question, self.choice) & (alone | (self.question != TRUNK)[..., None])


def pack(prefix_lengths: Sequence[int], scenes: Sequence[Sequence[Tokenized]], cue: int) -> Packing:
    sequences, cues = [], []
    for row, (length, questions) in enumerate(zip(prefix_lengths, scenes, strict=True)):
        tokens = [(0, TRUNK, TRUNK, int(k != NULL)) for k in range(length)]
        for q, (question, choices) in enumerate(questions):
            tokens += [(word, q, TRUNK, k) for k, word in enumerate(question, FIRST_WORD)]
            for c, choice in enumerate(choices):
                tokens += [(word, q, c, k) for k, word in enumerate([*choice, cue], FIRST_WORD + len(question))]
                cues.append((row, len(tokens) - 1))
        sequences.append(torch.tensor(tokens))
    words, question_of, choice_of, positions = pad_sequence(sequences, True, PADDING).unbind(dim=-1)
    rows, columns = torch.tensor(cues).T
    return Packing(words.clamp(min=0), question_of, choice_of, positions.clamp(min=0), rows * words.shape[1] + columns)
