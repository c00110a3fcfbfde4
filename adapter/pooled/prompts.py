"""The paper's prompt, which lists the choices, and the texts that may follow it.

Shapes: B sequences, L tokens after the prefix, K tokens of all the continuations.
"""

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.tree_mask import PADDING, TRUNK
from physicsformer.adapter.prefix_lm import PREFIX_TOKENS
from physicsformer.core.errors import UserError
from physicsformer.data.questions.question import Words

SCORING_SEED = 42


class Prompt(NamedTuple):
    words: list[int]
    continuations: list[list[int]]  # each ends with the end-of-text token


class Continuations(NamedTuple):
    """Each sequence is a tree: a prefix, the prompts that share it, and each prompt's continuations."""

    words: Tensor  # [B, L]
    prompt: Tensor  # [B, 64 + L], the branch that each token takes at the first fork
    branch: Tensor  # [B, 64 + L], and at the second
    sources: Tensor  # [K], flat indices into [B, 64 + L] of the tokens that predict `targets`
    targets: Tensor  # [K]
    owners: Tensor  # [K], the continuation that each belongs to
    lengths: Tensor  # of each continuation


def write_prompt(language: LanguageModel, asked: Words, rng: np.random.Generator, answers: Sequence[str]) -> Prompt:
    """The choices are shuffled from sorted order, so a file's own order means nothing."""
    options = ", ".join(rng.permutation(np.array(sorted(asked.choices), object)))
    texts = [f"{asked.question} Options: {options} Answer:", *(f" {answer}" for answer in answers)]
    words, *rest = language.tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
    prompt = Prompt(words, [[*ids, end_of_text(language)] for ids in rest])
    needed = PREFIX_TOKENS + len(words) + max(map(len, prompt.continuations))
    if needed > (limit := getattr(language.network.config, "max_position_embeddings", needed)):
        raise UserError(
            f"{asked.question[:60]!r}: with its choices it takes {needed} tokens, over the limit of {limit}"
        )
    return prompt


def end_of_text(language: LanguageModel) -> int:
    known = language.tokenizer.eos_token_id
    return language.tokenizer("\n", add_special_tokens=False)["input_ids"][-1] if known is None else known


def scoring_stream(asked: Words) -> np.random.Generator:
    """It follows from the words alone, so no batch or process changes a score."""
    return np.random.default_rng(
        [SCORING_SEED, zlib.crc32("\n".join([asked.question, *sorted(asked.choices)]).encode())]
    )


def stack_prompts(sequences: Sequence[Sequence[Prompt]], prefix_tokens: int = PREFIX_TOKENS) -> Continuations:
    rows, predictions, lengths = [], [], list[int]()
    for row, prompts in enumerate(sequences):
        tokens = [(0, TRUNK, TRUNK)] * prefix_tokens
        for prompt, (words, continuations) in enumerate(prompts):
            tokens += [(word, prompt, TRUNK) for word in words]
            last = len(tokens) - 1
            for branch, ids in enumerate(continuations):
                sources = [last, *range(len(tokens), len(tokens) + len(ids) - 1)]
                predictions += [(row, *pair, len(lengths)) for pair in zip(sources, ids, strict=True)]
                tokens += [(word, prompt, branch) for word in ids[:-1]]
                lengths.append(len(ids))
        rows.append(torch.tensor(tokens))
    ids_of, prompt_of, branch_of = pad_sequence(rows, batch_first=True, padding_value=PADDING).unbind(dim=-1)
    row_of, source_of, targets, owners = torch.tensor(predictions).T
    flat, words_of = row_of * ids_of.shape[1] + source_of, ids_of[:, prefix_tokens:].clamp(min=0)
    return Continuations(words_of, prompt_of, branch_of, flat, targets, owners, torch.tensor(lengths))


def matches(generated: str, choices: Sequence[str]) -> list[bool]:
    """The longest choice that the text starts with, letter case and punctuation aside. It may match none."""
    said, *offered = (" ".join(re.findall(r"\w+", text.lower())) + " " for text in (generated, *choices))
    best = max((choice for choice in offered if said.startswith(choice)), key=len, default=None)
    return [choice == best for choice in offered]
