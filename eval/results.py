"""What scoring leaves on disk: results, a per-question log, and predictions in CLEVRER's submission format."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from physicsformer.adapter.prefix_lm import Judgement
from physicsformer.core.outputs import only_writer
from physicsformer.data.questions.question import Label, Question
from physicsformer.eval.metrics import Accuracies, Calibration, MarkedChoice, MarkedQuestion
from physicsformer.eval.question_log import write_results


@dataclass(frozen=True)
class Reply:
    """What the query route says of a question, beside its verdicts on any choices."""

    query: str | None = None
    answer: Label = None
    score: float | None = None  # the probability of that answer
    refused: str | None = None  # why there is none
    unit: str | None = None  # of a measure
    interval: tuple[Any, Any] | None = None  # that holds it 80% of the time; of a place, two corners


@dataclass(frozen=True)
class JudgedScene:
    scene_index: int
    questions: tuple[Question, ...]
    judgements: list[list[Judgement]]
    replies: Sequence[Reply] = ()
    warnings: Sequence[str] = ()

    def marked(self) -> list[MarkedQuestion]:
        return [
            MarkedQuestion.of(
                self.scene_index,
                question,
                tuple(
                    MarkedChoice(choice.id, choice.text, bool(choice.correct), judged.correct, judged.probability)
                    for choice, judged in zip(question.choices, judgements, strict=True)
                ),
                generated=judgements[0].generated if judgements else None,
                **asdict(reply),
            )
            for question, judgements, reply in self._each()
        ]

    def submission(self) -> dict[str, Any]:
        """CLEVRER fixes this format. We add `score`, a measure's `unit` and `interval`, and why it is `refused`."""
        entries = []
        for question, judgements, reply in self._each():
            choices = [
                {
                    "choice_id": choice.id,
                    "answer": "correct" if judged.correct else "wrong",
                    "score": judged.probability,
                }
                for choice, judged in zip(question.choices, judgements, strict=True)
            ]
            given = {} if choices else {"answer": reply.answer, "score": reply.score}
            more = {
                name: value for name in ("unit", "interval", "refused") if (value := getattr(reply, name)) is not None
            }
            entries.append({"question_id": question.id, **given, **more, "choices": choices})
        return {"scene_index": self.scene_index, "questions": entries}

    def _each(self) -> list[tuple[Question, list[Judgement], Reply]]:
        return list(zip(self.questions, self.judgements, self.replies or [Reply()] * len(self.questions), strict=True))


@dataclass(frozen=True, kw_only=True)
class Results:
    data: Literal["simulated", "tracks", "official", "masks", "videos"]
    source: str
    split: str
    protocol: str
    adapter: str
    scorer: str
    precision: str
    scenes: int
    scenes_trained_on: int  # scored scenes whose labels the model saw; any of them inflates the figures
    accuracy: Accuracies  # of the questions with choices
    seed: int
    config: dict[str, Any]  # of the run that made the model
    language_model: dict[str, str]
    commit: str | None
    versions: dict[str, str]
    questions: Sequence[MarkedQuestion] = field(repr=False)
    route: str = "prefix"
    open_accuracy: Accuracies = field(default_factory=dict)  # of open questions
    calibration: Calibration | None = None
    warnings: dict[str, list[int]] = field(default_factory=dict)  # each with the scenes that got it

    def save(self, folder: str | Path) -> None:
        """Write `results.json`, and the per-question log `questions.jsonl`."""
        with only_writer(Path(folder)):
            write_results(Path(folder), self.summary(), self.questions)

    def summary(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "questions"}
