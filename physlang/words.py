"""Rules as a frozen sentence encoder reads them.

Shapes: B batch, L tokens, E the encoder's width.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
import transformers
from pydantic import Field
from torch import Tensor

from physicsformer.adapter.language.loading import commit_of, quiet_hub
from physicsformer.core.config import Config
from physicsformer.core.errors import UserError, first_line
from physicsformer.physlang.rules import ALL_RULES, COLORS, Rule
from physicsformer.physlang.splits import Telling


class ReaderConfig(Config):
    name: str = Field(default="sentence-transformers/all-MiniLM-L6-v2", min_length=1)  # on the Hub, or a folder
    revision: str = "main"


class Words(NamedTuple):
    """What a model is told."""

    sentence: Tensor  # [B, E], of length 1
    tokens: Tensor  # [B, L, E], the encoder's last layer
    mask: Tensor  # [B, L], false for padding
    colors: Tensor  # [3, E], "red", "green" and "blue", each read as a sentence


@dataclass(frozen=True)
class Lexicon:
    """Every sentence that can be told, read once."""

    revision: str
    rows: dict[str, int]
    tokens: np.ndarray
    mask: np.ndarray

    @classmethod
    def read(cls, config: ReaderConfig) -> "Lexicon":
        texts = [*COLORS, *(text for rule in ALL_RULES for text in _orders(rule))]
        with quiet_hub(), torch.no_grad():
            try:
                revision = commit_of(config.name, config.revision)
                source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
                tokenizer: Any = transformers.AutoTokenizer.from_pretrained(config.name, **source)
                encoder = transformers.AutoModel.from_pretrained(
                    config.name, dtype=torch.float32, use_safetensors=True, **source
                )
                pieces = tokenizer(texts, padding=True, return_tensors="pt")
            except (OSError, ValueError) as error:
                remedy = "check that it names a text encoder, and that the Hugging Face Hub can be reached"
                raise UserError(f"cannot load reader.name={config.name}: {remedy} ({first_line(error)})") from error
            tokens = encoder(**pieces).last_hidden_state.numpy()
        return cls(revision, {text: k for k, text in enumerate(texts)}, tokens, pieces["attention_mask"].bool().numpy())

    @property
    def width(self) -> int:
        return self.tokens.shape[-1]

    def words(self, texts: Sequence[str]) -> Words:
        return Words(*self._read(texts), colors=self._read(COLORS)[0])

    def _read(self, texts: Sequence[str]) -> tuple[Tensor, Tensor, Tensor]:
        """A sentence is the mean of its tokens, as in sentence-transformers."""
        rows = [self.rows[text] for text in texts]
        tokens, mask = torch.from_numpy(self.tokens[rows]), torch.from_numpy(self.mask[rows])
        return F.normalize((tokens * mask[..., None]).sum(dim=1), dim=-1), tokens, mask


def tell(rule: Rule, how: Telling, others: Sequence[Rule], rng: np.random.Generator) -> str:
    """A shuffled or wrong sentence is never the true one. A wrong one states one of `others`."""
    texts = {"true": [rule.text], "shuffled": _orders(rule)[1:], "wrong": [r.text for r in others if r != rule]}[how]
    return texts[rng.integers(len(texts))]


def _orders(rule: Rule) -> list[str]:
    return [" ".join(words) for words in permutations(rule.text.split())]
