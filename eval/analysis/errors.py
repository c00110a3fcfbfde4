"""Errors by kind, from the per-question log alone."""

from collections import Counter
from collections.abc import Sequence

from physicsformer.data.questions.mentions import phrases
from physicsformer.data.questions.screening import is_negated
from physicsformer.eval.metrics import MarkedQuestion

PAIR_SWAP = "object-pair swap"


def wrong_verdicts(questions: Sequence[MarkedQuestion]) -> Counter[str]:
    """Once any "not" is undone, a wrong verdict denies something that holds, or affirms something that does not."""
    return Counter(
        "missed what holds" if choice.label != is_negated(question.question) else "affirmed what does not hold"
        for question in questions
        for choice in question.choices
        if choice.verdict != choice.label
    )


def wrong_picks(questions: Sequence[MarkedQuestion]) -> Counter[str]:
    """The paper's swap is the right kind of event, a collision, between the wrong two objects."""
    kinds: Counter[str] = Counter()
    for question in (q for q in questions if q.marks()["pick_one"] == [0]):
        picked = max(question.choices, key=lambda choice: choice.score)
        objects, right = len(phrases(picked.choice)), {len(phrases(c.choice)) for c in question.choices if c.label}
        if question.generated is not None and not picked.score:
            kinds["matches no choice"] += 1
        else:
            kinds["wrong kind of event" if objects not in right else PAIR_SWAP if objects == 2 else "wrong object"] += 1
    return kinds
