"""The prefix route: PhysicsFormer describes the scene, and a language model reads that and the question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from physicsformer.adapter.grounded.model import GroundedLM
from physicsformer.adapter.prefix_lm import Judging
from physicsformer.adapter.scene.model import SceneLM
from physicsformer.core.errors import UserError
from physicsformer.data.questions.question import Quiz
from physicsformer.data.scene import Scene
from physicsformer.eval.results import JudgedScene
from physicsformer.inference.distribution_shift import shift_warnings
from physicsformer.inference.observation import Protocol
from physicsformer.inference.worlds import SCENES_PER_BATCH, Worlds, imagine
from physicsformer.mechanics.worlds.edits import Edit, Laws
from physicsformer.mechanics.worlds.trajectories import Trajectories
from physicsformer.pipeline import panels, rollouts
from physicsformer.pipeline.routes import prefix_evidence, scene_prefix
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
        scene, network = request.scene, self.parts.network
        knows_sides = bool(network.config.scene.fact_width)
        inquiry = prefix_evidence.screen(scene, request.question, request.choices, knows_sides)
        if request.prefix is not None or isinstance(network, SceneLM):
            return scene_prefix.ask(self._scene_model(), inquiry, request.prefix)
        if not isinstance(network, GroundedLM):
            raise UserError(
                "a `pooled` model points at no evidence, so it cannot be asked; `predict` and `eval` take it"
            )
        [worlds] = imagine(network.encoder, [scene])
        warnings = [*scene.warnings, *shift_warnings(scene, worlds)]
        return prefix_evidence.ask(inquiry, lambda words: network.judge([worlds], [[words]])[0][0], worlds, warnings)

    @torch.no_grad()
    def prefix(self, scene: Scene) -> Tensor:
        network = self._scene_model()
        return network.prefix(network.encode_scenes([scene], "clip")[0]).tokens[0].cpu()

    def _scene_model(self) -> SceneLM:
        if not isinstance(network := self.parts.network, SceneLM):
            raise UserError("only the `scene` adapter has a prefix apart from the question; load the model `scene`")
        return network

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

    def roll_out(self, scene: Scene, edits: Sequence[Edit | Laws], seconds: float | None) -> Trajectories:
        world = rollouts.by_encoder(self.parts.encoder, scene, edits, seconds)
        return world.pictured(lambda: panels.of_world(scene, world).png())
