"""CLEVRER's question files. Programs are never read, and descriptive questions, which have no choices, are skipped."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints

from physicsformer.core.errors import UserError
from physicsformer.core.files import read_json, validate
from physicsformer.data.limits import MAX_CHOICES, MAX_TEXT
from physicsformer.data.questions.question import Choice, Question

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]
_Folded = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class _Choice(BaseModel):
    choice_id: int
    choice: _Text
    answer: Annotated[Literal["correct", "wrong"] | None, _Folded] = None


class _Question(BaseModel):
    question_id: int
    question: _Text
    question_type: Annotated[str | None, _Folded] = None
    choices: Annotated[list[_Choice], Field(max_length=MAX_CHOICES)] | None = None


class _Scene(BaseModel):
    scene_index: int
    questions: list[_Question]


def read_questions(path: Path) -> dict[int, tuple[Question, ...]]:
    """The multiple-choice questions of each scene that has some."""
    content = read_json(path, dict[str, Any] | list[Any])  # type: ignore[arg-type]
    if isinstance(content, dict) and "info" in content and "questions" in content:
        raise UserError(f"{path}: these are CLEVR's questions, on images; CLEVRER's, on videos, are needed")
    found: dict[int, list[Question]] = {}
    for scene in validate(path, content, list[_Scene]):
        found.setdefault(scene.scene_index, []).extend(_question(item) for item in scene.questions if item.choices)
    for index, questions in found.items():
        _require_unique(f"{path}, scene {index}", "question_id", [question.id for question in questions])
        for question in questions:
            place = f"{path}, scene {index}, question {question.id}"
            _require_unique(place, "choice_id", [choice.id for choice in question.choices])
    return {index: tuple(questions) for index, questions in found.items() if questions}


def _question(item: _Question) -> Question:
    choices = tuple(
        Choice(id=choice.choice_id, text=choice.choice, correct=choice.answer == "correct" if choice.answer else None)
        for choice in item.choices or ()
    )
    return Question(id=item.question_id, text=item.question, choices=choices, type=item.question_type)


def _require_unique(place: str, name: str, ids: list[int]) -> None:
    if repeated := [value for value, count in Counter(ids).items() if count > 1]:
        raise UserError(f"{place}: {name} {repeated[0]} is there twice")
