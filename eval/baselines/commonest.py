"""A baseline that sees no scene: the commonest label among questions of the same sort."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace

from physicsformer.eval.analysis.findings import Log
from physicsformer.eval.metrics import MarkedQuestion
from physicsformer.query.language import Query


def commonest_answers(log: Log) -> Log:
    """A sort is a question type and what its query asks for. A scene's own labels do not count towards its answers."""
    in_all: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    in_scene: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for question in log:
        for counts in (in_all[_sort(question)], in_scene[_sort(question), question.scene_index]):
            counts.update(_labels(question))

    def answered(question: MarkedQuestion) -> MarkedQuestion:
        elsewhere = in_all[_sort(question)] - in_scene[_sort(question), question.scene_index]
        label, count = next(iter(elsewhere.most_common(1)), (None, 0))
        share = count / max(elsewhere.total(), 1)
        if question.choices:
            chance = share if label else 1 - share if count else 0.5
            return replace(
                question, choices=tuple(replace(c, verdict=chance > 0.5, score=chance) for c in question.choices)
            )
        return replace(question, answer=list(label) if isinstance(label, tuple) else label, score=share, refused=None)  # type: ignore[arg-type]

    return list(map(answered, log))


def _sort(question: MarkedQuestion) -> Hashable:
    query = Query.parse(question.query) if question.query else Query("refuse")
    return question.question_type, bool(question.choices), query.ask, query.negated


def _labels(question: MarkedQuestion) -> list[Hashable]:
    if question.choices:
        return [choice.label for choice in question.choices]
    return [tuple(sorted(map(str, question.label))) if isinstance(question.label, list) else question.label]
