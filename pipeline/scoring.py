"""Putting a model to many scenes: predictions, and results where there are labels."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from physicsformer.adapter import saving
from physicsformer.adapter.model import GroundedLM
from physicsformer.core.errors import UserError
from physicsformer.core.progress import progress
from physicsformer.core.provenance import provenance
from physicsformer.data.clevrer.folder import DataFolder, Split
from physicsformer.data.clevrer.tracks import Recording
from physicsformer.data.questions.generate import heldout_quiz
from physicsformer.data.questions.question import Quiz
from physicsformer.eval.metrics import accuracies
from physicsformer.eval.results import JudgedScene, Results
from physicsformer.pipeline.presets import RunConfig
from physicsformer.pipeline.stages import store

from physicsformer.cautions import cautions
from physicsformer.training import stream
from physicsformer.worlds import SCENES_PER_BATCH, imagine

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Exam:
    """Scenes with their questions, to be read once, and where they came from."""

    quizzes: Iterable[Quiz]
    scenes: int
    data: Literal["simulated", "tracks", "official"]
    source: str
    split: Split
    inputs: Sequence[Path] = ()


def folder_exam(path: Path, recording: Recording, split: Split = "all", labelled: bool = False) -> Exam:
    folder = DataFolder(path, recording)
    asked = folder.questions(split)
    for index, item in asked.items() if labelled else ():
        for question in item.questions:
            if any(choice.correct is None for choice in question.choices):
                place = f"{item.file}, scene {index}, question {question.id}"
                raise UserError(f"{place}: a choice has no label (`answer`); `physicsformer predict` needs none")
    return Exam(folder.quizzes(asked), len(asked), folder.kind, str(path), split, folder.files)


def simulated_exam(config: RunConfig) -> Exam:
    made = enumerate(store(config, "heldout", config.heldout_episodes).load())
    quizzes = [heldout_quiz(index, episode, stream(config.seed, "heldout", index)) for index, episode in made]
    quizzes = [quiz for quiz in quizzes if quiz.questions]
    return Exam(quizzes, len(quizzes), "simulated", "unseen table-top seeds", "heldout")


def judge(model: GroundedLM, exam: Exam) -> Iterator[JudgedScene]:
    """The model is given each scene and the words of its questions, and nothing else."""
    quizzes, doubts = iter(exam.quizzes), []
    with progress(None, "answer", total=exam.scenes, unit="scene") as bar:
        while batch := list(itertools.islice(quizzes, SCENES_PER_BATCH)):
            worlds = imagine(model.encoder, [quiz.scene for quiz in batch])
            judgements = model.judge(worlds, [[question.words() for question in quiz.questions] for quiz in batch])
            for quiz, imagined, judged in zip(batch, worlds, judgements, strict=True):
                doubts += [f"scene {quiz.scene_index}: {text}" for text in cautions(quiz.scene, imagined)[:1]]
                yield JudgedScene(quiz.scene_index, quiz.questions, judged)
            bar.update(len(batch))
    if doubts and exam.data != "simulated":
        log.warning(
            "warning: %d of %d scenes are unlike the training data, first %s", len(doubts), exam.scenes, doubts[0]
        )


def evaluate(model: GroundedLM, record: saving.ModelRecord, exam: Exam) -> Results:
    scenes = list(judge(model, exam))
    marked = [question for scene in scenes for question in scene.marked()]
    real = set() if exam.data == "simulated" else {scene.scene_index for scene in scenes}
    return Results(
        data=exam.data,
        source=exam.source,
        split=exam.split,
        protocol="clip",
        scenes=len(scenes),
        scenes_trained_on=len(real.intersection(record.labelled_scenes)),
        accuracy=accuracies(marked),
        seed=record.run["seed"],
        config=record.run,
        language_model={"name": record.language.name, "revision": record.language.revision},
        questions=marked,
        **asdict(provenance()),
    )
