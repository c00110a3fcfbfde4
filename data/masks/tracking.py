"""From a scene's detections to its objects' tracks.

Shapes: T frames, N objects.
"""

from typing import NamedTuple

import numpy as np

from physicsformer.data import table
from physicsformer.data.masks.detections import LOOKS, Detections
from physicsformer.data.masks.linking import Look
from physicsformer.data.masks.silhouettes import cast_rays, fit_poses
from physicsformer.data.scene import Body, Scene, motion_from_tracks

MOST_DOUBT = 0.04  # a sliver of an object does not say where it is
MOST_MISS = 2.0  # pixels: a mask that fits the solid worse than this is not of it alone
LEAST_SHOWN = 0.4  # in faces: a smaller part of a cube may be any of its corners
FEWEST_ROWS = 3  # an object with fewer sure rows keeps its doubtful ones


class MaskTracks(NamedTuple):
    looks: np.ndarray  # [N, 3], as indices into `LOOKS`
    poses: np.ndarray  # [T, N, 3]: x, y and a cube's yaw; NaN where unknown

    def scene(self) -> Scene:
        bodies = tuple(map(_body, self.looks))
        return Scene(
            bodies=bodies,
            motion=motion_from_tracks(self.poses[..., :2], bodies),
            frame_time=table.FRAME_TIME,
            forces=table.FORCES,
            view="masks",
            angles=self.poses[..., 2].astype(float),
        ).in_name_order()


def track(found: Detections, objects: dict[Look, list[int]]) -> MaskTracks:
    poses = np.full((found.length, len(objects), 3), np.nan, np.float32)
    rays = cast_rays(found, list(objects.values()))
    for i, (look, members) in enumerate(objects.items()):
        own, shape = rays.of(np.array(members)), _body(look).shape
        fitted = fit_poses(own, shape, found.frames[members])
        sure = (fitted.doubts < MOST_DOUBT) & (fitted.misses < MOST_MISS)
        if shape == "cube":
            sure &= found.areas[members] > LEAST_SHOWN * (table.OBJECT_SIZE * own.pixels.mean(axis=1)) ** 2
        sure |= sure.sum() < FEWEST_ROWS
        frames, places = found.frames[members][sure], fitted.places[sure]
        poses[frames, i, 0], poses[frames, i, 1] = places.real, places.imag
        if shape == "cube":
            poses[frames, i, 2] = fitted.yaws[sure]
    return MaskTracks(np.array(list(objects), np.int8), poses)


def _body(look: Look | np.ndarray) -> Body:
    return table.body(*(values[k] for values, k in zip(LOOKS.values(), look, strict=True)))
