"""The query route: a language model turns the question into a query, which is run on an engine fitted to the clip."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from physicsformer.adapter.reader.reading import Reading
from physicsformer.core.errors import UserError
from physicsformer.core.progress import progress
from physicsformer.data.limits import MAX_TEXT
from physicsformer.data.questions.question import Quiz
from physicsformer.data.scene import Scene
from physicsformer.eval.results import JudgedScene
from physicsformer.inference.observation import Protocol
from physicsformer.mechanics.worlds.edits import Edit, Laws
from physicsformer.mechanics.worlds.trajectories import Trajectories
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.pipeline import panels, rollouts
from physicsformer.pipeline.routes.guessing import answer_or_guess
from physicsformer.pipeline.routes.route import Request, Route
from physicsformer.pipeline.suggestions import with_offers
from physicsformer.query.explain import response
from physicsformer.query.explain.answer import Answer
from physicsformer.query.explain.response import Decision, Read
from physicsformer.query.language.paraphrase import Paraphrase
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact, Goal, Means, Query, Things
from physicsformer.query.names.matcher import Names
from physicsformer.query.plan.search import Plan

READ_AT_ONCE = 128
UNANSWERABLE = "tracks cannot answer that. They show motion: its measures, its causes, and what would come of a change"


@dataclass(frozen=True)
class QueryRoute(Route):
    world_model: Callable[[Scene], WorldModel]  # a control puts its own in place of the model's

    name = "query"
    answers_open_questions = True
    scenes_per_batch = 32  # whose questions are read together

    def load(self) -> None:
        _ = self.parts.encoder, self.parts.reader

    def ask(self, request: Request) -> Answer:
        if request.prefix is not None:
            raise UserError("the query route reads no prefix; load the model `scene`")
        try:
            return self._answer(request)
        except Refusal as refusal:
            if isinstance(request.question, Query):  # a program needs no offers, and so no reader
                raise
            worlds = partial(self.world_model, request.scene)
            raise with_offers(refusal, worlds, lambda text: self._answer(Request(request.scene, text))) from refusal

    def _answer(self, request: Request) -> Answer:
        names, texts = Names(request.scene), [request.question, *request.choices]
        readings = self.read([(text, names) for text in texts])  # words -> queries
        if readings[0].questions and not request.choices:
            return self._answer_each(readings[0].questions, request)
        worlds = self.world_model(request.scene)  # tracks -> physics, and sampled worlds on demand
        last = request.after and (request.after, *request.after.also)[-1]
        answer = decide(texts, readings, worlds, names, last).explain()  # queries and worlds -> votes -> sentences
        return answer.pictured(lambda: panels.of_answer(worlds, answer).png())

    def _answer_each(self, questions: Sequence[str], request: Request) -> Answer:
        """The questions of one line. Each may follow up the one before."""
        answers, last = list[Answer](), request.after
        for question in questions:
            last = self._answer(Request(request.scene, question, after=last))
            answers += [replace(last, also=()), *last.also]
        first, worlds = replace(answers[0], also=tuple(answers[1:])), self.world_model(request.scene)
        return first.pictured(lambda: panels.of_answer(worlds, first).png())

    def judge(self, quizzes: Sequence[Quiz], protocol: Protocol) -> Iterator[JudgedScene]:
        names = [Names(quiz.scene) for quiz in quizzes]
        asked = [[[q.text, *(choice.text for choice in q.choices)] for q in quiz.questions] for quiz in quizzes]
        every = [(text, own) for own, questions in zip(names, asked, strict=True) for q in questions for text in q]
        unused = iter(self.read(every))
        for quiz, own, questions in zip(quizzes, names, asked, strict=True):
            worlds, readings = self.world_model(quiz.scene), [[next(unused) for _ in texts] for texts in questions]
            try:
                outcomes = [
                    answer_or_guess(decide, *each, worlds, own) for each in zip(questions, readings, strict=True)
                ]
                warnings = response.warnings_for([reading.query for each in readings for reading in each], worlds)
            except UserError as error:
                raise UserError(f"scene {quiz.scene_index}: {error}") from error
            judgements, replies = [each for each, _ in outcomes], [reply for _, reply in outcomes]
            yield JudgedScene(quiz.scene_index, quiz.questions, judgements, replies, warnings)

    def roll_out(self, scene: Scene, edits: Sequence[Edit | Laws], seconds: float | None) -> Trajectories:
        worlds = self.world_model(scene)
        world = rollouts.by_world_model(worlds, edits, seconds)
        return world.pictured(lambda: panels.of_world(worlds.scene, world).png())

    def plan(
        self,
        scene: Scene,
        goal: str | Query,
        means: Means,
        subject: str | None,
        max_speed: float | None,
        seconds: float | None,
    ) -> Plan:
        """Only what happens after the clip counts towards `goal`."""
        names = Names(scene)
        query = understood(goal, self.read([(goal, names)])[0], names).query
        if seconds is not None and not 0 < seconds < math.inf:
            raise UserError(f"a plan looks more than 0 seconds ahead, not {seconds}")
        duration = query.setting.duration if seconds is None else f"{seconds:f} s"
        outcome = query.about.outcome if isinstance(query.about, Goal) else query.about
        if query.ask not in ("whether", "plan") or not isinstance(outcome, Fact):
            raise Refusal(f"{str(goal)!r} is no goal; say what should happen or not, as in 'A goes into the goal'")
        wanted = Goal(means, Things((subject,)) if subject else None, outcome)
        setting = replace(query.setting, next=True, duration=duration)
        query = Query("plan", wanted, setting)
        plan = response.plan(query, self.world_model(scene), names, max_speed)
        return plan.pictured(lambda: panels.of_plan(self.world_model(scene), plan).png())

    def prepare(self, texts: Sequence[tuple[Scene, str | Query]]) -> None:
        """The reader is fastest on many texts at once, and remembers them."""
        names = {scene: Names(scene) for scene in dict(texts)}
        self.read([(text, names[scene]) for scene, text in texts if 0 < len(str(text).strip()) <= MAX_TEXT])

    def read(self, texts: Sequence[tuple[str | Query, Names]]) -> list[Reading]:
        """In batches. A query needs no reading."""
        masked = [self.parts.reader.mask(_within_limit(text), names) for text, names in texts if isinstance(text, str)]
        batches = [masked[start : start + READ_AT_ONCE] for start in range(0, len(masked), READ_AT_ONCE)]
        shown = progress(batches, "read", unit="batch", leave=False) if len(batches) > 1 else batches
        readings = iter([each for batch in shown for each in self.parts.reader.read(batch)])
        return [Reading(text, 1.0, True) if isinstance(text, Query) else next(readings) for text, _ in texts]


def decide(
    texts: Sequence[str | Query],
    readings: Sequence[Reading],
    worlds: WorldModel,
    names: Names,
    last: Answer | None = None,
) -> Decision:
    """The one path to an answer, for `ask` and `predict` alike. The texts are a question and its choices."""
    question, *choices = (understood(text, reading, names) for text, reading in zip(texts, readings, strict=True))
    return response.decide(question._replace(last=last), choices, worlds, names)


def understood(text: str | Query, reading: Reading, names: Names) -> Read:
    """It would rather refuse than answer another question."""
    if reading.questions:
        raise Refusal(f"{text!r} holds several questions; give one at a time")
    if reading.unread:
        raise Refusal(f"the model cannot take {reading.unread!r} into account, and would answer another question")
    if reading.query.ask == "refuse":
        raise Refusal(UNANSWERABLE if reading.sure else f"the model does not understand {text!r}; try plainer words")
    if not reading.sure:
        best = Paraphrase(names).query(reading.query)
        raise Refusal(f"the model is not sure what {text!r} means. Its best reading is: {best}; try plainer words")
    return Read(str(text), reading.query, reading.probability)


def _within_limit(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_TEXT:
        raise Refusal(f"a question or a choice has 1 to {MAX_TEXT} characters, and this one has {len(text.strip())}")
    return text
