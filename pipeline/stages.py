"""The stages of a run, in order. Each resumes where it stopped, and does nothing once it is done."""

import logging
import os
from contextlib import AbstractContextManager
from pathlib import Path

from physicsformer.adapter import alignment, saving
from physicsformer.adapter.language import LanguageModel
from physicsformer.adapter.lessons import prepare_lessons
from physicsformer.adapter.model import GroundedLM
from physicsformer.core.errors import UserError
from physicsformer.core.runs import Run
from physicsformer.data.simulation import STREAMS, Split
from physicsformer.data.store import EpisodeStore
from physicsformer.pipeline.presets import RunConfig

from physicsformer import pretraining
from physicsformer.training import seed_torch, stream

log = logging.getLogger(__name__)


def episodes(config: RunConfig, split: Split) -> EpisodeStore:
    cache = Path(os.environ.get("PHYSICSFORMER_CACHE") or Path.home() / ".cache" / "physicsformer")
    counts = {"pretrain": config.pretrain.episodes, "align": config.align.episodes, "heldout": config.heldout_episodes}
    return EpisodeStore(cache, config.seed, split, counts[split])


def claimed(run: Run, config: RunConfig) -> AbstractContextManager[None]:
    """A key may change until a stage that uses it has saved something."""
    started = set()
    if run.pretraining.exists() or run.encoder.exists():
        started |= {"seed", "encoder", "pretrain"}
    if run.alignment.exists() or run.model.exists():
        started |= {"language", "adapter", "align"}
    return run.claimed(config, settled=lambda key: key.split(".")[0] in started)


def simulate(config: RunConfig) -> None:
    for split in STREAMS:
        store = episodes(config, split)
        store.fill()
        log.info("%d %s episodes are in %s", store.count, split, next(iter(store.shards())).parent)


def pretrain(run: Run, config: RunConfig) -> None:
    with claimed(run, config):
        if not (run.encoder / saving.CONFIG).exists():
            data = episodes(config, "pretrain").load()
            encoder = pretraining.pretrain(config.encoder, config.pretrain, data, run.pretraining, config.seed)
            saving.save_encoder(encoder, run.encoder)
    log.info("The encoder is in %s", run.encoder)


def align(run: Run, config: RunConfig) -> None:
    if not (run.encoder / saving.CONFIG).exists():
        raise UserError(f"{run.encoder}: no encoder yet; {command('pretrain', run, config)} makes it")
    with claimed(run, config):
        if not (run.model / saving.CONFIG).exists():
            encoder, language = saving.load_encoder(run.encoder), LanguageModel(config.language)
            lessons = prepare_lessons(encoder, episodes(config, "align").load(), config.seed)
            seed_torch(stream(config.seed, "adapter"))
            model = GroundedLM(encoder, config.adapter, language)
            alignment.align(model, config.align, lessons, run.alignment, config.seed)
            saving.save_model(model, run.model, config)
    log.info("The model is in %s", run.model)


def train(run: Run, config: RunConfig) -> None:
    with claimed(run, config):
        LanguageModel(config.language)  # if it cannot be had, say so now and not after pretraining
    simulate(config)
    pretrain(run, config)
    align(run, config)


def trained_model(run: Run, config: RunConfig) -> Path:
    if not (run.model / saving.CONFIG).exists():
        raise UserError(f"{run.model}: no model yet; {command('align', run, config)} makes it")
    return run.model


def command(stage: str, run: Run, config: RunConfig) -> str:
    by_make = f"make {stage} PRESET={config.preset} RUN={run.folder}"
    return f"`{by_make}` or `physicsformer {stage} --preset {config.preset} --run {run.folder}`"
