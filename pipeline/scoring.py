"""Putting a route to many scenes: predictions, and results where there are labels."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace

from physicsformer.core.errors import printable
from physicsformer.core.progress import progress
from physicsformer.core.provenance import provenance
from physicsformer.data.questions.question import Quiz
from physicsformer.eval.metrics import accuracies, calibration
from physicsformer.eval.results import JudgedScene, Results
from physicsformer.inference.observation import Protocol
from physicsformer.pipeline.forks import in_forks
from physicsformer.pipeline.question_sets import QuestionSet
from physicsformer.pipeline.routes.route import Route
from physicsformer.training.devices import processes
from physicsformer.training.distributed import shared

log = logging.getLogger(__name__)

FEWEST_FORKED = 6  # scenes
TURNS = 8  # batches for each fork, at least, so that all end at about the same time


def judge(route: Route, question_set: QuestionSet, forks: int = 1) -> Iterator[JudgedScene]:
    """Our own simulations are what the models were built for, so they get no warnings."""
    warned, first, judged = 0, "", _judged(route, question_set, question_set.protocol, forks)
    for scene in progress(judged, "answer", total=len(question_set), unit="scene"):
        warnings = () if question_set.data == "simulated" else scene.warnings
        warned += bool(warnings)
        first = first or "".join(f"scene {scene.scene_index}: {each}" for each in warnings[:1])
        yield replace(scene, warnings=warnings)
    if warned:
        log.warning("warning: %d of %d scenes have warnings, first %s", warned, len(question_set), printable(first))


def _judged(route: Route, scenes: Sequence[Quiz], protocol: Protocol, forks: int) -> Iterator[JudgedScene]:
    def work(batch: Sequence[Quiz]) -> Iterable[JudgedScene]:
        return route.judge(list(batch), protocol)

    if processes() > 1:  # they pool their answers after each batch
        for batch in _batches(scenes, route.scenes_per_batch * processes()):
            yield from shared(lambda share: list(work(share)), batch)
    elif forks > 1 and len(scenes) >= FEWEST_FORKED:
        yield from work(scenes[:1])  # which loads, once, all that the forks will need
        size = min(route.scenes_per_batch, math.ceil(len(scenes) / (TURNS * forks)))
        yield from in_forks(work, _batches(scenes[1:], size), forks)
    else:
        for batch in _batches(scenes, route.scenes_per_batch):
            yield from work(batch)


def _batches(scenes: Sequence[Quiz], size: int) -> list[Sequence[Quiz]]:
    return [scenes[start : start + size] for start in range(0, len(scenes), size)]


def evaluate(route: Route, question_set: QuestionSet, forks: int = 1) -> Results:
    marked, warnings, record = [], dict[str, list[int]](), route.parts.record
    for scene in judge(route, question_set, forks):
        marked += scene.marked()
        for warning in scene.warnings:
            warnings.setdefault(warning, []).append(scene.scene_index)
    return Results(
        data=question_set.data,
        source=question_set.source,
        split=question_set.split,
        route=route.name,
        protocol=question_set.protocol,
        adapter=record.adapter.kind,
        scorer=route.method.scorer,
        precision=route.method.precision,
        scenes=len(question_set),
        scenes_trained_on=trained_on(route, question_set),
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


def trained_on(route: Route, question_set: QuestionSet) -> int:
    """How many of these scenes' labels went into the route's training."""
    return 0 if question_set.data == "simulated" else len(set(question_set.indices) & set(route.method.labelled_scenes))
