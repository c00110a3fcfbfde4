"""A baseline that is given the words of a question, and no scene."""

import re
from collections.abc import Sequence

import numpy as np

from physicsformer.adapter.prefix_lm import Judgement
from physicsformer.data.questions.mentions import MENTION, fits, phrases
from physicsformer.data.questions.question import Question, Quiz
from physicsformer.eval.analysis.distractors import LOOKS
from physicsformer.eval.results import JudgedScene


def text_only(training: Sequence[Question], quizzes: Sequence[Quiz]) -> list[JudgedScene]:
    """Boosted trees on the words, and on how far a choice names the objects of its question and of other choices."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.feature_extraction import DictVectorizer

    vectorizer, trees = DictVectorizer(sparse=False, dtype=np.float32), HistGradientBoostingClassifier(random_state=0)
    labels = [bool(choice.correct) for question in training for choice in question.choices]
    trees.fit(vectorizer.fit_transform([row for question in training for row in _features(question)]), labels)
    rows = [row for quiz in quizzes for question in quiz.questions for row in _features(question)]
    chances = iter(trees.predict_proba(vectorizer.transform(rows))[:, -1].round(6).tolist())
    return [
        JudgedScene(
            quiz.scene_index, quiz.questions, [[Judgement(next(chances)) for _ in q.choices] for q in quiz.questions]
        )
        for quiz in quizzes
    ]


def _features(question: Question) -> list[dict[str, float]]:
    def bag(text: str, part: str) -> dict[str, float]:
        return {f"{part} {word}": 1 for word in re.findall(r"\w+", MENTION.sub("", text.lower()))}

    def named(text: str) -> list[set[str]]:
        return [{look.name for look in LOOKS if fits(phrase, look)} for phrase in phrases(text)]

    def sameness(own: list[set[str]], others: list[set[str]], part: str) -> dict[str, float]:
        """For each object named, best first: how far the looks that fit it also fit one of `others`."""
        shares = [max((len(a & b) / max(len(a | b), 1) for b in others), default=0) for a in own]
        return {f"{part} {k}": 1 + share for k, share in enumerate(sorted(shares, reverse=True))}

    asked, offered, rows = named(question.text), [named(choice.text) for choice in question.choices], []
    for choice, own in zip(question.choices, offered, strict=True):
        # CLEVRER offers as causes only collisions that happened, so one choice tells of another.
        hits = [pair for pair in offered if pair is not own and len(pair) == 2]
        linked = [a for pair in hits if any(a & b for a in pair for b in asked) for a in pair]
        row = bag(question.text, "question") | bag(choice.text, "choice") | sameness(own, asked, "asked")
        rows.append(row | sameness(own, linked, "linked") | sameness(own, [a for pair in hits for a in pair], "hit"))
    return rows
