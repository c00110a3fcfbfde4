"""Putting a route to many scenes: predictions, and results where there are labels."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial

from physicsformer.core.progress import progress
from physicsformer.core.provenance import provenance
from physicsformer.eval.metrics import accuracies, calibration
from physicsformer.eval.results import JudgedScene, Results
from physicsformer.pipeline.question_sets import QuestionSet
from physicsformer.pipeline.routes.route import Route
from physicsformer.training.devices import processes
from physicsformer.training.distributed import shared

log = logging.getLogger(__name__)


def judge(route: Route, question_set: QuestionSet) -> Iterator[JudgedScene]:
    """A batch at a time. Our own simulations are what the models were built for, so they get no warnings."""
    work, size = partial(route.judge, protocol=question_set.protocol), route.scenes_per_batch * processes()
    warned, first = 0, ""
    with progress(None, "answer", total=len(question_set), unit="scene") as bar:
        for start in range(0, len(question_set), size):
            batch = question_set[start : start + size]
            # Several processes pool their answers after each batch. One alone hands on each scene as it is done.
            for scene in shared(lambda share: list(work(list(share))), batch) if processes() > 1 else work(list(batch)):
                warnings = () if question_set.data == "simulated" else scene.warnings
                warned += bool(warnings)
                first = first or "".join(f"scene {scene.scene_index}: {each}" for each in warnings[:1])
                bar.update()
                yield replace(scene, warnings=warnings)
    if warned:
        log.warning("warning: %d of %d scenes have warnings, first %s", warned, len(question_set), first)


def evaluate(route: Route, question_set: QuestionSet) -> Results:
    marked, warnings, record = [], dict[str, list[int]](), route.parts.record
    for scene in judge(route, question_set):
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
