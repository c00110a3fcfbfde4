"""From a preset, a run folder and the user's changes to the one config that a command works by."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from physicsformer.adapter import saving
from physicsformer.adapter.folders import find_encoder
from physicsformer.core.config import override
from physicsformer.core.errors import UserError
from physicsformer.core.migrations import rename_stages
from physicsformer.core.runs import Run
from physicsformer.model.encoder import EncoderConfig
from physicsformer.pipeline.train.presets import PRESETS, RunConfig
from physicsformer.training.devices import processes
from physicsformer.training.distributed import on_main, require_shared
from physicsformer.training.trainer import find_tracker


def resolve(
    preset: str | None, folder: Path | None, file: Path | None = None, settings: Sequence[str] = ()
) -> tuple[Run, RunConfig]:
    run = Run.named(folder, preset)
    start = run.starting_config(RunConfig, PRESETS, preset)
    config = override(start, file, settings)
    if config.adapter.kind != start.adapter.kind:  # each adapter has its own recipe
        other = PRESETS[start.preset](config.adapter.kind)
        recipe: dict[str, object] = {"align": other.align, "protocol": other.protocol}
        if start.adapter.scene.fact_width:  # only `scene` reads facts
            recipe |= {"adapter": other.adapter, "encoder": other.encoder}
        if start.language == PRESETS[start.preset](start.adapter.kind).language:
            recipe["language"] = other.language
        config = override(start.model_copy(update=recipe), file, settings)
    if config.encoder_from != start.encoder_from and config.encoder_from:
        theirs = saving.read_encoder_config(find_encoder(Path(config.encoder_from)))
        if _but_impulses(config.encoder) not in map(_but_impulses, (start.encoder, theirs)):
            raise UserError(f"{config.encoder_from}: this encoder is trained already, so no encoder.* key can be set")
        lacking = {"impulse_width": theirs.impulse_width or config.encoder.impulse_width}  # that head can be added
        config = config.model_copy(update={"encoder": theirs.model_copy(update=lacking)})
    if config.tracker:
        find_tracker(config.tracker)
    return run, config


def _but_impulses(encoder: EncoderConfig) -> EncoderConfig:
    return encoder.model_copy(update={"impulse_width": 0})


@contextmanager
def claimed(run: Run, config: RunConfig) -> Iterator[None]:
    """Be the run's only writers. A key may change until a stage that uses it has saved something."""

    def settled(key: str) -> bool:
        started = set()
        if run.pretraining.exists() or run.encoder.exists():
            started |= {"seed", "engine.name", "encoder", "encoder_from", "pretrain"}
        if run.alignment.exists() or run.model.exists():
            started |= {"language", "adapter", "protocol", "align", "model_from"}
        if (run.alignment / "reader").exists():
            started |= {"reader"}
        return not started.isdisjoint([key, key.split(".")[0]])

    require_shared(run.folder)
    with ExitStack() as held:
        on_main(lambda: held.enter_context(run.claimed(config, processes(), settled)))
        on_main(lambda: rename_stages(run.pretraining))
        yield
