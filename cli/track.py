"""The command that turns a video into tracks."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from physicsformer.cli.track_flags import seconds
from physicsformer.core.errors import UserError, printable

log = logging.getLogger(__name__)


def track(
    video: Annotated[Path, Argument(metavar="VIDEO", help="MP4, MOV, WebM or AVI.")],
    scene_file: Annotated[
        Path | None, Option(metavar="FILE", help="With a click on each object.  [default: find what moves]")
    ] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The tracks, as CSV, in the video's pixels.")] = Path(
        "tracks.csv"
    ),
    overlay: Annotated[Path | None, Option(metavar="FILE", help="Also write an MP4 with the tracks drawn on.")] = None,
    frame_time: Annotated[
        float | None, Option(parser=seconds, metavar="SECONDS", help="Really between frames, as 1/240 in slow motion.")
    ] = None,
    scene_index: Annotated[int | None, Option(help="Which entry of the scene file.  [default: the video's]")] = None,
) -> None:
    """Follow the objects in a video."""
    from physicsformer.core.files import require_writable
    from physicsformer.core.outputs import only_writer
    from physicsformer.data.readers.recording import Recording
    from physicsformer.pipeline.films import is_video, track_film, write_tracks
    from physicsformer.video.film import Film

    if is_video(out):
        raise UserError(f"{out}: --out is for the table of tracks; --overlay writes a film")
    if overlay and overlay.suffix.lower() != ".mp4":
        raise UserError(f"{overlay}: the overlay is an MP4, so its name must end in .mp4")
    with ExitStack() as held:
        for path in filter(None, (out, overlay)):
            require_writable(path)
            if path.exists() and any(
                read.exists() and path.samefile(read) for read in filter(None, (video, scene_file))
            ):
                raise UserError(f"{path}: this is being read, and would be lost; name another file to write")
            held.enter_context(only_writer(path))
        tracks = track_film(video, Recording(scene_file=scene_file, frame_time=frame_time), index=scene_index)
        for warning in tracks.warnings:
            log.warning("warning: %s", printable(warning))
        write_tracks(tracks, out)
        print(printable(f"Wrote {out}: {', '.join(tracks.names)}, over {len(tracks.times)} frames"))
        if overlay:
            from physicsformer.video.overlay import write_overlay

            write_overlay(Film.open(video), tracks, overlay)
            print(printable(f"Wrote {overlay}"))
