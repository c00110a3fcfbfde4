"""A run's part in flat worlds: their physics is pretrained beside the encoder, and travels with it into the model."""

from pathlib import Path

from physicsformer.adapter.folders import find_encoder
from physicsformer.core.runs import Run
from physicsformer.data.flat_episodes import FlatStore
from physicsformer.data.schemas import flat
from physicsformer.data.store import fill
from physicsformer.mechanics.identify.physics import has_physics, load_physics
from physicsformer.pipeline.train.presets import RunConfig
from physicsformer.pretrain.flat_stage import pretrain_flat
from physicsformer.training.distributed import on_main
from physicsformer.training.trainer import Trainer


def flat_stores(config: RunConfig) -> list[FlatStore]:
    return [
        FlatStore(seed=config.seed, split="pretrain", count=config.flat.episodes, schema=name, engine=config.engine)
        for name in (flat.SCHEMAS if config.flat.episodes else ())
    ]


def pretrain_physics(run: Run, config: RunConfig) -> None:
    """Without flat episodes of its own, a run that reuses an encoder takes the physics that came with it."""
    if has_physics(run.encoder):
        return
    if stores := flat_stores(config):
        on_main(lambda: fill(stores))
        episodes = {store.schema: store.load() for store in stores}
        physics = pretrain_flat(config.flat, episodes, Trainer(run.pretraining, config.seed, config.tracker))
        on_main(lambda: physics.save(run.encoder))
    elif config.encoder_from and not run.model.exists():
        copy_physics(find_encoder(Path(config.encoder_from)), run.encoder)


def copy_physics(source: Path, folder: Path) -> None:
    on_main(lambda: load_physics(source).save(folder) if has_physics(source) and not has_physics(folder) else None)
