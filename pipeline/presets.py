"""A preset is a function that returns a whole config."""

from collections.abc import Sequence
from pathlib import Path

from physicsformer.adapter.alignment import AlignConfig
from physicsformer.adapter.grounded import AdapterConfig
from physicsformer.adapter.language import LanguageConfig
from physicsformer.core.config import Config, override
from physicsformer.core.errors import UserError
from physicsformer.core.runs import Run
from physicsformer.data.engines.choice import EngineConfig
from physicsformer.data.schemas import layout
from pydantic import NonNegativeInt, PositiveInt

from physicsformer.model import EncoderConfig
from physicsformer.pretraining import PretrainConfig
from physicsformer.training import Plateau, Schedule
from physicsformer.trunk import TrunkConfig


class RunConfig(Config):
    preset: str
    seed: NonNegativeInt = 0
    engine: EngineConfig = EngineConfig()
    encoder: EncoderConfig = EncoderConfig()
    pretrain: PretrainConfig
    language: LanguageConfig = LanguageConfig()
    adapter: AdapterConfig = AdapterConfig()
    align: AlignConfig | None  # None in a preset that only pretrains
    heldout_episodes: PositiveInt = 200


def smoke() -> RunConfig:
    """Every stage, for too few steps to learn anything."""
    brief = Schedule(steps=3, batch=1, rate=1e-3, warmup=1)
    short = Schedule(steps=25, batch=8, rate=3e-3, warmup=5)
    return RunConfig(
        preset="smoke",
        pretrain=PretrainConfig(
            episodes=2,
            questions=400,
            level=brief,
            last_level=short,
            tabletop_episodes=30,
            tabletop_batch=8,
            seeing=short,
        ),
        align=AlignConfig(episodes=16, warmup=short, phase1=brief, phase2=brief, phase3=brief, questions=3),
        heldout_episodes=8,
    )


def quick() -> RunConfig:
    return RunConfig(
        preset="quick",
        pretrain=PretrainConfig(
            episodes=80,
            questions=39_280,
            level=Schedule(steps=100, batch=24, rate=3e-3, warmup=10, plateau=Plateau(window=20)),
            last_level=Schedule(steps=2800, batch=24, rate=4e-3),
            tabletop_episodes=6000,
            seeing=Schedule(steps=3000, batch=128, rate=4e-3, warmup=50),
        ),
        align=AlignConfig(
            episodes=2400,
            warmup=Schedule(steps=1800, batch=64, rate=4e-3, warmup=50),
            phase1=Schedule(steps=30, batch=1, rate=3e-3, warmup=3),
            phase2=Schedule(steps=400, batch=1, rate=1e-3),
            phase3=Schedule(steps=50, batch=1, rate=1e-4, warmup=5),
        ),
    )


def paper() -> RunConfig:
    """The paper's data and encoder: its 37 schemas alone, and whole episodes at 60 Hz. The levels' caps are ours."""
    last = Schedule(steps=40_000, batch=64, rate=1e-4, warmup=1000, clip=0.5)
    trunk = TrunkConfig(width=768, layers=8, heads=24, hidden=2048, pair_width=64, dropout=0.1)
    return RunConfig(
        preset="paper",
        encoder=EncoderConfig(trunk=trunk, step_time=layout.FRAME_TIME, context=layout.FRAMES - 1),
        pretrain=PretrainConfig(
            episodes=1200,
            questions=39_280,
            level=last.model_copy(update={"steps": 10_000, "plateau": Plateau(window=1000)}),
            last_level=last,
            tabletop_episodes=0,
            seeing=last.model_copy(update={"steps": 0}),
        ),
        align=None,
    )


PRESETS = {"smoke": smoke, "quick": quick, "paper": paper}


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
