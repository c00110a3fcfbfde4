"""A scene's likeliest world, as it is or with edits."""

from collections.abc import Sequence
from dataclasses import replace

from physicsformer.core.errors import UserError
from physicsformer.data.scene import Scene
from physicsformer.inference.worlds import imagine
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.mechanics.worlds.trajectories import Trajectories, trajectories, trajectories_of
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.query.language.amounts import LONGEST
from physicsformer.query.names.matcher import Names


def by_world_model(model: WorldModel, edits: Sequence[Edit] = (), seconds: float | None = None) -> Trajectories:
    if seconds is not None and not 0 <= seconds <= max(LONGEST, model.horizon):
        raise UserError(f"a world runs on for 0 to {LONGEST:g} seconds, not {seconds}")
    own = by_index(edits, model.scene)
    [world] = model.sample(own, model.horizon if seconds is None else seconds, 1)
    return trajectories_of(world, model.scene, list(own.values()), [*model.scene.warnings, *model.warnings])


def by_encoder(encoder: PhysicsFormer, scene: Scene, edits: Sequence[Edit], seconds: float | None) -> Trajectories:
    """The prefix route's worlds, which are all that a model without physics for flat worlds has."""
    if not encoder.knows_table:
        raise UserError("this model's encoder was not trained on the table, so it cannot roll a scene out")
    if seconds is not None or len(edits) > 1 or any(edit != Edit(edit.object, remove=True) for edit in edits):
        raise UserError("the prefix route rolls out a fixed time, without one object at most; use the query route")
    return trajectories(scene, imagine(encoder, [scene])[0], next(iter(by_index(edits, scene)), None))


def by_index(edits: Sequence[Edit], scene: Scene) -> dict[int, Edit]:
    """Each under its object's index, and with that object's own name."""
    names, found = Names(scene), dict[int, Edit]()
    for edit in edits:
        index = names.object(edit.object)
        named = replace(edit, object=scene.bodies[index].name)
        if found.setdefault(index, named) != named:
            raise UserError(f"two edits are of {named.object!r}; put both changes in one")
    return found
