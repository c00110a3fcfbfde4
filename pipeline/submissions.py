"""What `score` does: mark a file of predictions. It needs the labelled questions, and no scene or model."""

import logging
from dataclasses import asdict
from pathlib import Path

from physicsformer.core.errors import UserError
from physicsformer.core.files import looking_at
from physicsformer.core.outputs import only_writer
from physicsformer.core.provenance import provenance
from physicsformer.data.questions.question import Question
from physicsformer.data.readers.folder import SPANS, Split
from physicsformer.data.readers.listing import QUESTION_FILES, Listing
from physicsformer.data.readers.questions import read_questions
from physicsformer.eval.metrics import accuracies, calibration
from physicsformer.eval.question_log import write_results
from physicsformer.eval.submissions import Submission
from physicsformer.report.tables import figure_lines

log = logging.getLogger(__name__)

Labelled = list[tuple[int, Question]]  # each with its scene


def score(data: Path, predictions: Path, split: Split, out: Path | None) -> str:
    """The table of figures. `out` gets what `compare` reads."""
    submission = Submission(predictions)
    asked = _attempted(_labelled(data, split, submission), submission)
    marked = [submission.marked(*each) for each in asked]
    accuracy, open_accuracy = accuracies(marked), accuracies(marked, of_open=True)
    calibrated = calibration(marked) if submission.has_probabilities() else None
    scenes = len({scene for scene, _ in asked})
    if out:
        about = {"data": "predictions", "source": str(predictions), "labels": str(data), "split": split}
        figures = {"accuracy": accuracy, "open_accuracy": open_accuracy, "calibration": calibrated}
        with only_writer(out):
            write_results(out, about | {"scenes": scenes, **figures, **asdict(provenance())}, marked)
    heading = f"Accuracy in %, with Wilson 95% intervals. {predictions} on {data}, split {split}, {scenes} scenes."
    return "\n".join([heading, *figure_lines(accuracy, open_accuracy, calibrated)])


def _labelled(data: Path, split: Split, submission: Submission) -> Labelled:
    """Of several question files, only those with a scene that was predicted count."""
    with looking_at(data):
        files = [data] if data.is_file() else Listing.of(data).named(QUESTION_FILES)
    if not files:
        raise UserError(f"{data}: no questions: found none of {', '.join(QUESTION_FILES)}")
    found, homes = Labelled(), dict[int, Path]()
    for file in files:
        own = read_questions(file, open_questions=True)
        own = {scene: each for scene, each in own.items() if split not in SPANS or scene in SPANS[split]}
        for scene, questions in own.items() if submission.scenes & own.keys() else ():
            if homes.setdefault(scene, file) != file:
                raise UserError(f"{file}, scene {scene}: {homes[scene]} has questions on this scene too")
            if unlabelled := [question.id for question in questions if not question.labelled]:
                raise UserError(f"{file}, scene {scene}, question {unlabelled[0]}: it has no label (`answer`)")
            found += [(scene, question) for question in questions]
    if not found:
        where = f" in the split {split}" * (split in SPANS)
        raise UserError(f"{submission.path}: none of its scenes has questions in {data}{where}")
    return found


def _attempted(labelled: Labelled, submission: Submission) -> Labelled:
    """A system may answer only the questions with choices, or only the open ones."""
    kept = Labelled()
    for kind, has_choices in (("questions with choices", True), ("open questions", False)):
        own = [(scene, question) for scene, question in labelled if bool(question.choices) == has_choices]
        missing = sum(not submission.answers(*each) for each in own)
        if own and missing == len(own):
            log.warning("warning: none of the %d %s is answered, so they are left out", len(own), kind)
            continue
        if missing and not has_choices:
            log.warning("warning: %d of the %d %s have no answer, and count as wrong", missing, len(own), kind)
        kept += own
    if not kept:
        raise UserError(f"{submission.path}: it answers none of the questions; check its `question_id`s")
    return kept
