"""The `grounded` adapter: 56 prefix tokens for the scene, and 8 of evidence for each choice.

Shapes: B scenes, C choices, D the language model's width.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from physicsformer.adapter.grounded.collate import TextBatch, WorldsBatch
from physicsformer.adapter.grounded.event_network import EventFeatures, EventNetwork, pair_slots
from physicsformer.adapter.grounded.packing import EVIDENCE_TOKENS, SCENE_TOKENS
from physicsformer.adapter.grounded.pointer_network import PointerNetwork, Pointers
from physicsformer.adapter.prefix_lm import AdapterConfig
from physicsformer.data import state
from physicsformer.model.layers import mlp
from physicsformer.model.pair_events import EVENT_FEATURES, event_features


class Prefix(NamedTuple):
    scene: Tensor  # [B, 56, D]
    evidence: Tensor  # [C, 8, D]

    def seen_by(self, scene: Tensor) -> Tensor:
        """[C, 64 D], all that each choice sees, given the index [C] of its scene."""
        return torch.cat([self.scene[scene], self.evidence], dim=1).flatten(1)


class Grounding(nn.Module):
    """The pointer network and the event network. They need only the language model's word embeddings."""

    def __init__(self, config: AdapterConfig, language_width: int) -> None:
        super().__init__()
        self.pointer = PointerNetwork(language_width, config.pointer_width)
        self.events = EventNetwork(config.width, config.layers)

    def forward(self, worlds: WorldsBatch, text: TextBatch, embeddings: Tensor) -> tuple[Pointers, EventFeatures]:
        pointers = self.pointer(text, worlds, embeddings)
        return pointers, self.events(pointers, worlds, text.scene)


class Projector(nn.Module):
    """Turns worlds and evidence into tokens of the size of the language model's own."""

    scale: Tensor

    def __init__(self, config: AdapterConfig, embeddings: Tensor) -> None:
        super().__init__()
        width, language_width = config.width, embeddings.shape[1]
        self.register_buffer("scale", embeddings.std())
        self.objects = mlp(state.APPEARANCE_SIZE + 4, width, width)
        self.pairs = mlp(width + 2 * EVENT_FEATURES, width, width)
        self.queries = nn.Parameter(torch.randn(SCENE_TOKENS, width))
        self.attention = nn.MultiheadAttention(width, num_heads=4, batch_first=True)
        self.scene = nn.Sequential(nn.RMSNorm(width), nn.Linear(width, language_width))
        self.detail = nn.Linear(width, 2)
        self.evidence = nn.Linear(4, EVIDENCE_TOKENS * language_width)
        nn.init.zeros_(self.detail.weight)

    def forward(self, worlds: WorldsBatch, evidence: EventFeatures) -> Prefix:
        return Prefix(self.scene_tokens(worlds), self.evidence_tokens(evidence))

    def scene_tokens(self, worlds: WorldsBatch) -> Tensor:
        i, j = pair_slots(worlds)
        objects = self.objects(torch.cat([worlds.appearance, worlds.motion.asinh()], dim=-1))
        pair_events = [event_features(world[:, i, j]) for world in (worlds.clip, worlds.future)]
        pairs = self.pairs(torch.cat([objects[:, i] + objects[:, j], *pair_events], dim=-1))
        queries, absent = self.queries.expand(len(pairs), -1, -1), ~(worlds.present[:, i] & worlds.present[:, j])
        return self.scale * self.scene(queries + self.attention(queries, pairs, pairs, absent, need_weights=False)[0])

    def evidence_tokens(self, evidence: EventFeatures) -> Tensor:
        # Whether the claim holds comes twice: sharply for the verdict, and gently so that sure choices still rank.
        holds = (evidence.holds[:, None] / evidence.holds.new_tensor([2, 6])).tanh()
        tokens = self.evidence(torch.cat([2 * holds, 0.1 * self.detail(evidence.features)], dim=-1))
        return self.scale * tokens.unflatten(-1, (EVIDENCE_TOKENS, -1))
