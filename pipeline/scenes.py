"""What SCENE may be: a video or another file, a DATA folder, a schema's name, or an example's."""

import os
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError
from physicsformer.core.files import looking_at, read_json
from physicsformer.data import camera, table
from physicsformer.data.clevrer.annotations import read_annotation
from physicsformer.data.engines.choice import EngineConfig, start_engine
from physicsformer.data.episode import Episode
from physicsformer.data.masks.cache import read_masks
from physicsformer.data.readers.folder import DataFolder, with_scene_file
from physicsformer.data.readers.layouts import Table
from physicsformer.data.readers.listing import ANNOTATION, MASKS
from physicsformer.data.readers.recording import Camera, Columns, Recording, SceneFileSource
from physicsformer.data.readers.tracks import Tracks
from physicsformer.data.scene import Scene
from physicsformer.data.schemas.catalog import Schema, by_name
from physicsformer.data.simulation import episode_stream, make_episode
from physicsformer.data.spatial.trials import as_3d, staged
from physicsformer.pipeline.films import film_scene, is_video, read_film
from physicsformer.report.spatial import SpatialPicture
from physicsformer.report.worlds.picture import Picture

EXAMPLES = {
    "example": "example.csv",
    "example-pool": "examples/pool",
    "example-ramp": "examples/ramp",
    "example-film": "examples/film",
}


def read_scene(
    source: str | Table,
    *,
    scene_index: int | None = None,
    scene_file: SceneFileSource | None = None,
    frame_time: float | None = None,
    object_size: float | None = None,
    view: Camera | None = None,
    columns: Columns | None = None,
) -> Scene:
    """Read a video, tracks (a file, a DataFrame or an array), an annotation, masks, a folder's scene or an example.

    An array is [frames, objects, 2], the paper's states [frames, objects, 35], or rows of frame, object, x and y.
    `scene_file` is a path or its content, and the arguments after it override it.
    `columns` gives the table's names for ours, such as `{"x": "left"}`.
    """
    recording = Recording(
        scene_file=scene_file, frame_time=frame_time, object_size=object_size, view=view, columns=columns
    )
    scene = find_scene(source, scene_index, recording)
    return scene.pictured(lambda: (SpatialPicture if scene.is_3d else Picture).of_tracks(scene).png())


def find_scene(
    source: str | Table,
    index: int | None,
    recording: Recording,
    schema_file: str = "",
    engine: EngineConfig = EngineConfig(),
) -> Scene:
    """A name comes before a file that has it; `./example` is the file."""
    if not isinstance(source, str | os.PathLike):
        tracks = Tracks(source if isinstance(source, pd.DataFrame) else np.asarray(source), recording)
        return tracks[_choose(tracks.sheet.source, sorted(tracks), index)]
    if (schema := by_name(schema_file).get(source) if isinstance(source, str) else None) and schema.on_table:
        recording.require_default(schema.name)
        clip = simulated(schema, index, EngineConfig()).clip(table.CLIP_FRAMES)
        return camera.film(clip, "exact", np.random.default_rng(0)).in_name_order()
    if schema:
        recording.require_default(schema.name)
        return simulated_3d(schema, index, engine)[0]
    shipped = EXAMPLES.get(source) if isinstance(source, str) else None
    path = Path(str(resources.files("physicsformer.data")), shipped) if shipped else Path(source)
    with looking_at(path):
        return _read_path(path, index, recording)


def _read_path(path: Path, index: int | None, recording: Recording) -> Scene:
    if path.is_dir():
        folder = DataFolder(path, recording, read_film)
        return folder.scene(_choose(path, folder.scene_indices(), index))
    if not path.exists():
        names = f"{', '.join(EXAMPLES)} or a name from `physicsformer schemas`"
        raise UserError(f"{path}: no such file or folder, and not {names}")
    if is_video(path):
        return film_scene(path, recording, index=index)
    if path.suffix.lower() == ".json":
        return _read_official(path, index, recording)
    tracks = Tracks(path, with_scene_file(path, recording))
    return tracks[_choose(path, sorted(tracks), index)]


def _read_official(path: Path, index: int | None, recording: Recording) -> Scene:
    content = read_json(path, Any)
    keys = content if isinstance(content, dict) else {}
    if "frames" not in keys and keys.keys().isdisjoint(["object_property", "motion_trajectory"]):
        hint = "for a scene file, name the tracks and pass --scene-file"
        raise UserError(f"{path}: neither a CLEVRER annotation nor its masks; {hint}")
    is_masks, named = "frames" in keys, ANNOTATION.fullmatch(path.name) or MASKS.fullmatch(path.name)
    own = int(named[1]) if named else keys.get("scene_index", keys.get("video_index"))
    _choose(path, [own if isinstance(own, int) else 0], index)
    recording.require_default(str(path), "CLEVRER's masks" if is_masks else "exact states")
    return read_masks(path) if is_masks else read_annotation(path)


def simulated(schema: Schema, index: int | None, engine: EngineConfig) -> Episode:
    """An episode that no model trains on."""
    return make_episode(0, "heldout", _number(schema, index), schema, start_engine(engine))


def simulated_3d(schema: Schema, index: int | None, engine: EngineConfig) -> tuple[Scene, Scene]:
    """Likewise: its clip, and the whole of it."""
    setup, frames = staged(schema, episode_stream(0, "heldout", _number(schema, index), schema))
    whole = as_3d(setup.scene(start_engine(engine)(setup)[0]))
    return replace(whole, motion=whole.motion[:frames]), whole


def _number(schema: Schema, index: int | None) -> int:
    if index is not None and index < 0:
        raise UserError(f"{schema.name}: a simulated scene's index is 0 or more, not {index}")
    return index or 0


def _choose(path: Path | str, indices: list[int], index: int | None) -> int:
    some = ", ".join(map(str, indices[:5])) + (f" and {len(indices) - 5} more" if len(indices) > 5 else "")
    if index is None and len(indices) > 1:
        raise UserError(f"{path}: holds scenes {some}; choose one with --scene-index")
    if index is not None and index not in indices:
        raise UserError(f"{path}: has no scene {index}, only {some}")
    return indices[0] if index is None else index
