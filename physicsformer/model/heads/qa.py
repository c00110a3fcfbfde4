"""The head that answers the simulated questions of `data/questions/facts.py`.

Shapes: B scenes, Q questions in all.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.data.questions.facts import ANSWERS, TYPES, Sample
from physicsformer.model.trunk import Tokens, TrunkConfig


class QABatch(NamedTuple):
    """Each field is [Q]. A type that is about fewer than two objects has -1 for the rest."""

    scene: Tensor
    type: Tensor
    first: Tensor
    second: Tensor
    answer: Tensor


def collate_qa(samples: Sequence[Sequence[Sample]]) -> QABatch:
    """From the samples on each scene of a batch."""
    rows = [(b, s.type, *(*s.objects, -1, -1)[:2], s.answer) for b, scene in enumerate(samples) for s in scene]
    return QABatch(*torch.tensor(rows, dtype=torch.long).reshape(-1, 5).T)


class QAHead(nn.Module):
    def __init__(self, config: TrunkConfig) -> None:
        super().__init__()
        width = 2 * config.width
        self.read = nn.Linear(config.pooled_width + 2 * config.width + config.pair_width, width)
        self.types = nn.Embedding(len(TYPES), width)
        self.answers = nn.Parameter(torch.zeros(len(TYPES), width, ANSWERS))
        self.priors = nn.Parameter(torch.zeros(len(TYPES), ANSWERS))

    def forward(self, tokens: Tokens, queries: QABatch) -> Tensor:
        """Logits [Q, ANSWERS]."""
        scene, kind, a, b, _ = queries
        objects, pairs = tokens.objects[:, -1], tokens.pairs[:, -1]
        about = [(objects[scene, a], a), (objects[scene, b], b), (pairs[scene, a, b], b)]
        x = torch.cat([tokens.pooled()[scene], *(token * (index >= 0)[:, None] for token, index in about)], dim=-1)
        hidden = F.silu(self.read(x) + self.types(kind))
        return (hidden[:, None] @ self.answers[kind])[:, 0] + self.priors[kind]

    def loss(self, tokens: Tokens, queries: QABatch) -> Tensor:
        return F.cross_entropy(self(tokens, queries), queries.answer, reduction="sum") / max(len(queries.answer), 1)
