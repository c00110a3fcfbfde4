"""What the motion shows of its surroundings: gravity, the floor, a slope and its friction."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy.special import ellipk

from physicsformer.data.scene import Place, Scene
from physicsformer.mechanics.identify.survey.surfaces import FLOORS
from physicsformer.mechanics.measures import swings
from physicsformer.mechanics.measures.motion import FLOOR, Motion, Unmeasurable
from physicsformer.mechanics.measures.path import hits_of, typical
from physicsformer.mechanics.worlds.edits import EARTH

PLUMB = 0.15  # the most that a falling object's acceleration leans from the vertical, in radians
STRAIGHT = math.radians(3)  # within which a path keeps to one slope
DRAWN = 0.1  # of an object's radius: the error of a floor and a size as a user gives them
NO_GRAVITY = "the clip cannot show gravity's size, since nothing in it falls freely or swings"


def shown_gravity(motion: Motion) -> float | None:
    """From a pendulum or a free flight, or else from whatever told the engine. In the tracks' units."""
    if motion.scene.view != "side":
        return None
    for body in motion.scene.movable:
        with suppress(Unmeasurable):
            if found := (_of_pendulum if swings.is_pendulum(motion, body) else _of_flight)(motion, body):
                return found
    draws = motion.model.gravity
    return _under_laws(motion, float(draws[motion.draw % len(draws)])) if motion.model.gravity_shown else None


def gravity(motion: Motion) -> float:
    """To work with: as the user gave it, or as the clip shows it, or else the Earth's."""
    scene = motion.scene
    if not (scene.gravity and scene.metres) and (shown := shown_gravity(motion)):
        return shown
    if not (scene.metres and scene.has_clock):
        raise Unmeasurable(f"{NO_GRAVITY}; give a `scale` in a scene file, and `gravity` if it is not the Earth's")
    return _under_laws(motion, (scene.gravity or EARTH) / scene.metres)


def measured_gravity(motion: Motion) -> float:
    if (shown := shown_gravity(motion)) or motion.scene.gravity or motion.laws.gravity is not None:
        return shown or gravity(motion)
    raise Unmeasurable(NO_GRAVITY)


def _under_laws(motion: Motion, own: float) -> float:
    laws, metres = motion.laws, motion.scene.metres
    if laws.gravity is not None:
        own = laws.gravity / metres if metres else own * laws.gravity / EARTH
    return own * laws.gravity_factor


def _of_pendulum(motion: Motion, body: int) -> float:
    angles = swings.hanging_angles(motion, body, motion.path(body).state.position)
    stretch = ellipk(np.sin(math.sqrt(2) * angles.std() / 2) ** 2) * 2 / math.pi  # a wide swing takes longer
    return float(swings.length(motion, body) * (2 * math.pi * stretch / swings.swing(motion, body).period) ** 2)


def _of_flight(motion: Motion, body: int) -> float | None:
    path = motion.path(body)
    weights = path.gliding * (path.times > motion.model.held.get(body, -1.0))
    sideways, fall = path.state.acceleration[:, 0], -motion.up * path.state.acceleration[:, 1]
    usual = typical(fall, weights)
    steady = (np.abs(fall - usual) < 0.1 * usual) & (np.abs(sideways) < PLUMB * usual)
    drops = weights.any() and np.ptp(path.state.position[:, 1]) > 4 * motion.radius(body)
    return usual if drops and not motion.tie(body) and weights @ steady > 0.6 * weights.sum() else None


def floor_of(scene: Scene) -> Place | None:
    """The fixed body of that name, or else the one that reaches lowest."""
    fixed = scene.fixed if scene.view == "side" else ()
    named = [place for place in fixed if FLOORS & {place.name.casefold(), *place.aliases}]
    return min(
        named or fixed, key=lambda place: min((-y if scene.y_down else y) for _, y in place.points), default=None
    )


def levels(motion: Motion, positions: np.ndarray, place: Place | None = None) -> np.ndarray:
    """How high the floor is under `positions` [..., 2]. With no floor, it is as low as anything gets in the clip."""
    scene, place = motion.scene, place or floor_of(motion.scene)
    if place is None:
        centres = motion.up * scene.in_source_units(scene.tracks)[..., 1]
        fitted = (
            [motion.up * motion.path(i).state.position[:, 1] for i in scene.movable] if motion.fitted else centres.T
        )
        lows = [np.fmin.reduce(own, initial=np.inf) - motion.depth(i, np.zeros(())) for i, own in enumerate(fitted)]
        return np.full(positions.shape[:-1], min(lows))
    x, y = scene.in_source_units(np.array(place.points)).T
    heights = motion.up * y + place.radius * scene.scale
    if len(x) == 2 and np.ptp(heights) < STRAIGHT * np.ptp(x):  # a camera is seldom quite level
        return np.interp(positions[..., 0], np.sort(x), heights[x.argsort()])
    return np.full(positions.shape[:-1], heights.max() if place.closed else heights.min())


