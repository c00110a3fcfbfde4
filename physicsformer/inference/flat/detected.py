"""A clip of CLEVRER's table. Its camera hides and shifts objects, so the contact detector and the cleaner read it first.

Shapes: T frames, S steps, N objects.
"""

from dataclasses import replace

import numpy as np

from physicsformer.data import state, table
from physicsformer.data.scene import Body, Scene
from physicsformer.inference.flat.clip import Clip, Tracks, Units, mean_width, subdivide
from physicsformer.inference.observation import estimate
from physicsformer.model.encoder import PhysicsFormer

NOISE = 0.03  # in widths, of a cleaned position
SPEED_ERROR = 0.012  # of a cleaned velocity, as a share of the top speed


def detected_clip(encoder: PhysicsFormer, scene: Scene) -> Clip:
    cleaned, detected = estimate(encoder, scene)
    width, frame_time = mean_width(scene), cleaned.frame_time
    units = Units(np.zeros(2), width, width / table.LAUNCH_SPEEDS[1])
    frame_times = (scene.duration + (np.arange(cleaned.frames) + 1 - cleaned.frames) * frame_time) / units.time
    times, frames = subdivide(frame_times)
    nearest = np.rint(np.interp(times, frame_times, np.arange(cleaned.frames))).astype(int)

    velocities = cleaned.motion[..., state.FLOOR_VELOCITY][nearest].astype(float) * units.time / width
    places = cleaned.tracks[nearest] / width + velocities * (times - frame_times[nearest])[:, None, None]
    yaws, spins = _turning(cleaned)
    poses, rates = np.dstack([places, yaws[nearest]]), np.dstack([velocities, spins[nearest] * units.time])
    present, rows = ~np.isnan(places[0, :, 0]), np.full(poses.shape, np.nan)
    rows[frames] = poses[frames]

    contacts = np.zeros((len(times), len(present), len(present)), np.uint8)
    pairs = np.nonzero(detected.chance.numpy() > 0.5)
    contacts[np.searchsorted(nearest, detected.frame.numpy()[pairs]), *pairs] = 1
    changes = np.diff(np.dstack([velocities, np.zeros(places.shape[:2])]), axis=0, append=0)
    tracks = Tracks(
        times=times,
        rows=rows,
        states=np.nan_to_num(np.dstack([poses, rates])),
        variance=SPEED_ERROR**2 * (np.linalg.norm(velocities, axis=-1) > 0.01),
        kinks=np.nan_to_num(changes) * np.roll(contacts.any(axis=-1), -1, axis=0)[..., None],
        spans=np.outer(present, [0, len(times)]),
        noise=NOISE,
    )
    return Clip(replace(scene, bodies=tuple(map(_with_outline, scene.bodies))), units, tracks, contacts)


def _turning(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """Each cube's yaw and spin [T, N], where annotations or masks show them; NaN for the rest."""
    w, _, _, z = np.moveaxis(scene.motion[..., state.ORIENTATION].astype(float), -1, 0)
    cubes = np.array([1 if body.shape == "cube" else np.nan for body in scene.bodies])
    return cubes * np.unwrap(2 * np.arctan2(z, w), axis=0), cubes * scene.motion[..., state.SPIN][..., 2]


def _with_outline(body: Body) -> Body:
    if body.shape != "cube" or body.outline:
        return body
    x = body.extents[0]
    return replace(body, outline=((-x, -x), (x, -x), (x, x), (-x, x)), extents=(2 * x / np.sqrt(np.pi),) * 3)
