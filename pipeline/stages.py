"""The stages of a run, in order. Each resumes where it stopped, and does nothing once it is done."""

import logging
import os
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path

from physicsformer.adapter import alignment, saving
from physicsformer.adapter.language import LanguageModel
from physicsformer.adapter.lessons import prepare_lessons
from physicsformer.adapter.model import GroundedLM
from physicsformer.core.errors import UserError
from physicsformer.core.files import Format, validate
from physicsformer.core.progress import progress
from physicsformer.core.provenance import provenance
from physicsformer.core.runs import Run
from physicsformer.data.schemas.catalog import TABLETOP, Schema, curriculum
from physicsformer.data.simulation import Split
from physicsformer.data.store import EpisodeStore, fill
from physicsformer.eval.pretraining import PretrainReport, assess
from physicsformer.pipeline.presets import RunConfig

from physicsformer import pretraining
from physicsformer.curriculum import Syllabus
from physicsformer.training import seed_torch, stream

log = logging.getLogger(__name__)

REPORT = Format("physicsformer-pretraining-report", 1)


def store(config: RunConfig, split: Split, count: int, schema: Schema = TABLETOP) -> EpisodeStore:
    return EpisodeStore(
        cache=Path(os.environ.get("PHYSICSFORMER_CACHE") or Path.home() / ".cache" / "physicsformer"),
        seed=config.seed,
        split=split,
        count=count,
        schema=schema.name,
        schema_file="" if schema is TABLETOP else config.pretrain.schema_file,
        engine=config.engine,
    )


def _pretraining_stores(config: RunConfig) -> dict[Schema, EpisodeStore]:
    counts = dict.fromkeys(curriculum(config.pretrain.schema_file), config.pretrain.episodes)
    counts[TABLETOP] = config.pretrain.tabletop_episodes
    return {schema: store(config, "pretrain", count, schema) for schema, count in counts.items()}


def claimed(run: Run, config: RunConfig) -> AbstractContextManager[None]:
    """A key may change until a stage that uses it has saved something."""
    started = set()
    if run.pretraining.exists() or run.encoder.exists():
        started |= {"seed", "engine.name", "encoder", "pretrain"}
    if run.alignment.exists() or run.model.exists():
        started |= {"language", "adapter", "align"}
    return run.claimed(config, settled=lambda key: not started.isdisjoint([key, key.split(".")[0]]))


def simulate(config: RunConfig) -> None:
    stores = list(_pretraining_stores(config).values())
    if config.align:
        stores += [store(config, "align", config.align.episodes), store(config, "heldout", config.heldout_episodes)]
    fill(stores)
    log.info("%d episodes are in %s", sum(each.count for each in stores), stores[0].cache)


def pretrain(run: Run, config: RunConfig) -> PretrainReport:
    with claimed(run, config):
        if not (run.encoder / saving.CONFIG).exists():
            stores = _pretraining_stores(config)
            fill(list(stores.values()))
            made = {schema: each.load() for schema, each in progress(stores.items(), "load", unit="schema")}
            tabletop = made.pop(TABLETOP)
            syllabus = Syllabus(made, config.pretrain.questions, stream(config.seed, "questions"))
            encoder = pretraining.pretrain(
                config.encoder, config.pretrain, syllabus, tabletop, run.pretraining, config.seed
            )
            about = {"data": "simulated", "seed": config.seed, "config": config.model_dump(), **asdict(provenance())}
            REPORT.write(run.report, asdict(assess(encoder, syllabus)) | about)
            saving.save_encoder(encoder, run.encoder)
    log.info("The encoder is in %s", run.encoder)
    return validate(run.report, REPORT.read(run.report), PretrainReport)


def align(run: Run, config: RunConfig) -> None:
    recipe = alignment_recipe(config)
    if not (run.encoder / saving.CONFIG).exists():
        raise UserError(f"{run.encoder}: no encoder yet; {command('pretrain', run, config)} makes it")
    with claimed(run, config):
        if not (run.model / saving.CONFIG).exists():
            encoder, language = saving.load_encoder(run.encoder), LanguageModel(config.language)
            lessons = prepare_lessons(encoder, store(config, "align", recipe.episodes).load(), config.seed)
            seed_torch(stream(config.seed, "adapter"))
            model = GroundedLM(encoder, config.adapter, language)
            alignment.align(model, recipe, lessons, run.alignment, config.seed)
            saving.save_model(model, run.model, config)
    log.info("The model is in %s", run.model)


def alignment_recipe(config: RunConfig) -> alignment.AlignConfig:
    if not config.align or not config.pretrain.tabletop_episodes:
        raise UserError(f"this {config.preset} run has no table-top episodes to align on; it can simulate and pretrain")
    return config.align


def check_ahead(run: Run, config: RunConfig) -> None:
    """If alignment is bound to fail, say so now and not after pretraining."""
    alignment_recipe(config)
    with claimed(run, config):
        LanguageModel(config.language)


def trained_model(run: Run, config: RunConfig) -> Path:
    if not (run.model / saving.CONFIG).exists():
        raise UserError(f"{run.model}: no model yet; {command('align', run, config)} makes it")
    return run.model


def command(stage: str, run: Run, config: RunConfig) -> str:
    by_make = f"make {stage} PRESET={config.preset} RUN={run.folder}"
    return f"`{by_make}` or `physicsformer {stage} --preset {config.preset} --run {run.folder}`"