def level_slip(motion: Motion, body: int) -> float:
    """By how much this draw takes the floor and the object's size to be off. A contact has borne both out."""
    has_met = any(hit.kind == "contact" for hit in hits_of(motion.world, body))
    error = motion.noise(body) / 2 if has_met or not floor_of(motion.scene) else DRAWN * motion.radius(body)
    return motion.slip(FLOOR) * error


def slope(motion: Motion, body: int) -> tuple[float, np.ndarray]:
    """The angle of the straight stretch that makes most of its path, and the time that each step spends there."""
    path = motion.path(body)
    if not path.gliding.any():
        raise Unmeasurable(f"{motion.name(body)} does not move, so it shows nothing of the surface under it")
    if motion.scene.view != "side":
        return 0.0, path.gliding
    angles, lengths = np.arctan2(*np.abs(path.state.velocity).T[::-1]), path.gliding * path.speeds
    angle = typical(angles, lengths)
    along = np.abs(angles - angle) < STRAIGHT
    if lengths @ along < 0.5 * lengths.sum() or angle > math.radians(80) or motion.tie(body):
        raise Unmeasurable(f"{motion.name(body)} does not slide along a straight surface")
    return angle, path.gliding * along


def steepness(motion: Motion, bodies: Sequence[int]) -> float:
    """The angle of the one slope that any of `bodies` goes along."""
    if motion.scene.view != "side":
        raise Unmeasurable("a slope shows only from the side, and the scene's `view` is from above")
    if len(bodies) == 1:
        return slope(motion, bodies[0])[0]
    angles = []
    for body in bodies:
        with suppress(Unmeasurable):
            angles.append(slope(motion, body)[0])
    sloping = [angle for angle in angles if angle > STRAIGHT] or angles
    if not sloping or np.ptp(sloping) > STRAIGHT:
        raise Unmeasurable("the objects do not keep to one straight slope; name one that does")
    return float(np.mean(sloping))


def friction(motion: Motion, body: int) -> float:
    """What slows it along the surface, over what presses it there."""
    (angle, weights), (_, velocities, accelerations) = slope(motion, body), motion.path(body).state
    own = motion.scene.bodies[body]
    if angle > STRAIGHT and not own.outline and (own.shape == "sphere" or "ball" in own.name.casefold()):
        raise Unmeasurable(f"{motion.name(body)} may be rolling, and then its motion does not show the friction")
    pull, headings = gravity(motion), velocities / np.maximum(motion.path(body).speeds, 1e-30)[:, None]
    downhill = -np.sign(motion.up * headings[:, 1]) * math.sin(angle)
    slowing = pull * downhill - (accelerations * headings).sum(axis=1)
    return max(typical(slowing, weights) / max(pull * math.cos(angle), 1e-30), 0.0)


def first_flight(motion: Motion, body: int) -> tuple[float, float] | None:
    """When it is launched, let go or leaves what bore it, and when it first lands. None if it does not."""
    if floor_of(motion.scene) is None:
        raise Unmeasurable("nothing lands here: that takes a side view, with a floor among the scene file's `fixed`")
    path, near = motion.path(body), 0.2 * motion.radius(body)
    gaps = np.min([motion.distance(path.state.position, place) for place in motion.scene.fixed], axis=0)
    aloft = gaps - motion.depth(body, path.times) > near
    start = path.times[aloft.argmax()] if aloft.any() else math.inf
    landings = [hit.time for hit in hits_of(motion.world, body) if hit.kind == "contact" and hit.time > start]
    if not landings:
        return None
    released = [e.time for e in motion.world.events if (e.kind, e.object) == ("start", body) and e.time < landings[0]]
    launch = max(motion.model.held.get(body, 0.0), *released[:1], start)
    landing = sum(path.joint(landings[0])) / 2
    # What starts from rest, or from the floor, takes a moment to be seen to.
    return (float(path.times[0]) if launch - path.times[0] < 0.08 * (landing - launch) else float(launch)), landing
