"""From one scene's rows to a 3-D scene: rigid bodies over a floor at z = 0, in metres.

Shapes: T frames, N objects.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from physicsformer.core.errors import UserError
from physicsformer.data import state, units, words
from physicsformer.data.conventions import PLAIN
from physicsformer.data.limits import MAX_3D_SECONDS, require_within_limits
from physicsformer.data.readers.clip import Clip, Tracked
from physicsformer.data.readers.clock import timed
from physicsformer.data.readers.columns import EULER, HALVES, MOTION_COLUMNS, QUATERNION, SIDES
from physicsformer.data.readers.context import Context
from physicsformer.data.readers.description import ObjectEntry
from physicsformer.data.readers.plane import find_plane
from physicsformer.data.scene import Body, Forces, Scene
from physicsformer.data.schemas.layout import FLOOR_EXTENTS, GRAVITY
from physicsformer.data.spatial.mentions import NOUNS

Rows = Mapping[str, Any]

FLOOR_NAMES = ("floor", "ground")
FLAT_KEYS = ("fixed", "regions", "links", "video")
LONGEST_GAP = 0.25  # s, for which a moving object may go unseen
STILL = 0.25  # of its least half side: an object that keeps within this may be unseen for as long as it likes


def is_3d(rows: Rows, context: Context) -> bool:
    """Unless a view is named: tracks with z and shapes, which have orientations too or do not keep to one height."""
    description = context.description
    if view := context.recording.view or description.view:
        return view == "3d"
    shaped = "shape" in rows or any(entry.shape for entry in description.objects)
    if "z" not in rows or not shaped or any(getattr(description, key) for key in FLAT_KEYS):
        return False
    sized = {*HALVES, *SIDES} & rows.keys() or any(entry.sides for entry in description.objects)
    radii = [*rows.get("radius", ()), *(entry.radius or 0 for entry in description.objects), 0]
    rises = 0 < 2 * np.nanmax(radii) < np.nanmax(rows["z"], initial=-np.inf) - np.nanmin(rows["z"], initial=np.inf)
    return bool(sized or rises or rows.keys() >= {*QUATERNION} or rows.keys() >= {*EULER})


def assemble_3d(rows: Rows, context: Context) -> Scene:
    description, place, plane = context.description, context.place, find_plane(context)
    if flat := [key for key in FLAT_KEYS if getattr(description, key)]:
        raise UserError(
            f"{place}: `{flat[0]}` is for flat scenes; in 3-D, track a fixed body and give it `fixed: true`"
        )
    if "z" not in rows or plane.homography is not None or (plane.unit == units.PIXELS and not plane.metres):
        raise UserError(f"{place}: a 3-D scene needs x, y and z, in a unit of length")
    clip, clock = timed(Clip.of(rows), replace(context, clevrer_form=False))
    if not clock.known:
        raise UserError(f"{place}: a 3-D scene needs times, or --frame-time")
    metres, gravity = plane.metres or 1.0, GRAVITY if description.gravity is None else description.gravity
    frames = rows["frame"] - rows["frame"].min() if "frame" in rows else np.unique(rows["time"], return_inverse=True)[1]
    objects = np.unique(rows["object"].codes, return_inverse=True)[1]
    motion = np.full((*clip.values.shape[:2], state.MOTION_SIZE), np.nan, np.float32)
    motion[frames, objects] = _motion(rows, metres, place)
    bodies = [_body(each, rows, objects == k, metres, context) for k, each in enumerate(clip.objects)]
    floors = [k for k, body in enumerate(bodies) if _is_floor(body)]
    surface = {key: value for key, value in description.floor if value is not None}
    floor = replace(
        bodies[floors[0]] if floors else Body(color="", material="", shape="", extents=FLOOR_EXTENTS), **surface
    )
    floor = replace(floor, label="floor", color="", material="", shape="cube", extents=FLOOR_EXTENTS, fixed=True)
    bodies = _named(bodies)
    order = sorted(set(range(len(bodies))) - {*floors}, key=lambda k: bodies[k].name)
    require_within_limits(place, len(order) + 1, len(motion))
    beneath = np.zeros((len(motion), 1, state.MOTION_SIZE), np.float32)
    beneath[..., state.POSITION], beneath[..., state.ORIENTATION.start] = (0, 0, -FLOOR_EXTENTS[2]), 1
    scene = Scene(
        bodies=(*(bodies[k] for k in order), floor),
        motion=np.concatenate([motion[:, order], beneath], axis=1),
        frame_time=clock.frame_time,
        forces=Forces(gravity=(0.0, 0.0, -gravity)),
        view="3d",
        first_frame=clip.first_frame or 0,
        scale=1 / metres,
        unit=plane.unit or "m",
        metres=metres,
        gravity=description.gravity,
        times=None if clip.times is None else clip.times - clip.times[0],
        bounds=tuple((x * metres, y * metres) for x, y in description.bounds or ()),
        future=description.future,
        conventions=PLAIN,
        warnings=(*context.declared.warnings, *clip.warnings),
    )
    _require_sound(scene, place)
    return scene


def _motion(rows: Rows, metres: float, place: str) -> np.ndarray:
    """[rows, 13]."""
    for group in (("vx", "vy", "vz"), ("wx", "wy", "wz"), QUATERNION, EULER):
        if 0 < len(missing := [name for name in group if name not in rows]) < len(group):
            raise UserError(
                f"{place}: there is no column called {missing[0]}, though others of {', '.join(group)} are there"
            )
    motion = np.stack([rows.get(name, np.full(len(rows["x"]), np.nan)) for name in MOTION_COLUMNS], axis=1).astype(
        float
    )
    motion[:, : state.VELOCITY.stop] *= metres
    if "qw" not in rows and "yaw" in rows:
        angles = np.stack([rows[name] for name in EULER], axis=1)
        turns = Rotation.from_euler("xyz", np.nan_to_num(angles)).as_quat(scalar_first=True)
        motion[:, state.ORIENTATION] = np.where(np.isnan(angles).any(axis=1, keepdims=True), np.nan, turns)
    sizes = np.linalg.norm(motion[:, state.ORIENTATION], axis=1, keepdims=True)
    if (np.abs(sizes - 1) > 0.05).any():
        raise UserError(f"{place}: a quaternion has the length {sizes[np.abs(sizes - 1) > 0.05][0]:.3g}, and not 1")
    motion[:, state.ORIENTATION] /= sizes
    motion[np.isnan(motion[:, state.POSITION]).any(axis=1)] = np.nan
    return motion


def _body(tracked: Tracked, rows: Rows, own: np.ndarray, metres: float, context: Context) -> Body:
    entry, about = (
        context.description.entry(tracked.name) or ObjectEntry(object=tracked.name),
        f"{context.place}: {tracked}",
    )

    def value(name: str, given: float | None = None) -> float:
        values = rows[name][own & ~np.isnan(rows[name])] if name in rows else ()
        return given if given is not None else float(np.median(values)) if len(values) else math.nan

    said = {
        word: getattr(entry, word) or tracked.words.get(word, "") for word in ("color", "material", "shape", "size")
    }
    radius = entry.radius or tracked.radius or (context.recording.object_size or math.nan) / 2
    halves = (
        np.divide(entry.sides, 2) if entry.sides else np.fmax([*map(value, HALVES)], np.divide([*map(value, SIDES)], 2))
    )
    halves, is_floor = np.where(np.isnan(halves), radius, halves) * metres, tracked.name.lower() in FLOOR_NAMES
    if not (shape := NOUNS.get(said["shape"] or "ball" * (radius > 0), "cube" * is_floor)):
        raise UserError(
            f"{about} needs a shape, which is sphere, cube, cylinder or wedge"
            + f", not {said['shape']!r}" * bool(said["shape"])
        )
    if not (halves > 0).all() and not is_floor:
        raise UserError(f"{about} needs a size: a radius, or size_x, size_y and size_z, or `sides` in a scene file")
    if np.ptp(halves[: {"sphere": 3, "cylinder": 2}.get(shape, 1)]) > 0.02 * halves[0]:
        raise UserError(f"{about} is a {shape}, but is not as wide as it is deep; a cylinder's axis is its own z")
    mass, friction, restitution = (value(name, getattr(entry, name)) for name in ("mass", "friction", "restitution"))
    fixed = shape == "wedge" or value("fixed", entry.fixed) > 0
    if (mass <= 0 and not fixed) or not (0 <= np.nan_to_num(friction) <= 10 and 0 <= np.nan_to_num(restitution) <= 1):
        raise UserError(f"{about} needs a positive mass, a friction from 0 to 10, and a restitution from 0 to 1")
    return Body(
        label=tracked.name,
        color=words.MEANINGS["color"].get(said["color"], said["color"]),
        material=words.MEANINGS["material"].get(said["material"], said["material"]),
        shape=shape,
        size=said["size"],
        extents=(float(halves[0]), float(halves[1]), float(halves[2])),
        mass=mass if mass > 0 else math.nan,
        friction=friction,
        restitution=restitution,
        fixed=fixed,
        hinged=value("hinged", entry.hinged) > 0,
    )


def _is_floor(body: Body) -> bool:
    return body.label.lower() in FLOOR_NAMES or (body.fixed and body.extents[:2] == FLOOR_EXTENTS[:2])


def _named(bodies: list[Body]) -> list[Body]:
    """An object that has only a number goes by its looks, where those tell it from the others."""
    looks = [" ".join(filter(None, (body.color, body.material, body.shape))) for body in bodies]
    return [
        replace(body, label=look * (not body.material))
        if body.label.isdecimal() and body.color and looks.count(look) == 1
        else body
        for body, look in zip(bodies, looks, strict=True)
    ]


def _require_sound(scene: Scene, place: str) -> None:
    if not scene.movable or scene.frames < 2 or not scene.forces.gravity[2]:
        raise UserError(f"{place}: a 3-D scene needs gravity, an object that can move, and two frames or more")
    if scene.duration + (scene.future or 0) > MAX_3D_SECONDS:
        raise UserError(f"{place}: with its future it lasts over the limit of {MAX_3D_SECONDS} s for a 3-D scene")
    for body, track in zip(scene.bodies, scene.motion.swapaxes(0, 1), strict=True):
        seen, turned = (~np.isnan(track[:, part.start]) for part in (state.POSITION, state.ORIENTATION))
        if not seen.any():
            raise UserError(f"{place}: the object {body.name!r} is never seen")
        places, times = track[seen, state.POSITION], scene.frame_times[seen]
        moves = np.ptp(places, axis=0).max() > STILL * min(body.extents)
        faults = {
            "is fixed, as every wedge is, but it moves": body.fixed and moves,
            "moves, so it must be seen in the first frame and the last": moves and not seen[[0, -1]].all(),
            f"moves, and is unseen for over {LONGEST_GAP} s": moves and np.diff(times).max() > LONGEST_GAP,
            "lies under the floor, which is at z = 0; z must point up": np.median(places[:, 2]) < 0 and not body.fixed,
            "has an orientation in only some of its rows": turned.any() and (turned != seen).any(),
            "rises or falls, so it needs orientations: qw, qx, qy and qz": not turned.any()
            and body.shape != "sphere"
            and np.ptp(places[:, 2]) > STILL * min(body.extents),
        }
        if cause := next((cause for cause, found in faults.items() if found), None):
            raise UserError(f"{place}: the object {body.name!r} {cause}")
