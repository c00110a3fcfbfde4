"""A researcher's own encoder behind the `scene` adapter's prefix."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from physicsformer.adapter.folders import find_model
from physicsformer.adapter.scene.model import SceneLM
from physicsformer.core.errors import UserError
from physicsformer.data.scene import Scene
from physicsformer.pipeline.api import Model
from physicsformer.pipeline.train import stages
from physicsformer.pipeline.train.run_config import resolve


class SceneEncoder(ABC):
    """Subclass it, set `width`, and write `encode`. It stays frozen, and is never saved with the model."""

    width: int

    @abstractmethod
    def encode(self, scene: Scene) -> Any:
        """An array or tensor [N, N, width]: a vector of about unit size for each pair of `scene.bodies`.

        Entry [i, i] describes object i. An encoder that imagines other worlds returns [2 + N, N, N, width]: the clip,
        the time after it, and then the scene without each object.
        """

    def align(
        self, run: str | Path, preset: str = "scene-quick", settings: Mapping[str, object] | None = None
    ) -> Model:
        """Train a prefix for this encoder in the folder `run`, or go on with one. `settings` are `--set`'s."""
        keys = {"adapter.kind": "scene", "adapter.scene.encoder_width": self.width, "protocol": "clip"}
        keys |= {"adapter.scene.fact_width": 0, "encoder.impulse_width": 0}
        keys |= {"encoder_from": find_model(None), **(settings or {})}  # `roll_out` and `embed` still need one
        target, config = resolve(preset, Path(run), settings=[f"{key}={value}" for key, value in keys.items()])
        stages.align(target, config, own_encoder=self.encode)
        return self.load(target.model)

    def load(self, source: str | Path) -> Model:
        """A model that `align` made, from wherever `Model.from_pretrained` can load one."""
        model = Model.from_pretrained(source, route="prefix")
        network = model._parts.network
        if not isinstance(network, SceneLM) or network.config.scene.encoder_width != self.width:
            raise UserError(f"{source}: this model was not aligned with a `SceneEncoder` of width {self.width}")
        network.own_encoder = self.encode
        return model
