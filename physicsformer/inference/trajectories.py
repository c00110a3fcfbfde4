"""One of a scene's worlds, in the scene's own frames and units."""

from dataclasses import dataclass

import numpy as np

from physicsformer.data.scene import Scene
from physicsformer.inference.worlds import Worlds


@dataclass(frozen=True)
class Contact:
    objects: tuple[str, str]
    frame: int
    position: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Trajectories:
    """From the start of the clip to the end of the predicted future."""

    objects: tuple[str, ...]  # [N]
    frames: np.ndarray  # [S], one for each of the model's steps
    positions: np.ndarray  # [S, N, 2]; NaN for an object that was removed or never seen
    contacts: tuple[Contact, ...]  # each pair's first, in order of time
    removed: str | None


def trajectories(scene: Scene, worlds: Worlds, removed: int | None = None) -> Trajectories:
    names, times = tuple(body.name for body in scene.bodies), worlds.times.numpy()
    positions = worlds.positions[0 if removed is None else 1 + removed, ..., :2].numpy() * scene.scale
    contacts: dict[tuple[int, int], Contact] = {}
    for pair_events in (worlds.clip, worlds.future) if removed is None else (worlds.without.at(removed),):
        for i, j in (pair_events.chance > 0.5).triu(1).nonzero().tolist():
            time = float(pair_events.time[i, j])
            x, y = (float(np.interp(time, times, axis)) for axis in positions[:, [i, j]].mean(axis=1).T)
            contacts.setdefault((i, j), Contact((names[i], names[j]), scene.frame_at(time), (x, y)))
    return Trajectories(
        objects=names,
        frames=scene.frame_at(0) + (times.astype(float) / scene.frame_time).round(3),
        positions=positions,
        contacts=tuple(sorted(contacts.values(), key=lambda contact: contact.frame)),
        removed=None if removed is None else names[removed],
    )
