"""World models that do less than ours, as controls on the query route."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from physicsformer.data.scene import Scene
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.physics import Physics
from physicsformer.mechanics.worlds.edits import USUAL, Edit, Laws
from physicsformer.mechanics.worlds.world import World
from physicsformer.mechanics.worlds.world_model import SAMPLES, WorldModel


class GuessedWorlds(WorldModel):
    """Works as a plain engine does: it takes usual constants and not the clip's, and runs each world once."""

    def __init__(self, physics: Physics, scene: Scene, read: Callable[[Scene], Clip] | None = None) -> None:
        super().__init__(physics.guessing(), scene, read)

    def sample(
        self, edits: Mapping[int, Edit], seconds: float, samples: int = SAMPLES, laws: Laws = USUAL
    ) -> list[World]:
        return super().sample(edits, seconds, 1, laws) * samples


class UnchangedWorlds(WorldModel):
    """Whatever is removed or changed, everything else goes on as it really did."""

    def imagine(self, edits: Mapping[int, Edit], seconds: float, sample: int = 0, laws: Laws = USUAL) -> World:
        world = super().imagine({}, seconds, sample)
        for index, edit in edits.items():
            if edit.remove:
                world = _erased(world, index, self.scene.duration if edit.when == "now" else -np.inf)
        return world


def _erased(world: World, index: int, since: float) -> World:
    """Without one object, and without the events in which it takes part."""
    gone = (world.times > since)[:, None] & (np.arange(world.moving.shape[1]) == index)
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
