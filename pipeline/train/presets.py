"""A preset is a function that returns a whole config."""

from collections.abc import Callable
from typing import Any

from pydantic import NonNegativeInt, PositiveInt

from physicsformer.adapter.language.model import LanguageConfig
from physicsformer.adapter.phases import AlignConfig, ForkLoss, SpatialConfig
from physicsformer.adapter.prefix_lm import AdapterConfig, AdapterKind, SceneConfig
from physicsformer.adapter.reader.config import ReaderConfig
from physicsformer.core.config import Config
from physicsformer.data.engines.choice import EngineConfig
from physicsformer.data.schemas import layout
from physicsformer.inference.observation import Protocol
from physicsformer.model.encoder import EncoderConfig
from physicsformer.model.trunk import TrunkConfig
from physicsformer.pretrain.stages import PretrainConfig
from physicsformer.training.schedule import Plateau, Schedule

READER_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
WIDE_LORA = LanguageConfig(lora_rank=32, lora_alpha=64, lora_everywhere=True)


class RunConfig(Config):
    preset: str
    seed: NonNegativeInt = 0
    tracker: str = ""  # tensorboard, or another of accelerate's
    engine: EngineConfig = EngineConfig()
    encoder: EncoderConfig = EncoderConfig()
    encoder_from: str = ""  # a folder whose pretrained encoder takes the place of pretraining
    model_from: str = ""  # a saved model that alignment goes on from
    pretrain: PretrainConfig
    language: LanguageConfig = LanguageConfig()
    adapter: AdapterConfig
    protocol: Protocol  # what `pooled` is trained under, and what either is scored under unless told otherwise
    align: AlignConfig
    reader: ReaderConfig = ReaderConfig()
    heldout_episodes: PositiveInt = 400


def smoke(kind: AdapterKind = "grounded") -> RunConfig:
    """Every stage, in micro-batches, for too few steps to learn anything."""
    brief = Schedule(steps=3, batch=2, micro_batch=1, rate=1e-3, warmup=1)
    short = Schedule(steps=25, batch=8, micro_batch=4, rate=3e-3, warmup=5)
    return RunConfig(
        preset="smoke",
        pretrain=PretrainConfig(
            episodes=2,
            questions=400,
            level=brief,
            last_level=short,
            tabletop_episodes=30,
            crowded_episodes=2,
            tabletop_ratio=2,
            detector=short,
            frame_head=short,
        ),
        adapter=AdapterConfig(kind=kind, pooled_width=32),
        protocol=_usual_protocol(kind),
        align=AlignConfig(
            episodes=16,
            crowded_episodes=1,
            warmup=short,
            phase1=brief,
            phase2=brief,
            phase3=brief,
            questions=2,
            tokens=64,
        ),
        reader=ReaderConfig(training=brief, layers=2),
        heldout_episodes=8,
    )


def quick(kind: AdapterKind = "grounded") -> RunConfig:
    """A first run: as little of each stage as keeps the score on CLEVRER."""
    warmup = Schedule(steps=900, batch=48, rate=5e-3, warmup=50)
    phases = _phases(kind, 160)
    if kind == "grounded":  # AdamW would take twice as many steps to learn "not"
        phases["phase2"] = Schedule(steps=100, batch=2, rate=5e-3, warmup=5, muon=True)
        phases["phase3"] = Schedule(steps=12, batch=2, rate=5e-4, warmup=5, muon=True)
    return RunConfig(
        preset="quick",
        pretrain=PretrainConfig(
            episodes=20,
            questions=8000,
            level=Schedule(steps=20, batch=8, rate=3e-3, warmup=5),
            last_level=Schedule(steps=1200, batch=8, rate=4e-3),
            tabletop_episodes=1500,
            crowded_episodes=30,
            tabletop_ratio=16,
            detector=Schedule(steps=800, batch=96, rate=5e-3, warmup=50),
            frame_head=Schedule(steps=200, batch=32, rate=5e-3, warmup=20, decay=0.1),
        ),
        language=_usual_language(kind),
        adapter=AdapterConfig(kind=kind),
        protocol=_usual_protocol(kind),
        align=_scene_recipe(episodes=800, warmup=1500, steps=700, batch=3, rate=1.4e-3)
        if kind == "scene"
        else AlignConfig(episodes=500, crowded_episodes=20, warmup=warmup, **phases),
        heldout_episodes=60,
    )


