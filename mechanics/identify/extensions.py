"""What is tried where a plain world leaves much unexplained: a tilted table, and constants for each object or pair.

Each proposal is a set of terms with the values to start from, which the smooth pieces suggest.

Shapes: N objects, G moments at which something glides.
"""

from collections.abc import Iterator

import numpy as np

from physicsformer.mechanics.engine import properties as p
from physicsformer.mechanics.engine.state import VX, VY
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.fit import Fit
from physicsformer.mechanics.identify.parameters import Term
from physicsformer.mechanics.identify.survey.gravity import friction_of

ROUGH_FLIGHT, ROUGH_HIT = 0.0014, 0.04  # errors of the model from which more is tried
OWN_BOUNCE = 0.15  # the spread among pairs

Proposal = tuple[dict[Term, float], dict[int, float]]  # terms, and properties that start afresh


def proposals(fit: Fit) -> Iterator[Proposal]:
    if fit.clip.contacts is not None or not fit.spread[p.FIXED_BOUNCE]:
        return
    has = {term.name for term in fit.terms}
    for propose, names in ((_tilt, {"tilt along x", "tilt along y"}), (_own_braking, {"braking", "friction"})):
        if fit.error.flight >= ROUGH_FLIGHT and not has & names and (proposal := propose(fit.clip, fit)):
            yield proposal
    if fit.error.hit >= ROUGH_HIT and "bounce" not in has and (proposal := _own_bounces(fit.clip, fit)):
        yield proposal


def _gliding(clip: Clip) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The object [G], its heading and its acceleration [G, 2], and a weight [G]."""
    tracks = clip.tracks
    velocities = tracks.states[..., VX : VY + 1]
    speeds, free = np.linalg.norm(velocities, axis=-1), np.arange(len(tracks.times))[:, None] >= clip.free
    smooth = (
        (speeds > 0.03 * clip.pace) & free & ~tracks.kinks.any(axis=-1) & (tracks.variance < (0.03 * clip.pace) ** 2)
    )
    steps, objects = np.nonzero(smooth[:-1] & ~np.isin(np.arange(len(clip.free)), list(clip.findings.tethers)))
    elapsed = np.diff(tracks.times)[steps]
    accelerations = (velocities[steps + 1, objects] - velocities[steps, objects]) / elapsed[:, None]
    return objects, velocities[steps, objects] / speeds[steps, objects, None], accelerations, elapsed


def _tilt(clip: Clip, fit: Fit) -> Proposal | None:
    _, headings, accelerations, weights = _gliding(clip)
    if clip.findings.gravity or not len(weights):
        return None
    design = np.dstack([np.tile(np.eye(2), (len(weights), 1, 1)), -headings]).reshape(-1, 3)
    weighted = design.T * np.repeat(weights, 2) / weights.sum()
    x, y, braking = np.linalg.solve(weighted @ design + 1e-4 * np.eye(3), weighted @ accelerations.ravel())
    if braking < 0:
        (x, y), braking = np.average(accelerations, axis=0, weights=weights), 0.0
    spread = float(np.hypot(x, y)) + 1e-4
    both = {Term("tilt along x", spread): float(x), Term("tilt along y", spread): float(y)}
    terms = {term: value for term, value in both.items() if term.name[-1] in clip.scene.axes}
    return terms, {p.BRAKING: float(braking), p.DRAG: 0.0, p.SQUARE_DRAG: 0.0}


def _own_braking(clip: Clip, fit: Fit) -> Proposal | None:
    """From above it is a deceleration of each object's own. On a surface seen from the side, it is a friction."""
    if gravity := clip.findings.gravity:
        slides = [ride for ride in clip.findings.rides if not ride.rolls]
        terms = {
            Term("friction", 0.1 + fit.values[p.FIXED_FRICTION] / 2, ride.object, ride.surface): float(
                friction_of(ride, gravity.size) - fit.values[p.FIXED_FRICTION]
            )
            for ride in slides
        }
        return (terms, {}) if len(slides) > 1 else None
    objects, headings, accelerations, weights = _gliding(clip)
    slowing, movers = -(headings * accelerations).sum(axis=1), sorted(set(objects.tolist()))
    if len(movers) < 2:
        return None
    own = np.array([np.average(slowing[objects == i], weights=weights[objects == i]) for i in movers]).clip(min=0)
    terms = {
        Term("braking", float(own.std()) + 1e-4, i): float(value - own.mean())
        for i, value in zip(movers, own, strict=True)
    }
    return terms, {p.BRAKING: float(own.mean()), p.DRAG: 0.0, p.SQUARE_DRAG: 0.0}


def _own_bounces(clip: Clip, fit: Fit) -> Proposal | None:
    objects, seen, terms = len(clip.free), dict[tuple[int, int], list[float]](), dict[Term, float]()
    for own in (own for own in clip.findings.meetings if own.bounce >= 0 and not own.sticks):
        seen.setdefault((min(own[:2]), max(own[:2])), []).append(own.bounce)
    taken = {(term.object, term.other) for term in fit.terms}
    for bounce, friction, of_fixed in ((p.BOUNCE, p.FRICTION, False), (p.FIXED_BOUNCE, p.FIXED_FRICTION, True)):
        pairs = {pair: float(np.median(own)) for pair, own in seen.items() if (pair[1] >= objects) == of_fixed}
        for pair, value in pairs.items() if len(pairs) > 1 else ():
            terms[Term("bounce", OWN_BOUNCE, *pair)] = value - fit.values[bounce]
            if fit.spread[friction] and pair not in taken:
                terms[Term("friction", fit.spread[friction] / 2, *pair)] = 0.0
    return (terms, {}) if terms else None
