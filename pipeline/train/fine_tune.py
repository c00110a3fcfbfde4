"""`align --from MODEL`: a run that goes on from a saved model, and tunes it to the user's labelled questions."""

from pathlib import Path
from typing import Any

from physicsformer.adapter import saving
from physicsformer.adapter.folders import find_model
from physicsformer.adapter.prefix_lm import PrefixLM
from physicsformer.adapter.reader import saving as reader_files
from physicsformer.adapter.reader.saving import has_reader, read_reader
from physicsformer.core.config import flatten
from physicsformer.core.errors import UserError
from physicsformer.core.files import atomic
from physicsformer.mechanics.identify.physics import has_physics, load_physics
from physicsformer.pipeline.train.presets import RunConfig


def settings_from(source: str) -> list[str]:
    """The model's own sizes, and a recipe of phase 3 alone. The user's settings come after these."""
    folder = find_model(source).resolve()
    record = saving.read_record(folder)
    keys = {"model_from": folder, "encoder_from": folder, "align.tune_all": record.tuned, "align.episodes": 16}
    keys |= flatten({"adapter": record.adapter.model_dump(), "language": record.language.model_dump()})
    keys |= {f"align.{stage}.steps": 0 for stage in ("warmup", "phase1", "phase2", "spatial.reading")}
    keys["align.crowded_episodes"] = 0
    if has_reader(folder):
        keys |= flatten({"reader": read_reader(folder).record.reader.model_dump(exclude={"training"})})
    return [f"{key}={value}" for key, value in (keys | {"reader.training.steps": 0}).items()]


def reopen(config: RunConfig) -> PrefixLM[Any]:
    """The saved model, with its adapter trainable again."""
    if not config.align.data and not config.reader.training.steps:
        raise UserError("--from needs something to learn: give a DATA folder of labelled questions")
    model = saving.load_model(Path(config.model_from), device="cpu")
    if (model.config, model.language.config) != (
        config.adapter,
        config.language,
    ) or model.tuned > config.align.tune_all:
        raise UserError(f"{config.model_from}: it is trained already, so its adapter and language model cannot change")
    for name, weight in model.named_parameters():
        weight.requires_grad_(not name.startswith(("encoder.", "language.")))
    return model


def reader_from(config: RunConfig) -> Path | None:
    return Path(config.model_from) if config.model_from and has_reader(Path(config.model_from)) else None


def labelled_before(config: RunConfig) -> tuple[int, ...]:
    return saving.read_record(Path(config.model_from)).labelled_scenes if config.model_from else ()


def keep_query_route(config: RunConfig, folder: Path) -> None:
    """Copy the priors, which `adapt` may have tuned; and the reader, unless it is to be trained further."""
    if config.model_from and has_physics(Path(config.model_from)):
        load_physics(Path(config.model_from)).save(folder)
    if (source := reader_from(config)) and not config.reader.training.steps:
        for name in (reader_files.WEIGHTS, reader_files.CONFIG):
            with atomic(folder / name) as scratch:
                scratch.write_bytes((source / name).read_bytes())
