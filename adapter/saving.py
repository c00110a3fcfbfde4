"""Saved encoders and models: `config.json` beside `model.safetensors`. The config is written last, and marks it whole.

A model stores its encoder, its adapter and its LoRAs. The language model itself is fetched by name and commit,
and its weights are stored only if phase 3 tuned them all.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from typing import Any

import huggingface_hub
from pydantic import NonNegativeInt
from torch import Tensor

from physicsformer.adapter.grounded.model import GroundedLM
from physicsformer.adapter.language.model import LanguageConfig, LanguageModel, quiet_hub
from physicsformer.adapter.pooled.model import PooledLM
from physicsformer.adapter.prefix_lm import AdapterConfig, PrefixLM
from physicsformer.core.config import Config
from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import Format, read_json, validate
from physicsformer.core.provenance import provenance
from physicsformer.core.runs import RUN, Run
from physicsformer.model.encoder import EncoderConfig, PhysicsFormer
from physicsformer.training import curves
from physicsformer.training.distributed import accelerator
from physicsformer.training.precision import Precision
from physicsformer.training.weights import prefixed, read_tensors, restore, under, write_tensors

ENCODER = Format("physicsformer-encoder", 1)
MODEL = Format("physicsformer-model", 1)
CONFIG, WEIGHTS = "config.json", "model.safetensors"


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


def save_encoder(encoder: PhysicsFormer, folder: Path) -> None:
    write_tensors(folder / WEIGHTS, encoder.state_dict())
    ENCODER.write(folder / CONFIG, {"encoder": encoder.config.model_dump()})


def find_encoder(folder: Path) -> Path:
    """The folder of a saved encoder, of a run's, or of a saved model, which holds one."""
    folder = Run(folder).encoder if Run(folder).record.exists() else folder
    if not (folder / CONFIG).exists():
        raise UserError(f"{folder}: no encoder there; name a run that is pretrained, its encoder/, or a saved model")
    return folder


def read_encoder_config(folder: Path) -> EncoderConfig:
    if _is_model(folder):
        return read_record(folder).encoder
    return validate(folder / CONFIG, ENCODER.read(folder / CONFIG).get("encoder"), EncoderConfig)


def load_encoder(folder: Path) -> PhysicsFormer:
    encoder, tensors = PhysicsFormer(read_encoder_config(folder)), read_tensors(folder / WEIGHTS)
    restore(folder / WEIGHTS, encoder.state_dict(), under("encoder", tensors) if _is_model(folder) else tensors)
    return encoder.requires_grad_(False).eval()


def _is_model(folder: Path) -> bool:
    return read_json(folder / CONFIG, dict[str, Any]).get("format") == MODEL.name


def build_model(encoder: PhysicsFormer, adapter: AdapterConfig, language: LanguageModel) -> PrefixLM[Any]:
    return (GroundedLM if adapter.kind == "grounded" else PooledLM)(encoder, adapter, language)


def save_model(model: PrefixLM[Any], folder: Path, run: Config, labelled_scenes: Sequence[int] = ()) -> None:
    tensors = _own_weights(model)
    for number, lora in enumerate(model.merged):
        tensors |= prefixed(f"lora.{number}", lora)
    record = ModelRecord(
        encoder=model.encoder.config,
        adapter=model.config,
        language=model.language.config,
        loras=len(model.merged),
        tuned=model.tuned,
        labelled_scenes=tuple(labelled_scenes),
        run=run.model_dump(),
        **asdict(provenance()),
    )
    write_tensors(folder / WEIGHTS, tensors)
    MODEL.write(folder / CONFIG, record.model_dump())


def read_record(folder: Path) -> ModelRecord:
    return validate(folder / CONFIG, MODEL.read(folder / CONFIG), ModelRecord)


def load_model(folder: Path, precision: Precision = "float32") -> PrefixLM[Any]:
    record, tensors = read_record(folder), read_tensors(folder / WEIGHTS)
    model = build_model(PhysicsFormer(record.encoder), record.adapter, LanguageModel(record.language))
    model.tuned, model.language.precision = record.tuned, precision
    restore(folder / WEIGHTS, _own_weights(model), {k: v for k, v in tensors.items() if not k.startswith("lora.")})
    model.merged = [under(f"lora.{number}", tensors) for number in range(record.loras)]
    try:
        for lora in model.merged:
            model.language.fold_in(lora)
    except (AttributeError, KeyError, RuntimeError) as error:
        raise UserError(
            f"{folder / WEIGHTS}: its LoRA does not fit {record.language.name} ({first_line(error)})"
        ) from error
    return model.requires_grad_(False).eval().to(accelerator().device)


def model_of(run: Run, preset: str) -> Path:
    if not (run.model / CONFIG).exists():
        raise UserError(f"{run.model}: no model yet; {run.command('align', preset)} makes it")
    return run.model


def find_model(source: str | Path | None) -> Path:
    """The folder of a saved model, of a run's model, of one on the Hugging Face Hub, or of the shipped one."""
    if source is None:
        return Path(str(resources.files("physicsformer.checkpoints"))) / "base"
    folder = Path(source)
    if (run := Run(folder)).record.exists():
        return model_of(run, RUN.read(run.record).get("config", {}).get("preset"))
    if (folder / CONFIG).exists():
        return folder
    if folder.exists():
        raise UserError(f"{folder}: neither a run folder (with run.json) nor a saved model (with {CONFIG})")
    if isinstance(source, Path) or folder.parent.exists() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
        raise UserError(f"{folder}: no such model folder")
    try:
        with quiet_hub():
            return Path(huggingface_hub.snapshot_download(source, allow_patterns=[CONFIG, WEIGHTS, curves.FILE]))
    except (OSError, ValueError) as error:
        raise UserError(f"{source}: no such folder, nor can the Hub supply it ({first_line(error)})") from error


def _own_weights(model: PrefixLM[Any]) -> dict[str, Tensor]:
    """A tied output head is the word embeddings, and `named_parameters` gives it once."""
    own = {name: tensor for name, tensor in model.state_dict().items() if not name.startswith("language.")}
    return own | (prefixed("language", dict(model.language.named_parameters())) if model.tuned else {})
