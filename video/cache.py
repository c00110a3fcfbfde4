"""Tracks kept on disk, by the film's content, the clicks and the tracker's code, so that they are never stale."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from physicsformer.core.files import looking_at
from physicsformer.data.readers.description import ObjectEntry
from physicsformer.data.track_cache import keep, tracker_folder
from physicsformer.video.film import Film
from physicsformer.video.movers import find_movers
from physicsformer.video.tracking import Progress, track
from physicsformer.video.tracks import FilmTracks

TRACKED_BY = {"at", "frame", "corrections", "radius", "outline"}
ARRAYS = ("times", "positions", "radii", "angles", "drift", "repeats", "unsteady", "unclear")


def cached_tracks(film: Film, objects: Sequence[ObjectEntry], on_progress: Progress) -> FilmTracks:
    kept = _place(film, [entry.model_dump(include=TRACKED_BY) for entry in objects], ".safetensors")
    with suppress(OSError, KeyError, safetensors.SafetensorError):
        arrays = safetensors.numpy.load(kept.read_bytes())
        return FilmTracks(
            names=tuple(entry.object for entry in objects),
            outlines=tuple(arrays.get(f"outline {i}") for i in range(len(objects))),
            **{name: arrays[name] for name in ARRAYS},
        )
    tracks = track(film, objects, on_progress)
    arrays = {name: getattr(tracks, name) for name in ARRAYS}
    arrays |= {f"outline {i}": outline for i, outline in enumerate(tracks.outlines) if outline is not None}
    keep(kept, safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))
    return tracks


def cached_movers(film: Film) -> list[ObjectEntry]:
    kept = _place(film, "movers", ".json")
    with suppress(OSError, ValueError):
        return [ObjectEntry.model_validate(entry) for entry in json.loads(kept.read_bytes())]
    movers = find_movers(film)
    keep(kept, json.dumps([entry.model_dump(exclude_unset=True) for entry in movers]).encode())
    return movers


def _place(film: Film, asked: object, suffix: str) -> Path:
    with looking_at(film.path), film.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(json.dumps(asked, sort_keys=True).encode())
    return tracker_folder("films", Path(__file__).parent) / f"{digest.hexdigest()[:32]}{suffix}"
