"""The ways in which a scene is unlike those that the model was trained on."""

import numpy as np

from physicsformer.data import camera, table
from physicsformer.data.scene import Scene
from physicsformer.data.schemas.tabletop import CROWD_COUNTS
from physicsformer.inference.worlds import Worlds

TOP_SPEED = 1.4 * table.LAUNCH_SPEEDS[1]
SHORTEST_TIME = 1.0
MISFIT = 0.08  # too far for most of an object's rows to lie from its cleaned path
UNITS = "if it did not really move so, check --frame-time and --object-size"


def shift_warnings(scene: Scene, worlds: Worlds | None = None) -> list[str]:
    """Without the `worlds` of its whole clip, only those that the tracks show by themselves."""
    found = []
    tracks, seen = scene.tracks, ~np.isnan(scene.tracks[..., 0])
    row_times = scene.frame_times - scene.duration
    for i, body in enumerate(scene.bodies):
        if not (rows := seen[:, i]).any():
            found.append(f"the {body.name} has no position in any frame, so it touches nothing")
        if rows.sum() < 8:
            continue
        track, when = tracks[rows, i], row_times[rows]
        span = min(max(round(0.2 / scene.frame_time), 1), len(track) // 2)  # long enough to average out the noise
        speed = np.percentile(np.linalg.norm(track[span:] - track[:-span], axis=-1) / (when[span:] - when[:-span]), 90)
        if speed > TOP_SPEED:
            widths, known = speed / table.OBJECT_SIZE, table.LAUNCH_SPEEDS[1] / table.OBJECT_SIZE
            found.append(
                f"the {body.name} moves {widths:.0f} widths a second, where the model knows {known:g}; {UNITS}"
            )
        elif worlds and np.percentile(np.linalg.norm(track - _path(worlds, i, when), axis=-1), 30) > MISFIT:
            found.append(f"the {body.name} does not slide straight and slow down as the model expects; {UNITS}")
    apart = np.linalg.norm(tracks[:, :, None] - tracks[:, None], axis=-1)
    if np.triu((apart < table.OBJECT_SIZE / 2).sum(axis=0), 1).max() * scene.frame_time > 0.3:
        found.append("two objects lie inside one another; check --object-size")
    if scene.view == "clevrer" and camera.project(tracks, scene.bodies).framed[seen].mean() < 0.7:
        found.append("many rows lie outside the picture of CLEVRER's camera; for another camera, pass --view overhead")
    if len(scene.bodies) > max(CROWD_COUNTS):
        found.append(f"there are {len(scene.bodies)} objects, and the model was trained on at most {max(CROWD_COUNTS)}")
    if scene.frames * scene.frame_time < SHORTEST_TIME:
        found.append(f"the clip lasts only {scene.frames * scene.frame_time:.2g} s")
    return found


def _path(worlds: Worlds, i: int, times: np.ndarray) -> np.ndarray:
    axes = worlds.positions[0, :, i, :2].numpy().T
    return np.stack([np.interp(times, worlds.times.numpy(), axis) for axis in axes], axis=-1)
