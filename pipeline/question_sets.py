"""Scenes with their questions, from a DATA folder or from simulation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from physicsformer.core.errors import UserError
from physicsformer.data import table
from physicsformer.data.episode import Episode
from physicsformer.data.questions.clevrer_mix import clevrer_quiz
from physicsformer.data.questions.generate import Style, heldout_quiz
from physicsformer.data.questions.question import Quiz
from physicsformer.data.readers.folder import DataFolder, Kind, Split
from physicsformer.data.readers.recording import Recording
from physicsformer.data.scene import View
from physicsformer.data.schemas.catalog import TABLETOP, Schema
from physicsformer.inference.observation import Protocol, middle_frame
from physicsformer.pipeline.films import read_film
from physicsformer.pipeline.train import stores
from physicsformer.pipeline.train.presets import RunConfig
from physicsformer.training.seeding import stream


@dataclass(frozen=True, kw_only=True)
class QuestionSet(Sequence[Quiz]):
    """A scene is read when its quiz is wanted, so a slice costs nothing and a large folder takes little memory."""

    indices: Sequence[int]
    read: Callable[[int], Quiz]
    data: Kind | Literal["simulated"]
    source: str
    split: Split
    protocol: Protocol
    inputs: Sequence[Path] = ()
    is_3d: bool = False

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, at: Any) -> Any:
        return replace(self, indices=self.indices[at]) if isinstance(at, slice) else self.read(self.indices[at])


def folder_questions(
    path: Path,
    recording: Recording,
    split: Split | None,
    protocol: Protocol,
    labelled: bool = False,
    open_questions: bool = False,
) -> QuestionSet:
    """Without a `split`, it is the paper's test scenes if the official ones are all there, and else all scenes."""
    folder = DataFolder(path, recording, read_film)
    split = split or ("heldout" if folder.has_test_scenes() else "all")
    asked = folder.questions(split, labelled, open_questions or folder.is_3d)
    for index, item in asked.items() if labelled else ():
        for question in item.questions:
            if not question.labelled:
                place = f"{item.file}, scene {index}, question {question.id}"
                what = "a choice" if question.choices else "it"
                raise UserError(f"{place}: {what} has no label (`answer`); `physicsformer predict` needs none")

    def read(index: int) -> Quiz:
        scene = folder.scene(index, only_frame=table.MIDDLE_FRAME if protocol == "frame" else None)
        try:
            if protocol == "frame" and not scene.is_3d:
                middle_frame(scene)
        except UserError as error:
            raise UserError(f"{path}, scene {index}: {error}") from error
        return Quiz(index, scene, asked[index].questions)

    return QuestionSet(
        indices=list(asked),
        read=read,
        data=folder.kind,
        source=str(path),
        split=split,
        protocol=protocol,
        inputs=folder.files,
        is_3d=folder.is_3d,
    )


def pooled_quizzes(config: RunConfig, episodes: Sequence[Episode]) -> list[Quiz]:
    """What `pooled` trains on without DATA. Like an annotation, each scene gives exact states."""
    quiz = clevrer_quiz if config.align.clevrer_mix else partial(heldout_quiz, view="exact")
    return [quiz(k, episode, stream(config.seed, "pooled", k)) for k, episode in enumerate(episodes)]


def heldout_episodes(config: RunConfig, schema: Schema = TABLETOP, count: int | None = None) -> list[Episode]:
    return stores.load([stores.store(config, "heldout", count or config.heldout_episodes, schema)])[0]


def simulated_questions(
    episodes: Sequence[Episode],
    seed: int,
    protocol: Protocol,
    style: Style = Style(),
    view: View = "clevrer",
    frames: int = table.CLIP_FRAMES,
) -> QuestionSet:
    quizzes = [heldout_quiz(k, e, stream(seed, "heldout", k), style, view, frames) for k, e in enumerate(episodes)]
    return QuestionSet(
        indices=[quiz.scene_index for quiz in quizzes if quiz.questions],
        read=quizzes.__getitem__,
        data="simulated",
        source="unseen table-top seeds",
        split="heldout",
        protocol=protocol,
    )
