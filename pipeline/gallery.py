"""Pictures of the curriculum's episodes. They need an engine, and no model."""

from pathlib import Path

from physicsformer.core.errors import UserError
from physicsformer.core.progress import progress
from physicsformer.data.engines.choice import EngineConfig
from physicsformer.data.schemas.catalog import Schema
from physicsformer.pipeline.scenes import simulated, simulated_3d
from physicsformer.report.episodes import draw_episode, draw_gallery


def show_schema(schema: Schema, index: int | None, engine: EngineConfig, out: Path) -> None:
    draw_episode(out, schema.name, simulated_3d(schema, index, engine)[1])


def show_gallery(schemas: list[Schema], engine: EngineConfig, out: Path) -> None:
    if out.suffix.lower() != ".png":
        raise UserError(f"{out}: the gallery's name must end in .png")
    scenes = {s.name: simulated(s, 1, engine).scene for s in progress(schemas, "simulate", unit="schema")}
    draw_gallery(out, scenes)
