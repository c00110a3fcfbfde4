"""The commands that ask whether a model uses physics."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from typer import Argument, Option

from physicsformer.cli import options as o
from physicsformer.cli.scoring import Out
from physicsformer.cli.track_flags import TrackFlags
from physicsformer.core.errors import UserError

if TYPE_CHECKING:
    from physicsformer.pipeline.study.study import Study

log = logging.getLogger(__name__)

ONLY_HELP = (
    "accuracy, controls or shortcuts; on the prefix route also ablations, parts, crowds, saliency, probes, uses "
    "or stages. Repeatable."
)
Only = Annotated[list[str] | None, Option(metavar="ANALYSIS", help=ONLY_HELP)]
Part = Literal[
    "physics-bias", "curriculum", "pretraining", "prefix",
    "structure", "contrast", "role-probes", "attention-loss", "holds-probe", "lm-pretraining",
]  # fmt: skip
WITHOUT_HELP = f"Train the model's recipe again without this, and score it: {', '.join(get_args(Part))}."


@dataclass
class BaselineFlags:
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="Score this language model, told frame 64 as text.")
    ] = None
    endpoint: Annotated[str | None, Option(metavar="URL", help="Reach it by OpenAI's API, with OPENAI_API_KEY.")] = None
    pool: Annotated[Literal["mixed", "predictive", "crowded"], Option(help="Its questions; crowded is 15 objects.")] = (
        "mixed"
    )
    pool_size: Annotated[int, Option(min=1, max=1000, help="How many.")] = 1000


def ablate(
    how: o.ScoreFlags,
    run: o.RunFlags,
    tracks: TrackFlags,
    other: BaselineFlags,
    data: o.Data = None,
    split: o.Split = None,
    out: Out = None,
    only: Only = None,
    without: Annotated[Part | None, Option(metavar="PART", help=WITHOUT_HELP)] = None,
) -> None:
    """Compute ablations, controls and probes, or else the one comparison asked for. Finished parts are kept."""
    if not other.baseline and other != BaselineFlags():
        raise UserError("--endpoint, --pool and --pool-size describe a baseline; name one with --baseline")

    from physicsformer.core.outputs import only_writer
    from physicsformer.pipeline.study import analyses, comparisons
    from physicsformer.pipeline.study.reporting import summary

    if (other.baseline or without) and how.route == "query":
        raise UserError("--baseline and --without compare with the prefix route; leave --route query out")
    how = replace(how, route="prefix") if other.baseline or without else how
    study = _open(how, run, tracks, data, split, out, only)
    chosen = analyses.choose(only or ["accuracy"] * bool(other.baseline or without), study)
    with only_writer(study.findings.folder):
        if other.baseline:
            comparisons.language_baseline(
                study, comparisons.Prompting(other.baseline, other.endpoint, other.pool, other.pool_size)
            )
        if without:
            comparisons.training_ablation(study, without)
        analyses.analyse(study, chosen)
    print(summary(study.findings))
    log.info("The findings are in %s", study.findings.folder)


def report(
    how: o.ScoreFlags,
    run: o.RunFlags,
    tracks: TrackFlags,
    data: o.Data = None,
    split: o.Split = None,
    out: Out = None,
    only: Only = None,
) -> None:
    """Write all of `ablate`'s findings as one HTML page, computing those that are missing."""
    from physicsformer.core.outputs import only_writer
    from physicsformer.pipeline.study import analyses
    from physicsformer.pipeline.study.reporting import write_report

    study = _open(how, run, tracks, data, split, out, only)
    chosen = analyses.choose(only or (), study)
    with only_writer(study.findings.folder):
        analyses.analyse(study, chosen)
        log.info("The report is in %s", write_report(study))


def compare(first: Annotated[Path, Argument(metavar="A")], second: Annotated[Path, Argument(metavar="B")]) -> None:
    """Compare two folders that `eval` wrote, question by question, with paired intervals."""
    from physicsformer.pipeline.study.paired import compare_results

    print(compare_results(first, second))


def _open(
    how: o.ScoreFlags,
    run: o.RunFlags,
    tracks: TrackFlags,
    data: Path | None,
    split: o.Split,
    out: Path | None,
    only: Only,
) -> "Study":
    """An analysis that only the prefix route has chooses that route."""
    from physicsformer.pipeline.study.analyses import need_prefix
    from physicsformer.pipeline.study.study import Study

    how = replace(how, route="prefix") if not how.route and need_prefix(only or ()) else how
    return Study.open(how.subject(run), data, tracks.recording(), split, out)
