"""From a video and the clicks in its scene file to tracks and a scene."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.core.files import atomic
from physicsformer.core.progress import progress
from physicsformer.data import perspective
from physicsformer.data.limits import require_within_limits
from physicsformer.data.readers import tracks as tracks_reader
from physicsformer.data.readers.description import Description, ObjectEntry, Rectangle
from physicsformer.data.readers.problems import Problems
from physicsformer.data.readers.recording import Recording
from physicsformer.data.readers.scene_file import SceneFile
from physicsformer.data.scene import Scene
from physicsformer.video.film import VIDEO_SUFFIXES, Film
from physicsformer.video.tracks import FilmTracks

OnProgress = Callable[[float], object] | None  # is given the share of the work that is done; without it, a bar shows


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def film_scene(video: Path, recording: Recording, on_progress: OnProgress = None, index: int | None = None) -> Scene:
    return read_film(video, describe(video, recording, index), recording, on_progress)


def read_film(video: Path, description: Description, recording: Recording, on_progress: OnProgress = None) -> Scene:
    tracks, description = _tracked(Film.open(video), description, recording, on_progress)
    warnings = tracks.warnings_beside([region for region in description.regions if region.swallows])
    return tracks_reader.film_scene(tracks.table(), video, description, recording, warnings)


def track_film(
    video: Path, recording: Recording, on_progress: OnProgress = None, index: int | None = None
) -> FilmTracks:
    return _tracked(Film.open(video), describe(video, recording, index), recording, on_progress)[0]


def find_moving(video: Path) -> list[dict[str, Any]]:
    """Entries for a scene file's `objects`."""
    from physicsformer.video.cache import cached_movers

    return [entry.model_dump(mode="json", exclude_unset=True) for entry in cached_movers(Film.open(video))]


def write_tracks(tracks: FilmTracks, path: Path) -> None:
    table = tracks.table().round({"time": 6, "x": 2, "y": 2, "radius": 2, "angle": 4})
    with atomic(path) as scratch:
        table.to_csv(scratch, index=False)


def describe(video: Path, recording: Recording, index: int | None) -> Description:
    """A scene file with several entries says which of them is this video's."""
    if recording.scene_file is None:
        return Description()
    scene_file = SceneFile(recording.scene_file)
    if index is not None or len(scene_file.entries) == 1:
        return scene_file.describe(index)
    films = [each for each in scene_file.films().values() if each.video and each.video.name == video.name]
    films = [each for each in films if each.video and each.video.resolve() == video.resolve()] or films
    if len(films) != 1:
        cause = f"{len(films) or 'no'} entries have the video {video.name}"
        raise UserError(f"{scene_file.name}: {cause}; choose one with --scene-index")
    return films[0]


def _tracked(
    film: Film, description: Description, recording: Recording, on_progress: OnProgress
) -> tuple[FilmTracks, Description]:
    """With the description that also has the objects and the outlines that were found."""
    from physicsformer.video.cache import cached_movers, cached_tracks  # numba is slow to import

    require_within_limits(str(film.path), len(description.objects), film.frames)
    if problems := [f"{film.path}: {cause}" for entry in description.objects for cause in _faults(entry, film)]:
        raise Problems(problems)
    if not (objects := description.objects or cached_movers(film)):
        raise UserError(f"{film.path}: nothing was found that moves; give each object a click, `at`, in a scene file")
    with progress(None, f"Tracking {film.path.name}", total=film.frames, unit="frame") as bar:
        tracks = cached_tracks(
            film, objects, on_progress or (lambda share: bar.update(int(share * film.frames) - bar.n))
        )
    if frame_time := recording.frame_time or description.frame_time:
        tracks = replace(tracks, times=np.arange(film.frames) * frame_time)
    if isinstance(scale := description.scale, Rectangle):
        homography = perspective.rectifying(np.array(scale.corners), scale.size)
        tracks = tracks.in_perspective(homography, [entry.frame for entry in objects])
    shaped = [
        entry if outline is None or entry.outline else entry.model_copy(update={"outline": list(map(tuple, outline))})
        for entry, outline in zip(objects, tracks.outlines, strict=True)
    ]
    return tracks, description.model_copy(update={"objects": shaped})


def _faults(entry: ObjectEntry, film: Film) -> list[str]:
    name, faults = repr(entry.object), []
    if not entry.at or any(click.frame == entry.frame and not click.at for click in entry.corrections):
        return [f"{name} needs a click: give its place in the picture as `at: [x, y]`, or list no objects at all"]
    for frame, at in [(entry.frame, entry.at), *((click.frame, click.at) for click in entry.corrections)]:
        if frame >= film.frames:
            faults.append(f"{name} is clicked in frame {frame}, but the last frame is {film.frames - 1}")
        if at and not (0 <= at[0] <= film.width and 0 <= at[1] <= film.height):
            picture = f"the picture of {film.width} by {film.height} pixels"
            faults.append(f"{name} is clicked at [{at[0]:g}, {at[1]:g}], outside {picture}")
    if (radius := entry.disc_radius) and not 1 <= radius <= max(film.width, film.height) / 2:
        faults.append(f"{name} is given a radius of {radius:g}, but the sizes of a film's objects are in its pixels")
    return faults
