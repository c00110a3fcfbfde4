"""The command that measures speed."""

from pathlib import Path
from typing import Annotated

from typer import Option

from physicsformer.cli import options as o

ONLY_HELP = (
    "gpu, scoring, alignment, scene-step, pretraining, ask, cores, predict, prefix-predict, predict-scale, "
    "simulate-scale, rollouts, identify, walls, clip-scale, plan, track or film-scale. Repeatable."
)
RELEASE_HELP = "Time the query route against the version that is installed in this folder."


def bench(
    data: o.Data = None,
    model: o.Model = None,
    only: Annotated[list[str] | None, Option(metavar="NAME", help=ONLY_HELP)] = None,
    repeats: Annotated[int, Option(min=1, help="Of each measurement.")] = 3,
    scenes: Annotated[int, Option(min=1, help="The usual size, which is set against ten times as many.")] = 100,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write every timing.")] = Path("runs/bench.json"),
    release: Annotated[Path | None, Option(metavar="DIR", help=RELEASE_HELP)] = None,
) -> None:
    """Time each piece of work beside its baseline, and check that both give the same result."""
    from physicsformer.pipeline.bench import suite

    table, subject = "", o.ScoreFlags(model).subject(o.RunFlags())
    try:
        for so_far in suite.bench(subject, data, only or (), repeats, scenes, out, release):
            table = so_far
    finally:  # a machine with a GPU but no network still gets its figures
        if table:
            print(table)
