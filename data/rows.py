"""An episode as a row of a data set. What does not change is stored once: the bodies, and the poses of fixed ones."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from physicsformer.data import state
from physicsformer.data.episode import Episode
from physicsformer.data.scene import Body, Forces, Scene


def to_row(episode: Episode) -> dict[str, Any]:
    """Each row of `contacts` starts with the removed object, or with -1 for the real world."""
    scenes = [scene for scene in (episode.scene, episode.what_if) if scene]
    worlds = enumerate([episode.contacts, *episode.contacts_without], start=-1)
    static = {"scenes": [_static(scene) for scene in scenes], "exits": [e.tolist() for e in episode.exits_without]}
    return {
        "static": json.dumps(static),
        "motion": np.stack([scene.motion[:, scene.movable] for scene in scenes]).ravel(),
        "contacts": np.concatenate([np.insert(rows, 0, i, axis=1) for i, rows in worlds]).astype(np.int16).ravel(),
    }


def from_row(row: dict[str, Any]) -> Episode:
    static = json.loads(row["static"])
    scene, *changed = map(_scene, static["scenes"], np.split(row["motion"], len(static["scenes"])))
    contacts = row["contacts"].astype(np.int32).reshape(-1, 4)
    factual, *without = (contacts[contacts[:, 0] == removed, 1:] for removed in range(-1, len(static["exits"])))
    return Episode(
        scene=scene,
        contacts=factual,
        contacts_without=tuple(without),
        exits_without=tuple(map(np.array, static["exits"])),
        what_if=next(iter(changed), None),
    )


def _static(scene: Scene) -> dict[str, Any]:
    return {
        "bodies": [asdict(body) for body in scene.bodies],
        "fixed": np.delete(scene.motion[0], scene.movable, axis=0).tolist(),
        "forces": asdict(scene.forces),
        "frame_time": scene.frame_time,
    }


def _scene(static: dict[str, Any], moving: np.ndarray) -> Scene:
    bodies = tuple(Body(**_with_tuples(body)) for body in static["bodies"])
    fixed = np.array([body.fixed for body in bodies])
    moving = moving.reshape(-1, (~fixed).sum(), state.MOTION_SIZE)
    motion = np.empty((len(moving), len(bodies), state.MOTION_SIZE), np.float32)
    motion[:, ~fixed], motion[:, fixed] = moving, np.reshape(static["fixed"], (-1, state.MOTION_SIZE))
    return Scene(
        bodies=bodies, motion=motion, frame_time=static["frame_time"], forces=Forces(**_with_tuples(static["forces"]))
    )


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
