"""All that the model has learned of flat worlds, and its two files in a model's folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import Field

from physicsformer.core.config import Config
from physicsformer.core.errors import UserError
from physicsformer.core.files import Format, validate
from physicsformer.mechanics.engine.forces import NETWORKS
from physicsformer.mechanics.engine.properties import NAMES, Prior
from physicsformer.training.weights import digest, read_tensors, write_tensors

CONFIG, WEIGHTS = "flat.json", "flat.safetensors"
FLAT = Format("physicsformer-flat", 1)


class _Stored(Config):
    sha256: str
    priors: list[Prior] = Field(min_length=1)


@dataclass(frozen=True, eq=False)
class Physics:
    weights: np.ndarray  # [NETWORKS, 5, H], of the force heads
    priors: tuple[Prior, ...]  # the kinds of world that it knows

    def guessing(self) -> "Physics":
        """A baseline that identifies nothing but gravity: each view's first kind of world, with its usual constants."""
        firsts = {prior.view: prior for prior in reversed(self.priors)}.values()
        spreads = [dict.fromkeys(NAMES, 0.0) | {"gravity": prior.spread["gravity"]} for prior in firsts]
        pairs = zip(firsts, spreads, strict=True)
        return Physics(self.weights, tuple(prior.model_copy(update={"spread": spread}) for prior, spread in pairs))

    def save(self, folder: Path) -> None:
        write_tensors(folder / WEIGHTS, {"forces": torch.tensor(self.weights)})
        FLAT.write(folder / CONFIG, _Stored(sha256=digest(folder / WEIGHTS), priors=list(self.priors)).model_dump())


def has_physics(folder: Path) -> bool:
    return (folder / CONFIG).exists()


def load_physics(folder: Path) -> Physics:
    stored = validate(folder / CONFIG, FLAT.read(folder / CONFIG), _Stored)
    weights = read_tensors(folder / WEIGHTS, stored.sha256).get("forces", torch.zeros(0))
    if weights.ndim != 3 or weights.shape[:2] != (NETWORKS, 5):
        raise UserError(f"{folder / WEIGHTS}: these are not the weights of the force heads")
    return Physics(weights.double().numpy(), tuple(stored.priors))
