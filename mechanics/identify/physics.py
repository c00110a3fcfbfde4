"""The kinds of world that a model expects, and their file in its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from physicsformer.core.files import Format, validate
from physicsformer.mechanics.engine.properties import NAMES, Prior

FILE = "flat.json"
FLAT = Format("physicsformer-flat", 2)  # version 1 has the same priors
STORED: Any = Annotated[list[Prior], Field(min_length=1)]


@dataclass(frozen=True, eq=False)
class Physics:
    priors: tuple[Prior, ...]

    def guessing(self) -> "Physics":
        """A baseline that identifies nothing but gravity: each view's first kind of world, with its usual constants."""
        firsts = {prior.view: prior for prior in reversed(self.priors)}.values()
        spreads = [dict.fromkeys(NAMES, 0.0) | {"gravity": prior.spread["gravity"]} for prior in firsts]
        pairs = zip(firsts, spreads, strict=True)
        return Physics(tuple(prior.model_copy(update={"spread": spread}) for prior, spread in pairs))

    def save(self, folder: Path) -> None:
        FLAT.write(folder / FILE, {"priors": [prior.model_dump() for prior in self.priors]})


def has_physics(folder: Path) -> bool:
    return (folder / FILE).exists()


def load_physics(folder: Path) -> Physics:
    return Physics(tuple(validate(folder / FILE, FLAT.read(folder / FILE).get("priors"), STORED, at="priors")))
