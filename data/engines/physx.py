"""SAPIEN's PhysX 5 on the CPU: the embedded engine. It repeats bit for bit."""

import math
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from physicsformer.core.errors import UserError, first_line
from physicsformer.data import state
from physicsformer.data.episode import Setup
from physicsformer.data.scene import Body

SUBSTEPS = 4
PLANAR = [False, False, True, True, True, False]  # the locked axes: along z, about x and about y
SPIN_DRAG, SPIN_FLOOR_DRAG = 1.0, 3.0  # d|w|/dt = -SPIN_DRAG |w| - SPIN_FLOOR_DRAG, as CLEVRER's cubes show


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


def simulate(setup: Setup, without: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The motion [T, N, 13] and the contacts [C, 3] of `setup`. The object `without` is absent, and its motion NaN."""
    sapien = load()
    # These settings are process-wide, and are read when a system or a body is made.
    sapien.physx.set_scene_config(
        gravity=setup.forces.gravity, bounce_threshold=setup.bounce_threshold, enable_enhanced_determinism=True
    )
    sapien.physx.set_body_config(solver_position_iterations=8, solver_velocity_iterations=1, sleep_threshold=0)
    system = sapien.physx.PhysxCpuSystem()
    system.timestep = setup.frame_time / SUBSTEPS
    world = sapien.Scene([system])
    present = [i for i in range(len(setup.bodies)) if i != without]
    rigids = {i: _add(world, setup.bodies[i], setup.start[i], name=str(i)) for i in present}

    rows, contacts = [], set()
    for frame in range(setup.frames):
        for _ in range(SUBSTEPS if frame else 0):
            system.step()
            for contact in system.get_contacts():
                if any(point.impulse.any() for point in contact.points):
                    contacts.add((frame, *sorted(int(rigid.name) for rigid in contact.bodies)))
        for i, rigid in rigids.items():
            rows += _slow_down(rigid, setup, setup.bodies[i], first=frame == 0)

    motion = np.full((setup.frames, len(setup.bodies), state.MOTION_SIZE), np.nan, np.float32)
    motion[:, present] = np.reshape(rows, (setup.frames, len(present), -1))
    return motion, np.array(sorted(contacts), np.int32).reshape(-1, 3)


def _slow_down(rigid: Any, setup: Setup, body: Body, first: bool) -> list[float]:
    """Apply a frame's drag, half before and half after the motion that is returned.

    PhysX's own damping will not do. It is proportional to speed, so a constant drag needs a huge rate on a still body,
    and that rate would swallow a hit that arrives before the next frame.
    """
    pose, velocity, spin = rigid.entity_pose, rigid.linear_velocity.tolist(), rigid.angular_velocity.tolist()
    drag, floor_drag = setup.forces.drag, setup.forces.floor_drag_on(body)
    if any(velocity):
        velocity, rigid.linear_velocity = _reduce(velocity, lambda v: drag * (v + v * v) + floor_drag, setup, first)
    if any(spin):
        spin, rigid.angular_velocity = _reduce(spin, lambda w: SPIN_DRAG * w + SPIN_FLOOR_DRAG, setup, first)
    return [*pose.p.tolist(), *velocity, *pose.q.tolist(), *spin]


def _reduce(
    vector: list[float], law: Callable[[float], float], setup: Setup, first: bool
) -> tuple[list[float], list[float]]:
    """`vector` now, and for the frame to come, when its size falls at the rate `law(size)`."""
    size, half = math.hypot(*vector), setup.frame_time / 2
    now = size if first else max(size - half * law(size - half * law(size)), 0.0)
    later = max(now - half * law(now), 0.0)
    return [now / size * value for value in vector], [later / size * value for value in vector]


def _add(world: Any, body: Body, start: np.ndarray, name: str) -> Any:
    sapien = load()
    material = sapien.physx.PhysxMaterial(body.friction, body.friction, body.restitution)
    if body.shape == "cube":
        shape, volume = sapien.physx.PhysxCollisionShapeBox(body.extents, material), 8 * math.prod(body.extents)
    else:
        # On the plane an upright cylinder meets things as a sphere does, and PhysX's own has only 32 sides.
        radius = body.extents[0]
        shape, volume = sapien.physx.PhysxCollisionShapeSphere(radius, material), 4 / 3 * math.pi * radius**3
    shape.density = body.mass / volume
    rigid = sapien.physx.PhysxRigidDynamicComponent()
    rigid.name = name
    rigid.attach(shape)
    rigid.linear_damping = rigid.angular_damping = 0
    rigid.set_locked_motion_axes(PLANAR)
    entity = sapien.Entity()
    entity.add_component(rigid)
    entity.pose = sapien.Pose(start[state.POSITION], start[state.ORIENTATION])
    world.add_entity(entity)
    rigid.linear_velocity, rigid.angular_velocity = start[state.VELOCITY], start[state.SPIN]
    return rigid
