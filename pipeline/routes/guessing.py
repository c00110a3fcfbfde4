"""The step that `predict` and `eval` add to the query route: a best guess, where a benchmark takes no refusal."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from physicsformer.adapter.prefix_lm import Judgement
from physicsformer.adapter.reader.reading import Reading
from physicsformer.data.questions.question import Label
from physicsformer.eval.results import Reply
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.query.execute.best_guess import guessed
from physicsformer.query.execute.votes import run
from physicsformer.query.explain import response
from physicsformer.query.explain.explanation import plain_value
from physicsformer.query.explain.response import Decision, Read
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import ATTRIBUTES, Query
from physicsformer.query.names.matcher import Names

Decide = Callable[[Sequence[str], Sequence[Reading], WorldModel, Names], Decision]


def answer_or_guess(
    decide: Decide, texts: Sequence[str], readings: Sequence[Reading], worlds: WorldModel, names: Names
) -> tuple[list[Judgement], Reply]:
    """The first text is the question, and the rest are its choices. A choice always gets a verdict."""
    question, *choices = (Read(text, each.query, each.probability) for text, each in zip(texts, readings, strict=True))
    query, guesses = str(question.query), names.scene.conventions.guesses
    try:
        decision = decide(texts, readings, worlds, names)
        if choices:
            return list(map(Judgement, decision.chances)), Reply(query)
        if decision.value is None:
            raise Refusal(decision.explain().text)
        if guesses and question.query.ask in ("who", *ATTRIBUTES) and isinstance(decision.value, list):
            raise Refusal("several objects fit a question on one")
        answer = _submitted(decision.value)
        return [], Reply(query, answer, decision.probability, unit=decision.unit, interval=decision.interval)
    except Refusal as refusal:
        lenient = Names(names.scene, guessing=guesses)
        if choices:
            return [_guess_choice(question, choice, worlds, lenient) for choice in choices], Reply(query)
        if guesses:
            return [], Reply(query, *_guess(question, worlds, lenient))
        return [], Reply(query, None, round(question.probability, 6), str(refusal))


def _guess_choice(question: Read, choice: Read, worlds: WorldModel, names: Names) -> Judgement:
    """From the best readings, however unsure. A choice that still cannot be judged is wrong, at even odds."""
    try:
        return Judgement(response.judge(question, choice, worlds, names)[0])
    except Refusal:
        return Judgement(0.5)


def _guess(question: Read, worlds: WorldModel, names: Names) -> tuple[Label, float]:
    query = response.as_search(question.query)
    if query.ask not in ("refuse", "plan", "and") and not query.negated:
        with suppress(Refusal):
            if (finding := guessed(run(query, worlds, names))).value is not None:
                return _submitted(plain_value(finding)), response.discounted(finding, question)
    return _commonest(query, names), 0.0


def _commonest(query: Query, names: Names) -> Label:
    """The guess of last resort."""
    if query.ask in ATTRIBUTES:
        words = [getattr(body, query.ask) for body in names.scene.bodies]
        return max(words, key=words.count)
    return "0" if query.ask in ("count", "times") else "no"


def _submitted(value: Any) -> Label:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, float | list) else list(value) if isinstance(value, tuple) else str(value)
