"""Training the reader on questions that the grammar writes as it goes.

Shapes: B examples, L tokens, S words of a query, K keywords.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from physicsformer.adapter.language.loading import LanguageConfig, load_pretrained
from physicsformer.adapter.language.lora import Lora, linear_layers
from physicsformer.adapter.reader.config import ReaderConfig
from physicsformer.adapter.reader.network import QueryWriter, Tokens
from physicsformer.adapter.reader.saving import WEIGHTS, ReaderRecord, Training, own_weights, read_reader, save_reader
from physicsformer.adapter.reader.spelling import CORE
from physicsformer.adapter.reader.wording.examples import write_example
from physicsformer.core.provenance import provenance
from physicsformer.query.language.parser import END, KEYWORDS
from physicsformer.query.language.syntax import LETTERS
from physicsformer.training.distributed import on_main
from physicsformer.training.precision import Precision, autocast
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.trainer import Draw, Trainer
from physicsformer.training.weights import restore

STAGE = "reader"
COMMON_TOKENS = 20_000
POOL = 384  # so many examples are sorted by length together,
BUCKET = 8  # and dealt out in runs of so many, which need next to no padding


class Batch(NamedTuple):
    ids: Tensor  # [B, L]: a question, and then its query
    keywords: Tensor  # [B, L]
    copyable: Tensor  # [B, L]
    places: Tensor  # [B, S]: where each word of the query is predicted
    right: Tensor  # [B, S, K + L]: the ways to write that word; past the query's end, all of them


class Likelihood(nn.Module):
    def __init__(self, writer: QueryWriter, precision: Precision) -> None:
        super().__init__()
        self.writer, self.precision = writer, precision

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        with autocast(batch.ids.device, self.precision):
            states, keys, _ = self.writer(batch.ids, batch.keywords, batch.places, use_cache=False)
            scores = self.writer.head(states, keys, batch.copyable)
        return {"query": -scores.masked_fill(~batch.right, -torch.inf).logsumexp(dim=-1).sum(dim=-1).mean()}


def train_reader(
    language: LanguageConfig,
    config: ReaderConfig,
    trainer: Trainer,
    folder: Path,
    precision: Precision = "float32",
    start: Path | None = None,
) -> None:
    """Saves the reader in `folder`. It goes on from the one in `start`, if that is given."""
    pretrained = load_pretrained(language.name, language.revision)
    seed_torch(stream(trainer.seed, "reader weights"))
    writer = QueryWriter(pretrained, config.layers, [END, *LETTERS, *sorted(KEYWORDS)])
    lora = Lora(writer.network, config.rank, config.alpha, linear_layers(writer.network))
    weights, earlier = own_weights(writer, lora.weights()), read_reader(start) if start else None
    if start and earlier:
        restore(start / WEIGHTS, weights, earlier.tensors)
    _speed_up(writer.network, precision)
    trainer.train(STAGE, Likelihood(writer, precision), batches(writer, trainer.seed), config.training)

    training = Training(schedule=config.training, precision=precision, seed=trainer.seed, **asdict(provenance()))
    record = ReaderRecord(
        language=language.name,
        revision=pretrained.revision,
        reader=config,
        keywords=" ".join(writer.keywords),
        trainings=(*(earlier.record.trainings if earlier else ()), training),
    )
    on_main(lambda: save_reader(folder, weights, record))


def _speed_up(network: Any, precision: Precision) -> None:
    network.set_attn_implementation("eager")  # on sequences this short, the fused kernel's backward pass is slower
    for name in linear_layers(network) if precision == "bf16" else ():
        weight = network.get_submodule(name).weight
        if not weight.requires_grad:  # autocast would cast it again at every step
            weight.data = weight.data.bfloat16()


def batches(writer: QueryWriter, seed: int) -> Draw:
    """Where the grammar writes `*`, any of the language model's words stands, since users have words that it lacks."""
    tokens = writer.tokenizer.batch_decode([[k] for k in range(min(len(writer.tokenizer), COMMON_TOKENS))])
    strange = [
        word for word in map(str.strip, tokens) if re.fullmatch("[a-z]{4,}", word) and word not in (*KEYWORDS, *CORE)
    ]
    strange = [word for word in strange if len(writer.question(word).ids) == 3] or ["thing"]  # not pieces of words

    @lru_cache(maxsize=2)
    def pool(number: int) -> list[tuple[Tokens, list[str]]]:
        rng = stream(seed, "reader examples", number)
        examples = [write_example(rng) for _ in range(POOL)]
        texts = [re.sub(r"\*", lambda _: strange[rng.integers(len(strange))], each.question) for each in examples]
        pairs = [(writer.question(text), each.query.split()) for text, each in zip(texts, examples, strict=True)]
        pairs.sort(key=lambda pair: len(pair[0].ids) + len(pair[1]))
        return [pairs[start + k] for start in rng.permutation(range(0, POOL, BUCKET)) for k in range(BUCKET)]

    return lambda rng, numbers: collate(writer, [pool(number // POOL)[number % POOL] for number in numbers])


def collate(writer: QueryWriter, pairs: Sequence[tuple[Tokens, list[str]]]) -> Batch:
    sequences = [question + writer.query(query) for question, query in pairs]
    length, steps = max(len(each.ids) for each in sequences), 1 + max(len(query) for _, query in pairs)
    places, right = [], np.ones((len(pairs), steps, len(writer.keywords) + length), bool)
    for row, (question, query) in enumerate(pairs):
        places.append([len(question.ids) - 1 + min(step, len(query)) for step in range(steps)])
        options = np.array([*writer.keywords, *question.words, *[""] * (length - len(question.words))])
        right[row, : len(query) + 1] = options == np.array([*query, END])[:, None]

    def padded(rows: list[list[int]]) -> Tensor:
        return pad_sequence([torch.tensor(row) for row in rows], batch_first=True)

    return Batch(
        ids=padded([each.ids for each in sequences]),
        keywords=padded([each.keywords for each in sequences]),
        copyable=padded([[bool(word) for word in each.words] for each in sequences]),
        places=torch.tensor(places),
        right=torch.from_numpy(right),
    )
