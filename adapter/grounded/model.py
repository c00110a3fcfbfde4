"""The `grounded` model. `forward` is the whole path from a scene's worlds and a question to a verdict.

Shapes: C choices.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from accelerate.utils import send_to_device
from torch import Tensor

from physicsformer.adapter.grounded.collate import TextBatch, WorldsBatch, stack_text, stack_worlds
from physicsformer.adapter.grounded.packing import Packing, pack
from physicsformer.adapter.grounded.pointer_network import EFFECT, EVENT, REMOVED, Pointers
from physicsformer.adapter.grounded.projector import Grounding, Prefix, Projector
from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.tree_mask import visibility
from physicsformer.adapter.prefix_lm import AdapterConfig, Judged, Judgement, Judging, PrefixLM
from physicsformer.adapter.sequences import judge_in_sequences, tokenize
from physicsformer.data.questions.question import KINDS, Claim, Words
from physicsformer.inference.observation import Observed
from physicsformer.inference.worlds import Worlds, worlds_of
from physicsformer.model.encoder import PhysicsFormer


class Batch(NamedTuple):
    worlds: WorldsBatch
    text: TextBatch
    packing: Packing


class Output(NamedTuple):
    logits: Tensor  # [C], that each choice is correct
    negated: Tensor  # [C], that its question asks for what does not hold; only training uses it
    holds: Tensor  # [C], the adapter's own logit that the claim is true, before any "not"
    prefix: Prefix
    pointers: Pointers


class GroundedLM(PrefixLM[Worlds]):
    def __init__(self, encoder: PhysicsFormer, config: AdapterConfig, language: LanguageModel) -> None:
        super().__init__(encoder, config, language)
        self.grounding = Grounding(config, language.embeddings.shape[1])
        self.projector = Projector(config, language.typical_inputs())

    def forward(self, batch: Batch, zero_prefix: bool = False) -> Output:
        (worlds, text, packing), language = batch, self.language
        # Which objects does each choice name, and does its event hold in the world that the question asks about?
        pointers, events = self.grounding(worlds, text, language.embeddings)
        # That, and the scene, become 64 tokens among the words.
        prefix = self.projector(worlds, events)
        inputs = packing.fill(language.embed, *(0 * part if zero_prefix else part for part in prefix))
        # The language model reads each choice alone, applies any "not", and says yes or no.
        hidden = language(inputs, visibility(packing.question, packing.choice), torch.cat([packing.cues, packing.ends]))
        logits, negated = language.verdicts(hidden).chunk(2)
        return Output(logits, negated, events.holds, prefix, pointers)

    def collate(self, worlds: Sequence[Worlds], questions: Sequence[Sequence[Words]]) -> Batch:
        tokens = tokenize(self.language, questions)
        return Batch(stack_worlds(worlds), stack_text(tokens), pack(tokens, self.language.cue))

    def encode(self, observed: Sequence[Observed]) -> list[Worlds]:
        return [worlds.apart() for worlds in worlds_of(self.encoder, observed)]

    def logits(self, encodings: Sequence[Worlds], questions: Sequence[Sequence[Words]]) -> Tensor:
        return self(send_to_device(self.collate(encodings, questions), self.device)).logits

    def prefixes(self, encodings: Sequence[Worlds], questions: Sequence[Sequence[Words]]) -> Tensor:
        worlds, text, _ = send_to_device(self.collate(encodings, questions), self.device)
        return self.projector(worlds, self.grounding(worlds, text, self.language.embeddings)[1]).seen_by(text.scene)

    @torch.no_grad()
    def judge(
        self, encodings: Sequence[Worlds], questions: Sequence[Sequence[Words]], how: Judging = Judging()
    ) -> Judged:
        """Each verdict is made alone."""

        def judge(worlds: list[Worlds], asked: list[list[Words]]) -> Iterator[Judgement]:
            return _judgements(self(send_to_device(self.collate(worlds, asked), self.device), how.zero_prefix))

        return judge_in_sequences(judge, self.language, encodings, questions)


def _judgements(output: Output) -> Iterator[Judgement]:
    probabilities = output.logits.cpu().double().sigmoid().tolist()
    objects, kinds = (logits.argmax(dim=-1).tolist() for logits in output.pointers)
    for probability, roles, k in zip(probabilities, objects, kinds, strict=True):
        claim = Claim(
            kind=KINDS[k],
            event=tuple(dict.fromkeys(roles[EVENT])),
            effect=tuple(dict.fromkeys(roles[EFFECT])) if KINDS[k] == "explanatory" else (),
            removed=roles[REMOVED] if KINDS[k] == "counterfactual" else None,
        )
        yield Judgement(round(probability, 6), claim)
