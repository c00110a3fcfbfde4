"""A DATA folder: official CLEVRER files at any depth, zipped or not, or `tracks.csv[.gz]` beside `questions.json`."""

import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from physicsformer.core.errors import UserError
from physicsformer.data.clevrer.annotations import read_annotation
from physicsformer.data.clevrer.archive import Member, members
from physicsformer.data.questions.question import Question
from physicsformer.data.readers.questions import read_questions
from physicsformer.data.readers.recording import Recording
from physicsformer.data.readers.tracks import Tracks
from physicsformer.data.scene import Scene

QUESTION_FILES = ("questions.json", "train.json", "validation.json", "test.json")
TRACK_FILES = ("tracks.csv", "tracks.csv.gz")
SCENE_FILES = ("scenes.json", "scenes.yaml", "scenes.yml")
ANNOTATION = re.compile(r"annotation_(\d+)\.json")
TRAINING, HELD_OUT = range(10000, 14499), range(14499, 15000)  # the paper's split of the validation scenes

Split = Literal["train", "heldout", "all"]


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
        self.archives = [path for path in files if re.fullmatch(r"annotation.*\.zip", path.name.lower())]
        zipped = [member for path in self.archives for member in members(path)]
        everything: list[Path | Member] = [*zipped, *files]  # of a file and its zipped copy, the file counts
        self.annotations = {int(match[1]): path for path in everything if (match := ANNOTATION.fullmatch(path.name))}
        if len(sources := [*self.track_files, *list(self.annotations.values())[:1]]) > 1:
            raise UserError(f"{folder}: both {sources[0]} and {sources[1]} hold scenes; name a folder with one of them")
        if self.annotations:
            recording.require_default(str(folder))

    @property
    def kind(self) -> Literal["tracks", "official"]:
        return "tracks" if self.track_files else "official"

    @property
    def files(self) -> list[Path]:
        unzipped = [path for path in self.annotations.values() if isinstance(path, Path)]
        return [*self.question_files, *self.track_files, *self.archives, *unzipped]

    def has_test_scenes(self) -> bool:
        return self.annotations.keys() >= set(HELD_OUT)

    @cached_property
    def _tracks(self) -> Tracks:
        return Tracks(self.track_files[0], with_scene_file(self.track_files[0], self.recording))

    def scene_indices(self) -> list[int]:
        if not self.track_files and not self.annotations:
            wanted = "tracks.csv[.gz], an annotation_NNNNN.json or an annotation_*.zip"
            raise UserError(f"{self.folder}: no scenes: found none of {wanted}")
        return sorted(self._tracks if self.track_files else self.annotations)

    def scene(self, index: int, only_frame: int | None = None) -> Scene:
        """Tracks always come whole, since a state at one frame has to be estimated from the rest."""
        return self._tracks[index] if self.track_files else read_annotation(self.annotations[index], only_frame)

    def questions(self, split: Split = "all") -> dict[int, Asked]:
        """The questions of each scene in `split`, once it is clear that every such scene is here."""
        present = self.scene_indices()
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
        if split == "train":
            wanted = found.keys() & TRAINING or found.keys() - HELD_OUT
            if not (found := {index: found[index] for index in wanted}):
                raise UserError(f"{self.folder}: nothing to train on: scenes {HELD_OUT[0]}-{HELD_OUT[-1]} are held out")
        if absent := sorted(found.keys() - present):
            missing = f"no rows in {self.track_files[0]}" if self.track_files else "no annotation file"
            others = f" (nor have {len(absent) - 1} more)" if len(absent) > 1 else ""
            raise UserError(f"{found[absent[0]].file}, scene {absent[0]}: the scene has {missing}{others}")
        return dict(sorted(found.items()))


def with_scene_file(tracks: Path, recording: Recording) -> Recording:
    """Unless another is named, the scene file is the one beside a DATA folder's tracks."""
    if recording.scene_file is not None or tracks.name.lower() not in TRACK_FILES:
        return recording
    beside = sorted(path for path in tracks.parent.iterdir() if path.name.lower() in SCENE_FILES)
    if len(beside) > 1:
        raise UserError(f"{tracks.parent}: holds both {beside[0].name} and {beside[1].name}; choose with --scene-file")
    return replace(recording, scene_file=next(iter(beside), None))
