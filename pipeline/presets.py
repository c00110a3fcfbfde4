"""A preset is a function that returns a whole config."""

from collections.abc import Sequence
from pathlib import Path

from physicsformer.adapter.alignment import AlignConfig
from physicsformer.adapter.grounded import AdapterConfig
from physicsformer.adapter.language import LanguageConfig
from physicsformer.core.config import Config, override
from physicsformer.core.errors import UserError
from physicsformer.core.runs import Run
from pydantic import NonNegativeInt, PositiveInt

from physicsformer.model import EncoderConfig
from physicsformer.pretraining import PretrainConfig
from physicsformer.training import Schedule


class RunConfig(Config):
    preset: str
    seed: NonNegativeInt = 0
    encoder: EncoderConfig = EncoderConfig()
    pretrain: PretrainConfig
    language: LanguageConfig = LanguageConfig()
    adapter: AdapterConfig = AdapterConfig()
    align: AlignConfig
    heldout_episodes: PositiveInt


def smoke() -> RunConfig:
    """Every stage, for too few steps to learn anything."""
    phase = Schedule(steps=3, batch=1, rate=1e-3, warmup=1)
    short = Schedule(steps=25, batch=16, rate=3e-3, warmup=5)
    return RunConfig(
        preset="smoke",
        pretrain=PretrainConfig(episodes=40, stepping=short, seeing=short),
        align=AlignConfig(episodes=16, warmup=short, phase1=phase, phase2=phase, phase3=phase, questions=3),
        heldout_episodes=8,
    )


def quick() -> RunConfig:
    return RunConfig(
        preset="quick",
        pretrain=PretrainConfig(
            episodes=7000,
            stepping=Schedule(steps=3000, batch=128, rate=4e-3, warmup=50),
            seeing=Schedule(steps=3000, batch=128, rate=4e-3, warmup=50),
        ),
        align=AlignConfig(
            episodes=2400,
            warmup=Schedule(steps=1800, batch=64, rate=4e-3, warmup=50),
            phase1=Schedule(steps=30, batch=1, rate=3e-3, warmup=3),
            phase2=Schedule(steps=360, batch=1, rate=1e-3),
            phase3=Schedule(steps=50, batch=1, rate=1e-4, warmup=5),
        ),
        heldout_episodes=200,
    )


PRESETS = {"smoke": smoke, "quick": quick}


def resolve(
    preset: str | None, folder: Path | None, file: Path | None = None, settings: Sequence[str] = ()
) -> tuple[Run, RunConfig]:
    """A run that exists goes on with its own config; `file` and `settings` apply on top."""
    if preset is not None and preset not in PRESETS:
        raise UserError(f"--preset {preset}: there is no such preset; choose from {', '.join(PRESETS)}")
    run = Run(folder or Path("runs", preset or "quick"))
    config = run.config(RunConfig) if run.record.exists() else PRESETS[preset or "quick"]()
    if preset not in (None, config.preset):
        raise UserError(
            f"{run.record}: started with the preset {config.preset}, not {preset}; pass --run for a new folder"
        )
    return run, override(config, file, settings)
