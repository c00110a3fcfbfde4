"""What scoring leaves on disk: results, a per-question log, and predictions in CLEVRER's submission format."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from physicsformer.adapter.prefix_lm import Judgement
from physicsformer.core.files import Format, write_text
from physicsformer.data.questions.question import Label, Question
from physicsformer.eval.metrics import Calibration, Figure, MarkedChoice, MarkedQuestion

RESULTS = Format("physicsformer-results", 2)
LOG = Format("physicsformer-question-log", 2)


@dataclass(frozen=True)
class Reply:
    """What the query route says of a question, beside its verdicts on any choices."""

    query: str | None = None
    answer: Label = None
    score: float | None = None  # the probability of that answer
    refused: str | None = None  # why there is none


@dataclass(frozen=True)
class JudgedScene:
    scene_index: int
    questions: tuple[Question, ...]
    judgements: list[list[Judgement]]
    replies: Sequence[Reply] = ()
    warnings: Sequence[str] = ()

    def marked(self) -> list[MarkedQuestion]:
        return [
            MarkedQuestion(
                self.scene_index,
                question.id,
                question.type or "untyped",
                question.text,
                tuple(
                    MarkedChoice(choice.id, choice.text, bool(choice.correct), judged.correct, judged.probability)
                    for choice, judged in zip(question.choices, judgements, strict=True)
                ),
                judgements[0].generated if judgements else None,
                label=question.label,
                **asdict(reply),
            )
            for question, judgements, reply in self._each()
        ]

    def submission(self) -> dict[str, Any]:
        """CLEVRER fixes this format. We add `score`, and `refused` with a null answer."""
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
            refused = {"refused": reply.refused} if reply.refused and not choices else {}
            entries.append({"question_id": question.id, **given, **refused, "choices": choices})
        return {"scene_index": self.scene_index, "questions": entries}

    def _each(self) -> list[tuple[Question, list[Judgement], Reply]]:
        return list(zip(self.questions, self.judgements, self.replies or [Reply()] * len(self.questions), strict=True))


@dataclass(frozen=True, kw_only=True)
class Results:
    data: Literal["simulated", "tracks", "official", "masks"]
    source: str
    split: str
    protocol: str
    adapter: str
    scorer: str
    precision: str
    scenes: int
    scenes_trained_on: int  # scored scenes whose labels the model saw; any of them inflates the figures
    accuracy: dict[str, dict[str, Figure]]  # of the questions with choices, by type and then by metric
    seed: int
    config: dict[str, Any]  # of the run that made the model
    language_model: dict[str, str]
    commit: str | None
    versions: dict[str, str]
    questions: Sequence[MarkedQuestion] = field(repr=False)
    route: str = "prefix"
    open_accuracy: dict[str, dict[str, Figure]] = field(default_factory=dict)  # as `accuracy`, of open questions
    calibration: Calibration | None = None
    warnings: dict[str, list[int]] = field(default_factory=dict)  # each with the scenes that got it

    def save(self, folder: str | Path) -> None:
        """Write `results.json`, and the per-question log `questions.jsonl`."""
        content = asdict(self)
        log = "".join(json.dumps(LOG.stamp(question)) + "\n" for question in content.pop("questions"))
        write_text(Path(folder, "questions.jsonl"), log)
        RESULTS.write(Path(folder, "results.json"), content)