def base(kind: AdapterKind = "grounded") -> RunConfig:
    """The shipped model: `quick`'s sizes with more data and more steps, and the query route too."""
    warmup = Schedule(steps=3600, batch=64, rate=4e-3, warmup=50)
    reading = Schedule(steps=4000, batch=32, micro_batch=16, rate=1.5e-3, warmup=30, hold=0.3, muon=True)
    return RunConfig(
        preset="base",
        pretrain=PretrainConfig(
            episodes=100,
            questions=39_280,
            level=Schedule(steps=100, batch=24, rate=3e-3, warmup=10, plateau=Plateau(window=20)),
            last_level=Schedule(steps=6000, batch=24, rate=4e-3),
            tabletop_episodes=12_000,
            crowded_episodes=600,
            detector=Schedule(steps=5000, batch=128, rate=4e-3, warmup=50),
            frame_head=Schedule(steps=3500, batch=32, rate=5e-3, warmup=50, decay=0.1),
        ),
        language=_usual_language(kind),
        adapter=AdapterConfig(kind=kind),
        protocol=_usual_protocol(kind),
        align=_scene_recipe(episodes=3000, warmup=4000, steps=3200, batch=6, rate=1e-3)
        if kind == "scene"
        else AlignConfig(episodes=3000, crowded_episodes=200, warmup=warmup, **_phases(kind, 560)),
        reader=ReaderConfig(training=reading, language=READER_BACKBONE, layers=6, rank=48, alpha=96),
    )


def scene(kind: AdapterKind = "scene") -> RunConfig:
    """The shipped `scene` model: `base`'s encoder, behind a prefix that the language model must read; and then 3-D."""
    start = base(kind).model_copy(update={"preset": "scene", "reader": ReaderConfig()})
    if kind != "scene":
        return start
    impulses = Schedule(steps=4000, batch=32, rate=8e-3, warmup=50, decay=0, clip=0.5, muon=True)
    spatial = SpatialConfig(
        episodes=12,
        random_episodes=150,
        facts=Schedule(steps=3000, batch=1024, rate=5e-3, decay=0.1),
        reading=Schedule(steps=3800, batch=3, rate=1e-3, hold=0.3, muon=True),
    )
    return start.model_copy(
        update={
            "encoder": EncoderConfig(impulse_width=48),
            "pretrain": start.pretrain.model_copy(update={"impulses": impulses, "random_episodes": 4000}),
            "adapter": AdapterConfig(kind=kind, scene=SceneConfig(fact_width=64)),
            "align": start.align.model_copy(update={"spatial": spatial}),
        }
    )


def scene_quick(kind: AdapterKind = "scene") -> RunConfig:
    """What plain `make` trains: `quick`'s encoder, and as little of `scene` as beats the paper."""
    return quick(kind).model_copy(update={"preset": "scene-quick"})


