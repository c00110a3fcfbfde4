"""Anyone's predictions, in CLEVRER's submission format, marked against labelled questions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, FiniteFloat

from physicsformer.core.errors import UserError
from physicsformer.core.files import read_json, validate
from physicsformer.data.questions.question import Label, Question
from physicsformer.eval.metrics import MarkedChoice, MarkedQuestion

_Folded = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class _Choice(BaseModel):
    choice_id: int
    answer: Annotated[Literal["correct", "wrong"], _Folded]
    score: FiniteFloat | None = None  # any number that ranks a question's choices


class _Prediction(BaseModel):
    question_id: int
    choices: list[_Choice] | None = None
    answer: Any = ""  # null is a refusal
    score: FiniteFloat | None = None


class _Scene(BaseModel):
    scene_index: int
    questions: list[_Prediction]


class Submission:
    def __init__(self, path: Path) -> None:
        self.path, self._given = path, dict[tuple[int, int], _Prediction]()
        if not isinstance(content := read_json(path, Any), list):
            raise UserError(f"{path}: predictions are a list of scenes, each with `scene_index` and `questions`")
        for scene in validate(path, content, list[_Scene]):
            for each in scene.questions:
                if self._given.setdefault((scene.scene_index, each.question_id), each) is not each:
                    raise UserError(f"{path}, scene {scene.scene_index}: question {each.question_id} is there twice")
        self.scenes = {scene for scene, _ in self._given}

    def answers(self, scene: int, question: Question) -> bool:
        given = self._given.get((scene, question.id))
        return given is not None and bool(given.choices if question.choices else "answer" in given.model_fields_set)

    def has_probabilities(self) -> bool:
        """Whether every score is there and could be one, so that calibration means something."""
        scores = [each.score for given in self._given.values() for each in given.choices or ()]
        scores += [given.score for given in self._given.values() if not given.choices]
        return all(score is not None and 0 <= score <= 1 for score in scores)

    def marked(self, scene: int, question: Question) -> MarkedQuestion:
        """An open question that is left out is wrong. An answer with no score counts as sure."""
        given = self._given.get((scene, question.id), _Prediction(question_id=question.id))
        place = f"{self.path}, scene {scene}, question {question.id}"
        if question.choices:
            return MarkedQuestion.of(scene, question, _marked_choices(question, given.choices or (), place))
        score = 1.0 if given.score is None else given.score
        return MarkedQuestion.of(scene, question, (), answer=_answer(given.answer, question, place), score=score)


def _marked_choices(question: Question, given: Sequence[_Choice], place: str) -> tuple[MarkedChoice, ...]:
    by_id: Mapping[int, _Choice] = {each.choice_id: each for each in given}
    if repeated := [each.choice_id for each in given if by_id[each.choice_id] is not each]:
        raise UserError(f"{place}: choice {repeated[0]} is there twice")
    if missing := [choice.id for choice in question.choices if choice.id not in by_id]:
        hint = "" if given else "; to score a part of DATA, pass --split or a questions file"
        raise UserError(f"{place}: choice {missing[0]} has no prediction{hint}")
    if len({by_id[choice.id].score is None for choice in question.choices}) > 1:
        raise UserError(f"{place}: give every choice a score, or none")
    marked = []
    for choice in question.choices:
        verdict, score = by_id[choice.id].answer == "correct", by_id[choice.id].score
        score = float(verdict) if score is None else score
        marked.append(MarkedChoice(choice.id, choice.text, bool(choice.correct), verdict, score))
    return tuple(marked)


def _answer(value: Any, question: Question, place: str) -> Label:
    if isinstance(value, dict):
        raise UserError(f"{place}: `answer` must be a word, a name, a number, a list of names, or null")
    if isinstance(value, int):  # as a count it is a word, as `predict` writes it
        return float(value) if isinstance(question.label, float) and abs(value) < 1e300 else str(value)
    return value
