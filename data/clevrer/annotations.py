"""CLEVRER's official annotation files. Their lists of collisions are never read."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from physicsformer.core.errors import UserError
from physicsformer.core.files import read_json
from physicsformer.data import state, table, words
from physicsformer.data.limits import MAX_COORDINATE, require_within_limits
from physicsformer.data.scene import Scene
from pydantic import BaseModel, Field
from scipy.spatial.transform import Rotation

_Number = Annotated[float, Field(allow_inf_nan=False, ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
_Vector = tuple[_Number, _Number, _Number]


class _Object(BaseModel):
    object_id: int
    color: str
    material: Literal["rubber", "metal"]
    shape: Literal["sphere", "cube", "cylinder"]


class _State(BaseModel):
    object_id: int
    location: _Vector
    velocity: _Vector
    orientation: _Vector  # Euler angles about x, y and z, in radians
    angular_velocity: _Vector


class _Frame(BaseModel):
    frame_id: int
    objects: list[_State]


class _Annotation(BaseModel):
    object_property: Annotated[list[_Object], Field(min_length=1)]
    motion_trajectory: Annotated[list[_Frame], Field(min_length=2)]


def read_annotation(path: Path) -> Scene:
    annotation = read_json(path, _Annotation)
    objects = sorted(annotation.object_property, key=lambda item: item.object_id)
    frames = sorted(annotation.motion_trajectory, key=lambda frame: frame.frame_id)
    require_within_limits(str(path), len(objects), len(frames))
    for item in objects:
        if item.color not in words.MEANINGS["color"]:
            raise UserError(f"{path}, object {item.object_id}: the color {item.color!r} is not one of {state.COLORS}")

    rows = []
    for expected, frame in enumerate(frames, start=frames[0].frame_id):
        states = sorted(frame.objects, key=lambda item: item.object_id)
        if frame.frame_id != expected:
            raise UserError(f"{path}, frame {expected}: missing, or another frame is there twice")
        if [item.object_id for item in states] != [item.object_id for item in objects]:
            raise UserError(f"{path}, frame {frame.frame_id}: its objects are not those of object_property")
        rows.append([(s.location, s.velocity, s.orientation, s.angular_velocity) for s in states])
    position, velocity, angles, spin = np.moveaxis(np.array(rows), 2, 0)

    # A round object looks the same however it turns, and simulated ones start unturned and never spin.
    cubes = np.array([item.shape == "cube" for item in objects])[:, None]
    turns = Rotation.from_euler("xyz", (angles * cubes).reshape(-1, 3)).as_quat(scalar_first=True)
    motion = np.empty((len(frames), len(objects), state.MOTION_SIZE), np.float32)
    motion[..., state.POSITION], motion[..., state.VELOCITY] = position, velocity
    motion[..., state.ORIENTATION] = turns.reshape(len(frames), -1, 4)
    motion[..., state.SPIN] = spin * cubes * [0, 0, 1]  # the rest is a wobble of a few frames
    bodies = tuple(table.body(words.MEANINGS["color"][item.color], item.material, item.shape) for item in objects)
    return Scene(
        bodies=bodies, motion=motion, frame_time=table.FRAME_TIME, forces=table.FORCES, first_frame=frames[0].frame_id
    ).in_name_order()
