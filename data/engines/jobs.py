"""What all engines agree on: solver settings, shapes, and the way from a `Setup` to a `Job` and back."""

import math

import numpy as np

from physicsformer.data import state
from physicsformer.data.engines.worker import Job
from physicsformer.data.episode import Setup
from physicsformer.data.scene import Body

LONGEST_SUBSTEP = 1 / 120


def substeps(setup: Setup) -> int:
    return math.ceil(setup.frame_time / LONGEST_SUBSTEP - 1e-9)


def solver_iterations(setup: Setup) -> int:
    """A stack needs many to rest; nothing is stacked on a plane."""
    return 8 if setup.planar else 32


def collider(body: Body, setup: Setup) -> str:
    """On the plane an upright cylinder meets things as a sphere does, and SAPIEN's own has only 32 sides."""
    return "sphere" if setup.planar and body.shape == "cylinder" else body.shape


def wedge_corners(extents: tuple[float, float, float]) -> np.ndarray:
    """[6, 3]: the triangle at -y, then the one at +y."""
    return np.array([(x, y, z) for y in (-1, 1) for x, z in ((-1, -1), (1, -1), (-1, 1))]) * extents


def make_job(setup: Setup, steps_per_frame: int) -> Job:
    movable = setup.scene().movable
    start = setup.start[movable]
    return Job(
        frames=setup.frames,
        frame_time=setup.frame_time,
        substeps=steps_per_frame,
        bodies=len(setup.bodies),
        movable=movable,
        poses=np.c_[start[:, state.POSITION], np.roll(start[:, state.ORIENTATION], -1, axis=-1)].tolist(),
        velocities=np.c_[start[:, state.VELOCITY], start[:, state.SPIN]].tolist(),
        floor_drags=[setup.forces.floor_drag_on(setup.bodies[i]) for i in movable],
        drag=setup.forces.drag,
        spin_drag=setup.forces.spin_drag,
    )


def read_result(setup: Setup, result: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The motion [T, N, 13] and the contacts [C, 3]."""
    motion, moving = np.repeat(setup.start[None], setup.frames, axis=0), setup.scene().movable
    motion[:, moving, state.POSITION], turn = np.split(result["poses"], [3], axis=-1)
    motion[:, moving, state.ORIENTATION] = np.roll(turn, 1, axis=-1)
    motion[:, moving, state.VELOCITY], motion[:, moving, state.SPIN] = np.split(result["velocities"], 2, axis=-1)
    return motion, result["contacts"]
