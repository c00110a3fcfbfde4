"""An answer as text, and as a record for JSON."""

from dataclasses import asdict, replace
from typing import Any

from physicsformer.core.errors import printable
from physicsformer.core.files import Format
from physicsformer.query.explain.answer import Answer, Evidence, Verdict

ANSWER = Format("physicsformer-answer", 3)


def answer_record(answer: Answer) -> dict[str, Any]:
    return ANSWER.stamp(_record(answer))


def _record(answer: Answer) -> dict[str, Any]:
    content = asdict(replace(answer, also=(), witness=None)) | {"query": answer.query and str(answer.query)}
    del content["witness"]  # it names a world of this process's model
    return {"yes": answer.yes, "correct": answer.correct, **content, "also": list(map(_record, answer.also))}


def answer_text(answer: Answer) -> str:
    lines = _verdicts(answer) if answer.form == "choices" or not answer.reading else [answer.text]
    lines += [f"  read as: {answer.reading}"] * bool(answer.reading) + [f"  query:   {answer.query}"] * bool(
        answer.query
    )
    return "\n".join([*map(printable, lines), *map(answer_text, answer.also)])


def _verdicts(answer: Answer) -> list[str]:
    if answer.form == "yes/no":
        [verdict] = answer.verdicts
        return [
            f"{'yes' if answer.yes else 'no'} (probability of yes {verdict.probability:.2f})",
            _why(verdict.evidence),
        ]
    if answer.form == "choices":
        return [line for v in answer.verdicts for line in _lines(v, f"{'correct' if v.correct else 'wrong':7}  ")]
    held = [line for verdict in answer.verdicts if verdict.correct for line in _lines(verdict)]
    return [*held, f"{len(answer.correct)} of {len(answer.verdicts)} candidate events answer the question."]


def _lines(verdict: Verdict, mark: str = "") -> list[str]:
    return [f"{mark}{verdict.probability:.2f}  {verdict.choice}", _why(verdict.evidence)]


def _why(evidence: Evidence) -> str:
    parts = [f"objects: {' + '.join(evidence.objects) or 'any'}"]
    if evidence.effect:
        parts.append(f"effect: {' + '.join(evidence.effect)}")
    parts.append(f"world: without the {evidence.removed}" if evidence.removed else f"world: {evidence.world}")
    parts.append("no track" if evidence.frame is None else f"{evidence.moment} at frame {evidence.frame}")
    return f"      {'; '.join(parts)}"
