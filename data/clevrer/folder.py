"""A DATA folder: official CLEVRER files at any depth, or `tracks.csv[.gz]` beside `questions.json`."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from physicsformer.core.errors import UserError
from physicsformer.data.clevrer.annotations import read_annotation
from physicsformer.data.clevrer.questions import read_questions
from physicsformer.data.clevrer.tracks import Recording, read_tracks
from physicsformer.data.questions.question import Question, Quiz
from physicsformer.data.scene import Scene

QUESTION_FILES = ("questions.json", "train.json", "validation.json", "test.json")
TRACK_FILES = ("tracks.csv", "tracks.csv.gz")
HELD_OUT = range(14499, 15000)  # the paper's test scenes

Split = Literal["heldout", "all"]


@dataclass(frozen=True)
class Asked:
    """A scene's questions, and the file they came from."""

    file: Path
    questions: tuple[Question, ...]


class DataFolder:
    """Finds a folder's files. Annotations are read one at a time, when their scene is wanted."""

    def __init__(self, folder: Path, recording: Recording) -> None:
        if not folder.is_dir():
            cause = "a file, not a folder" if folder.exists() else "no such folder"
            raise UserError(f"{folder}: {cause}; DATA holds CLEVRER's files, or tracks.csv beside questions.json")
        self.folder, self.recording = folder, recording
        files = sorted(Path(root, name) for root, _, names in os.walk(folder, followlinks=True) for name in names)
        self.question_files = [path for path in files if path.name.lower() in QUESTION_FILES]
        self.track_files = [path for path in files if path.name.lower() in TRACK_FILES]
        self.annotations = {
            int(match[1]): path for path in files if (match := re.fullmatch(r"annotation_(\d+)\.json", path.name))
        }
        if not self.track_files and not self.annotations:
            raise UserError(f"{folder}: no scenes: found neither tracks.csv[.gz] nor an annotation_NNNNN.json")
        if len(sources := self.track_files + list(self.annotations.values())[:1]) > 1:
            raise UserError(f"{folder}: both {sources[0]} and {sources[1]} hold scenes; name a folder with one of them")
        if self.annotations:
            recording.require_default(str(folder))

    @property
    def kind(self) -> Literal["tracks", "official"]:
        return "tracks" if self.track_files else "official"

    @property
    def files(self) -> list[Path]:
        return [*self.question_files, *self.track_files, *self.annotations.values()]

    @cached_property
    def _tracks(self) -> dict[int, Scene]:
        return read_tracks(self.track_files[0], self.recording)

    def scene_indices(self) -> list[int]:
        return sorted(self._tracks if self.track_files else self.annotations)

    def scene(self, index: int) -> Scene:
        return self._tracks[index] if self.track_files else read_annotation(self.annotations[index])

    def questions(self, split: Split = "all") -> dict[int, Asked]:
        """The questions of each scene in `split`, once it is clear that every such scene is here."""
        if not self.question_files:
            raise UserError(f"{self.folder}: no questions: found none of {', '.join(QUESTION_FILES)}")
        found: dict[int, Asked] = {}
        for file in self.question_files:
            for index, questions in read_questions(file).items():
                if index in found:
                    raise UserError(f"{file}, scene {index}: {found[index].file} has questions on this scene too")
                found[index] = Asked(file, questions)
        if not found:
            raise UserError(f"{self.question_files[0]}: no question has choices")
        if split == "heldout" and not (found := {index: found[index] for index in found if index in HELD_OUT}):
            raise UserError(f"{self.folder}: no held-out scene ({HELD_OUT[0]}-{HELD_OUT[-1]}); use --split all")
        if absent := sorted(found.keys() - self.scene_indices()):
            missing = f"no rows in {self.track_files[0]}" if self.track_files else "no annotation file"
            others = f" (nor have {len(absent) - 1} more)" if len(absent) > 1 else ""
            raise UserError(f"{found[absent[0]].file}, scene {absent[0]}: the scene has {missing}{others}")
        return dict(sorted(found.items()))

    def quizzes(self, asked: dict[int, Asked]) -> Iterator[Quiz]:
        return (Quiz(index, self.scene(index), asked[index].questions) for index in asked)
