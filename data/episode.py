"""What goes into an engine (`Setup`) and what comes out (`Episode`)."""

from dataclasses import dataclass, replace

import numpy as np

from physicsformer.data import table
from physicsformer.data.scene import Body, Forces, Scene

Pair = tuple[int, int]  # two objects' indices, the smaller first


@dataclass(frozen=True, kw_only=True, eq=False)
class Setup:
    """Bodies, their start and how to run them, in terms that any engine can follow.

    A cylinder's axis is its own z. A wedge fills the half of its box under the slope that falls towards +x. A hinged
    body turns about the upright line through the middle of its -x face.
    """

    bodies: tuple[Body, ...]
    start: np.ndarray  # [N, 13], the motion at frame 0
    frames: int
    frame_time: float
    forces: Forces
    bounce_threshold: float = 0.05  # hits that close more slowly than this do not bounce
    planar: bool = False  # bodies only slide on a level plane, and turn about the vertical

    def scene(self, motion: np.ndarray | None = None) -> Scene:
        """With an engine's `motion` [T, N, 13], or else only the first frame."""
        motion = self.start[None] if motion is None else motion
        return Scene(bodies=self.bodies, motion=motion, frame_time=self.frame_time, forces=self.forces)

    def without(self, removed: int) -> "Setup":
        bodies = self.bodies[:removed] + self.bodies[removed + 1 :]
        return replace(self, bodies=bodies, start=np.delete(self.start, removed, axis=0))


@dataclass(frozen=True, kw_only=True, eq=False)
class Episode:
    """A simulated scene with all its truth. A row of contacts is (frame, i, j): i < j pushed just before that frame."""

    scene: Scene
    contacts: np.ndarray  # [C, 3]
    contacts_without: tuple[np.ndarray, ...] = ()  # for each object, re-simulated without it; empty if not asked for
    exits_without: tuple[np.ndarray, ...] = ()  # likewise, the frame [N] at which each object leaves the view, or -1
    what_if: Scene | None = None  # re-simulated with one thing changed; a removed object's motion is NaN

    def clip(self, frames: int) -> Scene:
        return replace(self.scene, motion=self.scene.motion[:frames])

    def collisions(self, without: int | None = None) -> dict[Pair, int]:
        """The frame of each pair's first contact, in order of time. As in CLEVRER, a pair collides only once."""
        first: dict[Pair, int] = {}
        for frame, i, j in (self.contacts if without is None else self.contacts_without[without]).tolist():
            first.setdefault((i, j), frame)
        return first

    def exits(self, without: int | None = None) -> dict[int, int]:
        """The frame at which each object leaves the table's view, for those that do."""
        frames = table.exit_frames(self.scene.tracks) if without is None else self.exits_without[without]
        return {i: frame for i, frame in enumerate(frames.tolist()) if frame >= 0}
