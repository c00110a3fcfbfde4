"""Training the reader on questions that the grammar writes as it goes.

Shapes: B examples, L tokens, S words of a query, K keywords.
"""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from physicsformer.adapter.language.loading import LanguageConfig
from physicsformer.adapter.language.lora import Lora, linear_layers
from physicsformer.adapter.reader.backbone import load_backbone
from physicsformer.adapter.reader.batches import UNKNOWN, Batch, batches
from physicsformer.adapter.reader.config import ReaderConfig
from physicsformer.adapter.reader.network import SAYS, QueryWriter
from physicsformer.adapter.reader.saving import (
    WEIGHTS,
    ReaderRecord,
    Saved,
    Training,
    own_weights,
    read_reader,
    save_reader,
)
from physicsformer.adapter.reader.wording.examples import vocabulary
from physicsformer.core.provenance import provenance
from physicsformer.query.language.cursor import END
from physicsformer.query.language.words import KEYWORDS, LETTERS
from physicsformer.training.distributed import on_main
from physicsformer.training.precision import Precision, autocast
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.trainer import Trainer
from physicsformer.training.weights import read_tensors, restore

log = logging.getLogger(__name__)

STAGE = "reader"
SAYS_WEIGHT = 0.3
# The head's weights that have a row for each keyword, and how many other rows come first.
BY_KEYWORD = {
    "inputs.weight": 1,
    "keyword.1.weight": 0,
    "keyword.1.bias": 0,
    "tags.1.weight": SAYS,
    "tags.1.bias": SAYS,
}


class Likelihood(nn.Module):
    """Of the query, and of the words' tags.

    The grammar marks stray words, but not which word says which keyword. That is learned from the whole: the words'
    odds of a keyword should add up to much where the query has it, and to little where it has not.
    """

    def __init__(self, writer: QueryWriter, precision: Precision) -> None:
        super().__init__()
        self.writer, self.precision = writer, precision

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        head, asked = self.writer.head, batch.copyable.shape[1]
        assert head.tags is not None
        with autocast(batch.ids.device, self.precision):
            out = self.writer(batch.ids, batch.keywords, batch.written, batch.places, use_cache=False)
            scores = head(out.states, head.key(out.tokens[:, :asked]), batch.copyable)
            tags = head.tags(out.tokens[:, :asked]).float()
        says = tags[..., SAYS:].masked_fill(~batch.copyable[..., None], -30.0).logsumexp(dim=1)
        losses = {
            "query": -scores.masked_fill(~batch.right, -torch.inf).logsumexp(dim=-1).sum(),
            "marks": _where_known(tags[..., :SAYS], batch.marks),
            "says": SAYS_WEIGHT * _where_known(says, batch.says),
        }
        return {name: loss / len(batch.ids) for name, loss in losses.items()}


def _where_known(logits: Tensor, labels: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, labels.clamp(min=0), (labels != UNKNOWN).float(), reduction="sum")


def train_reader(
    language: LanguageConfig,
    config: ReaderConfig,
    trainer: Trainer,
    folder: Path,
    precision: Precision = "float32",
    start: Path | None = None,
) -> None:
    """Saves the reader in `folder`. It goes on from the one in `start`, if that is given."""
    name, revision = (config.language, "main") if config.language else (language.name, language.revision)
    earlier = read_reader(start) if start else None
    if earlier and earlier.record.language == name:
        revision = earlier.record.revision
    backbone = load_backbone(name, revision, config.layers)
    seed_torch(stream(trainer.seed, "reader weights"))
    writer = QueryWriter(backbone, [END, *LETTERS, *sorted(KEYWORDS)], vocabulary(), tags=True)
    lora = Lora(writer.network, config.rank, config.alpha, linear_layers(writer.network))
    weights = own_weights(writer, lora.weights())
    if start and earlier:
        restore(start / WEIGHTS, weights, _grown(earlier, weights, writer))
    _speed_up(writer, precision)
    on_main(lambda: _set_aside_untagged(trainer.folder / STAGE))
    draw = batches(writer, trainer.seed, config.training.micro_batch or config.training.batch)
    trainer.train(STAGE, Likelihood(writer, precision), draw, config.training)

    training = Training(schedule=config.training, precision=precision, seed=trainer.seed, **asdict(provenance()))
    record = ReaderRecord(
        language=name,
        revision=backbone.revision,
        reader=config,
        keywords=" ".join(writer.keywords),
        spellings=" ".join(writer.speller.words),
        tags=True,
        trainings=(*(earlier.record.trainings if earlier else ()), training),
    )
    on_main(lambda: save_reader(folder, weights, record))


def _set_aside_untagged(stage: Path) -> None:
    """A half-trained reader of version 1 has another head and other keywords, so the stage starts anew."""
    checkpoint = stage / "checkpoint.safetensors"
    if checkpoint.exists() and not any(".head.tags." in name for name in read_tensors(checkpoint)):
        log.warning("warning: the reader starts anew; the earlier one is kept in %s", stage.rename(f"{stage}-1"))


def _grown(earlier: Saved, fresh: dict[str, Tensor], writer: QueryWriter) -> dict[str, Tensor]:
    """The earlier weights, with fresh ones for the keywords and the parts of the head that they lack."""
    shared = [(k, writer.index[word]) for k, word in enumerate(earlier.record.keywords.split()) if word in writer.index]
    tensors = {name: weight for name, weight in fresh.items() if name.startswith("head.")} | earlier.tensors
    for part, first in BY_KEYWORD.items():
        name = f"head.{part}"
        if name in earlier.tensors and earlier.tensors[name].shape[1:] == fresh[name].shape[1:]:
            old, new = torch.tensor([*((k, k) for k in range(-first, 0)), *shared]).T + first
            tensors[name] = fresh[name].detach().index_copy(0, new, earlier.tensors[name][old])
    return tensors


def _speed_up(writer: QueryWriter, precision: Precision) -> None:
    network: Any = writer.network
    network.set_attn_implementation("eager")  # on sequences this short, the fused kernel's backward pass is slower
    if precision != "bf16":
        return
    # Autocast would cast frozen weights again at every step. An encoder norms each sum, so all of it can be bfloat16.
    layers = [network] if writer.two_way else [network.get_submodule(name) for name in linear_layers(network)]
    for weight in (weight for layer in layers for weight in layer.parameters() if not weight.requires_grad):
        weight.data = weight.data.bfloat16()
    for module in network.modules():
        module.cast_input_dtype_enabled = (
            False  # or peft casts each LoRA's input to float32, and autocast casts it back
        )
