"""PhysicsFormer: a small language model that answers causal questions about physical scenes.

The names here are the public API. They load on first use, so that `physicsformer --help` does not wait for torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from physicsformer.core.errors import UserError
    from physicsformer.data.scene import Scene
    from physicsformer.data.schemas.layout import Layout
    from physicsformer.eval.results import Results
    from physicsformer.inference.trajectories import Trajectories
    from physicsformer.pipeline.api import Model
    from physicsformer.pipeline.asking import Answer
    from physicsformer.pipeline.scenes import read_scene

__all__ = ["Answer", "Layout", "Model", "Results", "Scene", "Trajectories", "UserError", "read_scene"]

_HOMES = {
    "Answer": "pipeline.asking",
    "Layout": "data.schemas.layout",
    "Model": "pipeline.api",
    "Results": "eval.results",
    "Scene": "data.scene",
    "Trajectories": "inference.trajectories",
    "UserError": "core.errors",
    "read_scene": "pipeline.scenes",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
