"""What a tracker and a scene file would tell of an episode of a flat schema."""

from dataclasses import replace

import numpy as np

from physicsformer.data import state
from physicsformer.data.conventions import CONVENTIONS
from physicsformer.data.scene import Body, Forces, Place, Point, Scene, motion_from_tracks
from physicsformer.data.schemas import flat


def headings(motion: np.ndarray) -> np.ndarray:
    """The angle about the vertical, from motion [..., 13]."""
    w, _, _, z = np.moveaxis(motion[..., state.ORIENTATION].astype(float), -1, 0)
    return 2 * np.arctan2(z, w)


def corners(body: Body) -> tuple[Point, ...]:
    x, y, _ = body.extents
    return ((-x, -y), (x, -y), (x, y), (-x, y)) if body.shape == "cube" else ()


def fixed_places(scene: Scene) -> dict[int, Place]:
    """By their index among the bodies. A floor lies under the plane of motion, and is none of them."""
    places = {}
    for i, (body, motion) in enumerate(zip(scene.bodies, scene.motion[0], strict=True)):
        if body.fixed and motion[state.POSITION][2] == 0:
            turned = np.array(corners(body) or [(0, 0)]) @ [1, 1j] * np.exp(1j * headings(motion))
            points = tuple(map(tuple, (np.c_[turned.real, turned.imag] + motion[state.FLOOR_POSITION]).tolist()))
            is_box = len(points) > 1
            name = "wall" if i < flat.WALLS else "shelf" if is_box else "bumper"
            places[i] = Place(name=name, points=points, closed=is_box, radius=0.0 if is_box else body.extents[0])
    return places


def tracked(truth: Scene, rng: np.random.Generator, stride: int = 6, noise: float = 0.005) -> Scene:
    """Every `stride`-th frame, with `noise` in object widths. Only a box shows its angle."""
    bodies = tuple(
        replace(
            body.as_seen(),
            label=f"object {number}",
            outline=corners(body),
            extents=(float(np.sqrt(4 * body.extents[0] * body.extents[1] / np.pi)),) * 3
            if corners(body)
            else body.extents,
        )
        for number, body in enumerate((truth.bodies[i] for i in truth.movable), 1)
    )
    motion, width = truth.motion[::stride, truth.movable], 2 * np.mean([body.extents[0] for body in bodies])
    tracks = motion[..., state.FLOOR_POSITION] + rng.normal(0, noise * width, (*motion.shape[:2], 2))
    angles = headings(motion) + rng.normal(0, 2 * noise, motion.shape[:2])
    return Scene(
        bodies=bodies,
        motion=motion_from_tracks(tracks, bodies),
        frame_time=stride * truth.frame_time,
        forces=Forces(),
        view="side" if truth.forces.gravity[1] else "overhead",
        angles=np.where([bool(body.outline) for body in bodies], angles, np.nan),
        fixed=tuple(fixed_places(truth).values()),
        conventions=CONVENTIONS["plain"],
    )
