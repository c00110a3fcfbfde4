"""A `Setup` as a USD stage, which ovphysx and Isaac Sim both run. It is written as text, so it needs no USD library."""

import math
from collections.abc import Iterable

from scipy.spatial.transform import Rotation

from physicsformer.data import state
from physicsformer.data.engines import jobs
from physicsformer.data.episode import Setup
from physicsformer.data.scene import Body

PLANAR = {"lockedPosAxis": 0b100, "lockedRotAxis": 0b011}  # a bit for each of x, y and z, from the lowest


def substeps(setup: Setup) -> int:
    """Isaac Sim takes a whole number of steps a second, so divide the frame until that is so, or nearly."""
    counts = range(jobs.substeps(setup), 4 * jobs.substeps(setup))
    return min(counts, key=lambda count: round(abs(count / setup.frame_time - round(count / setup.frame_time)), 6))


def stage_text(setup: Setup) -> str:
    weight = math.hypot(*setup.forces.gravity)
    down = [part / weight for part in setup.forces.gravity] if weight else (0, 0, -1)
    physics = _prim(
        "PhysicsScene",
        "physics",
        ["PhysxSceneAPI"],
        f"vector3f physics:gravityDirection = {_tuple(down)}",
        f"float physics:gravityMagnitude = {weight}",
        f"float physxScene:bounceThreshold = {setup.bounce_threshold}",
        f"uint physxScene:timeStepsPerSecond = {round(substeps(setup) / setup.frame_time)}",
        'uniform token physxScene:solverType = "TGS"',
        'uniform token physxScene:broadphaseType = "MBP"',
        "bool physxScene:enableGPUDynamics = false",
        "bool physxScene:enableEnhancedDeterminism = true",
    )
    prims = [physics, *(prim for index in range(len(setup.bodies)) for prim in _body(setup, index))]
    header = '#usda 1.0\n(\n defaultPrim = "World"\n metersPerUnit = 1\n kilogramsPerUnit = 1\n upAxis = "Z"\n)\n'
    return header + _prim("Xform", "World", [], *prims)


def _body(setup: Setup, index: int) -> list[str]:
    body, start = setup.bodies[index], setup.start[index]
    material = _prim(
        "Material",
        f"material{index}",
        ["PhysicsMaterialAPI"],
        f"float physics:staticFriction = {body.friction}",
        f"float physics:dynamicFriction = {body.friction}",
        f"float physics:restitution = {body.restitution}",
    )
    kind, scale, lines = _geometry(body, jobs.collider(body, setup))
    apis = ["PhysicsCollisionAPI", "MaterialBindingAPI", *["PhysicsMeshCollisionAPI"] * (kind == "Mesh")]
    lines += [
        f"rel material:binding:physics = </World/material{index}>",
        f"double3 xformOp:translate = {_tuple(start[state.POSITION])}",
        f"quatf xformOp:orient = {_tuple(start[state.ORIENTATION])}",
        f"float3 xformOp:scale = {_tuple(scale)}",
        'uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient", "xformOp:scale"]',
    ]
    if not body.fixed:
        apis += ["PhysicsRigidBodyAPI", "PhysicsMassAPI", "PhysxRigidBodyAPI", "PhysxContactReportAPI"]
        lines += [
            f"float physics:mass = {body.mass}",
            "float physxContactReport:threshold = 0",
            *(f"float physxRigidBody:{name} = 0" for name in ("linearDamping", "angularDamping", "sleepThreshold")),
            f"int physxRigidBody:solverPositionIterationCount = {jobs.solver_iterations(setup)}",
            "int physxRigidBody:solverVelocityIterationCount = 0",
            *(f"int physxRigidBody:{name} = {bits}" for name, bits in PLANAR.items() if setup.planar),
        ]
    prims = [material, _prim(kind, f"body{index}", apis, *lines)]
    return [*prims, _hinge(setup, index, scale[0])] if body.hinged else prims


def _geometry(body: Body, collider: str) -> tuple[str, tuple[float, float, float], list[str]]:
    """A prim's type, scale and attributes."""
    radius, _, half_height = body.extents
    if collider == "cube":
        return "Cube", body.extents, ["double size = 2"]
    if collider == "sphere":
        return "Sphere", (1, 1, 1), [f"double radius = {radius}"]
    if collider == "cylinder":
        sizes = [f"double radius = {radius}", f"double height = {2 * half_height}"]
        return "Cylinder", (1, 1, 1), [*sizes, 'uniform token axis = "Z"']
    mesh = [
        f"point3f[] points = [{', '.join(map(_tuple, jobs.wedge_corners(body.extents)))}]",
        "int[] faceVertexCounts = [3, 3, 4, 4, 4]",
        "int[] faceVertexIndices = [0, 1, 2, 3, 5, 4, 0, 3, 4, 1, 0, 2, 5, 3, 1, 4, 5, 2]",
        'uniform token physics:approximation = "convexHull"',
    ]
    return "Mesh", (1, 1, 1), mesh


def _hinge(setup: Setup, index: int, scale: float) -> str:
    """Between the world and the body, whose side of the joint is given before its scale applies."""
    start, arm = setup.start[index], -setup.bodies[index].extents[0]
    pivot = start[state.POSITION] + Rotation.from_quat(start[state.ORIENTATION], scalar_first=True).apply([arm, 0, 0])
    return _prim(
        "PhysicsRevoluteJoint",
        f"hinge{index}",
        [],
        'uniform token physics:axis = "Z"',
        f"rel physics:body1 = </World/body{index}>",
        f"point3f physics:localPos0 = {_tuple(pivot)}",
        f"quatf physics:localRot0 = {_tuple(start[state.ORIENTATION])}",
        f"point3f physics:localPos1 = {_tuple((arm / scale, 0, 0))}",
    )


def _prim(kind: str, name: str, apis: list[str], *lines: str) -> str:
    schemas = f" (prepend apiSchemas = {apis})".replace("'", '"') if apis else ""
    return "\n".join([f'def {kind} "{name}"{schemas}', "{", *lines, "}\n"])


def _tuple(values: Iterable[float]) -> str:
    return str(tuple(map(float, values)))
