"""PhysicsFormer: causal questions about physical scenes, answered from a learned prefix or by a fitted engine.

The names here are the public API. They load on first use, so that `physicsformer --help` does not wait for torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from physicsformer.core.errors import UserError
    from physicsformer.data.scene import Scene
    from physicsformer.data.schemas.layout import Layout
    from physicsformer.eval.results import Results
    from physicsformer.mechanics.worlds.edits import Edit, Laws
    from physicsformer.mechanics.worlds.trajectories import Trajectories
    from physicsformer.pipeline.api import Model
    from physicsformer.pipeline.scene_encoder import SceneEncoder
    from physicsformer.pipeline.scenes import read_scene
    from physicsformer.query.explain.answer import Answer
    from physicsformer.query.language.syntax import Query

__all__ = [
    "Answer",
    "Edit",
    "Laws",
    "Layout",
    "Model",
    "Query",
    "Results",
    "Scene",
    "SceneEncoder",
    "Trajectories",
    "UserError",
    "read_scene",
]

_HOMES = {
    "Answer": "query.explain.answer",
    "Edit": "mechanics.worlds.edits",
    "Laws": "mechanics.worlds.edits",
    "Layout": "data.schemas.layout",
    "Model": "pipeline.api",
    "Query": "query.language.syntax",
    "Results": "eval.results",
    "Scene": "data.scene",
    "SceneEncoder": "pipeline.scene_encoder",
    "Trajectories": "mechanics.worlds.trajectories",
    "UserError": "core.errors",
    "read_scene": "pipeline.scenes",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
