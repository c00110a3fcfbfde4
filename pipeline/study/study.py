"""One model under study on one set of questions, and the ways that analyses put it to them."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from physicsformer.adapter import saving
from physicsformer.adapter.prefix_lm import Judging
from physicsformer.core.migrations import flags_as_digested
from physicsformer.core.provenance import provenance
from physicsformer.data.questions.question import Quiz
from physicsformer.data.readers.folder import Split
from physicsformer.data.readers.tracks import Recording
from physicsformer.data.scene import Scene
from physicsformer.eval.analysis import distractors
from physicsformer.eval.analysis.findings import About, Findings, Log
from physicsformer.eval.results import JudgedScene
from physicsformer.inference.observation import Observed, observe
from physicsformer.inference.worlds import worlds_of
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.pipeline.evaluation import Subject
from physicsformer.pipeline.question_sets import QuestionSet
from physicsformer.pipeline.routes.prefix import Encode, PrefixRoute
from physicsformer.pipeline.scoring import judge, trained_on
from physicsformer.training.seeding import stream

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Study:
    subject: Subject
    question_set: QuestionSet  # with whole clips under either protocol, since some analyses need them
    findings: Findings

    @classmethod
    def open(
        cls, subject: Subject, data: Path | None, recording: Recording, split: Split | None, out: Path | None
    ) -> "Study":
        whole_clips = replace(subject.scoring, protocol="clip", route=subject.route)
        whole = replace(subject, scoring=whole_clips).question_set(data, recording, split)
        subject = subject.suited_to(whole)
        question_set = replace(whole, protocol=subject.protocol)
        simulated = subject.config.heldout_episodes, subject.config.engine.name
        about = About(
            model=subject.config.preset,
            weights=_digest(_weights(subject)),
            adapter=subject.config.adapter.kind,
            scorer=subject.judging.scorer if subject.config.adapter.kind == "pooled" else "yes/no",
            precision=subject.scoring.precision,
            data=question_set.data,
            source=data.resolve().name if data else question_set.source,
            inputs=_digest(question_set.inputs, repr(recording if data else simulated)),
            split=question_set.split,
            protocol=question_set.protocol,
            scenes=len(question_set),
            scenes_trained_on=trained_on(subject.answerer, question_set),
            seed=subject.config.seed,
            route=subject.route,
            is_3d=question_set.is_3d,
        )
        former = _digest(question_set.inputs, flags_as_digested(vars(recording))) if data else ""
        return cls(subject, question_set, Findings(out or subject.home("study", question_set), about, former))

    @cached_property
    def encoder(self) -> PhysicsFormer:
        if self.subject.route == "prefix":
            return self.subject.model.encoder
        return self.subject.parts.encoder

    def part(self, name: str, shape: type[T], compute: Callable[[], T]) -> T:
        def announced() -> T:
            log.info("Computing %s", name)
            return compute()

        return self.findings.ensure(name, shape, announced, asdict(provenance()))

    def answers(
        self, question_set: QuestionSet | None = None, encode: Encode | None = None, zero_prefix: bool = False
    ) -> Log:
        how = Judging(self.subject.judging.scorer, zero_prefix)
        route = PrefixRoute(self.subject.parts, how, encode or self.encoding(question_set=question_set))
        return marked(judge(route, self.question_set if question_set is None else question_set))

    def encoding(
        self, change: Callable[[Observed], Observed] = lambda seen: seen, question_set: QuestionSet | None = None
    ) -> Encode:
        """Encoding, with a `change` to what is observed. By default the scenes are the study's own."""
        model = self.subject.model

        def observed(quiz: Quiz) -> Observed:
            if question_set is None:
                return self.observed(quiz)
            return observe(model.encoder, quiz.scene, question_set.protocol)

        return lambda quizzes: model.encode([change(observed(quiz)) for quiz in quizzes])

    def observed(self, quiz: Quiz) -> Observed:
        """Of one of the study's own scenes, unchanged. Many analyses start from it, so it is kept."""
        if quiz.scene_index not in self._observed:
            self._observed[quiz.scene_index] = observe(self.encoder, quiz.scene, self.question_set.protocol)
        return self._observed[quiz.scene_index]

    @cached_property
    def _observed(self) -> dict[int, Observed]:
        return {}

    def sample(self, scenes: int) -> list[Quiz]:
        return [
            self.question_set[k]
            for k in np.sort(stream(0, "sample").permutation(len(self.question_set))[:scenes]).tolist()
        ]

    def with_scenes(self, change: Callable[[Scene, int], Scene]) -> QuestionSet:
        """The same questions, on scenes changed. `change` is also given a scene's place in the set."""
        places = {index: k for k, index in enumerate(self.question_set.indices)}
        return replace(
            self.question_set,
            read=lambda i: replace(quiz := self.question_set.read(i), scene=change(quiz.scene, places[i])),
        )

    @torch.no_grad()
    def crowded(self, quizzes: Sequence[Quiz], count: int) -> list[Quiz]:
        observed = [observe(self.encoder, quiz.scene, "clip") for quiz in quizzes]
        reached: list[Any] = [np.zeros((0, 2))] * len(quizzes)
        if self.encoder.knows_table:
            reached = [worlds.positions[..., :2].numpy() for worlds in worlds_of(self.encoder, observed)]
        return [
            distractors.crowd(quiz, seen, places, count, stream(0, "crowd", quiz.scene_index % 2**32))
            for quiz, seen, places in zip(quizzes, observed, reached, strict=True)
        ]


def marked(scenes: Iterable[JudgedScene]) -> Log:
    return [question for scene in scenes for question in scene.marked()]


def _weights(subject: Subject) -> list[Path]:
    more = [*subject.folder.glob("flat.*"), *subject.folder.glob("reader.*")] if subject.route == "query" else []
    return [subject.folder / saving.WEIGHTS, *sorted(more)]


def _digest(files: Iterable[Path], more: str = "") -> str:
    digest = hashlib.sha256(more.encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
