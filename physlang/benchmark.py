"""What `physlang` does: simulate, train each model with each seed, and report."""

from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

import torch

from physicsformer.core.config import override
from physicsformer.core.errors import UserError, nearest
from physicsformer.core.progress import progress
from physicsformer.core.runs import Run
from physicsformer.core.workers import cores, in_workers
from physicsformer.data.store import fill
from physicsformer.physlang import figures, models, states
from physicsformer.physlang.fitting import Fit
from physicsformer.physlang.presets import PRESETS, PhysLangConfig
from physicsformer.physlang.rules import ALL_RULES
from physicsformer.physlang.scores import Scores
from physicsformer.physlang.tables import Standings
from physicsformer.physlang.words import Lexicon
from physicsformer.report.page import write_page
from physicsformer.report.sheets import Table
from physicsformer.training.distributed import accelerator
from physicsformer.training.trainer import find_tracker

FREE_KEYS = ("variants", "models", "model_file", "seeds", "tracker", "engine.python", "engine.timeout")


def resolve(
    preset: str | None, folder: Path | None, file: Path | None, settings: Sequence[str]
) -> tuple[Run, PhysLangConfig]:
    """The benchmark is a run of its own, inside the run folder."""
    run = Run(Run.named(folder, preset).folder / "physlang")
    config = override(run.starting_config(PhysLangConfig, PRESETS, preset), file, settings)
    known = [*models.BUILT_IN, *models.own_models(config.model_file)]
    if unknown := [name for name in config.models if name not in known]:
        raise UserError(f"models={unknown[0]}: not one of {', '.join(known)}; {nearest(unknown[0], known)}")
    if config.tracker:
        find_tracker(config.tracker)
    return run, config


def benchmark(run: Run, config: PhysLangConfig, processes: int | None = None) -> tuple[list[Table], Path]:
    """The tables, and the page that shows them. Models, seeds and variants can be added to a finished run."""
    if accelerator().num_processes > 1:
        raise UserError("physlang starts its own processes; in place of `accelerate launch`, pass --processes")
    processes = processes or (1 if torch.accelerator.is_available() else cores())
    names = config.models or [*models.BUILT_IN, *models.own_models(config.model_file)]
    fits = {
        variant: {
            name: [
                Fit(config, variant, name, seed, run.folder / variant / folder / f"seed{seed}") for seed in config.seeds
            ]
            for name, folder in ((name, models.folder_name(name, config.model_file)) for name in names)
        }
        for variant in config.variants
    }
    with run.claimed(config, processes, lambda key: key not in FREE_KEYS and any(run.folder.glob("*/*/seed*"))):
        every = [fit for by_model in fits.values() for seeds in by_model.values() for fit in seeds]
        if missing := [fit for fit in every if not fit.file.exists()]:
            _fit_all(missing, config, processes)
        standings = [
            Standings(variant, config.epochs, {m: [Scores.read(fit.file) for fit in seeds] for m, seeds in by.items()})
            for variant, by in fits.items()
        ]
        tables = [table for each in standings for table in each.tables()]
        pictures = dict(named for each in standings for named in figures.pictures(each))
        return tables, write_page(
            run.folder, "PhysLang: do words steer a world model?", describe(config), tables, pictures
        )


def describe(config: PhysLangConfig) -> str:
    return (
        f"Simulated episodes from {config.engine.name}, with the preset {config.preset}. Epochs: {config.epochs}. "
        f"Seeds: {', '.join(map(str, config.seeds))}. Brackets are Student's 95% intervals over seeds, where they "
        'differ. Rows marked "paper" are quoted.'
    )


def _fit_all(fits: Sequence[Fit], config: PhysLangConfig, processes: int) -> None:
    lexicon = Lexicon.read(config.reader)
    for variant in config.variants:
        models.try_own_models(config.model_file, states.FEATURES[variant], lexicon.words([r.text for r in ALL_RULES]))
    fill([store for variant in config.variants for store in config.stores(variant).values()])
    ended = in_workers([partial(fit.run, lexicon) for fit in fits], processes)
    try:
        for _ in progress(ended, "train", total=len(fits), unit="model"):
            pass
    except BrokenProcessPool as error:
        raise UserError("a training process died; what it had saved is kept, so run the command again") from error
