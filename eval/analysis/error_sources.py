"""Whether a wrong answer on the query route is the reader's or the physics'.

Data sets give no true queries, so this is an estimate: an error is the physics' unless something speaks against the
reading.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from physicsformer.data.questions.question import Label
from physicsformer.eval.analysis.findings import Log
from physicsformer.eval.metrics import SURE, MarkedQuestion

Key = tuple[int, int]  # a scene's index and a question's id

RARE = 0.1  # a form of query that has less than this share of its meaning's right answers
SOURCES = {
    "refused a question that has an answer": "reader",
    "answered a question that has none": "reader",
    "gave another kind of answer than the label": "reader",
    "was unsure of its reading": "reader",
    "read it unlike the right answers with that meaning": "reader",
    "found a true premise false": "physics",
    "found other events": "physics",
}
REFUSED, ANSWERED, OTHER_KIND, UNSURE, UNLIKE, FALSE_PREMISE, OTHER_EVENTS = SOURCES


def is_wrong(question: MarkedQuestion) -> bool:
    return 0 in question.marks()["per_question" if question.choices else "right"]


def error_sources(log: Log, certainty: Mapping[Key, float], meanings: Mapping[Key, str]) -> list[str | None]:
    """For each question, one of `SOURCES`, or None if it is right. `certainty` is the reader's, in all its texts."""
    forms: dict[str | None, Counter[str]] = defaultdict(Counter)
    for question in (question for question in log if not is_wrong(question)):
        forms[meanings.get((question.scene_index, question.question_id))][_form(question)] += 1

    def source(question: MarkedQuestion) -> str:
        key, is_open = (question.scene_index, question.question_id), not question.choices
        false_premise = "premise is false" in (question.refused or "")
        if is_open and question.label is None:
            return ANSWERED
        if is_open and question.answer is None and not false_premise:
            return REFUSED
        if is_open and not false_premise and _kind(question.answer) != _kind(question.label):
            return OTHER_KIND
        if certainty[key] < SURE:
            return UNSURE
        if key in meanings and (usual := forms[meanings[key]])[_form(question)] < RARE * usual.total():
            return UNLIKE
        return FALSE_PREMISE if false_premise else OTHER_EVENTS

    return [source(question) if is_wrong(question) else None for question in log]


def _form(question: MarkedQuestion) -> str:
    """Its query without phrases and numbers."""
    return " ".join(re.sub(r"\[[^]]*\]|[\d.]+", "", question.query or "").split())


def _kind(answer: Label) -> str:
    if isinstance(answer, str):
        return "yes or no" if answer in ("yes", "no") else "number" if answer.isdecimal() else "word"
    return "list" if isinstance(answer, list) else "number"
