"""Answering by rule: regular expressions read the words, and a table of first contacts decides."""

import itertools

from physicsformer.adapter.prefix_lm import Judgement
from physicsformer.core.errors import UserError
from physicsformer.data import table
from physicsformer.data.episode import Pair
from physicsformer.data.questions import truth
from physicsformer.data.questions.question import Question, Quiz
from physicsformer.data.questions.screening import screen_choice, screen_question
from physicsformer.eval.results import JudgedScene
from physicsformer.inference.worlds import Worlds
from physicsformer.model.pair_events import PairEvents


def by_rule(quiz: Quiz, events: truth.History) -> JudgedScene:
    """A question that the rules cannot read gets an even chance."""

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


def history_of(worlds: Worlds) -> truth.History:
    """The events that are more likely than not. Frames are numbered as if the clip were CLEVRER's."""
    objects = range(len(worlds.appearance))

    def frames(events: PairEvents) -> dict[Pair, int]:
        chance, time = events.chance.tolist(), events.time.tolist()
        return {
            (i, j): max(table.CLIP_FRAMES - 1 + round(time[i][j] / table.FRAME_TIME), 0)
            for i, j in itertools.combinations_with_replacement(objects, 2)
            if chance[i][j] > 0.5
        }

    return {None: frames(worlds.future) | frames(worlds.clip)} | {k: frames(worlds.without.at(k)) for k in objects}
