"""Runs USD stages on ovphysx or Isaac Sim, as `python -I worker.py ENGINE`, in that engine's own environment.

It imports only the standard library, numpy and the engine. Each line of standard input names a folder that holds
`stage.usda` and `job.json`; the worker writes `result.npz` there, and answers with one line. The frame loop, `play`,
also drives SAPIEN.
"""

import json
import math
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

DONE = "done"

# Engines exchange rigid bodies as a pose (position, quaternion xyzw) and six velocities (linear, then angular).
Rows = list[list[float]]


@dataclass(frozen=True)
class Job:
    frames: int
    frame_time: float
    substeps: int
    bodies: int
    movable: list[int]  # the indices of the bodies that the next three describe
    poses: Rows
    velocities: Rows
    floor_drags: list[float]
    drag: float
    spin_drag: tuple[float, float]

    def paths(self, indices: Iterable[int]) -> list[str]:
        return [f"/World/body{i}" for i in indices]


class World(Protocol):
    def step(self) -> Iterable[tuple[int, int]]:
        """Advance one substep, and return the pairs of bodies that pushed on each other."""

    def read(self) -> tuple[Rows, Rows]:
        """The movable bodies' poses and velocities."""

    def set_velocities(self, velocities: Rows) -> None: ...


def play(world: World, job: Job) -> dict[str, np.ndarray]:
    poses, velocities = [], []
    contacts: set[tuple[int, int, int]] = set()
    for frame in range(job.frames):
        for _ in range(job.substeps if frame else 0):
            contacts.update((frame, min(pair), max(pair)) for pair in world.step())
        pose, velocity = world.read()
        if job.drag or any(job.floor_drags) or any(job.spin_drag):
            velocity, coming = _drag(velocity, job, first=frame == 0)
            world.set_velocities(coming)
        poses.append(pose)
        velocities.append(velocity)
    return {
        "poses": np.array(poses, np.float32),
        "velocities": np.array(velocities, np.float32),
        "contacts": np.array(sorted(contacts), np.int32).reshape(-1, 3),
    }


def _drag(velocities: Rows, job: Job, first: bool) -> tuple[Rows, Rows]:
    """The velocities to record, after the last half frame's drag, and those to go on with, after the next half's.

    PhysX's own damping will not do. It is proportional to speed, so a constant drag needs a huge rate on a still body,
    and that rate would swallow a hit that arrives before the next frame.
    """
    half = job.frame_time / 2

    def reduce(vector: list[float], square: float, linear: float, constant: float) -> tuple[list[float], list[float]]:
        if not (size := math.hypot(*vector)):
            return vector, vector
        guess = size - half * ((square * size + linear) * size + constant)
        now = size if first else max(size - half * ((square * guess + linear) * guess + constant), 0.0)
        later = max(now - half * ((square * now + linear) * now + constant), 0.0)
        return [now / size * value for value in vector], [later / size * value for value in vector]

    recorded, coming = [], []
    for row, floor_drag in zip(velocities, job.floor_drags, strict=True):
        linear, angular = reduce(row[:3], job.drag, job.drag, floor_drag), reduce(row[3:], 0, *job.spin_drag)
        recorded.append(linear[0] + angular[0])
        coming.append(linear[1] + angular[1])
    return recorded, coming


def _pushing(forces: np.ndarray, job: Job) -> list[tuple[int, int]]:
    """The pairs with a force in the matrix [movable, bodies, 3]."""
    return [(job.movable[row], column) for row, column in np.argwhere(forces.any(axis=-1)).tolist()]


