"""Saved encoders and models: `config.json` beside `model.safetensors`. The config is written last, and marks it whole.

A model stores its encoder, its adapter and its LoRAs. The language model itself is fetched by name and commit.
"""

import re
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
from physicsformer.adapter.grounded import AdapterConfig
from physicsformer.adapter.language import LanguageConfig, LanguageModel, quiet_hub
from physicsformer.adapter.model import GroundedLM
from physicsformer.core.config import Config
from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import Format, validate
from physicsformer.core.provenance import provenance
from physicsformer.core.runs import Run
from pydantic import NonNegativeInt
from torch import Tensor

from physicsformer.model import EncoderConfig, PhysicsFormer
from physicsformer.weights import prefixed, read_tensors, restore, under, write_tensors

ENCODER = Format("physicsformer-encoder", 1)
MODEL = Format("physicsformer-model", 1)
CONFIG, WEIGHTS = "config.json", "model.safetensors"


class ModelRecord(Config):
    """A saved model's `config.json`."""

    encoder: EncoderConfig
    adapter: AdapterConfig
    language: LanguageConfig
    loras: NonNegativeInt
    labelled_scenes: tuple[int, ...]  # the real scenes whose labels it was trained on
    run: dict[str, Any]  # the whole config that made it
    commit: str | None
    versions: dict[str, str]


def save_encoder(encoder: PhysicsFormer, folder: Path) -> None:
    write_tensors(folder / WEIGHTS, encoder.state_dict())
    ENCODER.write(folder / CONFIG, {"encoder": encoder.config.model_dump()})


def load_encoder(folder: Path) -> PhysicsFormer:
    encoder = PhysicsFormer(validate(folder / CONFIG, ENCODER.read(folder / CONFIG).get("encoder"), EncoderConfig))
    restore(folder / WEIGHTS, encoder.state_dict(), read_tensors(folder / WEIGHTS))
    return encoder.eval()


def save_model(model: GroundedLM, folder: Path, run: Config) -> None:
    tensors = _own_weights(model)
    for number, lora in enumerate(model.merged):
        tensors |= prefixed(f"lora.{number}", lora)
    record = ModelRecord(
        encoder=model.encoder.config,
        adapter=model.config,
        language=model.language.config,
        loras=len(model.merged),
        labelled_scenes=(),
        run=run.model_dump(),
        **asdict(provenance()),
    )
    write_tensors(folder / WEIGHTS, tensors)
    MODEL.write(folder / CONFIG, record.model_dump())


def read_record(folder: Path) -> ModelRecord:
    return validate(folder / CONFIG, MODEL.read(folder / CONFIG), ModelRecord)


def load_model_encoder(folder: Path) -> PhysicsFormer:
    encoder = PhysicsFormer(read_record(folder).encoder)
    restore(folder / WEIGHTS, encoder.state_dict(), under("encoder", read_tensors(folder / WEIGHTS)))
    return encoder.eval()


def load_model(folder: Path) -> GroundedLM:
    record, tensors = read_record(folder), read_tensors(folder / WEIGHTS)
    model = GroundedLM(PhysicsFormer(record.encoder), record.adapter, LanguageModel(record.language))
    restore(folder / WEIGHTS, _own_weights(model), {k: v for k, v in tensors.items() if not k.startswith("lora.")})
    for number in range(record.loras):
        model.language.add_lora()
        restore(folder / WEIGHTS, model.language.lora_weights(), under(f"lora.{number}", tensors))
        model.merged.append(model.language.merge_lora())
    return model.requires_grad_(False).eval().to(torch.accelerator.current_accelerator(check_available=True) or "cpu")


def find_model(source: str | Path | None) -> Path:
    """The folder of a saved model, of a run's model, of one on the Hugging Face Hub, or of the shipped one."""
    if source is None:
        return Path(str(resources.files("physicsformer.checkpoints"))) / "quick"
    folder = Path(source)
    if (run := Run(folder)).record.exists():
        if not (run.model / CONFIG).exists():
            raise UserError(f"{folder}: this run has no model yet; `physicsformer align --run {folder}` makes it")
        return run.model
    if (folder / CONFIG).exists():
        return folder
    if folder.exists():
        raise UserError(f"{folder}: neither a run folder (with run.json) nor a saved model (with {CONFIG})")
    if isinstance(source, Path) or folder.parent.exists() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
        raise UserError(f"{folder}: no such model folder")
    try:
        with quiet_hub():
            return Path(huggingface_hub.snapshot_download(source, allow_patterns=[CONFIG, WEIGHTS]))
    except (OSError, ValueError) as error:
        raise UserError(f"{source}: no such folder, nor can the Hub supply it ({first_line(error)})") from error


def _own_weights(model: GroundedLM) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in model.state_dict().items() if not name.startswith("language.")}
