"""SAPIEN's PhysX 5 on the CPU: the embedded engine. It repeats bit for bit."""

import math
import warnings
from functools import cache
from typing import Any

import numpy as np

from physicsformer.core.errors import UserError, first_line
from physicsformer.data import state
from physicsformer.data.engines import jobs
from physicsformer.data.engines.worker import Rows, play
from physicsformer.data.episode import Setup
from physicsformer.data.scene import Body

PLANAR = [False, False, True, True, True, False]  # the locked axes: along z, about x and about y
X_UP = (math.sqrt(0.5), 0, -math.sqrt(0.5), 0)  # PhysX's cylinders lie along x


@cache
def load() -> Any:
    """Import SAPIEN only when something is simulated: answering works without it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it looks for Vulkan, which only its renderer needs
            import sapien
    except ModuleNotFoundError as error:
        raise UserError("simulating needs SAPIEN: run `pip install sapien` (it has no Linux Arm build)") from error
    except ImportError as error:
        remedy = "on Debian or Ubuntu, run `apt-get install libx11-6`"
        raise UserError(f"SAPIEN needs a system library ({first_line(error)}); {remedy}") from error
    return sapien


def simulate(setup: Setup) -> tuple[np.ndarray, np.ndarray]:
    job = jobs.make_job(setup, jobs.substeps(setup))
    return jobs.read_result(setup, play(_World(setup), job))


class _World:
    def __init__(self, setup: Setup) -> None:
        sapien = load()
        # These settings are process-wide, and are read when a system or a body is made.
        sapien.physx.set_scene_config(
            gravity=setup.forces.gravity, bounce_threshold=setup.bounce_threshold, enable_enhanced_determinism=True
        )
        sapien.physx.set_body_config(
            solver_position_iterations=jobs.solver_iterations(setup), solver_velocity_iterations=0, sleep_threshold=0
        )
        self.system = sapien.physx.PhysxCpuSystem()
        self.system.timestep = setup.frame_time / jobs.substeps(setup)
        self.scene = sapien.Scene([self.system])
        rigids = [self._add(setup, i) for i in range(len(setup.bodies))]
        self.movable = [rigids[i] for i in setup.scene().movable]

    def step(self) -> list[tuple[int, int]]:
        self.system.step()
        pushing = [c.bodies for c in self.system.get_contacts() if any(any(p.impulse.tolist()) for p in c.points)]
        return [(int(first.name), int(second.name)) for first, second in pushing]

    def read(self) -> tuple[Rows, Rows]:
        poses = [(pose.p.tolist(), pose.q.tolist()) for pose in (rigid.entity_pose for rigid in self.movable)]
        velocities = [rigid.linear_velocity.tolist() + rigid.angular_velocity.tolist() for rigid in self.movable]
        return [[*position, *turn[1:], turn[0]] for position, turn in poses], velocities

    def set_velocities(self, velocities: Rows) -> None:
        for rigid, row in zip(self.movable, velocities, strict=True):
            rigid.linear_velocity, rigid.angular_velocity = row[:3], row[3:]

    def _add(self, setup: Setup, index: int) -> Any:
        sapien, body, start = load(), setup.bodies[index], setup.start[index]
        rigid = sapien.physx.PhysxRigidStaticComponent() if body.fixed else sapien.physx.PhysxRigidDynamicComponent()
        rigid.name = str(index)
        rigid.attach(_shape(body, jobs.collider(body, setup)))
        entity = sapien.Entity()
        entity.add_component(rigid)
        entity.pose = sapien.Pose(start[state.POSITION], start[state.ORIENTATION])
        if body.hinged:  # a ball joint, with the body locked upright: swing limits of zero let a door keel over
            hinge = sapien.physx.PhysxDriveComponent(rigid)
            hinge.pose_in_child = sapien.Pose((-body.extents[0], 0, 0))
            hinge.pose_in_parent = entity.pose * hinge.pose_in_child
            for lock in (hinge.set_limit_x, hinge.set_limit_y, hinge.set_limit_z):
                lock(0, 0)
            entity.add_component(hinge)
        self.scene.add_entity(entity)
        if not body.fixed:
            rigid.set_locked_motion_axes(PLANAR if setup.planar or body.hinged else [False] * 6)
            rigid.linear_damping = rigid.angular_damping = 0
            rigid.linear_velocity, rigid.angular_velocity = start[state.VELOCITY], start[state.SPIN]
        return rigid


def _shape(body: Body, collider: str) -> Any:
    sapien, (x, y, z) = load(), body.extents
    material = sapien.physx.PhysxMaterial(body.friction, body.friction, body.restitution)
    if collider == "sphere":
        shape, volume = sapien.physx.PhysxCollisionShapeSphere(x, material), 4 / 3 * math.pi * x**3
    elif collider == "cube":
        shape, volume = sapien.physx.PhysxCollisionShapeBox(body.extents, material), 8 * x * y * z
    elif collider == "cylinder":
        shape, volume = sapien.physx.PhysxCollisionShapeCylinder(x, z, material), 2 * math.pi * x * y * z
        shape.local_pose = sapien.Pose(q=X_UP)
    else:
        corners = jobs.wedge_corners(body.extents).astype(np.float32)
        shape, volume = sapien.physx.PhysxCollisionShapeConvexMesh(corners, (1, 1, 1), material), 4 * x * y * z
    shape.density = body.mass / volume
    return shape
