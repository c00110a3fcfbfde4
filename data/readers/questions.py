"""Question files, in CLEVRER's layout. Programs are never read."""

import math
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints

from physicsformer.core.errors import UserError, printable
from physicsformer.core.files import read_json, validate
from physicsformer.data.limits import MAX_CHOICES, MAX_TEXT
from physicsformer.data.questions.question import Choice, Label, Question

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]
_Folded = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_Printable = AfterValidator(lambda value: value and printable(value))


class _Choice(BaseModel):
    choice_id: int
    choice: _Text
    answer: Annotated[Literal["correct", "wrong"] | None, _Folded] = None


class _Question(BaseModel):
    question_id: int
    question: _Text
    question_type: Annotated[str | None, _Folded, _Printable] = None
    choices: Annotated[list[_Choice], Field(max_length=MAX_CHOICES)] | None = None
    answer: Any = None


class _Scene(BaseModel):
    scene_index: int
    questions: list[_Question]


def read_questions(path: Path, open_questions: bool = False) -> dict[int, tuple[Question, ...]]:
    """The questions of each scene that has some. Those without choices are left out, unless `open_questions`."""
    content = read_json(path, dict[str, Any] | list[Any])  # type: ignore[arg-type]
    if isinstance(content, dict) and "info" in content and "questions" in content:
        raise UserError(f"{path}: these are CLEVR's questions, on images; CLEVRER's, on videos, are needed")
    found: dict[int, list[Question]] = {}
    for scene in validate(path, content, list[_Scene]):
        items = [item for item in scene.questions if item.choices or open_questions]
        found.setdefault(scene.scene_index, []).extend(
            _question(item, f"{path}, scene {scene.scene_index}") for item in items
        )
    for index, questions in found.items():
        _require_unique(f"{path}, scene {index}", "question_id", [question.id for question in questions])
        for question in questions:
            place = f"{path}, scene {index}, question {question.id}"
            _require_unique(place, "choice_id", [choice.id for choice in question.choices])
    return {index: tuple(questions) for index, questions in found.items() if questions}


def _question(item: _Question, place: str) -> Question:
    choices = tuple(
        Choice(id=choice.choice_id, text=choice.choice, correct=choice.answer == "correct" if choice.answer else None)
        for choice in item.choices or ()
    )
    return Question(
        id=item.question_id,
        text=item.question,
        choices=choices,
        type=item.question_type,
        label=None if choices else _label(item.answer, f"{place}, question {item.question_id}"),
        unanswerable=not choices and item.answer is None and "answer" in item.model_fields_set,
    )


def _label(answer: Any, place: str) -> Label:
    """People write `true` for "yes" and `2` for "2"."""
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    if isinstance(answer, int | str):
        return str(answer).strip()
    if isinstance(answer, dict) or (isinstance(answer, float) and not math.isfinite(answer)):
        raise UserError(f"{place}: `answer` must be a word, a name, a number, a list of names, or null")
    return answer


def _require_unique(place: str, name: str, ids: list[int]) -> None:
    if repeated := [value for value, count in Counter(ids).items() if count > 1]:
        raise UserError(f"{place}: {name} {repeated[0]} is there twice")
