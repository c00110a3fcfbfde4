"""A baseline that sees no scene: the commonest label among questions of the same sort.

A sort is a question's type, whether it has choices, what its query asks for, and whether that is negated.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace

from physicsformer.eval.analysis.findings import Log
from physicsformer.eval.metrics import MarkedQuestion
from physicsformer.query.language.syntax import Query


def commonest_answers(log: Log) -> Log:
    """A question's own label counts too: on balanced data, leaving it out would make the other one the commonest."""
    counts: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for question in log:
        counts[_sort(question)].update(_labels(question))

    def answered(question: MarkedQuestion) -> MarkedQuestion:
        alike = counts[_sort(question)]
        [(label, count)] = alike.most_common(1)
        share = count / alike.total()
        if question.choices:
            chance = share if label else 1 - share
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
