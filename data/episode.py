"""What goes into an engine (`Setup`) and what comes out (`Episode`)."""

from dataclasses import dataclass, replace

import numpy as np
from physicsformer.data.scene import Body, Forces, Scene

Pair = tuple[int, int]  # two objects' indices, the smaller first


@dataclass(frozen=True, kw_only=True, eq=False)
class Setup:
    """Bodies that slide and spin on a level plane, and how to run them."""

    bodies: tuple[Body, ...]
    start: np.ndarray  # [N, 13], the motion at frame 0
    frames: int
    frame_time: float
    forces: Forces
    bounce_threshold: float  # hits that close more slowly than this do not bounce


@dataclass(frozen=True, kw_only=True, eq=False)
class Episode:
    """A simulated scene with all its truth. A row of contacts is (frame, i, j): i < j pushed just before that frame."""

    scene: Scene
    contacts: np.ndarray  # [C, 3]
    contacts_without: tuple[np.ndarray, ...] = ()  # for each object, re-simulated without it; empty if not asked for

    def clip(self, frames: int) -> Scene:
        return replace(self.scene, motion=self.scene.motion[:frames])

    def collisions(self, without: int | None = None) -> dict[Pair, int]:
        """The frame of each pair's first contact, in order of time. As in CLEVRER, a pair collides only once."""
        first: dict[Pair, int] = {}
        for frame, i, j in (self.contacts if without is None else self.contacts_without[without]).tolist():
            first.setdefault((i, j), frame)
        return first
