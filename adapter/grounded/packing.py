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
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from physicsformer.adapter.language.tree_mask import PADDING, TRUNK, Tokenized
from physicsformer.adapter.prefix_lm import PREFIX_TOKENS

EVIDENCE_TOKENS = 8
SCENE_TOKENS = PREFIX_TOKENS - EVIDENCE_TOKENS


class Packing(NamedTuple):
    words: Tensor  # [B, L], token ids; 0 under the prefix and the padding
    question: Tensor  # [B, L], the question that a token belongs to
    choice: Tensor  # [B, L]
    evidence: Tensor  # [C, EVIDENCE_TOKENS], flat indices into [B, L]
    cues: Tensor  # [C], flat indices of the tokens that answer
    ends: Tensor  # [C], flat indices of the last token of each choice's question

    def fill(self, embed: nn.Module, scene: Tensor, evidence: Tensor) -> Tensor:
        """[B, L, D] from the words, `scene` [B, 56, D] and `evidence` [C, 8, D]."""
        inputs = torch.cat([scene, embed(self.words[:, SCENE_TOKENS:])], dim=1)
        return inputs.flatten(0, 1).index_copy(0, self.evidence.flatten(), evidence.flatten(0, 1)).view_as(inputs)


def pack(scenes: Sequence[Sequence[Tokenized]], cue: int) -> Packing:
    sequences, spans = [], []
    for row, questions in enumerate(scenes):
        tokens = [(0, TRUNK, TRUNK)] * SCENE_TOKENS
        for q, (question, choices) in enumerate(questions):
            tokens += [(word, q, TRUNK) for word in question]
            end = len(tokens) - 1
            for c, choice in enumerate(choices):
                branch = [*[0] * EVIDENCE_TOKENS, *choice, cue]
                spans.append((row, end, len(tokens), len(tokens) + len(branch) - 1))
                tokens += [(word, q, c) for word in branch]
        sequences.append(torch.tensor(tokens))
    words, question_of, choice_of = pad_sequence(sequences, batch_first=True, padding_value=PADDING).unbind(-1)
    rows, ends, first, last = torch.tensor(spans).T
    offsets = rows * words.shape[1]
    evidence = (offsets + first)[:, None] + torch.arange(EVIDENCE_TOKENS)
    return Packing(words.clamp(min=0), question_of, choice_of, evidence, offsets + last, offsets + ends)
