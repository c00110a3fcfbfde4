"""The measures that suit a scene, and its fitted tracks, for `model.properties` and `show`."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from physicsformer.mechanics.identify.estimates import INTERVAL, Estimate
from physicsformer.mechanics.measures import hits, surroundings, swings
from physicsformer.mechanics.measures.dimensions import DIMENSIONS, unit_of
from physicsformer.mechanics.measures.motion import Motion, Unmeasurable, has_plain_tracks
from physicsformer.mechanics.measures.path import hits_of
from physicsformer.mechanics.worlds.world_model import WorldModel

DRAWS = 32
FEW = 3  # objects, up to which each gets its own measures


def measures_of(model: WorldModel) -> dict[str, Estimate]:
    """Beyond the engine's own properties: what swings, what slides, and how each pair rebounds."""
    if not has_plain_tracks(model.scene):
        return {}
    motions, found = [Motion(model, model.clip, draw, fitted=True) for draw in range(DRAWS)], {}
    for name, measure, take in _suited(motions[0]):
        with suppress(Unmeasurable):
            unit = unit_of(DIMENSIONS[measure], model.scene)
            values = np.array([take(motion) for motion in motions]) * unit.factor
            if np.isfinite(values).all():
                low, high = np.quantile(values, INTERVAL).tolist()
                found[name] = Estimate(float(values[0]), low, high, unit.name)
    return found


def fitted_tracks(model: WorldModel) -> tuple[np.ndarray, np.ndarray]:
    """Times [S], and positions [S, N, 2] in the tracks' units: the curves on which the clip's measures are taken."""
    motion = Motion(model, model.clip, fitted=has_plain_tracks(model.scene))
    times = np.linspace(0, model.scene.duration, max(model.scene.frames, 600))
    return times, np.stack([motion.path(i).at(times).position for i in range(len(model.scene.bodies))], axis=1)


def _suited(motion: Motion) -> Iterator[tuple[str, str, Callable[[Motion], float]]]:
    """Each one's name, its measure, and how to take it."""
    bodies = motion.scene.bodies
    for i in motion.scene.movable:
        name, tie = bodies[i].name, motion.tie(i)
        if tie:
            yield f"period of {name}", "period", partial(_of_swing, body=i, part="period")
            yield f"amplitude of {name}", "amplitude", partial(_of_swing, body=i, part="amplitude")
            if tie.kind == "spring":
                yield f"stiffness of {name}'s spring", "stiffness", partial(swings.stiffness, body=i)
            else:
                yield f"length of {name}'s {tie.kind}", "length", partial(swings.length, body=i)
        elif len(bodies) <= FEW:
            yield f"top speed of {name}", "speed", partial(_top_speed, body=i)
            if motion.scene.view == "side" and not hits_of(motion.world, i):
                yield f"slope under {name}", "steepness", partial(_slope, body=i)
    collisions = [event for event in motion.world.events if event.kind == "collision"]
    for hit in {event[2:4]: event for event in reversed(collisions)}.values() if len(bodies) <= FEW else ():
        pair = f"{bodies[hit.object].name} and {bodies[hit.other].name}"
        yield f"restitution of {pair}", "restitution", partial(hits.restitution, hits=[hit])


def _of_swing(motion: Motion, body: int, part: str) -> float:
    return float(getattr(swings.swing(motion, body), part))


def _top_speed(motion: Motion, body: int) -> float:
    return float(motion.path(body).speeds.max(initial=0))


def _slope(motion: Motion, body: int) -> float:
    angle = surroundings.slope(motion, body)[0]
    return math.degrees(angle) if angle > surroundings.STRAIGHT else math.nan
