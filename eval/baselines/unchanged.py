"""A baseline that imagines nothing: whatever is removed or changed, everything else goes on as it really did."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from physicsformer.inference.edits import Edit
from physicsformer.inference.flat.world import World
from physicsformer.inference.flat.world_model import WorldModel


class UnchangedWorlds(WorldModel):
    def imagine(self, edits: Mapping[int, Edit], seconds: float, sample: int = 0) -> World:
        world = super().imagine({}, seconds, sample)
        for index, edit in edits.items():
            if edit.remove:
                world = _erased(world, index, self.scene.duration if edit.when == "now" else -np.inf)
        return world


def _erased(world: World, index: int, since: float) -> World:
    """Without one object, and without the events in which it takes part."""
    gone = (world.times > since)[:, None] & (np.arange(len(world.masses)) == index)
    return replace(
        world,
        positions=np.where(gone[..., None], np.nan, world.positions),
        velocities=np.where(gone[..., None], np.nan, world.velocities),
        angles=np.where(gone, np.nan, world.angles),
        moving=world.moving & ~gone,
        in_view=world.in_view & ~gone,
        events=tuple(
            event
            for event in world.events
            if event.time <= since or not (event.object == index or (event.kind, event.other) == ("collision", index))
        ),
    )
