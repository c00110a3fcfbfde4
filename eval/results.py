"""What scoring leaves on disk: results, a per-question log, and predictions in CLEVRER's submission format."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from physicsformer.adapter.prefix_lm import Judgement
from physicsformer.core.files import Format, write_json, write_text
from physicsformer.data.questions.question import Question
from physicsformer.eval.metrics import Figure, MarkedChoice, MarkedQuestion

RESULTS = Format("physicsformer-results", 1)
LOG = Format("physicsformer-question-log", 1)


@dataclass(frozen=True)
class JudgedScene:
    scene_index: int
    questions: tuple[Question, ...]
    judgements: list[list[Judgement]]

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
                judgements[0].generated,
            )
            for question, judgements in zip(self.questions, self.judgements, strict=True)
        ]


@dataclass(frozen=True, kw_only=True)
class Results:
    data: Literal["simulated", "tracks", "official"]
    source: str
    split: str
    protocol: str
    adapter: str
    scorer: str
    precision: str
    scenes: int
    scenes_trained_on: int  # scored scenes whose labels the model saw; any of them inflates the figures
    accuracy: dict[str, dict[str, Figure]]  # by question type, then by metric
    seed: int
    config: dict[str, Any]  # of the run that made the model
    language_model: dict[str, str]
    commit: str | None
    versions: dict[str, str]
    questions: Sequence[MarkedQuestion] = field(repr=False)

    def save(self, folder: str | Path) -> None:
        """Write `results.json`, and the per-question log `questions.jsonl`."""
        content = asdict(self)
        log = "".join(json.dumps(LOG.stamp(question)) + "\n" for question in content.pop("questions"))
        write_text(Path(folder, "questions.jsonl"), log)
        RESULTS.write(Path(folder, "results.json"), content)


def write_submission(path: Path, scenes: Iterable[JudgedScene]) -> None:
    """CLEVRER fixes this format; we add only `score`, the probability that a choice is correct."""

    def answers(question: Question, judgements: list[Judgement]) -> dict[str, Any]:
        choices = [
            {"choice_id": choice.id, "answer": "correct" if judged.correct else "wrong", "score": judged.probability}
            for choice, judged in zip(question.choices, judgements, strict=True)
        ]
        return {"question_id": question.id, "choices": choices}

    write_json(
        path,
        [{"scene_index": s.scene_index, "questions": list(map(answers, s.questions, s.judgements))} for s in scenes],
    )
