"""What a world cannot be believed on, and from when.

Shapes: T steps, N objects.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from physicsformer.mechanics.engine.state import VX, VY, X, Y
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.outlines import inner_radius, outline_of
from physicsformer.mechanics.identify.trust import HOPELESS, Misfit
from physicsformer.mechanics.worlds.rollout import Rollout
from physicsformer.mechanics.worlds.world import Doubt, Event

ROUND_ENOUGH = 1.15  # an outline's outer radius over its inner, under which its angle does not matter
OBLONG = 1.5  # and over which it decides where a hit sends things


def doubts_of(
    clip: Clip, misfit: Misfit, rollout: Rollout, seconds: np.ndarray, events: Sequence[Event]
) -> tuple[Doubt, ...]:
    """An object that meets a doubtful one is doubtful from then on."""
    names, earliest = [body.name for body in clip.scene.bodies], dict[int, Doubt]()
    for doubt in sorted(
        (*_unexplained(clip, misfit, rollout, seconds), *_unturned(clip, rollout, seconds, events)),
        key=lambda own: own.since,
    ):
        earliest.setdefault(doubt.objects[0], doubt)
    for event in (event for event in events if event.kind == "collision" and earliest):
        for i, j in ((event.object, event.other), (event.other, event.object)):
            if i in earliest and earliest[i].since < event.time < (earliest[j].since if j in earliest else math.inf):
                earliest[j] = Doubt((j,), event.time - 1e-9, earliest[i].reason)
    overlaps = [
        Doubt(
            (i, j), -math.inf, f"{names[i]} and {names[j]} overlap throughout the clip (wrong sizes? not in one plane?)"
        )
        for i, j in sorted(clip.findings.overlapping)
    ]
    return (*overlaps, *earliest.values())


def _unexplained(clip: Clip, misfit: Misfit, rollout: Rollout, seconds: np.ndarray) -> Iterator[Doubt]:
    last, there = len(clip.tracks.times) - 1, ~np.isnan(rollout.states[..., X])
    for i, body in enumerate(clip.scene.bodies):
        released, free = int(rollout.released[i]), int(clip.free[i])
        imagined = 0 <= released < len(seconds) - 1
        if i in clip.findings.glimpsed:
            if there[:, i].any():
                yield Doubt((i,), -math.inf, f"{body.name} is seen in one frame only, which cannot show how it moves")
        elif imagined and misfit.size > HOPELESS:
            yield Doubt((i,), float(seconds[released]), misfit.warning)
        elif imagined and released < free <= last:
            yield Doubt(
                (i,),
                float(seconds[released]),
                f"something unseen held {body.name}, and what it would have done is not known",
            )
        elif free > last and released < 0 and len(seconds) > last + 1 and there[-1, i]:
            yield Doubt((i,), float(seconds[last]), f"something unseen holds {body.name} up; add it to the scene file")
    for i, step, cause in misfit.surprises:
        if 0 <= rollout.released[i] <= step:
            yield Doubt((i,), float(seconds[step]), f"the model cannot explain the clip: {cause}")


def _unturned(clip: Clip, rollout: Rollout, seconds: np.ndarray, events: Sequence[Event]) -> Iterator[Doubt]:
    """Of an outline with no angle, and what comes so near it that the angle counts."""
    if clip.contacts is not None or not clip.hidden_angles.any():
        return
    bodies, states, outer = clip.scene.bodies, rollout.states, clip.true_shapes.boxes[:, 2]
    inner = [inner_radius(outline_of(body, clip.units.width)) for body in bodies]
    for i in (i for i in np.flatnonzero(clip.hidden_angles).tolist() if outer[i] > ROUND_ENOUGH * inner[i]):
        reason = f"that turns on how {bodies[i].name} lies; give its `angle` in the tracks"
        for j in (j for j in range(len(bodies)) if j != i):
            since = min((step for step in rollout.released[[i, j]] if step >= 0), default=len(states))
            apart = (states[since:, j, X : Y + 1] - states[since:, i, X : Y + 1]) @ [1, 1j]
            closing = (states[since:, j, VX : VY + 1] - states[since:, i, VX : VY + 1]) @ [1, 1j]
            near = np.flatnonzero(((abs(apart) < outer[i] + outer[j]) & ((apart.conj() * closing).real < 0))[:-1])
            if not len(near):
                continue
            time, k = float(seconds[since + near[0]]), near[0]
            miss = abs((apart[k].conj() * closing[k]).imag) / abs(closing[k])
            hits = [
                own.time
                for own in events
                if own.kind == "collision" and {own.object, own.other} == {i, j} and own.time >= time
            ]
            certain = hits and miss < inner[i] + inner[j]
            if not certain or outer[i] > OBLONG * inner[i]:
                yield from (Doubt((own,), hits[0] if certain else time - 1e-9, reason) for own in (i, j))
