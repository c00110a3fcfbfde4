"""Question files, in CLEVRER's layout. Programs are never read."""

import math
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints

from physicsformer.core.errors import UserError, printable
from physicsformer.core.files import read_tree, validate
from physicsformer.data import units
from physicsformer.data.limits import MAX_CHOICES, MAX_TEXT
from physicsformer.data.questions.question import Choice, Label, Question
from physicsformer.data.readers.sheet import plain_text, plain_word

_Plain = BeforeValidator(lambda value: plain_text(value, "NFC") if isinstance(value, str) else value)
_Text = Annotated[str, StringConstraints(min_length=1, max_length=MAX_TEXT), _Plain]
_Folded = BeforeValidator(lambda value: plain_word(value) if isinstance(value, str) else value)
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
    within: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    unit: str | None = None


class _Scene(BaseModel):
    scene_index: int
    questions: list[_Question]


def read_questions(path: Path, open_questions: bool = False) -> dict[int, tuple[Question, ...]]:
    """The questions of each scene that has some. Those without choices are left out, unless `open_questions`."""
    if (content := read_tree(path)) is None:
        raise UserError(f"{path}: the file is empty")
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
    label, within = (None, None) if choices else _label(item, f"{place}, question {item.question_id}")
    return Question(
        id=item.question_id,
        text=item.question,
        choices=choices,
        type=item.question_type,
        label=label,
        within=within,
        unanswerable=not choices and item.answer is None and "answer" in item.model_fields_set,
    )


def _label(item: _Question, place: str) -> tuple[Label, float | None]:
    """With how near an answer must be. People write `true` for "yes" and `2` for "2"."""
    answer = item.answer
    if isinstance(answer, dict) or (isinstance(answer, float) and not math.isfinite(answer)):
        raise UserError(f"{place}: `answer` must be a word, a name, a number, a list of names, or null")
    if answer is not None and (item.within is not None or item.unit):
        return _measure(item, place)
    if isinstance(answer, bool):
        return "yes" if answer else "no", None
    return plain_text(str(answer)) if isinstance(answer, int | str) else answer, None


def _measure(item: _Question, place: str) -> tuple[float, float | None]:
    """In SI units or degrees, as answers are."""
    try:
        value = units.amount(str(item.answer), "")
    except ValueError as error:
        raise UserError(f"{place}: an `answer` with `within` or `unit` must be a number: {error}") from error
    if (factor := units.to_si(item.unit.strip()) if item.unit else 1.0) is None:
        raise UserError(f"{place}: the `unit` {str(item.unit)[:40]!r} is not known; give one such as cm/s")
    return value * factor, None if item.within is None else item.within * factor


def _require_unique(place: str, name: str, ids: list[int]) -> None:
    if repeated := [value for value, count in Counter(ids).items() if count > 1]:
        raise UserError(f"{place}: {name} {repeated[0]} is there twice")
