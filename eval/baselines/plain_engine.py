"""A flat scene in pymunk, an ordinary 2-D engine that nothing was trained on: a baseline, and a judge.

Lengths are in the scene's own units. Shapes: T steps, N objects.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data.scene import Body, Place, Scene

RATE = 180  # steps a second


@dataclass(frozen=True, kw_only=True)
class Constants:
    """Every object has the same density, and every surface the same bounce and friction."""

    bounce: float
    friction: float = 0.0
    gravity: float = 0.0  # along y
    braking: float = 0.0
    pull: Callable[[np.ndarray], np.ndarray] | None = None  # from positions [N, 2] to further accelerations


class Played(NamedTuple):
    states: np.ndarray  # [T, N, 6]: x, y, the angle, and their rates
    pairs: set[tuple[int, ...]]  # that touched; the second counts on past the objects into the fixed bodies


def play(
    scene: Scene, start: np.ndarray, constants: Constants, seconds: float, absent: Collection[int] = (), every: int = 1
) -> Played:
    """From `start` [N, 6], keeping the states of the first and the last step, and of `every` so many."""
    try:
        import pymunk
    except ModuleNotFoundError as error:
        raise UserError("the plain engine needs pymunk: run `pip install pymunk`") from error
    space, numbers, pairs = pymunk.Space(), {}, set()
    space.gravity, space.collision_slop = (0, constants.gravity), 0.01 * scene.bodies[0].extents[0]
    bodies = [pymunk.Body() for _ in scene.bodies]
    shapes = [(i, _object(pymunk, bodies[i], body)) for i, body in enumerate(scene.bodies) if i not in absent]
    for k, place in enumerate(scene.fixed, len(bodies)):
        shapes += [(k, shape) for shape in _fixed(pymunk, space.static_body, place)]
    for body, (x, y, angle, vx, vy, spin) in zip(bodies, start, strict=True):
        body.position, body.angle, body.velocity, body.angular_velocity = (x, y), angle, (vx, vy), spin
    space.add(*(body for i, body in enumerate(bodies) if i not in absent))
    for number, shape in shapes:
        # The engine multiplies the two shapes' values.
        shape.elasticity, shape.friction, numbers[shape] = constants.bounce**0.5, constants.friction**0.5, number
        space.add(shape)
    for link in (link for link in scene.links if link.body not in absent):  # each is a rod here
        space.add(pymunk.PinJoint(bodies[link.body], space.static_body, (0, 0), link.anchor or (0, 0)))
    space.on_collision(begin=lambda touch, *_: pairs.add(tuple(sorted(numbers[shape] for shape in touch.shapes))))

    states, steps = [], round(seconds * RATE)
    for step in range(steps + 1):
        if step % every == 0 or step == steps:
            states.append([(*b.position, b.angle, *b.velocity, b.angular_velocity) for b in bodies])
        if constants.pull:
            for body, (x, y) in zip(bodies, constants.pull(np.array([b.position for b in bodies])), strict=True):
                body.velocity += (x / RATE, y / RATE)
        for body in bodies if constants.braking else ():
            body.velocity *= max(1 - constants.braking / RATE / (body.velocity.length + 1e-12), 0)
        if step < steps:
            space.step(1 / RATE)
    return Played(np.array(states), pairs)


def _object(pymunk: Any, rigid: Any, body: Body) -> Any:
    shape = pymunk.Poly(rigid, body.outline) if body.outline else pymunk.Circle(rigid, body.extents[0])
    shape.density = 1
    return shape


def _fixed(pymunk: Any, ground: Any, place: Place) -> list[Any]:
    if len(place.points) == 1:
        return [pymunk.Circle(ground, place.radius, place.points[0])]
    if place.closed:
        return [pymunk.Poly(ground, place.points, radius=place.radius)]
    return [pymunk.Segment(ground, a, b, place.radius) for a, b in pairwise(place.points)]
