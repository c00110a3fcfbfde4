"""What `ablate` computes on the query route. Every condition keeps the reader, and changes the physics."""

from collections.abc import Callable
from functools import partial
from typing import Any

from physicsformer.core.files import read_json
from physicsformer.eval.analysis import controls
from physicsformer.eval.analysis.error_sources import Key, error_sources, is_wrong
from physicsformer.eval.analysis.findings import Log
from physicsformer.eval.baselines.commonest import commonest_answers
from physicsformer.eval.baselines.world_models import GuessedWorlds, UnchangedWorlds
from physicsformer.mechanics.identify.physics import load_physics
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.pipeline.question_sets import QuestionSet
from physicsformer.pipeline.routes import detected
from physicsformer.pipeline.routes.query import QueryRoute
from physicsformer.pipeline.scoring import judge
from physicsformer.pipeline.study.study import Study, marked
from physicsformer.query.names.matcher import Names


def answers(study: Study, question_set: QuestionSet | None = None, worlds: type[WorldModel] = WorldModel) -> Log:
    world_model = partial(detected.world_model, load_physics(study.subject.folder), encoder=study.encoder, kind=worlds)
    route = QueryRoute(study.subject.parts, world_model)
    return marked(judge(route, study.question_set if question_set is None else question_set))


def accuracy(study: Study) -> None:
    full = study.part("conditions/full", Log, partial(answers, study))
    study.part(
        "error-sources", list[str | None], lambda: error_sources(full, _certainty(study, full), _meanings(study))
    )


def wrong_physics(study: Study) -> None:
    swapped = study.with_scenes(lambda scene, _: controls.swapped_tracks(scene))
    study.part("conditions/swapped-tracks", Log, partial(answers, study, swapped))
    study.part("conditions/unchanged-worlds", Log, partial(answers, study, worlds=UnchangedWorlds))


def shortcuts(study: Study) -> None:
    full = study.part("conditions/full", Log, partial(answers, study))
    study.part("conditions/guessed-constants", Log, partial(answers, study, worlds=GuessedWorlds))
    study.part("conditions/commonest-answer", Log, partial(commonest_answers, full))


def _certainty(study: Study, log: Log) -> dict[Key, float]:
    """For each wrong answer, the reader's probability for the least sure of its texts."""
    certainty, route = {}, QueryRoute(study.subject.parts, study.subject.parts.world_model)
    for question in filter(is_wrong, log):
        scene = study.question_set.read(question.scene_index).scene
        names = Names(scene)
        texts = [(text, names) for text in (question.question, *(choice.choice for choice in question.choices))]
        readings = route.read(texts)
        certainty[question.scene_index, question.question_id] = min(reading.probability for reading in readings)
    return certainty


def _meanings(study: Study) -> dict[Key, str]:
    """A questions file may give the same `meaning` to all the wordings of one question. Answering never reads it."""
    files = [file for file in study.question_set.inputs if file.name == "questions.json"]
    return {
        (scene["scene_index"], question["question_id"]): str(question["meaning"])
        for file in files
        for scene in read_json(file, list[dict[str, Any]])
        for question in scene.get("questions", ())
        if {"question_id", "meaning"} <= question.keys() and "scene_index" in scene
    }


ANALYSES: dict[str, Callable[[Study], None]] = {
    "accuracy": accuracy,
    "controls": wrong_physics,
    "shortcuts": shortcuts,
}
