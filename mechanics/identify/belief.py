"""What is expected of a clip's properties before the engine is fitted: a prior, with what the survey has found.

Shapes: N objects, P properties.
"""

import numpy as np

from physicsformer.mechanics.engine import properties as p
from physicsformer.mechanics.engine.state import VX, VY
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.survey.gravity import friction_of

LEAST_FRICTION_SPREAD = 0.002
BOUNCE_ERROR = 0.04  # of a restitution, as the tracks about one hit show it
RATIO_ERROR = 0.1  # of the log of two masses' ratio, as the tracks about their hit show it


def belief(clip: Clip, prior: p.Prior) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the spread [P]. There is no spread where the scene tells a property, or it cannot matter."""
    findings, time = clip.findings, clip.units.time
    centre, spread = prior.vectors([body.shape for body in clip.scene.bodies], time, clip.pace)
    own, own_spread = p.split(centre)[1], p.split(spread)[1]
    densities = np.log([body.mass for body in clip.scene.bodies] / clip.inertia[:, 0])
    if (told := ~np.isnan(densities)).any():
        own[told, p.LOG_DENSITY], own_spread[told, p.LOG_DENSITY] = densities[told] - densities[told].mean(), 0
    starts = clip.tracks.states[clip.free.clip(max=len(clip.tracks.times) - 1), np.arange(len(own))]
    own_spread[~starts[:, VX : VY + 1].any(axis=1) | clip.angled, p.FIRST_SPIN] = 0
    if prior.per_second:  # an adapted prior knows its world better than one clip's survey does
        return centre, spread

    if gravity := findings.gravity:
        centre[p.GRAVITY], spread[p.GRAVITY] = np.array([gravity.down, gravity.spread]) * gravity.size * time**2
        floor = [
            own.bounce for own in findings.meetings if own.other >= len(starts) and own.bounce > 0 and not own.sticks
        ]
        if floor and spread[p.FIXED_BOUNCE]:  # whole flights show it better than the filter does at each hit
            centre[p.FIXED_BOUNCE] = np.median(floor)
            spread[p.FIXED_BOUNCE] = np.hypot(BOUNCE_ERROR / len(floor), np.std(floor))
    if (drags := [own.drag * time for own in findings.tethers.values()]) and spread[p.DRAG]:
        centre[p.DRAG], spread[p.DRAG] = np.mean(drags), max(spread[p.DRAG], np.mean(drags) / 2)
    rides = [ride for ride in findings.rides if spread[p.FIXED_FRICTION]]
    if gravity and (slides := [ride for ride in rides if not ride.rolls]):
        best = min(slides, key=lambda ride: ride.error)
        friction = 0.0 if best.object in findings.tethers else float(np.clip(friction_of(best, gravity.size), 0, 2))
        centre[p.FIXED_FRICTION] = friction
        spread[p.FIXED_FRICTION] = max(friction / 4, 2 * best.error / gravity.size, LEAST_FRICTION_SPREAD)
    if gravity and (rolls := [ride for ride in rides if ride.rolls]):
        best = min(rolls, key=lambda ride: ride.error)
        free = gravity.size * best.slope / (1 + centre[p.GYRATION])
        braking = max(free - best.acceleration - 0.15 * abs(free), 0)
        centre[p.BRAKING], spread[p.BRAKING] = (
            braking * time**2,
            max(braking / 3, 2 * best.error, 0.02 * abs(free)) * time**2,
        )
    return centre, spread


def inert(clip: Clip) -> np.ndarray:
    """[P]: the properties that the clip cannot show, since it has nothing for them to act on."""
    found = np.zeros(len(p.layout(len(clip.free))), bool)
    found[[p.BOUNCE, p.FRICTION]] = p.split(found)[1][:, p.LOG_DENSITY] = len(clip.free) == 1
    found[[p.FIXED_BOUNCE, p.FIXED_FRICTION]] = not clip.scene.fixed
    return found


def as_hits_suggest(clip: Clip, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """`centre`, with the bounces and the masses that the velocities before and after each hit imply."""
    values, objects, meetings = centre.copy(), len(clip.free), clip.findings.meetings
    for k, of_fixed in ((p.BOUNCE, False), (p.FIXED_BOUNCE, True)):
        bounces = [
            own.bounce for own in meetings if (own.other >= objects) == of_fixed and own.bounce >= 0 and not own.sticks
        ]
        values[k] = np.median(bounces) if bounces and spread[k] else values[k]
    if weighed := [own for own in meetings if own.mass_ratio > 0]:
        densities, fitted = p.split(values)[1][:, p.LOG_DENSITY], p.split(spread)[1][:, p.LOG_DENSITY] > 0
        design = np.array([np.eye(objects)[own.other] - np.eye(objects)[own.object] for own in weighed])
        misses = np.log([own.mass_ratio for own in weighed]) - design @ (densities + np.log(clip.inertia[:, 0]))
        design *= fitted
        densities += np.linalg.solve(design.T @ design + RATIO_ERROR**2 * np.eye(objects), design.T @ misses)
    return values


def slowing(clip: Clip) -> float:
    """How fast objects usually lose speed between hits."""
    tracks = clip.tracks
    speeds, gliding = np.linalg.norm(tracks.states[..., VX : VY + 1], axis=-1), tracks.variance[1:] > 0
    rates = -np.diff(speeds, axis=0) / np.diff(tracks.times)[:, None]
    return float(np.median(rates[gliding])) if gliding.any() else 0.0
