"""Writing queries: the likeliest word at each step, among those that the query's grammar allows."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from physicsformer.adapter.reader.network import QueryWriter, Tokens
from physicsformer.query.language.cursor import COPY, END
from physicsformer.query.language.parser import next_words, parse
from physicsformer.query.language.syntax import Query
from physicsformer.query.language.words import KEYWORDS, LETTERS, RESERVED

MOST_WORDS = 40  # of a query


@dataclass
class Line:
    """A question, and its query while that is being written."""

    question: Tokens
    tags: np.ndarray | None = None  # [words, tags], as logits; None from a reader that has none
    words: list[str] = field(default_factory=list)
    parsed: list[str] = field(default_factory=list)  # as the grammar takes them: a letter may be part of a phrase
    probability: float = 1.0
    done: bool = False

    @property
    def asked(self) -> list[str]:
        return [word for word in self.question.words if word]

    def extend(self, index: Mapping[str, int], chances: Sequence[float]) -> None:
        """`chances` are of each keyword, and then of copying each token. What the grammar forbids is simply lost."""
        allowed, last = next_words(self.parsed), self.parsed[-1] if self.parsed else "?"
        in_phrase = last.isalpha() and last not in KEYWORDS and last not in LETTERS
        copies = COPY in allowed or last in LETTERS
        totals: dict[str, float] = defaultdict(float)
        for word, chance in zip(self.question.words, chances[len(index) :], strict=True):
            plain = in_phrase if word in LETTERS else copies and word not in RESERVED and word not in ("", "[", "]")
            if plain or word in allowed:
                totals[word] += chance
        for word in sorted(allowed.difference(LETTERS).union(totals).intersection(index)):
            totals[word] += chances[index[word]]
        word = max(totals, key=totals.__getitem__, default=END)
        self.probability *= totals[word]
        self.done = word == END
        if not self.done:
            if last in LETTERS and word not in allowed:
                self.parsed[-1] = last.lower()
            self.words.append(word)
            self.parsed.append(word.lower() if word in LETTERS and word not in allowed else word)

    def query(self, phrases: Mapping[str, str]) -> Query:
        pairs = zip(self.words, self.parsed, strict=True)
        words = (word if word == plain else _plain(phrases.get(word, word)) for word, plain in pairs)
        return parse(" ".join(words), phrases)


def _plain(phrase: str) -> str:
    return " ".join(word for word in re.findall(r"\w+", phrase.lower()) if word not in RESERVED)


@torch.inference_mode()
def write(writer: QueryWriter, lines: Sequence[Line]) -> None:
    """The questions must be equally long. So they need no padding, which each family of models wants its own way."""
    device, asked = writer.head.inputs.weight.device, len(lines[0].question.ids)
    copyable = torch.tensor([[bool(word) for word in line.question.words] for line in lines], device=device)
    pending, keys, cache = [line.question for line in lines], None, dict[str, object]()
    for _ in range(MOST_WORDS):
        ids = torch.tensor([each.ids for each in pending], device=device)
        keywords = torch.tensor([each.keywords for each in pending], device=device)
        written = torch.arange(ids.shape[1], device=device).expand_as(ids) >= (0 if cache else asked)
        last = torch.full((len(lines), 1), ids.shape[1] - 1, device=device)
        states, tokens, cache = writer(ids, keywords, written, last, use_cache=True, **cache)
        if keys is None:
            keys = writer.head.key(tokens)
            for line, tags in zip(
                lines, writer.head.tags(tokens).cpu().numpy() if writer.head.tags else (), strict=False
            ):
                line.tags = tags[[bool(word) for word in line.question.words]]
        for line, chances in zip(lines, writer.head(states, keys, copyable)[:, 0].exp().tolist(), strict=True):
            if not line.done:
                line.extend(writer.index, chances)
        if all(line.done for line in lines):
            return
        latest = [writer.query(line.words[-1:] or [END]) for line in lines]
        # A model that keeps no cache reads all again.
        pending = latest if cache else [old + new for old, new in zip(pending, latest, strict=True)]
