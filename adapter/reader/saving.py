"""A saved reader: `reader.json` beside `reader.safetensors`, in a saved model's folder. The JSON is written last."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from physicsformer.adapter.language.lora import fold_in
from physicsformer.adapter.reader.backbone import load_backbone
from physicsformer.adapter.reader.config import ReaderConfig
from physicsformer.adapter.reader.network import QueryWriter
from physicsformer.adapter.reader.reading import Reader
from physicsformer.adapter.reader.spelling import CORE
from physicsformer.core.config import Config
from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import Format, validate
from physicsformer.training.devices import Device, find_device
from physicsformer.training.precision import Precision
from physicsformer.training.schedule import Schedule
from physicsformer.training.weights import digest, prefixed, read_tensors, restore, under, write_tensors

CONFIG, WEIGHTS = "reader.json", "reader.safetensors"
READER = Format("physicsformer-reader", 2)


class Training(Config):
    schedule: Schedule
    precision: Precision
    seed: int
    commit: str | None
    versions: dict[str, str]


class ReaderRecord(Config):
    """A saved reader's `reader.json`."""

    language: str  # the language model, and its commit
    revision: str
    reader: ReaderConfig
    keywords: str  # in the order of the head's rows
    spellings: str = CORE  # the words that a slip may be mended to
    tags: bool = False  # whether the head tags the question's words; that of version 1 does not
    trainings: tuple[Training, ...]  # each went on from the one before
    sha256: str = ""


class Saved(NamedTuple):
    record: ReaderRecord
    tensors: dict[str, Tensor]


def has_reader(folder: Path) -> bool:
    return (folder / CONFIG).exists()


def own_weights(writer: QueryWriter, lora: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return prefixed("head", dict(writer.head.named_parameters())) | prefixed("lora", lora)


def save_reader(folder: Path, weights: Mapping[str, Tensor], record: ReaderRecord) -> None:
    write_tensors(folder / WEIGHTS, {name: weight.half() for name, weight in weights.items()})
    READER.write(folder / CONFIG, record.model_dump() | {"sha256": digest(folder / WEIGHTS)})


def read_reader(folder: Path) -> Saved:
    if not has_reader(folder):
        raise UserError(f"{folder}: this model has no reader; `align --set reader.training.steps=N` trains one")
    record = validate(folder / CONFIG, READER.read(folder / CONFIG), ReaderRecord)
    return Saved(record, {name: half.float() for name, half in read_tensors(folder / WEIGHTS, record.sha256).items()})


def load_reader(folder: Path, device: Device = "cpu") -> Reader:
    record, tensors = read_reader(folder)
    backbone = load_backbone(record.language, record.revision, record.reader.layers)
    writer = QueryWriter(backbone, record.keywords.split(), record.spellings.split(), record.tags)
    restore(folder / WEIGHTS, writer.head.state_dict(), under("head", tensors))
    lora = under("lora", tensors)
    try:
        fold_in(writer.network, lora, record.reader.alpha)
    except (AttributeError, KeyError, RuntimeError) as error:
        raise UserError(f"{folder / WEIGHTS}: its LoRA does not fit {record.language} ({first_line(error)})") from error
    return Reader(writer.requires_grad_(False).eval().to(find_device(device)), record.reader.sure)
