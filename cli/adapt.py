"""The command that tunes the physics."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from physicsformer.cli.options import Model
from physicsformer.cli.track_flags import TrackFlags


def adapt(
    data: Annotated[Path, Argument(metavar="DATA", help="A folder with tracks.csv[.gz], and a scene file if any.")],
    out: Annotated[Path, Option("--out", metavar="DIR", help="Where the tuned model goes.")],
    tracks: TrackFlags,
    model: Model = None,
) -> None:
    """Tune the physics to your own unlabelled tracks. Running it again resumes it."""
    from physicsformer.pipeline.train import adapt as adapting

    print(adapting.adapt(data, out, model, tracks.recording()))
    print(f"To use it, pass --model {out}")
