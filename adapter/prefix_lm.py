"""What the three adapters share: a frozen encoder, a language model, and one way to put questions to them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from physicsformer.adapter.language.model import LanguageModel
from physicsformer.core.config import Config
from physicsformer.data.questions.question import Claim, Words
from physicsformer.data.scene import Scene
from physicsformer.inference.observation import Observed, Protocol, observe
from physicsformer.model.encoder import PhysicsFormer

PREFIX_TOKENS = 64

Encoding = TypeVar("Encoding")  # what an adapter takes from the encoder, for one scene
AdapterKind = Literal["scene", "grounded", "pooled"]
Scorer = Literal["generate", "likelihood"]


class SceneConfig(Config):
    width: PositiveInt = 32  # of the projector's event network
    layers: PositiveInt = 3  # the longest chain of causes that it can follow
    encoder_width: NonNegativeInt = 0  # of a user's own `SceneEncoder`; 0 for PhysicsFormer
    fact_width: NonNegativeInt = 0  # of the network that weighs a 3-D scene's facts; with 0, only the table is known
    pooled: bool = False  # a control: the tokens are all made from their mean, as the paper's are


class AdapterConfig(Config):
    kind: AdapterKind = "grounded"
    pointer_width: PositiveInt = 96
    width: int = Field(default=48, gt=0, multiple_of=4)
    layers: PositiveInt = 4  # the longest chain of causes that it can follow
    pooled_width: PositiveInt = 768  # this and the next are `pooled`'s sizes; the three above are `grounded`'s
    pooled_tokens: NonNegativeInt = PREFIX_TOKENS  # with 0, the language model gets the words alone
    scene: SceneConfig = SceneConfig()


@dataclass(frozen=True)
class Judging:
    scorer: Scorer = "generate"  # `pooled` has two; `grounded` always gives each choice a yes/no logit
    zero_prefix: bool = False  # the paper's control


@dataclass(frozen=True)
class Judgement:
    probability: float  # that the choice is correct, from the language model
    claim: Claim | None = None  # what the `grounded` adapter took the words to mean
    generated: str | None = None  # what the generating scorer wrote

    @property
    def correct(self) -> bool:
        return self.probability > 0.5


Judged = list[list[list[Judgement]]]  # by scene, question and choice


class PrefixLM(nn.Module, ABC, Generic[Encoding]):
    protocols: tuple[Protocol, ...] = ("clip", "frame")

    def __init__(self, encoder: PhysicsFormer, config: AdapterConfig, language: LanguageModel) -> None:
        super().__init__()
        self.config, self.encoder, self.language = config, encoder.requires_grad_(False).eval(), language
        self.merged: list[dict[str, Tensor]] = []  # the LoRAs now inside the language model, in order
        self.tuned = False  # whether all its weights were trained

    @property
    def device(self) -> torch.device:
        return self.encoder.device

    def train(self, mode: bool = True) -> "PrefixLM[Encoding]":
        super().train(mode)
        self.encoder.eval()
        return self

    @torch.no_grad()
    def answer(
        self,
        scenes: Sequence[Scene],
        questions: Sequence[Sequence[Words]],
        protocol: Protocol,
        how: Judging = Judging(),
    ) -> tuple[list[Encoding], Judged]:
        """Each scene's questions. The model is given nothing else: no type, program or label."""
        encodings = self.encode_scenes(scenes, protocol)
        return encodings, self.judge(encodings, questions, how)

    def encode_scenes(self, scenes: Sequence[Scene], protocol: Protocol) -> list[Encoding]:
        return self.encode([observe(self.encoder, scene, protocol) for scene in scenes])

    @abstractmethod
    def encode(self, observed: Sequence[Observed]) -> list[Encoding]: ...

    @abstractmethod
    def judge(
        self, encodings: Sequence[Encoding], questions: Sequence[Sequence[Words]], how: Judging = Judging()
    ) -> Judged: ...

    @abstractmethod
    def logits(self, encodings: Sequence[Encoding], questions: Sequence[Sequence[Words]]) -> Tensor:
        """That each choice is correct, in one batch and with gradients."""

    @abstractmethod
    def prefixes(self, encodings: Sequence[Encoding], questions: Sequence[Sequence[Words]]) -> Tensor:
        """The 64 tokens that each choice sees, flattened."""


def by_length(lengths: Sequence[int], device: torch.device, tokens: int = 1024) -> Iterator[list[int]]:
    """Indices in batches of like lengths, so that little is padding, and of about `tokens` in all on a CPU."""
    budget = tokens if device.type == "cpu" else 16 * tokens
    batch: list[int] = []
    for k in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[k] > budget:
            yield batch
            batch = []
        batch.append(k)
    if batch:
        yield batch
