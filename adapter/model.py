"""The whole model: PhysicsFormer, the adapter and the language model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from accelerate.utils import send_to_device
from physicsformer.adapter.batch import TextBatch, WorldsBatch, stack_text, stack_worlds, tokenize
from physicsformer.adapter.grounded import AdapterConfig, Grounding, Prefix, Projector
from physicsformer.adapter.language import LanguageModel
from physicsformer.adapter.packing import Packing, pack
from physicsformer.adapter.pointing import EFFECT, EVENT, REMOVED, Pointers
from physicsformer.data.questions.question import KINDS, Claim, Words
from torch import Tensor, nn

from physicsformer.model import PhysicsFormer
from physicsformer.worlds import Worlds

CHOICES_PER_SEQUENCE = 48  # attention is quadratic, so a scene with more gets several sequences
SEQUENCES_PER_BATCH = 4


class Batch(NamedTuple):
    worlds: WorldsBatch
    text: TextBatch
    packing: Packing


class Output(NamedTuple):
    logits: Tensor  # [C], that each choice is correct
    negated: Tensor  # [C], that its question asks for what does not hold; only training uses it
    prefix: Prefix
    pointers: Pointers


@dataclass(frozen=True)
class Judgement:
    probability: float  # that the choice is correct, from the language model
    claim: Claim  # what the adapter took the words to mean

    @property
    def correct(self) -> bool:
        return self.probability > 0.5


class GroundedLM(nn.Module):
    def __init__(self, encoder: PhysicsFormer, config: AdapterConfig, language: LanguageModel) -> None:
        super().__init__()
        self.config = config
        self.encoder = encoder.requires_grad_(False)
        self.grounding = Grounding(config, language.embeddings.shape[1])
        self.projector = Projector(config, encoder.config.trunk.width, language.embeddings)
        self.language = language
        self.merged: list[dict[str, Tensor]] = []  # the LoRAs now inside the language model, in order

    def forward(self, batch: Batch) -> Output:
        embeddings, packing = self.language.embeddings, batch.packing
        pointers, evidence = self.grounding(batch.worlds, batch.text, embeddings)
        prefix = self.projector(batch.worlds, evidence)
        inputs = packing.fill(embeddings, prefix.scene, prefix.evidence)
        places = torch.stack([packing.cues, packing.ends])
        logits, negated = self.language(inputs, packing.mask(inputs.dtype), packing.positions, places)
        return Output(logits, negated, prefix, pointers)

    def collate(self, worlds: Sequence[Worlds], questions: Sequence[Sequence[Words]]) -> Batch:
        tokens = tokenize(self.language, questions)
        return Batch(stack_worlds(worlds), stack_text(tokens), pack(tokens, self.language.cue))

    @torch.no_grad()
    def judge(self, worlds: Sequence[Worlds], questions: Sequence[Sequence[Words]]) -> list[list[list[Judgement]]]:
        """For each scene, question and choice. Each verdict is made alone."""
        sequences = [(w, part) for w, asked in zip(worlds, questions, strict=True) for part in _sequences(asked)]
        by_size = sorted(range(len(sequences)), key=lambda k: _choices(sequences[k][1]))  # so that little is padding
        judged: dict[int, list[Judgement]] = {}
        for start in range(0, len(by_size), SEQUENCES_PER_BATCH):
            members = by_size[start : start + SEQUENCES_PER_BATCH]
            batch = self.collate([sequences[k][0] for k in members], [sequences[k][1] for k in members])
            judgements = _judgements(self(send_to_device(batch, self.language.embeddings.device)))
            judged |= {k: [next(judgements) for _ in range(_choices(sequences[k][1]))] for k in members}
        in_order = (judgement for k in range(len(sequences)) for judgement in judged[k])
        return [[[next(in_order) for _ in words.choices] for words in asked] for asked in questions]


def _choices(questions: Sequence[Words]) -> int:
    return sum(len(words.choices) for words in questions)


def _sequences(questions: Sequence[Words]) -> list[list[Words]]:
    sequences: list[list[Words]] = []
    for words in questions:
        for start in range(0, len(words.choices), CHOICES_PER_SEQUENCE):
            part = Words(words.question, words.choices[start : start + CHOICES_PER_SEQUENCE])
            if not sequences or _choices([*sequences[-1], part]) > CHOICES_PER_SEQUENCE:
                sequences.append([])
            sequences[-1].append(part)
    return sequences


def _judgements(output: Output) -> Iterator[Judgement]:
    probabilities = output.logits.double().sigmoid().tolist()
    objects, kinds = (logits.argmax(dim=-1).tolist() for logits in output.pointers)
    for probability, roles, k in zip(probabilities, objects, kinds, strict=True):
        claim = Claim(
            kind=KINDS[k],
            event=tuple(dict.fromkeys(roles[EVENT])),
            effect=tuple(dict.fromkeys(roles[EFFECT])) if KINDS[k] == "explanatory" else (),
            removed=roles[REMOVED] if KINDS[k] == "counterfactual" else None,
        )
        yield Judgement(round(probability, 6), claim)
