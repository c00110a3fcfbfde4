"""Putting a model to many scenes: predictions, and results where there are labels."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import torch

from physicsformer.adapter import saving
from physicsformer.adapter.prefix_lm import Judging, PrefixLM
from physicsformer.core.progress import progress
from physicsformer.core.provenance import provenance
from physicsformer.data.questions.question import Quiz
from physicsformer.eval.metrics import accuracies, calibration
from physicsformer.eval.results import JudgedScene, Results
from physicsformer.inference.distribution_shift import shift_warnings
from physicsformer.inference.worlds import SCENES_PER_BATCH, Worlds
from physicsformer.pipeline.question_sets import QuestionSet
from physicsformer.pipeline.routes.query import QueryRoute
from physicsformer.pipeline.routes.query_scoring import judge_quizzes
from physicsformer.training.devices import processes
from physicsformer.training.distributed import shared

log = logging.getLogger(__name__)

Answerer = PrefixLM[Any] | QueryRoute
Encode = Callable[[Sequence[Quiz]], list[Any]]  # a control puts its own in place of the model's

QUERIED_PER_BATCH = 32  # scenes whose questions are read together


def judge(
    model: Answerer,
    question_set: QuestionSet,
    how: Judging = Judging(),
    encode: Encode | None = None,
    label: str = "answer",
) -> list[JudgedScene]:
    return list(judge_each(model, question_set, how, encode, label))


def judge_each(
    model: Answerer,
    question_set: QuestionSet,
    how: Judging = Judging(),
    encode: Encode | None = None,
    label: str = "answer",
) -> Iterator[JudgedScene]:
    """A batch at a time. The model is given each scene and the words of its questions, and nothing else."""
    work: Callable[[list[Quiz]], Iterable[JudgedScene]]
    if isinstance(model, QueryRoute):
        work, size = partial(judge_quizzes, model), QUERIED_PER_BATCH * processes()
    else:
        work, size = partial(_by_prefix, model, question_set, how, encode), SCENES_PER_BATCH * processes()
    warned, first = 0, ""
    with progress(None, label, total=len(question_set), unit="scene") as bar:
        for start in range(0, len(question_set), size):
            batch = question_set[start : start + size]
            # Several processes pool their answers after each batch. One alone hands on each scene as it is done.
            for scene in shared(lambda share: list(work(list(share))), batch) if processes() > 1 else work(list(batch)):
                warned += bool(scene.warnings)
                first = first or "".join(f"scene {scene.scene_index}: {each}" for each in scene.warnings[:1])
                bar.update()
                yield scene
    if warned:
        log.warning("warning: %d of %d scenes have warnings, first %s", warned, len(question_set), first)


@torch.no_grad()
def _by_prefix(
    model: PrefixLM[Any], question_set: QuestionSet, how: Judging, encode: Encode | None, quizzes: list[Quiz]
) -> list[JudgedScene]:
    words = [[question.words() for question in quiz.questions] for quiz in quizzes]
    if not quizzes:
        return []
    if encode:
        judged = model.judge(encodings := encode(quizzes), words, how)
    else:
        encodings, judged = model.answer([quiz.scene for quiz in quizzes], words, question_set.protocol, how)

    def warnings(quiz: Quiz, encoding: object) -> list[str]:
        if encode or question_set.data == "simulated":
            return []
        worlds = encoding if isinstance(encoding, Worlds) and question_set.protocol == "clip" else None
        return [*quiz.scene.warnings, *(shift_warnings(quiz.scene, worlds) if quiz.scene.frames > 1 else ())]

    return [
        JudgedScene(quiz.scene_index, quiz.questions, judgements, warnings=warnings(quiz, encoding))
        for quiz, encoding, judgements in zip(quizzes, encodings, judged, strict=True)
    ]


def evaluate(
    model: Answerer, record: saving.ModelRecord, question_set: QuestionSet, how: Judging = Judging()
) -> Results:
    marked, warnings = [], dict[str, list[int]]()
    for scene in judge_each(model, question_set, how):
        marked += scene.marked()
        for warning in scene.warnings:
            warnings.setdefault(warning, []).append(scene.scene_index)
    by_query = isinstance(model, QueryRoute)
    return Results(
        data=question_set.data,
        source=question_set.source,
        split=question_set.split,
        route="query" if by_query else "prefix",
        protocol=question_set.protocol,
        adapter=record.adapter.kind,
        scorer=how.scorer if record.adapter.kind == "pooled" and not by_query else "yes/no",
        precision="float32" if isinstance(model, QueryRoute) else model.language.precision,
        scenes=len(question_set),
        scenes_trained_on=0 if by_query else trained_on(record, question_set),
        accuracy=accuracies(marked),
        open_accuracy=accuracies(marked, of_open=True),
        calibration=calibration(marked),
        warnings=warnings,
        seed=record.run["seed"],
        config=record.run,
        language_model={"name": record.language.name, "revision": record.language.revision},
        questions=marked,
        **asdict(provenance()),
    )


def trained_on(record: saving.ModelRecord, question_set: QuestionSet) -> int:
    """How many of these scenes' labels the prefix adapter was trained on."""
    return (
        0 if question_set.data == "simulated" else len(set(question_set.indices).intersection(record.labelled_scenes))
    )
