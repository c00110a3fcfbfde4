"""The schemas by name and level, and those that users add from a file of their own."""

import runpy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from physicsformer.core.errors import UserError, blaming
from physicsformer.data.episode import Setup
from physicsformer.data.schemas import colliding as c
from physicsformer.data.schemas import falling as f
from physicsformer.data.schemas import sliding as s
from physicsformer.data.schemas import stacking as k
from physicsformer.data.schemas.random_layout import random_layout
from physicsformer.data.schemas.tabletop import crowded, tabletop

Build = Callable[[np.random.Generator], Setup]

LEVELS: dict[str, list[Build]] = {
    "gravity": [f.multi_drop, f.varied_mass_drop, f.varied_height_drop, f.simultaneous_drop],
    "collisions": [c.head_on, c.angled, c.multi_body, c.chain, c.cluster, c.asymmetric],
    "stacking": [k.simple, k.tall, k.pyramid, k.unstable, k.offset],
    "rolling, sliding": [s.cube_slide, s.ramp_roll, s.ramp_slide, s.friction_compare],
    "projectiles": [f.horizontal_throw, f.angled_throw, f.lob_throw, f.multi_projectile],
    "dominoes": [k.domino_line],
    "scattering": [c.explosion, c.impact, c.funnel, c.directed],
    "variety": [s.obstacle_drop, s.wedge_deflect, s.block_stacking, s.projectile_trajectory, s.friction_variety],
    "articulated": [s.hinged_door],
    "rotation": [s.angular_momentum],
    "complex": [c.billiard_break, c.bowling_strike],
}
MAX_SCHEMAS = 64  # the classes of the head that names them


@dataclass(frozen=True)
class Schema:
    build: Build
    level: int  # 0 for those on the table, which stand beside the curriculum

    @property
    def on_table(self) -> bool:
        return self.level == 0

    @property
    def name(self) -> str:
        return self.build.__name__

    @property
    def summary(self) -> str:
        return (self.build.__doc__ or "").strip().split("\n")[0]

    @property
    def file(self) -> Path:
        return Path(self.build.__code__.co_filename)

    def setup(self, rng: np.random.Generator) -> Setup:
        with blaming(self.file):
            setup = self.build(rng)
        if not isinstance(setup, Setup):
            raise UserError(f"{self.file}: {self.name} must end with `return layout.setup()`")
        return setup


TABLETOP, CROWDED = Schema(tabletop, level=0), Schema(crowded, level=0)
RANDOM = Schema(random_layout, level=len(LEVELS))  # is mixed into what is learned of 3-D contact


def curriculum(file: str = "") -> list[Schema]:
    """The paper's 37, then those of a user's `file`."""
    schemas = [Schema(build, level) for level, builds in enumerate(LEVELS.values(), 1) for build in builds]
    for schema in _read(file) if file else ():
        if schema.name in (other.name for other in (TABLETOP, CROWDED, RANDOM, *schemas)):
            raise UserError(f"{file}: there is already a schema called {schema.name}")
        schemas.append(schema)
    if len(schemas) > MAX_SCHEMAS:
        raise UserError(f"{file}: makes {len(schemas)} schemas in all, over the limit of {MAX_SCHEMAS}")
    return schemas


def by_name(file: str = "") -> dict[str, Schema]:
    return {schema.name: schema for schema in (TABLETOP, CROWDED, *curriculum(file), RANDOM)}


@cache
def _read(file: str) -> list[Schema]:
    if not Path(file).is_file():
        raise UserError(f"{file}: no such schema file")
    with blaming(Path(file)):
        levels = runpy.run_path(file).get("SCHEMAS")
    if not isinstance(levels, dict) or not all(
        hasattr(build, "__code__") and level in range(1, len(LEVELS) + 1) for build, level in levels.items()
    ):
        raise UserError(f"{file}: must set SCHEMAS = {{function: level}}, with levels from 1 to {len(LEVELS)}")
    return [Schema(build, level) for build, level in levels.items()]
