"""An answer as text and as JSON."""

import json
from dataclasses import asdict

from physicsformer.core.files import Format
from physicsformer.pipeline.asking import Answer, Evidence, Verdict

ANSWER = Format("physicsformer-answer", 1)


def answer_json(answer: Answer) -> str:
    return json.dumps(ANSWER.stamp({"yes": answer.yes, "correct": answer.correct, **asdict(answer)}), indent=1)


def answer_text(answer: Answer) -> str:
    if answer.form == "yes/no":
        [verdict] = answer.verdicts
        word = "yes" if answer.yes else "no"
        return f"{word} (probability of yes {verdict.probability:.2f})\n      {_why(verdict.evidence)}"
    if answer.form == "choices":
        return "\n".join(f"{'correct' if v.correct else 'wrong':7}  {_line(v)}" for v in answer.verdicts)
    held = [_line(verdict) for verdict in answer.verdicts if verdict.correct]
    return "\n".join([*held, f"{len(held)} of {len(answer.verdicts)} candidate events answer the question."])


def _line(verdict: Verdict) -> str:
    return f"{verdict.probability:.2f}  {verdict.choice}\n      {_why(verdict.evidence)}"


def _why(evidence: Evidence) -> str:
    parts = [f"objects: {' + '.join(evidence.objects)}"]
    if evidence.effect:
        parts.append(f"effect: {' + '.join(evidence.effect)}")
    parts.append(f"world: without the {evidence.removed}" if evidence.removed else f"world: {evidence.world}")
    parts.append("no track" if evidence.frame is None else f"{evidence.moment} at frame {evidence.frame}")
    return "; ".join(parts)
