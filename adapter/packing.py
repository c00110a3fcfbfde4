"""One sequence for a scene and all its questions, under a tree mask.

    scene tokens --+-- question --+-- evidence, choice, cue
                   |              +-- evidence, choice, cue
                   +-- question ----- evidence, choice, cue

A token sees only its own branch, and positions restart at each fork. Each choice is therefore scored exactly as if it
had a sequence to itself, while the shared parts are computed once.

Shapes: B scenes, C choices in all, L tokens in a sequence.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

PREFIX_TOKENS = 64
EVIDENCE_TOKENS = 8
SCENE_TOKENS = PREFIX_TOKENS - EVIDENCE_TOKENS

_TRUNK, _PADDING = -1, -2  # in place of a question's or a choice's number


class Tokenized(NamedTuple):
    question: list[int]
    choices: list[list[int]]


class Packing(NamedTuple):
    words: Tensor  # [B, L], token ids; 0 under the prefix and the padding
    positions: Tensor  # [B, L]
    question: Tensor  # [B, L], the question that a token belongs to
    choice: Tensor  # [B, L]
    evidence: Tensor  # [C, EVIDENCE_TOKENS], flat indices into [B, L]
    cues: Tensor  # [C], flat indices of the tokens that answer
    ends: Tensor  # [C], flat indices of the last token of each choice's question

    def mask(self, dtype: torch.dtype) -> Tensor:
        """[B, 1, L, L], additive: transformers would add a mask of 0 and 1 to the scores, and so hide nothing."""
        visible = torch.ones(2 * self.words.shape[1:], dtype=torch.bool, device=self.words.device).tril()
        for branch in (self.question, self.choice):
            visible = visible & ((branch[:, None, :] == _TRUNK) | (branch[:, None, :] == branch[:, :, None]))
        return torch.zeros_like(visible, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)[:, None]

    def fill(self, embeddings: Tensor, scene: Tensor, evidence: Tensor) -> Tensor:
        """[B, L, D] from the vocabulary's `embeddings`, `scene` [B, 56, D] and `evidence` [C, 8, D]."""
        inputs = torch.cat([scene.to(embeddings.dtype), embeddings[self.words[:, SCENE_TOKENS:]]], dim=1)
        evidence = evidence.flatten(0, 1).to(inputs.dtype)
        return inputs.flatten(0, 1).index_copy(0, self.evidence.flatten(), evidence).view_as(inputs)


def pack(scenes: Sequence[Sequence[Tokenized]], cue: int) -> Packing:
    sequences, spans = [], []
    for row, questions in enumerate(scenes):
        tokens = [(0, position, _TRUNK, _TRUNK) for position in range(SCENE_TOKENS)]
        for q, (question, choices) in enumerate(questions):
            tokens += [(word, position, q, _TRUNK) for position, word in enumerate(question, SCENE_TOKENS)]
            end = len(tokens) - 1
            for c, choice in enumerate(choices):
                branch = [*[0] * EVIDENCE_TOKENS, *choice, cue]
                spans.append((row, end, len(tokens), len(tokens) + len(branch) - 1))
                tokens += [(word, position, q, c) for position, word in enumerate(branch, SCENE_TOKENS + len(question))]
        sequences.append(torch.tensor(tokens))
    words, positions, question_of, choice_of = pad_sequence(sequences, batch_first=True, padding_value=_PADDING).unbind(
        -1
    )
    rows, ends, first, last = torch.tensor(spans).T
    offsets = rows * words.shape[1]
    evidence = (offsets + first)[:, None] + torch.arange(EVIDENCE_TOKENS)
    return Packing(
        words.clamp(min=0), positions.clamp(min=0), question_of, choice_of, evidence, offsets + last, offsets + ends
    )
