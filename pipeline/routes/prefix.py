"""The prefix route: PhysicsFormer describes the scene, and a language model reads that and the question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from physicsformer.adapter.prefix_lm import Judging
from physicsformer.core.errors import UserError
from physicsformer.data.questions.question import Quiz
from physicsformer.data.scene import Scene
from physicsformer.eval.results import JudgedScene
from physicsformer.inference.distribution_shift import shift_warnings
from physicsformer.inference.observation import Protocol
from physicsformer.inference.worlds import SCENES_PER_BATCH, Worlds
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.mechanics.worlds.trajectories import Trajectories
from physicsformer.pipeline import panels, rollouts
from physicsformer.pipeline.routes import prefix_evidence
from physicsformer.pipeline.routes.route import Method, Request, Route
from physicsformer.query.explain.answer import Answer
from physicsformer.query.language.syntax import Query

Encode = Callable[[Sequence[Quiz]], list[Any]]


@dataclass(frozen=True)
class PrefixRoute(Route):
    how: Judging = Judging()
    encode: Encode | None = None  # a control puts its own in place of the model's

    name = "prefix"
    answers_open_questions = False
    scenes_per_batch = SCENES_PER_BATCH

    @property
    def method(self) -> Method:
        record = self.parts.record
        scorer = self.how.scorer if record.adapter.kind == "pooled" else "yes/no"
        return Method(scorer, self.parts.precision, record.labelled_scenes)

    def load(self) -> None:
        _ = self.parts.network

    def ask(self, request: Request) -> Answer:
        if isinstance(request.question, Query):
            raise UserError("only the query route takes a query; ask this model in words")
        if request.prefix is not None:
            raise UserError("only the `scene` adapter answers from a given prefix; load the model `scene`")
        inquiry = prefix_evidence.screen(request.scene, request.question, request.choices)
        return prefix_evidence.ask(self.parts.network, inquiry)

    @torch.no_grad()
    def judge(self, quizzes: Sequence[Quiz], protocol: Protocol) -> list[JudgedScene]:
        if not quizzes:
            return []
        network, words = self.parts.network, [[question.words() for question in quiz.questions] for quiz in quizzes]
        if self.encode:
            judged = network.judge(encodings := self.encode(quizzes), words, self.how)
        else:
            encodings, judged = network.answer([quiz.scene for quiz in quizzes], words, protocol, self.how)

        def warnings(scene: Scene, encoding: object) -> list[str]:
            worlds = encoding if isinstance(encoding, Worlds) and protocol == "clip" else None
            return (
                [] if self.encode else [*scene.warnings, *(shift_warnings(scene, worlds) if scene.frames > 1 else ())]
            )

        return [
            JudgedScene(quiz.scene_index, quiz.questions, judgements, warnings=warnings(quiz.scene, encoding))
            for quiz, encoding, judgements in zip(quizzes, encodings, judged, strict=True)
        ]

    def roll_out(self, scene: Scene, edits: Sequence[Edit], seconds: float | None) -> Trajectories:
        world = rollouts.by_encoder(self.parts.encoder, scene, edits, seconds)
        return world.pictured(lambda: panels.of_world(scene, world, None).png())
