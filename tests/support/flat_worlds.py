"""Small flat worlds for tests, played by pymunk."""

from dataclasses import replace

import numpy as np

from physicsformer.adapter.folders import find_model
from physicsformer.data.scene import Body, Forces, Scene
from physicsformer.eval.unseen_worlds import Layout, layout, recorded
from physicsformer.mechanics.identify.physics import load_physics

SHIPPED = find_model(None)
PHYSICS = load_physics(SHIPPED)
BOX = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))


def played(schema, seed, law="", seconds=1.5):
    """`law` may be "magnets" or "tilt". Its force is 0.5 to 3% of one that stops the fastest object in half a width."""
    scene, start, constants = layout(schema, seed)
    width = 2 * np.mean([body.extents[0] for body in scene.bodies])
    strength = np.random.default_rng(seed).uniform(0.005, 0.03) * (start[:, 3:5] ** 2).sum(axis=1).max() / width

    def magnets(places):  # neighbours two widths apart pull each other with `strength`
        offsets = places[None] - places[:, None]
        distances = np.linalg.norm(offsets, axis=-1, keepdims=True).clip(min=width)
        return strength * (2 * width) ** 2 * (offsets / distances**3).sum(axis=1)

    def tilt(places):
        return np.broadcast_to(strength * np.array([np.cos(seed), np.sin(seed)]), places.shape)

    if law:  # on a table that brakes hard, such a force would move nothing
        constants = replace(constants, braking=constants.braking / 10, pull={"magnets": magnets, "tilt": tilt}[law])
    return recorded(Layout(scene, start, constants), seconds)


def sketch(objects, constants, seconds, fixed=(), noise=0.0):
    """`objects` maps each name to its radius or outline, x, y, the velocity's two parts, and perhaps an angle."""
    bodies, start = [], []
    for name, (shape, x, y, vx, vy, *angle) in objects.items():
        outline, radius = (shape, 0.56) if isinstance(shape, tuple) else ((), shape)
        bodies.append(Body(color="", material="", shape="", extents=(radius,) * 3, label=name, outline=outline))
        start.append((x, y, sum(angle), vx, vy, 0))
    view = "side" if constants.gravity else "overhead"
    about = {"frame_time": 1, "forces": Forces(), "view": view, "fixed": fixed, "conventions": "plain"}
    scene = Scene(bodies=tuple(bodies), motion=np.zeros(0), **about)
    return recorded(Layout(scene, np.array(start), constants), seconds, noise).scene


def events(world, numbers):
    """The time of each event, by its kind, its objects' `numbers` and how many like it came before."""
    found = {}
    for time, kind, i, other, *_ in world.events:
        key = kind, *(sorted((numbers[i], numbers[other])) if kind == "collision" else (numbers[i], other))
        found[*key, sum(seen[:3] == key for seen in found)] = time
    return found
