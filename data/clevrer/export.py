"""Quizzes as a DATA folder of tracks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from physicsformer.core.files import atomic, write_json
from physicsformer.data.questions.question import Question, Quiz
from physicsformer.data.scene import Scene


def write_folder(folder: Path, quizzes: Sequence[Quiz]) -> None:
    with atomic(folder / "tracks.csv") as scratch:
        pd.concat(map(_timed_rows, quizzes)).to_csv(scratch, index=False)
    write_json(folder / "questions.json", question_entries(quizzes))


def _timed_rows(quiz: Quiz) -> pd.DataFrame:
    rows = track_rows(quiz.scene_index, quiz.scene)
    return rows.assign(time=(rows.frame * quiz.scene.frame_time).round(9))


def track_rows(index: int, scene: Scene) -> pd.DataFrame:
    frames, objects = np.nonzero(~np.isnan(scene.tracks[..., 0]))
    looks = {
        name: np.array([getattr(body, name) for body in scene.bodies])[objects]
        for name in ("color", "material", "shape")
    }
    x, y = scene.tracks[frames, objects].astype(float).round(3).T
    return pd.DataFrame(
        {"scene": index, "frame": frames + scene.first_frame, "object": objects, **looks, "x": x, "y": y}
    )


def question_entries(quizzes: Sequence[Quiz]) -> list[dict[str, Any]]:
    def entry(question: Question) -> dict[str, Any]:
        labels = {True: {"answer": "correct"}, False: {"answer": "wrong"}, None: {}}
        choices = [{"choice_id": c.id, "choice": c.text, **labels[c.correct]} for c in question.choices]
        return {
            "question_id": question.id,
            "question": question.text,
            "question_type": question.type,
            **({"choices": choices} if choices or question.label is None else {"answer": question.label}),
        }

    return [{"scene_index": quiz.scene_index, "questions": list(map(entry, quiz.questions))} for quiz in quizzes]
