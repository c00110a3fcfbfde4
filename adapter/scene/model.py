"""The `scene` model. `prefix` and `read` are the whole path from a scene and a question to a verdict.

Shapes: B scenes, C choices, T = 64 tokens, D the language model's width.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from accelerate.utils import send_to_device
from torch import Tensor

from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.trace import Trace
from physicsformer.adapter.prefix_lm import AdapterConfig, Judged, Judgement, Judging, PrefixLM
from physicsformer.adapter.scene.features import (
    WORLD_FEATURES,
    SceneFeatures,
    features_of,
    own_features,
    stack_features,
)
from physicsformer.adapter.scene.packing import Packing, pack
from physicsformer.adapter.scene.projector import Prefix, Projector, used_length
from physicsformer.adapter.scene.spatial.beliefs import Beliefs, beliefs_of
from physicsformer.adapter.scene.spatial.fact_network import FactNetwork, cues_of
from physicsformer.adapter.sequences import judge_in_sequences, tokenize
from physicsformer.core.errors import UserError
from physicsformer.data.questions.question import Words
from physicsformer.data.scene import Scene
from physicsformer.inference.observation import Observed, Protocol
from physicsformer.inference.spatial.worlds import SpatialWorlds
from physicsformer.inference.worlds import worlds_of
from physicsformer.model.encoder import PhysicsFormer


class SceneLM(PrefixLM[SceneFeatures]):
    def __init__(self, encoder: PhysicsFormer, config: AdapterConfig, language: LanguageModel) -> None:
        super().__init__(encoder, config, language)
        features = config.scene.encoder_width or WORLD_FEATURES
        self.projector = Projector(config.scene, features, language.typical_inputs())
        self.facts = FactNetwork(config.scene.fact_width) if config.scene.fact_width else None
        self.own_encoder: Callable[[Scene], Any] | None = None  # a user's, in place of PhysicsFormer
        if config.scene.encoder_width:
            self.protocols = ("clip",)
        if not language.packs:
            raise UserError(
                f"the `scene` adapter needs a language model that obeys a mask, and {language.config.name} does not"
            )

    def encode_scenes(self, scenes: Sequence[Scene], protocol: Protocol) -> list[SceneFeatures]:
        if not self.own_encoder:
            return super().encode_scenes(scenes, protocol)
        if protocol not in self.protocols:
            raise UserError("a `SceneEncoder` is given the whole clip, so its model has no `frame` protocol")
        return [own_features(scene, self.own_encoder(scene), self.config.scene.encoder_width) for scene in scenes]

    def encode(self, observed: Sequence[Observed]) -> list[SceneFeatures]:
        if self.config.scene.encoder_width:
            raise UserError("this model reads a `SceneEncoder` of your own; load it in Python, with that one's `load`")
        return list(map(features_of, worlds_of(self.encoder, observed)))

    def prefix(self, scene: SceneFeatures) -> Prefix:
        """Of one scene, with B = 1. No question has been seen."""
        return self.projector(send_to_device(stack_features([scene]), self.device))

    def beliefs(self, worlds: SpatialWorlds) -> tuple[Beliefs, Tensor]:
        """Of a 3-D scene, with its objects' looks."""
        assert self.facts
        cues = send_to_device(cues_of(worlds), self.device)
        return beliefs_of(self.facts.logits(cues)), cues.looks

    def fact_prefix(self, beliefs: Beliefs, looks: Tensor) -> Tensor:
        """[T, D], of a 3-D scene."""
        slots = torch.arange(len(looks), device=self.device)
        return self.projector.with_facts(self.projector.null[None], beliefs, looks, slots)

    def read(self, prefix: Tensor, packing: Packing) -> Trace:
        """The language model on `prefix` [B, T, D] and the words. Nothing else reads them."""
        inputs = packing.fill(self.language.embed, prefix)
        return self.language.trace(inputs, packing.visible(), packing.positions, packing.cues)

    def pack(self, prefix: Tensor, questions: Sequence[Sequence[Words]]) -> Packing:
        packing = pack(used_length(prefix), tokenize(self.language, questions), self.language.cue)
        return send_to_device(packing, self.device)

    def verdicts(self, prefix: Tensor, questions: Sequence[Sequence[Words]]) -> Tensor:
        """[C], the logit of "yes" less that of "no" after each choice."""
        return self.language.verdicts(self.read(prefix, self.pack(prefix, questions)).output)

    def logits(self, encodings: Sequence[SceneFeatures], questions: Sequence[Sequence[Words]]) -> Tensor:
        return self.verdicts(torch.cat([self.prefix(scene).tokens for scene in encodings]), questions)

    def prefixes(self, encodings: Sequence[SceneFeatures], questions: Sequence[Sequence[Words]]) -> Tensor:
        choices = torch.tensor([sum(len(words.choices) for words in asked) for asked in questions], device=self.device)
        return torch.cat([self.prefix(scene).tokens.flatten(1) for scene in encodings]).repeat_interleave(choices, 0)

    @torch.no_grad()
    def judge(
        self, encodings: Sequence[SceneFeatures], questions: Sequence[Sequence[Words]], how: Judging = Judging()
    ) -> Judged:
        return self.judge_from([self.prefix(scene).tokens[0] * (not how.zero_prefix) for scene in encodings], questions)

    @torch.no_grad()
    def judge_from(self, prefixes: Sequence[Tensor], questions: Sequence[Sequence[Words]]) -> Judged:
        """From each scene's tokens [T, D] alone."""

        def judge(tokens: list[Tensor], asked: list[list[Words]]) -> Iterator[Judgement]:
            logits = self.verdicts(torch.stack(tokens).to(self.device), asked)
            return (Judgement(round(probability, 6)) for probability in logits.cpu().double().sigmoid().tolist())

        return judge_in_sequences(judge, self.language, prefixes, questions)
