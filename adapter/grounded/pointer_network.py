"""Reference resolution: which objects the words name, in which roles, and what kind of claim they make.

An LSTM gives each word a weight in each role. What a word says of an object's looks comes from its
embedding alone, so "cyan" means the same in any sentence.

Shapes: C choices, L tokens, N objects.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from physicsformer.adapter.grounded.collate import TextBatch, WorldsBatch
from physicsformer.data import state
from physicsformer.data.questions.question import KINDS, Claim
from physicsformer.model.layers import MASK_VALUE

# An event takes two roles, for its objects in the order named. One of a single object points both at it.
EVENT, EFFECT, REMOVED, ROLES = slice(0, 2), slice(2, 4), 4, 5
UNUSED = -100  # the target of a role that a claim does not have; cross_entropy skips it


class Pointers(NamedTuple):
    objects: Tensor  # [C, ROLES, N], logits
    kind: Tensor  # [C, len(KINDS)], logits


def role_targets(claim: Claim) -> list[int]:
    effect = claim.effect or (UNUSED,)
    return [claim.event[0], claim.event[-1], effect[0], effect[-1], UNUSED if claim.removed is None else claim.removed]


class PointerNetwork(nn.Module):
    def __init__(self, language_width: int, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(
            nn.LayerNorm(language_width, elementwise_affine=False), nn.Linear(language_width, width)
        )
        self.looks = nn.Linear(width, state.APPEARANCE_SIZE)
        self.part = nn.Embedding(3, width)
        self.forwards, self.backwards = (nn.LSTM(width, width, batch_first=True) for _ in range(2))
        self.roles = nn.Sequential(nn.Linear(2 * width, width), nn.SiLU(), nn.Linear(width, ROLES))
        self.kind = nn.Linear(2 * width, len(KINDS))

    def forward(self, text: TextBatch, worlds: WorldsBatch, embeddings: Tensor) -> Pointers:
        vocabulary, words = text.words.unique(return_inverse=True)
        meanings, real = self.project(embeddings[vocabulary])[words], (text.part > 0)[..., None]
        context = self._read(meanings + self.part(text.part), real.sum(dim=1))
        wanted = (self.roles(context).sigmoid() * real).mT @ self.looks(meanings)
        objects = wanted @ worlds.appearance[text.scene].mT
        kind = self.kind(context.masked_fill(~real, -1).amax(dim=1))
        return Pointers(objects.masked_fill(~worlds.present[text.scene, None], MASK_VALUE), kind)

    def _read(self, x: Tensor, lengths: Tensor) -> Tensor:
        """Both directions, with the padding last in each, where it changes nothing."""
        places = torch.arange(x.shape[1], device=x.device)
        flip = torch.where(places < lengths, lengths - 1 - places, places)[..., None].expand_as(x)
        ahead = self.forwards(x)[0]
        return torch.cat([ahead, self.backwards((x + ahead).gather(1, flip))[0].gather(1, flip)], dim=-1)
