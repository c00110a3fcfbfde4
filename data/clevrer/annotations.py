"""CLEVRER's official annotation files. Their lists of collisions are never read."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from physicsformer.core.errors import UserError
from physicsformer.core.files import Readable, read_json, validate
from physicsformer.data import state, table, words
from physicsformer.data.limits import MAX_COORDINATE, require_within_limits
from physicsformer.data.scene import Scene

_Number = Annotated[float, Field(allow_inf_nan=False, ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
_Vector = tuple[_Number, _Number, _Number]


class _Object(TypedDict):
    object_id: int
    color: str
    material: Literal["rubber", "metal"]
    shape: Literal["sphere", "cube", "cylinder"]


class _State(TypedDict):
    object_id: int
    location: _Vector
    velocity: _Vector
    orientation: _Vector  # Euler angles about x, y and z, in radians
    angular_velocity: _Vector


class _Frame(TypedDict):
    frame_id: int
    objects: list[_State]


class _Annotation(TypedDict):
    object_property: Annotated[list[_Object], Field(min_length=1)]
    motion_trajectory: Annotated[list[dict[str, Any]], Field(min_length=1)]


def read_annotation(path: Readable, only_frame: int | None = None) -> Scene:
    """With `only_frame`, no other frame is looked at."""
    from scipy.spatial.transform import Rotation

    annotation = read_json(path, _Annotation)
    objects = sorted(annotation["object_property"], key=_by_id)
    require_within_limits(str(path), len(objects), len(annotation["motion_trajectory"]))
    for item in objects:
        if item["color"] not in words.MEANINGS["color"]:
            raise UserError(
                f"{path}, object {item['object_id']}: the color {item['color']!r} is not one of {state.COLORS}"
            )
    frames = [
        validate(path, frame, _Frame, at=f"motion_trajectory[{k}]")
        for k, frame in enumerate(annotation["motion_trajectory"])
        if only_frame in (None, frame.get("frame_id"))
    ]
    if not frames:
        raise UserError(f"{path}: there is no frame {only_frame}, which the `frame` protocol needs")
    frames.sort(key=lambda frame: frame["frame_id"])

    values, first = [], frames[0]["frame_id"]
    for expected, frame in enumerate(frames, start=first):
        states = sorted(frame["objects"], key=_by_id)
        if frame["frame_id"] != expected:
            raise UserError(f"{path}, frame {expected}: missing, or another frame is there twice")
        if list(map(_by_id, states)) != list(map(_by_id, objects)):
            raise UserError(f"{path}, frame {expected}: its objects are not those of object_property")
        for s in states:
            values += [*s["location"], *s["velocity"], *s["orientation"], *s["angular_velocity"]]
    position, velocity, angles, spin = np.moveaxis(np.reshape(values, (len(frames), len(objects), 4, 3)), 2, 0)

    # A round object looks the same however it turns, and simulated ones start unturned and never spin.
    cubes = np.array([item["shape"] == "cube" for item in objects])[:, None]
    turns = Rotation.from_euler("xyz", (angles * cubes).reshape(-1, 3)).as_quat(scalar_first=True)
    motion = np.empty((len(frames), len(objects), state.MOTION_SIZE), np.float32)
    motion[..., state.POSITION], motion[..., state.VELOCITY] = position, velocity
    motion[..., state.ORIENTATION] = turns.reshape(len(frames), -1, 4)
    motion[..., state.SPIN] = spin * cubes * [0, 0, 1]  # the rest is a wobble of a few frames
    bodies = tuple(table.body(words.MEANINGS["color"][o["color"]], o["material"], o["shape"]) for o in objects)
    return Scene(
        bodies=bodies, motion=motion, frame_time=table.FRAME_TIME, forces=table.FORCES, first_frame=first
    ).in_name_order()


def _by_id(item: _Object | _State) -> int:
    return item["object_id"]
