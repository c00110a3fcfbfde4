"""Reading questions: the likeliest word at each step, among those that the query's grammar allows."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch

from physicsformer.adapter.reader.network import QueryWriter, Tokens
from physicsformer.query.language.parser import COPY, END, KEYWORDS, QueryError, next_words, parse
from physicsformer.query.language.syntax import LETTERS, OBJECT_LETTERS, Query

BATCH = 64
MOST_CHARACTERS, MOST_TOKENS = 800, 200  # of a question
MOST_WORDS = 32  # of a query
CACHED = 50_000


@dataclass(frozen=True)
class Reading:
    query: Query
    probability: float
    sure: bool  # if not, the question is to be refused, and `query` offered as the best reading


@dataclass
class _Line:
    """A query while it is being written."""

    question: Tokens
    words: list[str] = field(default_factory=list)
    parsed: list[str] = field(
        default_factory=list
    )  # as the grammar takes them: a letter may be part of a copied phrase
    probability: float = 1.0
    done: bool = False

    def extend(self, keywords: Sequence[str], chances: Sequence[float]) -> None:
        """`chances` are of each keyword, and then of copying each token. What the grammar forbids is simply lost."""
        allowed, named = next_words(self.parsed), set(self.question.words)
        last = self.parsed[-1] if self.parsed else "?"
        in_phrase = last.isalpha() and last not in (*KEYWORDS, *LETTERS)
        copies = COPY in allowed or last in LETTERS
        totals: dict[str, float] = defaultdict(float)
        for word, chance in zip([*keywords, *self.question.words], chances, strict=True):
            if word in LETTERS:
                fits = word in named and (word in allowed or in_phrase)
            else:
                fits = word in allowed or (copies and word not in ("", "[", "]", END, *KEYWORDS))
            if fits:
                totals[word] += chance
        word = max(totals, key=totals.__getitem__, default=END)
        self.probability *= totals[word]
        self.done = word == END
        if not self.done:
            if last in LETTERS and word not in KEYWORDS:
                self.parsed[-1] = last.lower()
            self.words.append(word)
            self.parsed.append(word.lower() if word in LETTERS and word not in allowed else word)

    def is_whole(self) -> bool:
        """Whether the query uses every object that the question names."""
        return self.words == ["refuse"] or set(self.question.words) & set(OBJECT_LETTERS) <= set(self.words)

    def query(self, phrases: Mapping[str, str]) -> Query:
        pairs = zip(self.words, self.parsed, strict=True)
        return parse(
            " ".join(word if word == plain else _plain(phrases.get(word, word)) for word, plain in pairs), phrases
        )


def _plain(phrase: str) -> str:
    return " ".join(word for word in re.findall(r"\w+", phrase.lower()) if word not in KEYWORDS)


class Reader:
    def __init__(self, writer: QueryWriter, sure: float) -> None:
        self.writer, self.sure = writer, sure
        self._lines: dict[str, _Line] = {}

    def read(self, questions: Sequence[tuple[str, Mapping[str, str]]]) -> list[Reading]:
        """Each question comes as its masked text, and the phrases that the letters in it stand for."""
        known = self._lines if len(self._lines) < CACHED else {}
        new = {text: _Line(self.writer.question(text[:MOST_CHARACTERS])) for text, _ in questions if text not in known}
        by_length = defaultdict(list)  # equal lengths need no padding, which each family of models wants its own way
        for text, line in new.items():
            if len(text) <= MOST_CHARACTERS and len(line.question.ids) <= MOST_TOKENS:
                by_length[len(line.question.ids)].append(line)
        for lines in by_length.values():
            for start in range(0, len(lines), BATCH):
                self._write(lines[start : start + BATCH])
        self._lines = known = known | new
        return [self._reading(known[text], phrases) for text, phrases in questions]

    def _reading(self, line: _Line, phrases: Mapping[str, str]) -> Reading:
        try:
            query = line.query(phrases)
        except QueryError:  # the question is too long, or the query never ended
            return Reading(Query("refuse"), 0.0, False)
        probability = min(line.probability, 1.0) if line.done else 0.0
        return Reading(query, probability, probability >= self.sure and line.is_whole())

    @torch.inference_mode()
    def _write(self, lines: Sequence[_Line]) -> None:
        writer, device = self.writer, self.writer.head.inputs.weight.device
        copyable = torch.tensor([[bool(word) for word in line.question.words] for line in lines], device=device)
        pending, keys, cache = [line.question for line in lines], None, dict[str, object]()
        for _ in range(MOST_WORDS):
            ids = torch.tensor([each.ids for each in pending], device=device)
            keywords = torch.tensor([each.keywords for each in pending], device=device)
            last = torch.full((len(lines), 1), ids.shape[1] - 1, device=device)
            states, new_keys, cache = writer(ids, keywords, last, use_cache=True, **cache)
            keys = new_keys if keys is None else keys
            for line, chances in zip(lines, writer.head(states, keys, copyable)[:, 0].exp().tolist(), strict=True):
                if not line.done:
                    line.extend(writer.keywords, chances)
            if all(line.done for line in lines):
                return
            written = [writer.query(line.words[-1:] or [END]) for line in lines]
            # A model that keeps no cache reads all again.
            pending = written if cache else [old + new for old, new in zip(pending, written, strict=True)]
