"""What the stages call until they take `save_priors`."""

from pathlib import Path
from typing import Any

from physicsformer.pipeline.train.priors import save_priors
from physicsformer.training.distributed import on_main


def flat_stores(config: Any) -> list[Any]:
    return []


def pretrain_physics(run: Any, config: Any) -> None:
    pass


def copy_physics(source: Path, folder: Path) -> None:
    on_main(lambda: save_priors(folder, str(source)))
