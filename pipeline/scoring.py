"""Putting a model to many scenes: predictions, and results where there are labels."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import torch
from physicsformer.adapter import saving
from physicsformer.adapter.coupled import CoupledLM, Judging
from physicsformer.core.progress import in_batches
from physicsformer.core.provenance import provenance
from physicsformer.data.questions.question import Quiz
from physicsformer.eval.metrics import accuracies
from physicsformer.eval.results import JudgedScene, Results
from physicsformer.pipeline.exams import Exam

from physicsformer.cautions import cautions
from physicsformer.observing import observe
from physicsformer.processes import shared
from physicsformer.worlds import SCENES_PER_BATCH, Worlds

log = logging.getLogger(__name__)

Perceive = Callable[[Sequence[Quiz]], list[Any]]  # a control puts its own in place of the model's


@torch.no_grad()
def judge(
    model: CoupledLM[Any], exam: Exam, how: Judging = Judging(), perceive: Perceive | None = None, label: str = "answer"
) -> list[JudgedScene]:
    """The model is given each scene and the words of its questions, and nothing else."""

    def as_it_is(quizzes: Sequence[Quiz]) -> list[Any]:
        return model.perceive([observe(model.encoder, quiz.scene, exam.protocol) for quiz in quizzes])

    def answer(part: Sequence[Quiz]) -> list[tuple[JudgedScene, list[str]]]:
        quizzes = list(part)
        percepts = (perceive or as_it_is)(quizzes)
        judged = model.judge(percepts, [[question.words() for question in quiz.questions] for quiz in quizzes], how)
        wary = not perceive and exam.data != "simulated" and exam.protocol == "clip"
        return [
            (JudgedScene(q.scene_index, q.questions, j), cautions(q.scene, p) if wary and isinstance(p, Worlds) else [])
            for q, p, j in zip(quizzes, percepts, judged, strict=True)
        ]

    answered = shared(lambda share: list(in_batches(answer, share, SCENES_PER_BATCH, label)), exam)
    if doubts := [f"scene {scene.scene_index}: {found[0]}" for scene, found in answered if found]:
        log.warning(
            "warning: %d of %d scenes are unlike the training data, first %s", len(doubts), len(exam), doubts[0]
        )
    return [scene for scene, _ in answered]


def evaluate(model: CoupledLM[Any], record: saving.ModelRecord, exam: Exam, how: Judging = Judging()) -> Results:
    marked = [question for scene in judge(model, exam, how) for question in scene.marked()]
    return Results(
        data=exam.data,
        source=exam.source,
        split=exam.split,
        protocol=exam.protocol,
        adapter=record.adapter.kind,
        scorer=how.scorer if record.adapter.kind == "pooled" else "yes/no",
        precision=model.language.precision,
        scenes=len(exam),
        scenes_trained_on=trained_on(record, exam),
        accuracy=accuracies(marked),
        seed=record.run["seed"],
        config=record.run,
        language_model={"name": record.language.name, "revision": record.language.revision},
        questions=marked,
        **asdict(provenance()),
    )


def trained_on(record: saving.ModelRecord, exam: Exam) -> int:
    """The exam's scenes whose labels the model saw."""
    return 0 if exam.data == "simulated" else len(set(exam.indices).intersection(record.labelled_scenes))
