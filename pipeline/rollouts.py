"""A scene's likeliest world, as it is or with edits."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data.scene import Scene
from physicsformer.inference.worlds import Worlds, imagine
from physicsformer.mechanics.worlds.edits import USUAL, Edit, Laws
from physicsformer.mechanics.worlds.trajectories import Contact, Event, Trajectories, trajectories_of
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.query.language.amounts import LONGEST
from physicsformer.query.names.matcher import Names


def by_world_model(model: WorldModel, edits: Sequence[Edit | Laws] = (), seconds: float | None = None) -> Trajectories:
    """With `seconds` infinite, it runs until all is at rest or gone."""
    if seconds not in (None, math.inf) and not 0 <= (seconds or 0) <= max(LONGEST, model.horizon):
        raise UserError(f"a world runs on for 0 to {LONGEST:g} seconds, not {seconds}")
    own, laws = split_edits(edits, model.scene)
    [world] = model.sample(own, model.horizon if seconds is None else seconds, 1, laws)
    return trajectories_of(world, model.scene, list(own.values()), [*model.scene.warnings, *model.warnings], laws)


def by_encoder(
    encoder: PhysicsFormer, scene: Scene, edits: Sequence[Edit | Laws], seconds: float | None
) -> Trajectories:
    """The prefix route's worlds, which are all that a model without physics for flat worlds has."""
    if not encoder.knows_table:
        raise UserError("this model's encoder was not trained on the table, so it cannot roll a scene out")
    own, laws = split_edits(edits, scene)
    if seconds is not None or laws or len(own) > 1 or any(e != Edit(e.object, remove=True) for e in own.values()):
        raise UserError("the prefix route rolls out a fixed time, without one object at most; use the query route")
    return trajectories(scene, imagine(encoder, [scene])[0], next(iter(own), None))


def trajectories(scene: Scene, worlds: Worlds, removed: int | None = None) -> Trajectories:
    """One of the prefix route's worlds. Its only events are each pair's first collision."""
    names, times = tuple(body.name for body in scene.bodies), worlds.times.numpy()
    positions = scene.in_source_units(worlds.positions[0 if removed is None else 1 + removed, ..., :2].numpy())
    firsts: dict[tuple[int, int], Event] = {}
    for pair_events in (worlds.clip, worlds.future) if removed is None else (worlds.without.at(removed),):
        for i, j in (pair_events.chance > 0.5).triu(1).nonzero().tolist():
            time = float(pair_events.time[i, j])
            x, y = (float(np.interp(time, times, axis)) for axis in positions[:, [i, j]].mean(axis=1).T)
            event = Event(scene.duration + time, scene.frame_at(time), "collision", names[i], names[j], (x, y))
            firsts.setdefault((i, j), event)
    events = sorted(firsts.values(), key=lambda event: event.frame)
    return Trajectories(
        objects=names,
        frames=scene.frame_at(0) + (times.astype(float) / scene.frame_time).round(3),
        positions=positions,
        contacts=tuple(Contact((event.object, str(event.other)), event.frame, event.position) for event in events),
        removed=None if removed is None else names[removed],
        times=scene.duration + times.astype(float),
        events=tuple(events),
        edits=() if removed is None else (Edit(names[removed], remove=True),),
    )


def split_edits(edits: Sequence[Edit | Laws], scene: Scene) -> tuple[dict[int, Edit], Laws]:
    laws = [edit for edit in edits if isinstance(edit, Laws)]
    if len(set(laws)) > 1:
        raise UserError("two edits are of the laws; put both changes in one")
    return by_index([edit for edit in edits if isinstance(edit, Edit)], scene), next(iter(laws), USUAL)


def by_index(edits: Sequence[Edit], scene: Scene) -> dict[int, Edit]:
    """Each under its object's index, and with that object's own name."""
    names, found = Names(scene), dict[int, Edit]()
    for edit in edits:
        index = names.object(edit.object)
        named = replace(edit, object=scene.bodies[index].name)
        if found.setdefault(index, named) != named:
            raise UserError(f"two edits are of {named.object!r}; put both changes in one")
    return found