class Ovphysx:
    """NVIDIA's stand-alone Omniverse PhysX, on the CPU. Its tensor bindings mirror Isaac Sim's."""

    def __init__(self) -> None:
        import ovphysx
        import ovstage
        from ovphysx.samples.python_samples.schema_support import physx_schema_paths

        ovphysx.PhysX.set_cpu_mode(True)
        self.physx, self.ovstage, self.kinds = ovphysx.PhysX(), ovstage, ovphysx.TensorType
        ovstage.population.register_usd_schemas([str(p) for p in (*physx_schema_paths(), ovphysx.newton_schema_root())])

    def open(self, stage: Path, job: Job) -> None:
        self.job, self.stage = job, self.ovstage.Stage("episode")
        self.ovstage.population.open_usd(self.stage, str(stage), ordinal=1, domains=self.ovstage.PopulationDomain.ALL)
        self.stage.advance_write_floor(ordinal=1).wait()
        self.physx.wait_task(self.physx.attach_ovstage(self.stage, read_ordinal=1))
        movable, everything = job.paths(job.movable), job.paths(range(job.bodies))
        self.poses, self.velocities = (
            self.physx.create_tensor_binding(prim_paths=movable, tensor_type=kind, raise_if_empty=True)
            for kind in (self.kinds.RIGID_BODY_POSE, self.kinds.RIGID_BODY_VELOCITY)
        )
        self.contacts = self.physx.create_contact_binding(movable, everything * len(movable), len(everything))
        self.physx.warmup()  # a hidden step, so the start is written after it
        self.poses.write(np.array(job.poses, np.float32))
        self.set_velocities(job.velocities)

    def step(self) -> list[tuple[int, int]]:
        self.physx.step_sync(self.job.frame_time / self.job.substeps)
        forces = np.zeros((len(self.job.movable), self.job.bodies, 3), np.float32)
        self.contacts.read_normal_force_matrix(forces)
        return _pushing(forces, self.job)

    def read(self) -> tuple[Rows, Rows]:
        poses, velocities = np.zeros(self.poses.shape, np.float32), np.zeros(self.velocities.shape, np.float32)
        self.poses.read(poses)
        self.velocities.read(velocities)
        return poses.tolist(), velocities.tolist()

    def set_velocities(self, velocities: Rows) -> None:
        self.velocities.write(np.array(velocities, np.float32))

    def close(self) -> None:
        for binding in (self.poses, self.velocities, self.contacts):
            binding.destroy()
        self.physx.wait_task(self.physx.detach_ovstage())
        self.stage.destroy()


class IsaacSim:
    """Isaac Sim 6, headless. This class has never run: it is written against the source in the 6.2 wheels."""

    def __init__(self) -> None:
        from isaacsim import SimulationApp

        self.app = SimulationApp({"headless": True})  # the modules below exist only once it has started

        import isaacsim.core.experimental.utils.app as timeline
        import isaacsim.core.experimental.utils.stage as stages
        import warp
        from isaacsim.core.simulation_manager import SimulationManager

        self.timeline, self.stages, self.warp, self.manager = timeline, stages, warp, SimulationManager

    def open(self, stage: Path, job: Job) -> None:
        opened, _ = self.stages.open_stage(str(stage))
        if not opened:
            raise RuntimeError(f"Isaac Sim could not open {stage}")
        self.job = job
        self.manager.setup_simulation(device="cpu")  # the stage states its own steps per second
        self.timeline.play()
        self.app.update()
        view, movable = self.manager.get_physics_simulation_view(), job.paths(job.movable)
        self.bodies = view.create_rigid_body_view(movable)
        self.contacts = view.create_rigid_contact_view(
            movable, filter_patterns=[job.paths(range(job.bodies))] * len(movable), max_contact_data_count=0
        )
        # Starting took hidden steps, so the start is written after them.
        self._write(self.bodies.set_transforms, job.poses)
        self.set_velocities(job.velocities)

    def step(self) -> list[tuple[int, int]]:
        self.manager.step()
        return _pushing(self.contacts.get_contact_force_matrix(1.0).numpy(), self.job)

    def read(self) -> tuple[Rows, Rows]:
        return self.bodies.get_transforms().numpy().tolist(), self.bodies.get_velocities().numpy().tolist()

    def set_velocities(self, velocities: Rows) -> None:
        self._write(self.bodies.set_velocities, velocities)

    def close(self) -> None:
        self.timeline.stop()
        self.app.update()

    def _write(self, setter: Callable[[Any, Any], None], rows: Rows) -> None:
        values = self.warp.array(np.array(rows, np.float32), dtype=self.warp.float32, device="cpu")
        setter(values, self.warp.array(np.arange(len(rows), dtype=np.int32), dtype=self.warp.int32, device="cpu"))


def serve(name: str) -> None:
    # Engines log to standard output, and may prompt on standard input, so the protocol gets private copies of both.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.environ.update(OMNI_TELEMETRY_DISABLE_ANONYMOUS_DATA="1", OMNICLIENT_HUB_MODE="disabled")
    del sys.argv[1:]  # Isaac Sim would take them for its own
    engine = IsaacSim() if name == "isaacsim" else Ovphysx()
    for line in requests:
        folder = Path(line.rstrip("\n"))
        job = Job(**json.loads((folder / "job.json").read_text()))
        engine.open(folder / "stage.usda", job)
        np.savez(folder / "result.npz", allow_pickle=False, **play(engine, job))
        engine.close()
        print(DONE, file=replies, flush=True)


if __name__ == "__main__":
    status = 0
    try:
        serve(sys.argv[1])
    except BaseException as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # an engine may hang as it shuts down, and it holds nothing that needs saving
