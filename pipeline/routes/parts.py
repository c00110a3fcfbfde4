"""A saved model's parts. The routes share them, and each is loaded when it is first wanted."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from physicsformer.adapter import saving
from physicsformer.adapter.prefix_lm import PrefixLM
from physicsformer.adapter.reader.reading import Reader
from physicsformer.adapter.reader.saving import load_reader
from physicsformer.core.errors import UserError
from physicsformer.data.scene import Scene
from physicsformer.mechanics.identify.physics import has_physics, load_physics
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.pipeline.routes import detected
from physicsformer.training.devices import Device, find_device
from physicsformer.training.precision import Precision

REMEMBERED = 4  # scenes whose worlds are kept for the next question


class Parts:
    def __init__(self, folder: Path, device: Device = None, precision: Precision = "float32") -> None:
        self.folder, self.record = folder, saving.read_record(folder)
        self.device, self.precision = find_device(device), precision

    @cached_property
    def encoder(self) -> PhysicsFormer:
        return saving.load_encoder(self.folder).to(self.device)

    @cached_property
    def network(self) -> PrefixLM[Any]:
        """The prefix adapter and its language model."""
        return saving.load_model(self.folder, self.precision, self.device)

    @cached_property
    def reader(self) -> Reader:
        return load_reader(self.folder, device=self.device)

    def world_model(self, scene: Scene) -> WorldModel:
        """The engine, fitted to `scene`. Questions, plans and pictures share one fit."""
        return self._world_models(scene)

    @cached_property
    def _world_models(self) -> Callable[[Scene], WorldModel]:
        if not has_physics(self.folder):
            raise UserError(f"{self.folder}: this model has no physics for flat worlds; the shipped one has")
        physics = load_physics(self.folder)
        return lru_cache(REMEMBERED)(
            lambda scene: detected.world_model(physics, scene, self.encoder if detected.is_on_table(scene) else None)
        )
