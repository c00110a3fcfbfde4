"""The commands that make a model."""

import logging
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from physicsformer.cli import options as o
from physicsformer.cli.scoring import evaluate
from physicsformer.cli.track_flags import TrackFlags
from physicsformer.core.errors import UserError

log = logging.getLogger(__name__)

From = Annotated[
    str | None,
    Option(
        "--from", metavar="MODEL", help="Go on from this saved model, or from `base` or `scene`, with DATA's labels."
    ),
]


def run(flags: o.TrainFlags, tracks: TrackFlags, data: o.Data = None) -> None:
    """Simulate, pretrain, align and evaluate. Running it again resumes it."""
    from physicsformer.pipeline.train import stages
    from physicsformer.report.tables import pretraining_tables

    flags = replace(flags, settings=[*(flags.settings or ()), *tracks.settings()])
    target, config = flags.resolve("pretrain", "align", data=data)
    language = stages.check_ahead(target, config)
    stages.simulate(config)
    if report := stages.pretrain(target, config):
        print(pretraining_tables(report), end="\n\n", flush=True)
    stages.align(target, config, language)
    evaluate(
        o.ScoreFlags(route="prefix"),
        o.RunFlags(folder=target.folder),
        TrackFlags(**{name: value for name, value in config.align.tracks if value}),
        Path(config.align.data) if config.align.data else None,
    )
    log.info("%s", _what_to_try(target.folder, can_be_asked=config.adapter.kind != "pooled"))


def _what_to_try(folder: Path, can_be_asked: bool) -> str:
    run = shlex.quote(str(folder))
    ideas = {f'ask example "What will happen next?" --model {run}': "ask it a question"} if can_be_asked else {}
    ideas[f"report --run {run}"] = "see whether it uses physics, on one page"
    ideas[f"eval DATA --run {run}"] = "score it on your own scenes and questions"
    lines = [f"  physicsformer {command:{max(map(len, ideas))}}  # {why}" for command, why in ideas.items()]
    return "\n".join(["", "To try next (after `make`, first run `source .venv/bin/activate`):", *lines])


def simulate(
    flags: o.TrainFlags,
    out: Annotated[
        Path | None, Option(metavar="DATA", help="Write 3-D clips and questions on them to this folder.")
    ] = None,
    clips: Annotated[int | None, Option(min=1, max=20_000, help="How many, with --out.  [default: 200]")] = None,
) -> None:
    """Make a run's episodes, on all cores, and cache them; or, with --out, a DATA folder of 3-D scenes."""
    if out is None:
        if clips:
            raise UserError("--clips needs --out; a run's episodes are counted by its preset")
        from physicsformer.pipeline.train import stages

        return stages.simulate(flags.resolve()[1])
    from physicsformer.pipeline.spatial_data import CLIPS, simulate_folder

    config = flags.resolve()[1]
    return simulate_folder(out, clips or CLIPS, config.seed, config.pretrain.schema_file, config.engine)


def pretrain(flags: o.TrainFlags) -> None:
    """Train PhysicsFormer on simulated episodes, and report what it learned."""
    from physicsformer.pipeline.train import stages
    from physicsformer.report.tables import pretraining_tables

    if report := stages.pretrain(*flags.resolve("pretrain")):
        print(pretraining_tables(report))


def align(flags: o.TrainFlags, tracks: TrackFlags, data: o.Data = None, start: From = None) -> None:
    """Couple a run's encoder to the language model. DATA's scenes 14499-14999 are held out."""
    from physicsformer.pipeline.train import fine_tune, stages

    inherited = [] if start is None else fine_tune.settings_from(start)
    flags = replace(flags, settings=[*inherited, *(flags.settings or ()), *tracks.settings()])
    stages.align(*flags.resolve("align", data=data))
