"""What `ablate` computes on 3-D scenes."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial

import torch

from physicsformer.adapter.scene.spatial.beliefs import Beliefs
from physicsformer.core.config import override
from physicsformer.core.errors import UserError
from physicsformer.core.progress import in_batches, progress
from physicsformer.data.engines.choice import start_engine
from physicsformer.data.questions.question import Quiz
from physicsformer.data.scene import Scene
from physicsformer.data.spatial.screening import Inquiry
from physicsformer.data.spatial.tracked import as_tracked
from physicsformer.eval.analysis.findings import Log
from physicsformer.eval.baselines import spatial as baselines
from physicsformer.inference.spatial.identification import is_described
from physicsformer.inference.spatial.worlds import SCENES_PER_BATCH, imagine_3d
from physicsformer.model.heads.impulses import ImpulseHead
from physicsformer.pipeline.routes.spatial import Chances, SpatialRoute, judge_scene
from physicsformer.pipeline.spatial_data import quizzes_on
from physicsformer.pipeline.study.study import Study, marked
from physicsformer.pipeline.train import spatial
from physicsformer.training.seeding import stream
from physicsformer.training.trainer import Trainer

Believed = tuple[Beliefs, torch.Tensor]  # with the objects' looks

OTHER_ENCODERS = {"curriculum": "pretrain.curriculum=false", "pretraining": "pretrain.impulses.steps=0"}


def accuracy(study: Study) -> None:
    study.part("conditions/full", Log, lambda: _by_prefix(study, _believed(study)))


def controls(study: Study) -> None:
    """The same words behind another scene's beliefs, with as many objects; and scenes that tell less."""

    def swapped() -> Iterator[Believed]:
        own = _believed(study)
        for k, (_, looks) in enumerate(own):
            yield next(beliefs for beliefs, theirs in (*own[k + 1 :], *own) if len(theirs) == len(looks)), looks

    def tracked() -> Log:
        return _by_prefix(study, _imagine(study, _route(study).parts.impulses, as_tracked))

    study.part("conditions/other-prefix", Log, lambda: _by_prefix(study, list(swapped())))
    study.part("conditions/poses-alone", Log, tracked)


def shortcuts(study: Study) -> None:
    config, quizzes = study.subject.config, _quizzes(study)

    def text() -> Log:
        taught = quizzes_on(spatial.training_trials(config), config.seed)
        chances = baselines.text_alone([question for quiz in taught for question in quiz.questions])
        return _log(
            study,
            [lambda asked: [chances([f"{q.question} {c.text}" for c in q.candidates]) for q in asked]] * len(quizzes),
        )

    def simulator() -> Log:
        engine = start_engine(config.engine)
        return _by_rule(
            study,
            [baselines.jittered_simulator(q.scene, engine, stream(0, "jitter", k)) for k, q in enumerate(quizzes)],
        )

    study.part("conditions/text-only", Log, text)
    study.part(
        "conditions/nothing-moves", Log, lambda: _by_rule(study, [baselines.nothing_moves(q.scene) for q in quizzes])
    )
    study.part(
        "conditions/unchanged-real", Log, lambda: _by_rule(study, list(map(baselines.unchanged, _chances(study))))
    )
    if all(is_described(quiz.scene) for quiz in quizzes):
        study.part("conditions/jittered-simulator", Log, simulator)


def parts(study: Study) -> None:
    """What the prefix holds, without the language model."""
    study.part("conditions/rules", Log, lambda: _by_rule(study, _chances(study)))


def with_other_encoder(study: Study, part: str) -> None:
    """The model's own recipe and seed. Its language model stays, since no encoder has a part in teaching that."""
    if part not in OTHER_ENCODERS:
        raise UserError(f"--without {part} is for flat scenes; for 3-D ones there are {' and '.join(OTHER_ENCODERS)}")
    config = override(study.subject.config, settings=[OTHER_ENCODERS[part]])
    trainer, network = Trainer(study.findings.folder / f"without-{part}", config.seed), _route(study).network

    def compute() -> Log:
        head, own = spatial.train_impulses(config, trainer), network.facts
        network.facts = spatial.train_facts(head, config, trainer).to(network.device)
        try:
            return _by_prefix(study, _imagine(study, head))
        finally:
            network.facts = own

    study.part(f"conditions/without-{part}", Log, compute)


ANALYSES: dict[str, Callable[[Study], None]] = {
    "accuracy": accuracy,
    "controls": controls,
    "shortcuts": shortcuts,
    "parts": parts,
}


def _route(study: Study) -> SpatialRoute:
    assert isinstance(study.subject.answerer, SpatialRoute)
    return study.subject.answerer


@lru_cache(maxsize=1)
def _quizzes(study: Study) -> list[Quiz]:
    return list(study.question_set)


@lru_cache(maxsize=1)
def _believed(study: Study) -> list[Believed]:
    return _imagine(study, _route(study).parts.impulses)


@torch.no_grad()
def _imagine(study: Study, head: ImpulseHead, change: Callable[[Scene], Scene] = lambda scene: scene) -> list[Believed]:
    scenes = [change(quiz.scene) for quiz in _quizzes(study)]
    order = sorted(range(len(scenes)), key=lambda k: len(scenes[k].bodies))

    def believe(part: Sequence[int]) -> list[Believed]:
        return list(map(_route(study).network.beliefs, imagine_3d(head, [scenes[k] for k in part])))

    found = dict(zip(order, in_batches(believe, order, SCENES_PER_BATCH, "imagine"), strict=True))
    return [found[k] for k in range(len(scenes))]


def _chances(study: Study) -> list[baselines.Chance]:
    return [partial(beliefs.chance, objects=len(looks)) for beliefs, looks in _believed(study)]


@torch.no_grad()
def _by_prefix(study: Study, believed: Sequence[Believed]) -> Log:
    route = _route(study)
    return _log(study, [partial(route.read, route.network.fact_prefix(*each)) for each in believed])


def _by_rule(study: Study, chances: Sequence[baselines.Chance]) -> Log:
    def read(chance: baselines.Chance, asked: Sequence[Inquiry]) -> list[list[float]]:
        return [
            [round(abs(chance(each.claim) - inquiry.negated), 6) for each in inquiry.candidates] for inquiry in asked
        ]

    return _log(study, [partial(read, chance) for chance in chances])


def _log(study: Study, chances: Sequence[Chances]) -> Log:
    quizzes = progress(_quizzes(study), "answer", unit="scene")
    return marked(judge_scene(quiz, own) for quiz, own in zip(quizzes, chances, strict=True))
