"""Two baselines that have learned no physics: words alone, and straight lines."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
from physicsformer.adapter.coupled import Judgement
from physicsformer.core.errors import UserError
from physicsformer.data import state, table
from physicsformer.data.questions import truth
from physicsformer.data.questions.mentions import MENTION, fits, phrases
from physicsformer.data.questions.question import Question, Quiz
from physicsformer.data.questions.screening import screen_choice, screen_question
from physicsformer.eval.crowding import LOOKS
from physicsformer.eval.results import JudgedScene

from physicsformer.observing import Observed
from physicsformer.trunk import STEP

TOUCHING = 0.5  # between centres: a little over the true 0.4, since cubes reach further and tracks are noisy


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


def straight_lines(quiz: Quiz, observed: Observed) -> JudgedScene:
    """Outside what was observed, objects keep their velocity and pass through one another. Rules read the words.

    A question that the rules cannot read gets an even chance.
    """
    events = _line_history(observed)

    def verdicts(question: Question) -> list[Judgement]:
        try:
            screened = screen_question(question.text, quiz.scene.bodies)
            claims = [
                screened.claim(screened.event) if screened.event else screen_choice(c.text, screened, quiz.scene.bodies)
                for c in question.choices
            ]
        except UserError:
            return [Judgement(0.5)] * len(question.choices)
        return [Judgement(float(truth.holds(claim, events, table.CLIP_FRAMES) != screened.negated)) for claim in claims]

    return JudgedScene(quiz.scene_index, quiz.questions, list(map(verdicts, quiz.questions)))


def _line_history(observed: Observed) -> truth.History:
    """Frames are numbered as if the clip were CLEVRER's, whatever its length."""
    states, stride = observed.states.numpy(), float(observed.conditions[STEP]) / table.FRAME_TIME
    last = table.MIDDLE_FRAME if len(states) == 1 else table.CLIP_FRAMES - 1
    seen = last - stride * np.arange(len(states))[::-1]
    frames = np.arange(min(int(seen[0]), 0), table.CLIP_FRAMES + table.FUTURE_FRAMES)
    nearest = np.abs(frames[:, None] - seen).argmin(axis=1)
    elapsed = ((frames - seen[nearest]) * table.FRAME_TIME)[:, None, None]
    paths = states[nearest][..., state.FLOOR_POSITION] + elapsed * states[nearest][..., state.FLOOR_VELOCITY]

    events = {(i, i): int(frames[k]) for i, k in enumerate(table.exit_frames(paths)) if k >= 0}
    for i, j in itertools.combinations(range(paths.shape[1]), 2):
        if (near := np.linalg.norm(paths[:, i] - paths[:, j], axis=-1) < TOUCHING).any():
            events[i, j] = max(int(frames[near.argmax()]), 0)
    return {
        removed: {pair: at for pair, at in events.items() if removed not in pair}
        for removed in (None, *range(paths.shape[1]))
    }
