"""What `compare` does: two results on the same questions, with paired intervals on their differences."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from physicsformer.core.errors import UserError
from physicsformer.core.files import read_bytes, validate
from physicsformer.eval.analysis.findings import Log
from physicsformer.eval.metrics import MarkedQuestion
from physicsformer.eval.question_log import LOG, QUESTIONS, RESULTS, SUMMARY
from physicsformer.report.evidence import side_by_side

DESCRIBED = ("data", "source", "split", "route", "protocol", "adapter", "scorer")


def compare_results(first: Path, second: Path) -> str:
    folders = [path.parent if path.name in (SUMMARY, QUESTIONS) else path for path in (first, second)]
    lines = [f"{letter}: {folder} ({_describe(folder)})" for letter, folder in zip("AB", folders, strict=True)]
    a, b = ({(q.scene_index, q.question_id): q for q in _read_log(folder / QUESTIONS)} for folder in folders)
    if not (shared := [key for key in a if key in b]):
        raise UserError(f"{first} and {second} have no question in common")
    for scene, number in shared:
        if _asked(a[scene, number]) != _asked(b[scene, number]):
            raise UserError(f"{first} and {second} differ in question {number} of scene {scene}, or in its labels")
    if left_out := len(a) + len(b) - 2 * len(shared):
        lines.append(f"Only the {len(shared):,} questions in both are compared; {left_out:,} are left out.")
    table = side_by_side([a[key] for key in shared], [b[key] for key in shared])
    return "\n".join([*lines, "", table.text(), table.note])


def _asked(question: MarkedQuestion) -> tuple[Any, ...]:
    return question.question, question.label, [(choice.choice, choice.label) for choice in question.choices]


def _describe(folder: Path) -> str:
    if not (folder / SUMMARY).is_file():
        raise UserError(f"{folder}: no {SUMMARY} there; name a folder that `physicsformer eval` wrote")
    results = RESULTS.read(folder / SUMMARY)
    facts = [f"{key} {results[key]}" for key in DESCRIBED if results.get(key)]
    return ", ".join(facts + ["NOT HELD OUT"] * bool(results.get("scenes_trained_on")))


def _read_log(file: Path) -> Log:
    questions = []
    for number, line in enumerate(read_bytes(file).splitlines(), 1):
        try:
            entry = TypeAdapter(dict[str, Any]).validate_json(line) if line.strip() else None
        except ValueError as error:
            raise UserError(f"{file}, line {number}: not a JSON object") from error
        if entry is not None:
            if entry.get("format") != LOG.name or entry.get("version") not in range(1, LOG.version + 1):
                raise UserError(f"{file}, line {number}: not a line of a per-question log that this release reads")
            questions.append(validate(f"{file}, line {number}", entry, MarkedQuestion))
    return questions
