"""A folder of results: the figures, and the per-question log from which they follow."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from physicsformer.core.files import Format, write_text
from physicsformer.core.outputs import whole_folder
from physicsformer.eval.metrics import MarkedQuestion

SUMMARY, QUESTIONS = "results.json", "questions.jsonl"
RESULTS = Format("physicsformer-results", 2)
LOG = Format("physicsformer-question-log", 3)


def write_results(folder: Path, summary: Mapping[str, Any], questions: Sequence[MarkedQuestion]) -> None:
    """The caller is the folder's only writer."""
    with whole_folder(folder, SUMMARY) as scratch:
        write_text(scratch / QUESTIONS, "".join(json.dumps(LOG.stamp(asdict(each))) + "\n" for each in questions))
        RESULTS.write(scratch / SUMMARY, TypeAdapter(Any).dump_python(summary, mode="json"))
