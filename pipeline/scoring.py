"""Putting a model to many scenes: predictions, and results where there are labels."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import torch

from physicsformer.adapter import saving
from physicsformer.adapter.prefix_lm import Judging, PrefixLM
from physicsformer.core.progress import in_batches
from physicsformer.core.provenance import provenance
from physicsformer.data.questions.question import Quiz
from physicsformer.eval.metrics import accuracies
from physicsformer.eval.results import JudgedScene, Results
from physicsformer.inference.distribution_shift import shift_warnings
from physicsformer.inference.observation import observe
from physicsformer.inference.worlds import SCENES_PER_BATCH, Worlds
from physicsformer.pipeline.question_sets import QuestionSet
from physicsformer.training.distributed import shared

log = logging.getLogger(__name__)

Encode = Callable[[Sequence[Quiz]], list[Any]]  # a control puts its own in place of the model's


@torch.no_grad()
def judge(
    model: PrefixLM[Any],
    question_set: QuestionSet,
    how: Judging = Judging(),
    encode: Encode | None = None,
    label: str = "answer",
) -> list[JudgedScene]:
    """The model is given each scene and the words of its questions, and nothing else."""

    def as_it_is(quizzes: Sequence[Quiz]) -> list[Any]:
        return model.encode([observe(model.encoder, quiz.scene, question_set.protocol) for quiz in quizzes])

    def answer(part: Sequence[Quiz]) -> list[tuple[JudgedScene, list[str]]]:
        quizzes = list(part)
        encodings = (encode or as_it_is)(quizzes)
        judged = model.judge(encodings, [[question.words() for question in quiz.questions] for quiz in quizzes], how)
        wary = not encode and question_set.data != "simulated" and question_set.protocol == "clip"
        return [
            (
                JudgedScene(q.scene_index, q.questions, j),
                shift_warnings(q.scene, p) if wary and isinstance(p, Worlds) else [],
            )
            for q, p, j in zip(quizzes, encodings, judged, strict=True)
        ]

    answered = shared(lambda share: list(in_batches(answer, share, SCENES_PER_BATCH, label)), question_set)
    if doubts := [f"scene {scene.scene_index}: {found[0]}" for scene, found in answered if found]:
        log.warning(
            "warning: %d of %d scenes are unlike the training data, first %s", len(doubts), len(question_set), doubts[0]
        )
    return [scene for scene, _ in answered]


def evaluate(
    model: PrefixLM[Any], record: saving.ModelRecord, question_set: QuestionSet, how: Judging = Judging()
) -> Results:
    marked = [question for scene in judge(model, question_set, how) for question in scene.marked()]
    return Results(
        data=question_set.data,
        source=question_set.source,
        split=question_set.split,
        protocol=question_set.protocol,
        adapter=record.adapter.kind,
        scorer=how.scorer if record.adapter.kind == "pooled" else "yes/no",
        precision=model.language.precision,
        scenes=len(question_set),
        scenes_trained_on=trained_on(record, question_set),
        accuracy=accuracies(marked),
        seed=record.run["seed"],
        config=record.run,
        language_model={"name": record.language.name, "revision": record.language.revision},
        questions=marked,
        **asdict(provenance()),
    )


def trained_on(record: saving.ModelRecord, question_set: QuestionSet) -> int:
    """The exam's scenes whose labels the model saw."""
    return (
        0 if question_set.data == "simulated" else len(set(question_set.indices).intersection(record.labelled_scenes))
    )
