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
from physicsformer.adapter.coupled import Judging
from physicsformer.core.provenance import provenance
from physicsformer.data.clevrer.folder import Split
from physicsformer.data.clevrer.tracks import Recording
from physicsformer.data.questions.question import Quiz
from physicsformer.data.scene import Scene
from physicsformer.eval import crowding
from physicsformer.eval.findings import About, Findings, Log
from physicsformer.eval.results import JudgedScene
from physicsformer.pipeline.evaluation import Subject
from physicsformer.pipeline.exams import Exam
from physicsformer.pipeline.scoring import Perceive, judge, trained_on

from physicsformer.model import PhysicsFormer
from physicsformer.observing import Observed, observe
from physicsformer.schedule import stream
from physicsformer.worlds import worlds_of

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Study:
    subject: Subject
    exam: Exam  # with whole clips under either protocol, since some analyses need them
    findings: Findings

    @classmethod
    def open(
        cls, subject: Subject, data: Path | None, recording: Recording, split: Split | None, out: Path | None
    ) -> "Study":
        whole = replace(subject, scoring=replace(subject.scoring, protocol="clip")).exam(data, recording, split)
        exam = replace(whole, protocol=subject.protocol)
        simulated = subject.config.heldout_episodes, subject.config.engine.name
        about = About(
            model=subject.config.preset,
            weights=_digest([subject.folder / saving.WEIGHTS]),
            adapter=subject.config.adapter.kind,
            scorer=subject.judging.scorer if subject.config.adapter.kind == "pooled" else "yes/no",
            precision=subject.scoring.precision,
            data=exam.data,
            source=data.resolve().name if data else exam.source,
            inputs=_digest(exam.inputs, repr(recording if data else simulated)),
            split=exam.split,
            protocol=exam.protocol,
            scenes=len(exam),
            scenes_trained_on=trained_on(subject.record, exam),
            seed=subject.config.seed,
        )
        return cls(subject, exam, Findings(out or subject.home("study", exam), about))

    @cached_property
    def encoder(self) -> PhysicsFormer:
        return saving.load_encoder(self.subject.folder)

    def part(self, name: str, shape: type[T], compute: Callable[[], T]) -> T:
        def announced() -> T:
            log.info("Computing %s", name)
            return compute()

        return self.findings.ensure(name, shape, announced, asdict(provenance()))

    def answers(self, exam: Exam | None = None, perceive: Perceive | None = None, zero_prefix: bool = False) -> Log:
        how = Judging(self.subject.judging.scorer, zero_prefix)
        return marked(
            judge(self.subject.model, self.exam if exam is None else exam, how, perceive or self.seeing(exam=exam))
        )

    def seeing(self, change: Callable[[Observed], Observed] = lambda seen: seen, exam: Exam | None = None) -> Perceive:
        """Perceiving, with a `change` to what is observed."""
        model, protocol = self.subject.model, (self.exam if exam is None else exam).protocol
        return lambda quizzes: model.perceive([change(observe(model.encoder, q.scene, protocol)) for q in quizzes])

    def observed(self, quiz: Quiz) -> Observed:
        return observe(self.encoder, quiz.scene, self.exam.protocol)

    def sample(self, scenes: int) -> list[Quiz]:
        return [self.exam[k] for k in np.sort(stream(0, "sample").permutation(len(self.exam))[:scenes]).tolist()]

    def with_scenes(self, change: Callable[[Scene, int], Scene]) -> Exam:
        """The same questions, on scenes changed. `change` is also given a scene's place in the exam."""
        places = {index: k for k, index in enumerate(self.exam.indices)}
        return replace(
            self.exam, read=lambda i: replace(quiz := self.exam.read(i), scene=change(quiz.scene, places[i]))
        )

    @torch.no_grad()
    def crowded(self, quizzes: Sequence[Quiz], count: int) -> list[Quiz]:
        observed = [observe(self.encoder, quiz.scene, "clip") for quiz in quizzes]
        reached: list[Any] = [np.zeros((0, 2))] * len(quizzes)
        if self.encoder.knows_table:
            reached = [worlds.positions[..., :2].numpy() for worlds in worlds_of(self.encoder, observed)]
        return [
            crowding.crowd(quiz, seen, places, count, stream(0, "crowd", quiz.scene_index % 2**32))
            for quiz, seen, places in zip(quizzes, observed, reached, strict=True)
        ]


def marked(scenes: Iterable[JudgedScene]) -> Log:
    return [question for scene in scenes for question in scene.marked()]


def _digest(files: Iterable[Path], more: str = "") -> str:
    digest = hashlib.sha256(more.encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
