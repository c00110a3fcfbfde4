"""What each part of a `grounded` model adds: one at a time is replaced by the simplest thing that could do its job."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from accelerate.utils import send_to_device

from physicsformer.adapter.grounded.collate import stack_worlds
from physicsformer.adapter.prefix_lm import Judgement
from physicsformer.core.progress import in_batches
from physicsformer.data.questions.question import Quiz
from physicsformer.data.questions.screening import is_negated
from physicsformer.eval.analysis.findings import Log
from physicsformer.eval.baselines.discs import with_disc_physics
from physicsformer.eval.baselines.rules import by_rule, history_of
from physicsformer.eval.results import JudgedScene
from physicsformer.inference.worlds import SCENES_PER_BATCH, Worlds, worlds_of
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.pipeline.study.study import Study, marked


def parts(study: Study) -> None:
    model, encoder = study.subject.model, study.encoder

    def each_scene(answer: Callable[[Quiz, Worlds], JudgedScene], physics: PhysicsFormer) -> Log:
        def batch(part: Sequence[Quiz]) -> list[JudgedScene]:
            quizzes = list(part)
            return list(map(answer, quizzes, worlds_of(physics, list(map(study.observed, quizzes)))))

        with torch.no_grad():
            return marked(in_batches(batch, study.question_set, SCENES_PER_BATCH, "answer"))

    def rules(quiz: Quiz, worlds: Worlds) -> JudgedScene:
        return by_rule(quiz, history_of(worlds))

    study.part("conditions/adapter-alone", Log, lambda: each_scene(lambda *s: adapter_alone(model, *s), encoder))
    study.part("conditions/same-scene-tokens", Log, lambda: _with_the_first_scenes_tokens(study))
    study.part("conditions/rules", Log, lambda: each_scene(rules, encoder))
    study.part("conditions/disc-physics", Log, lambda: each_scene(rules, with_disc_physics(encoder)))


@torch.no_grad()
def adapter_alone(model: Any, quiz: Quiz, worlds: Worlds) -> JudgedScene:
    """The adapter's own logit, turned round by a rule for "not". Only the language model's word embeddings are used."""
    batch = send_to_device(model.collate([worlds], [[q.words() for q in quiz.questions]]), model.device)
    holds = iter(model.grounding(batch.worlds, batch.text, model.language.embeddings)[1].holds.sigmoid().tolist())
    verdicts = [[Judgement(abs(is_negated(q.text) - next(holds))) for _ in q.choices] for q in quiz.questions]
    return JudgedScene(quiz.scene_index, quiz.questions, verdicts)


@torch.no_grad()
def _with_the_first_scenes_tokens(study: Study) -> Log:
    """Each choice keeps its own 8 tokens of evidence."""
    model: Any = study.subject.model
    first = model.encode([study.observed(study.question_set[0])])
    tokens = model.projector.scene_tokens(send_to_device(stack_worlds(first), model.device))
    with model.projector.register_forward_hook(lambda _, __, own: own._replace(scene=tokens.expand_as(own.scene))):
        return study.answers()
