"""The commands that put a model to many questions."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from physicsformer.cli import options as o
from physicsformer.cli.track_flags import TrackFlags

log = logging.getLogger(__name__)

Out = Annotated[Path | None, Option(metavar="DIR", help="[default: in the run's folder, or under runs/]")]


def evaluate(
    how: o.ScoreFlags,
    run: o.RunFlags,
    tracks: TrackFlags,
    data: o.Data = None,
    split: o.Split = None,
    out: Out = None,
) -> None:
    """Print a model's accuracy, and write the results and a per-question log."""
    from physicsformer.pipeline.evaluation import evaluate_into
    from physicsformer.report.tables import accuracy_table

    subject = how.subject(run)
    results, out = evaluate_into(subject, subject.question_set(data, tracks.recording(), split), out)
    print(accuracy_table(results))
    log.info("The results and the per-question log are in %s", out)


def predict(
    data: Annotated[Path, Argument(metavar="DATA", help=o.DATA_HELP)],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the predictions.")],
    how: o.ScoreFlags,
    tracks: TrackFlags,
    split: Annotated[o.SplitName, Option(help=o.SPLIT_HELP)] = "all",
) -> None:
    """Answer every question of DATA, in CLEVRER's submission format. It needs no labels, and goes on after a kill."""
    from physicsformer.pipeline import evaluation

    evaluation.predict(how.subject(o.RunFlags()), data, tracks.recording(), out, split)
    log.info("The predictions are in %s", out)


def score(
    data: Annotated[Path, Argument(metavar="DATA", help="A folder with labelled questions, or a file of them.")],
    predictions: Annotated[Path, Argument(metavar="PREDICTIONS", help="A JSON file, in the format of `predict`.")],
    split: Annotated[o.SplitName, Option(help=o.SPLIT_HELP)] = "all",
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the figures and a log, for `compare`.")] = None,
) -> None:
    """Score anyone's predictions, with the metrics and intervals of `eval`. It needs no model, and no scenes."""
    from physicsformer.pipeline import submissions

    print(submissions.score(data, predictions, split, out))