def paper(kind: AdapterKind = "pooled") -> RunConfig:
    """The paper's recipe: its 37 schemas alone, whole episodes at 60 Hz, and its sizes. The levels' caps are ours."""
    last = Schedule(steps=40_000, batch=64, micro_batch=8, rate=1e-4, warmup=1000, clip=0.5)
    unused = last.model_copy(update={"steps": 0})
    trunk = TrunkConfig(width=768, layers=8, heads=24, hidden=2048, pair_width=64, dropout=0.1)

    def phase(rate: float, epochs: int) -> Schedule:
        an_epoch = Plateau(window=2400)  # the paper's 19,380 questions, 8 at a time
        return Schedule(steps=10**6, epochs=epochs, batch=8, micro_batch=2, rate=rate, plateau=an_epoch)

    return RunConfig(
        preset="paper",
        encoder=EncoderConfig(trunk=trunk, step_time=layout.FRAME_TIME, context=layout.FRAMES - 1),
        pretrain=PretrainConfig(
            episodes=1200,
            questions=39_280,
            level=last.model_copy(update={"steps": 10_000, "plateau": Plateau(window=1000)}),
            last_level=last,
            tabletop_episodes=0,
            detector=unused,
            frame_head=unused,
            compile=True,
        ),
        adapter=AdapterConfig(kind=kind),
        protocol="frame",
        align=AlignConfig(
            episodes=4499,
            warmup=unused,
            phase1=phase(1e-4, 20),
            phase2=phase(5e-5, 15),
            phase3=phase(2e-5, 10),
            tune_all=True,
        ),
    )


def paper_cpu(kind: AdapterKind = "pooled") -> RunConfig:
    """The paper's adapter, protocol and number of questions, on `quick`'s encoder. A batch counts scenes."""
    start = quick(kind)
    recipe = {
        "episodes": 2600,
        "crowded_episodes": 0,
        "clevrer_mix": True,
        "fork_loss": ForkLoss(enabled=True),
        "phase1": Schedule(steps=20, batch=2, micro_batch=1, rate=1e-3, warmup=5),
        "phase2": Schedule(steps=10**6, epochs=1, batch=2, micro_batch=1, rate=1e-3, warmup=100, muon=True),
        "phase3": Schedule(steps=400, batch=2, micro_batch=1, rate=3e-4, warmup=10, muon=True),
    }
    return start.model_copy(
        update={
            "preset": "paper-cpu",
            "language": WIDE_LORA,
            "adapter": AdapterConfig(kind=kind, pooled_width=start.encoder.trunk.width),
            "align": start.align.model_copy(update=recipe if kind == "pooled" else {}),
        }
    )


def _scene_recipe(episodes: int, warmup: int, steps: int, batch: int, rate: float) -> AlignConfig:
    """Noise limits these small batches, so a longer run takes a lower rate."""
    return AlignConfig(
        episodes=episodes,
        crowded_episodes=episodes // 30,
        warmup=Schedule(steps=warmup, batch=24, rate=8e-3),
        phase1=Schedule(steps=15, batch=batch, rate=2 * rate, warmup=3, hold=1),
        phase2=Schedule(steps=steps, batch=batch, rate=rate, hold=0.3, muon=True),
        phase3=Schedule(steps=steps // 10, batch=batch, rate=rate / 3, warmup=5, muon=True),
        choices=3,
        tokens=160,
        usage_weight=0.5,
        precision="auto",
    )


def _usual_language(kind: AdapterKind) -> LanguageConfig:
    return WIDE_LORA if kind == "scene" else LanguageConfig()


def _usual_protocol(kind: AdapterKind) -> Protocol:
    return "frame" if kind == "pooled" else "clip"


def _phases(kind: AdapterKind, steps: int) -> dict[str, Any]:
    batch, first_rate = (2, 3e-3) if kind == "grounded" else (8, 3e-4)
    return {
        "phase1": Schedule(steps=30, batch=batch, rate=first_rate, warmup=3),
        "phase2": Schedule(steps=steps, batch=batch, rate=1e-3),
        "phase3": Schedule(steps=steps // 8, batch=batch, rate=2e-4, warmup=5),
    }


PRESETS: dict[str, Callable[..., RunConfig]] = {
    "smoke": smoke,
    "quick": quick,
    "base": base,
    "scene-quick": scene_quick,
    "scene": scene,
    "paper-cpu": paper_cpu,
    "paper": paper,
}
