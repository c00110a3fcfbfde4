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
from physicsformer.inference.spatial.identification import doubt_about
from physicsformer.inference.spatial.worlds import SpatialWorlds, imagine_3d
from physicsformer.mechanics.identify.physics import has_physics, load_physics
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.heads.impulses import ImpulseHead
from physicsformer.pipeline.routes import detected
from physicsformer.training.devices import Device, find_device
from physicsformer.training.precision import Precision

REMEMBERED = 4  # scenes whose worlds are kept for the next question
NOT_SPATIAL = "this model was not taught 3-D scenes; the shipped `scene` model was"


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
        if scene.is_3d:
            raise UserError("the query route's engine is flat; a 3-D scene can be asked about, rolled out and drawn")
        return self._world_models(scene)

    @property
    def impulses(self) -> ImpulseHead:
        if not self.encoder.impulses:
            raise UserError(f"{self.folder}: {NOT_SPATIAL}")
        return self.encoder.impulses

    def spatial_worlds(self, scene: Scene) -> SpatialWorlds:
        """A 3-D scene's, unless its clip does not fit the model. Questions and pictures share them."""
        return self._spatial_worlds(scene)

    @cached_property
    def _spatial_worlds(self) -> Callable[[Scene], SpatialWorlds]:
        def imagine(scene: Scene) -> SpatialWorlds:
            [worlds] = imagine_3d(self.impulses, [scene])
            if doubt := doubt_about(self.impulses, worlds.clip):
                raise UserError(doubt)
            return worlds

        return lru_cache(REMEMBERED)(imagine)

    @cached_property
    def _world_models(self) -> Callable[[Scene], WorldModel]:
        if not has_physics(self.folder):
            raise UserError(f"{self.folder}: this model has no physics for flat worlds; the shipped one has")
        physics = load_physics(self.folder)
        return lru_cache(REMEMBERED)(
            lambda scene: detected.world_model(physics, scene, self.encoder if detected.is_on_table(scene) else None)
        )
