"""Saved encoders and models: `config.json` beside `model.safetensors`. The config is written last, and marks it whole.

The config holds a digest of the weights, which version 1 of the formats lacks.
A model stores its encoder, its adapter and its LoRAs. The language model itself is fetched by name and commit,
and its weights are stored only if phase 3 tuned them all.
"""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt
from torch import Tensor

from physicsformer.adapter.folders import CONFIG, WEIGHTS
from physicsformer.adapter.grounded.model import GroundedLM
from physicsformer.adapter.language.loading import LanguageConfig
from physicsformer.adapter.language.lora import fold_in
from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.pooled.model import PooledLM
from physicsformer.adapter.prefix_lm import AdapterConfig, PrefixLM
from physicsformer.adapter.scene.model import SceneLM
from physicsformer.core.config import Config
from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import Format, read_json, validate
from physicsformer.core.provenance import provenance
from physicsformer.model.encoder import EncoderConfig, PhysicsFormer
from physicsformer.training.devices import Device, find_device
from physicsformer.training.precision import Precision
from physicsformer.training.weights import (
    SizeLimit,
    build_for,
    digest,
    prefixed,
    read_tensors,
    restore,
    under,
    write_tensors,
)

ENCODER = Format("physicsformer-encoder", 3)
MODEL = Format("physicsformer-model", 3)
ADAPTERS: dict[str, type[PrefixLM[Any]]] = {"scene": SceneLM, "grounded": GroundedLM, "pooled": PooledLM}


class EncoderRecord(Config):
    """A saved encoder's `config.json`."""

    encoder: EncoderConfig
    sha256: str | None = None


class ModelRecord(Config):
    """A saved model's `config.json`."""

    encoder: EncoderConfig
    adapter: AdapterConfig
    language: LanguageConfig
    loras: NonNegativeInt
    tuned: bool  # whether it holds all of the language model's weights, in place of LoRAs
    labelled_scenes: tuple[int, ...]  # the real scenes whose labels it was trained on
    run: dict[str, Any]  # the whole config that made it
    commit: str | None
    versions: dict[str, str]
    sha256: str | None = None


def save_encoder(encoder: PhysicsFormer, folder: Path) -> None:
    write_tensors(folder / WEIGHTS, encoder.state_dict())
    ENCODER.write(folder / CONFIG, EncoderRecord(encoder=encoder.config, sha256=digest(folder / WEIGHTS)).model_dump())


def read_encoder_config(folder: Path) -> EncoderConfig:
    return _either_record(folder).encoder


def load_encoder(folder: Path) -> PhysicsFormer:
    """From a saved encoder, or out of a saved model."""
    record = _either_record(folder)
    tensors = read_tensors(folder / WEIGHTS, record.sha256)
    own = under("encoder", tensors) if isinstance(record, ModelRecord) else tensors
    return build_for(folder / WEIGHTS, own, lambda: PhysicsFormer(record.encoder)).requires_grad_(False).eval()


def _either_record(folder: Path) -> EncoderRecord | ModelRecord:
    if read_json(folder / CONFIG, dict[str, Any]).get("format") == MODEL.name:
        return read_record(folder)
    return validate(folder / CONFIG, ENCODER.read(folder / CONFIG), EncoderRecord)


def build_model(encoder: PhysicsFormer, adapter: AdapterConfig, language: LanguageModel) -> PrefixLM[Any]:
    return ADAPTERS[adapter.kind](encoder, adapter, language)


def save_model(model: PrefixLM[Any], folder: Path, run: Config, labelled_scenes: Sequence[int] = ()) -> None:
    tensors = _own_weights(model)
    for number, lora in enumerate(model.merged):
        tensors |= prefixed(f"lora.{number}", lora)
    write_tensors(folder / WEIGHTS, tensors)
    record = ModelRecord(
        encoder=model.encoder.config,
        adapter=model.config,
        language=model.language.config,
        loras=len(model.merged),
        tuned=model.tuned,
        labelled_scenes=tuple(labelled_scenes),
        run=run.model_dump(),
        sha256=digest(folder / WEIGHTS),
        **asdict(provenance()),
    )
    MODEL.write(folder / CONFIG, record.model_dump())


def read_record(folder: Path) -> ModelRecord:
    return validate(folder / CONFIG, MODEL.read(folder / CONFIG), ModelRecord)


def load_model(folder: Path, precision: Precision = "float32", device: Device = None) -> PrefixLM[Any]:
    device, record, file = find_device(device), read_record(folder), folder / WEIGHTS
    tensors = read_tensors(file, record.sha256)
    loras = under("lora", tensors)
    if (held := len({name.partition(".")[0] for name in loras})) != record.loras:
        raise UserError(f"{file}: the weights do not fit the config, which names {record.loras} LoRAs for their {held}")

    language = LanguageModel(record.language)
    with SizeLimit(file, tensors):
        model = build_model(PhysicsFormer(record.encoder), record.adapter, language)
    model.tuned, language.precision = record.tuned, precision
    restore(file, _own_weights(model), {k: v for k, v in tensors.items() if not k.startswith("lora.")})
    model.merged = [under(str(number), loras) for number in range(record.loras)]
    try:
        for lora in model.merged:
            fold_in(language.network, lora, record.language.lora_alpha)
    except (AttributeError, KeyError, RuntimeError) as error:
        raise UserError(f"{file}: its LoRA does not fit {record.language.name} ({first_line(error)})") from error
    return model.requires_grad_(False).eval().to(device)


def _own_weights(model: PrefixLM[Any]) -> dict[str, Tensor]:
    """A tied output head is the word embeddings, and `named_parameters` gives it once."""
    own = {name: tensor for name, tensor in model.state_dict().items() if not name.startswith("language.")}
    return own | (prefixed("language", dict(model.language.named_parameters())) if model.tuned else {})
