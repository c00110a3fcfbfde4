"""A clip of CLEVRER's table. Its camera hides objects, so the contact detector and the cleaner read it first.

Shapes: T frames, S steps, N objects.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import torch

from physicsformer.data import state, table
from physicsformer.data.flight import glide
from physicsformer.data.scene import Body, Scene
from physicsformer.inference.observation import DetectedContacts, estimate
from physicsformer.inference.state_estimation import resample
from physicsformer.mechanics.identify.clip import Clip, subdivide
from physicsformer.mechanics.identify.outlines import Units, mean_width
from physicsformer.mechanics.identify.physics import Physics
from physicsformer.mechanics.identify.tracks import Tracks
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.model.encoder import PhysicsFormer

NOISE = 0.03  # in widths, of a cleaned position
SPEED_ERROR = 0.012  # of a cleaned velocity, as a share of the top speed
OUT_OF_SIGHT = 10  # frames before an object's first row, or after its last, past which no contact of it is believed
LATE = 24  # frames before the clip's end, after which an object that arrives has few rows
FEWEST_ROWS, TELLING_ROWS = 3, 12  # that show a heading; and that show a speed as well as the usual launch does
CREEP, CREEP_SPEED = 0.08, 0.3  # a first flight that is shorter and slower than this is the tracker's noise


def is_on_table(scene: Scene) -> bool:
    return scene.view in ("clevrer", "masks", "exact")


def world_model(
    physics: Physics, scene: Scene, encoder: PhysicsFormer | None = None, kind: type[WorldModel] = WorldModel
) -> WorldModel:
    return kind(physics, scene, partial(detected_clip, encoder) if encoder and is_on_table(scene) else None)


def detected_clip(encoder: PhysicsFormer, scene: Scene) -> Clip:
    cleaned, detected = _estimate(encoder, scene)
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
        riding=np.zeros(rows.shape[:2], bool),
        noise=NOISE,
        arm=0.5,
    )
    outlined = replace(scene, bodies=tuple(map(_with_outline, scene.bodies)))
    return Clip(outlined, units, tracks, contacts, scene.conventions.skins.get(scene.view, 0.0))


def _estimate(encoder: PhysicsFormer, scene: Scene) -> tuple[Scene, DetectedContacts]:
    """The detector takes an unseen object to wait at its nearest row, and so sees it hit by what passes there."""
    scene = resample(scene, table.FRAME_TIME)
    (cleaned, detected), seen = estimate(encoder, scene), ~np.isnan(scene.tracks[..., 0])
    if scene.view == "exact":
        return cleaned, detected
    first, last = seen.argmax(axis=0), scene.frames - 1 - seen[::-1].argmax(axis=0)
    frames = detected.frame.numpy()
    ghosts = (frames < first - OUT_OF_SIGHT) | (frames > last + OUT_OF_SIGHT)
    if (ghosts := torch.tensor(ghosts | ghosts.T) & (detected.chance > 0.5)).any():
        cleaned, detected = estimate(encoder, scene, detected._replace(chance=detected.chance * ~ghosts))
    motion, hits = cleaned.motion.copy(), np.where(detected.chance.numpy() > 0.5, frames, scene.frames).min(axis=1)
    for i, body in enumerate(scene.bodies):
        flight = motion[: max(hits[i], 1), i]
        if seen[:, i].any() and first[i] > scene.frames - LATE > 0 and hits[i] == scene.frames:
            _arrive(flight, body, np.flatnonzero(seen[:, i]))
        else:
            _settle(flight)
    return replace(cleaned, motion=motion), detected


def _settle(flight: np.ndarray) -> None:
    """Noise in the first rows of an object at rest is fitted as a brief slide, which would count as moving."""
    places, velocities = flight[:, state.FLOOR_POSITION], flight[:, state.FLOOR_VELOCITY]
    if np.linalg.norm(places[-1] - places[0]) < CREEP and np.linalg.norm(velocities[0]) < CREEP_SPEED:
        places[:], velocities[:] = np.median(places, axis=0), 0


def _arrive(flight: np.ndarray, body: Body, rows: np.ndarray) -> None:
    """A few rows at the border say little of a speed, so it is drawn towards what a usual launch would have left."""
    frame = int(np.median(rows))
    place, velocity = flight[frame, state.FLOOR_POSITION].copy(), flight[frame, state.FLOOR_VELOCITY].copy()
    times = (np.r_[np.arange(len(flight)), frame] - frame) * table.FRAME_TIME
    usual = glide(body, table.FORCES, float(np.mean(table.LAUNCH_SPEEDS)), np.array(frame * table.FRAME_TIME))[1]
    own = 1 - 1 / (1 + (len(rows) / TELLING_ROWS) ** 3)
    distances, speeds = glide(body, table.FORCES, own * np.linalg.norm(velocity) + (1 - own) * usual, times)
    heading = velocity if len(rows) >= FEWEST_ROWS else -place  # inwards
    heading = heading / max(float(np.linalg.norm(heading)), 1e-6)
    flight[:, state.FLOOR_POSITION] = place + np.outer(distances[:-1] - distances[-1], heading)
    flight[:, state.FLOOR_VELOCITY] = np.outer(speeds[:-1], heading)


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
