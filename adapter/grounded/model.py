"""The `grounded` model. `answer` and `forward` are the whole path from a scene and a question to a verdict.

Shapes: C choices.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from accelerate.utils import send_to_device
from torch import Tensor

from physicsformer.adapter.grounded.collate import TextBatch, WorldsBatch, stack_text, stack_worlds, tokenize
from physicsformer.adapter.grounded.packing import SCENE_TOKENS, Packing, pack, tree_length
from physicsformer.adapter.grounded.pointer_network import EFFECT, EVENT, REMOVED, Pointers
from physicsformer.adapter.grounded.projector import Grounding, Prefix, Projector
from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.tree_mask import visibility
from physicsformer.adapter.prefix_lm import AdapterConfig, Judged, Judgement, Judging, PrefixLM, by_length
from physicsformer.core.progress import progress
from physicsformer.data.questions.question import KINDS, Claim, Words
from physicsformer.data.scene import Scene
from physicsformer.inference.observation import Observed, Protocol, observe
from physicsformer.inference.worlds import Worlds, worlds_of
from physicsformer.model.encoder import PhysicsFormer

CHOICES_PER_SEQUENCE = 48  # attention is quadratic, so a scene with more gets several sequences
CHARACTERS_PER_SEQUENCE = 3000  # of its choices, for the same reason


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

    @torch.no_grad()
    def answer(
        self,
        scenes: Sequence[Scene],
        questions: Sequence[Sequence[Words]],
        protocol: Protocol,
        how: Judging = Judging(),
    ) -> tuple[list[Worlds], Judged]:
        observed = [observe(self.encoder, scene, protocol) for scene in scenes]  # detect contacts, estimate states
        worlds = worlds_of(self.encoder, observed)  # roll out the future, and the clip without each object
        return worlds, self.judge(worlds, questions, how)  # `forward`, in batches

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
        return worlds_of(self.encoder, observed)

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
        sequences = [(w, part) for w, asked in zip(encodings, questions, strict=True) for part in _sequences(asked)]
        lengths = [
            SCENE_TOKENS + sum(map(tree_length, asked)) for asked in tokenize(self.language, [s[1] for s in sequences])
        ]
        judged: dict[int, list[Judgement]] = {}
        for members in progress(list(by_length(lengths, self.device)), "judge", unit="batch", leave=False):
            batch = self.collate([sequences[k][0] for k in members], [sequences[k][1] for k in members])
            judgements = _judgements(self(send_to_device(batch, self.device), how.zero_prefix))
            judged |= {k: [next(judgements) for _ in range(_choices(sequences[k][1]))] for k in members}
        in_order = (judgement for k in range(len(sequences)) for judgement in judged[k])
        return [[[next(in_order) for _ in words.choices] for words in asked] for asked in questions]


def _choices(questions: Sequence[Words]) -> int:
    return sum(len(words.choices) for words in questions)


def _sequences(questions: Sequence[Words]) -> list[list[Words]]:
    """A scene's questions in parts that each fit one sequence. A question is cut only if it does not fit alone."""

    def fit(asked: Sequence[Words]) -> bool:
        characters = sum(len(choice) for words in asked for choice in words.choices)
        return _choices(asked) <= CHOICES_PER_SEQUENCE and characters <= CHARACTERS_PER_SEQUENCE

    def parts(words: Words) -> list[Words]:
        if fit([words]) or not (half := len(words.choices) // 2):
            return [words]
        return parts(Words(words.question, words.choices[:half])) + parts(Words(words.question, words.choices[half:]))

    sequences: list[list[Words]] = []
    for part in (part for words in questions if words.choices for part in parts(words)):
        if not sequences or not fit([*sequences[-1], part]):
            sequences.append([])
        sequences[-1].append(part)
    return sequences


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
