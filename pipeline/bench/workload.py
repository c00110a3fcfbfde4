"""What the benchmarks work on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from physicsformer.data.clevrer.export import write_folder
from physicsformer.data.questions.question import Quiz
from physicsformer.data.readers.tracks import Recording
from physicsformer.pipeline.question_sets import QuestionSet, folder_questions, heldout_episodes, simulated_questions
from physicsformer.pipeline.train.presets import RunConfig

QUESTIONS = (1, 2)  # on each simulated scene in turn, as on CLEVRER's tracked ones


@dataclass(frozen=True)
class Workload:
    model: Path
    config: RunConfig  # that made it
    data: Path | None  # without any, simulated scenes are written as a folder of tracks
    scratch: Path
    repeats: int
    scenes: int  # the usual size, of which ten times is also tried
    release: Path | None = None  # a folder into which an earlier version is installed

    @cached_property
    def folder(self) -> Path:
        if self.data:
            return self.data
        simulated = simulated_questions(heldout_episodes(self.config), self.config.seed, "clip")
        fewer = [replace(quiz, questions=quiz.questions[-QUESTIONS[k % 2] :]) for k, quiz in enumerate(simulated)]
        return self.written("simulated", fewer, len(fewer))

    @cached_property
    def question_set(self) -> QuestionSet:
        return folder_questions(self.folder, Recording(), "all", "clip")

    def written(self, name: str, quizzes: Sequence[Quiz], scenes: int) -> Path:
        """A folder of `scenes` scenes, which go round `quizzes` as often as that takes."""
        write_folder(self.scratch / name, [replace(quizzes[k % len(quizzes)], scene_index=k) for k in range(scenes)])
        return self.scratch / name
