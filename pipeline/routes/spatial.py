"""The prefix route on a 3-D scene."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from physicsformer.adapter.prefix_lm import Judgement
from physicsformer.adapter.scene.model import SceneLM
from physicsformer.core.errors import UserError
from physicsformer.data.questions.question import Quiz
from physicsformer.data.scene import Scene
from physicsformer.data.spatial.screening import Inquiry, Screen
from physicsformer.eval.results import JudgedScene, Reply
from physicsformer.inference.observation import Protocol
from physicsformer.inference.spatial.identification import doubt_about
from physicsformer.inference.spatial.worlds import SCENES_PER_BATCH, imagine_3d
from physicsformer.mechanics.worlds.edits import Edit, Laws
from physicsformer.mechanics.worlds.trajectories import Trajectories
from physicsformer.pipeline import spatial_worlds
from physicsformer.pipeline.routes import scene_prefix, spatial_answers
from physicsformer.pipeline.routes.route import Request, Route
from physicsformer.query.explain.answer import Answer
from physicsformer.query.language.syntax import Query

Chances = Callable[[Sequence[Inquiry]], Sequence[Sequence[float]]]  # that each candidate answers its question

DISAGREEMENT = 0.6  # between the language model's probability and the prefix's, past which `ask` refuses
REFUSAL = 0.99  # the score that a refusal is given


@dataclass(frozen=True)
class SpatialRoute(Route):
    name = "prefix"
    answers_open_questions = True
    scenes_per_batch = SCENES_PER_BATCH

    def load(self) -> None:
        _ = self.network

    @property
    def network(self) -> SceneLM:
        assert isinstance(self.parts.network, SceneLM)
        return self.parts.network

    @torch.no_grad()
    def ask(self, request: Request) -> Answer:
        if isinstance(request.question, Query):
            raise UserError("only the query route takes a query; ask about a 3-D scene in words")
        scene, inquiry = request.scene, Screen(request.scene)(request.question, request.choices)
        if request.prefix is not None:
            [chances] = self.read(scene_prefix.checked(request.prefix, self.network), [inquiry])
            return spatial_answers.answer(scene, inquiry, chances, None)
        worlds = self.parts.spatial_worlds(scene)
        beliefs, looks = self.network.beliefs(worlds)
        [chances] = self.read(self.network.fact_prefix(beliefs, looks), [inquiry])
        if inquiry.form == "yes/no":
            held = beliefs.chance(inquiry.candidates[0].claim, len(looks))
            if abs(abs(held - inquiry.negated) - chances[0]) > DISAGREEMENT:
                cause = "the scene may have more facts than fit in its prefix, or the words may be unfamiliar"
                raise UserError(f"the model is not sure that it read {request.question!r} rightly: {cause}")
        answer = spatial_answers.answer(scene, inquiry, chances, worlds)
        return answer.pictured(lambda: spatial_worlds.picture(scene, worlds, inquiry.world).png())

    @torch.no_grad()
    def prefix(self, scene: Scene) -> Tensor:
        return self.network.fact_prefix(*self.network.beliefs(self.parts.spatial_worlds(scene))).cpu()

    def read(self, prefix: Tensor, inquiries: Sequence[Inquiry]) -> list[list[float]]:
        [judged] = self.network.judge_from([prefix], [[inquiry.words() for inquiry in inquiries]])
        return [[each.probability for each in own] for own in judged]

    @torch.no_grad()
    def judge(self, quizzes: Sequence[Quiz], protocol: Protocol) -> list[JudgedScene]:
        if flat := [quiz.scene_index for quiz in quizzes if not quiz.scene.is_3d]:
            raise UserError(f"scene {flat[0]} is flat, and the first is in 3-D; put them in folders of their own")
        head, judged = self.parts.impulses, []
        for quiz, worlds in zip(quizzes, imagine_3d(head, [quiz.scene for quiz in quizzes]), strict=True):
            prefix = self.network.fact_prefix(*self.network.beliefs(worlds))
            judged.append(judge_scene(quiz, partial(self.read, prefix), doubt_about(head, worlds.clip)))
        return judged

    def roll_out(self, scene: Scene, edits: Sequence[Edit | Laws], seconds: float | None) -> Trajectories:
        return spatial_worlds.roll_out(self.parts, scene, edits, seconds)


def judge_scene(quiz: Quiz, chances: Chances, doubt: str | None = None) -> JudgedScene:
    """A question that is refused gets no answer, and its choices a toss-up. With a `doubt`, all are."""
    screen, inquiries, refusals = Screen(quiz.scene), dict[int, Inquiry](), dict[int, str]()
    for k, question in enumerate(quiz.questions):
        try:
            if doubt:
                raise UserError(doubt)
            inquiries[k] = screen(question.text, question.words().choices)
        except UserError as refusal:
            refusals[k] = str(refusal)
    found = dict(zip(inquiries, chances(list(inquiries.values())) if inquiries else (), strict=True))
    judgements, replies = [], []
    for k, question in enumerate(quiz.questions):
        judgements.append([Judgement(p) for p in found.get(k, [0.5] * len(question.choices))[: len(question.choices)]])
        if k in refusals:
            replies.append(Reply(score=REFUSAL, refused=refusals[k]))
        elif question.choices:
            replies.append(Reply())
        else:
            value, probability = spatial_answers.conclusion(inquiries[k], found[k])
            replies.append(Reply(answer=("no", "yes")[value] if isinstance(value, bool) else value, score=probability))
    return JudgedScene(quiz.scene_index, quiz.questions, judgements, replies, quiz.scene.warnings)
