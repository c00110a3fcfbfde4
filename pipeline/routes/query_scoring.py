"""The query route on many scenes. It gives verdicts and bare answers, and spends nothing on sentences."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from physicsformer.adapter.prefix_lm import Judgement
from physicsformer.adapter.reader.reading import Reading
from physicsformer.core.errors import UserError
from physicsformer.data.questions.question import Label, Question, Quiz
from physicsformer.eval.results import JudgedScene, Reply
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.pipeline.routes.query import QueryRoute, understood
from physicsformer.query.execute.best_guess import guessed
from physicsformer.query.execute.votes import run
from physicsformer.query.explain import response
from physicsformer.query.explain.explanation import Explanation, plain_value
from physicsformer.query.explain.response import Read
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import ATTRIBUTES, Query
from physicsformer.query.names.matcher import Names


def judge_quizzes(route: QueryRoute, quizzes: Sequence[Quiz]) -> Iterator[JudgedScene]:
    """The route is given each scene and the words of its questions, and nothing else.

    A control is a `QueryRoute` with another `world_model`, or quizzes with other scenes.
    """
    names = [Names(quiz.scene, guessing=quiz.scene.conventions == "clevrer") for quiz in quizzes]
    texts = [
        (text, own)
        for quiz, own in zip(quizzes, names, strict=True)
        for question in quiz.questions
        for text in (question.text, *(choice.text for choice in question.choices))
    ]
    readings = iter(route.read(texts))
    for quiz, own in zip(quizzes, names, strict=True):
        model, judgements, replies, queries = route.world_model(quiz.scene), [], [], []
        try:
            for question in quiz.questions:
                reading, *stated = (next(readings) for _ in range(1 + len(question.choices)))
                judgements.append(_judgements(question, reading, stated, model, own))
                replies.append(Reply(str(reading.query)) if stated else _reply(question.text, reading, model, own))
                queries += [each.query for each in (reading, *stated)]
            warnings = response.warnings_for(queries, model)
        except UserError as error:
            raise UserError(f"scene {quiz.scene_index}: {error}") from error
        yield JudgedScene(quiz.scene_index, quiz.questions, judgements, replies, warnings)


def _judgements(
    question: Question, reading: Reading, stated: Sequence[Reading], model: WorldModel, names: Names
) -> list[Judgement]:
    """A choice always gets a verdict. One that cannot be judged is wrong, at even odds."""
    asked, chances = Read(question.text, reading.query, reading.probability), [0.5] * len(stated)
    for k, (choice, own) in enumerate(zip(question.choices, stated, strict=True)):
        with suppress(Refusal):
            chances[k], _ = response.judge(asked, Read(choice.text, own.query, own.probability), model, names)
    return list(map(Judgement, chances))


def _reply(text: str, reading: Reading, model: WorldModel, names: Names) -> Reply:
    try:
        answer, score = _answer(text, reading, model, names)
    except Refusal as refusal:
        if names.guessing:
            return Reply(str(reading.query), _commonest(reading.query, names), 0.0)
        return Reply(str(reading.query), None, round(reading.probability, 6), str(refusal))
    return Reply(str(reading.query), answer, score)


def _answer(text: str, reading: Reading, model: WorldModel, names: Names) -> tuple[Label, float]:
    trusted = names.guessing and reading.query.ask != "refuse"
    question = Read(text, reading.query, reading.probability) if trusted else understood(text, reading, names)
    query = response.as_search(question.query)
    if query.ask == "plan" or query.negated:
        answer = response.answer(question, (), model, names)
        if answer.value is None:
            raise Refusal(answer.text)
        return _submitted(answer.value), answer.probability
    finding = run(query, model, names)
    finding = guessed(finding) if names.guessing else finding
    if finding.value is None:
        raise Refusal(f"its premise is false: {Explanation(finding).reasons()}")
    return _submitted(plain_value(finding)), response.discounted(finding, question)


def _submitted(value: Any) -> Label:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, float | list) else list(value) if isinstance(value, tuple) else str(value)


def _commonest(query: Query, names: Names) -> Label:
    """The guess of last resort."""
    if query.ask in ATTRIBUTES:
        words = [getattr(body, query.ask) for body in names.scene.bodies]
        return max(words, key=words.count)
    return "0" if query.ask in ("count", "times") else "no"
