"""The grammar's examples as tensors.

Shapes: B examples, L tokens, Q tokens of a question, S words of a query, K keywords.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from physicsformer.adapter.reader.network import OPENS, SAYS, STRAY, QueryWriter, Tokens
from physicsformer.adapter.reader.wording.draft import OPENS_MARK, STRAY_MARK, Example
from physicsformer.adapter.reader.wording.examples import write_example
from physicsformer.adapter.reader.wording.unseen import TOPIC_WORDS
from physicsformer.query.language.cursor import END
from physicsformer.query.names.vocabulary import split
from physicsformer.training.seeding import stream
from physicsformer.training.trainer import Draw

COMMON_TOKENS = 20_000
STEM = 5  # a word that shares so many first letters with one of the grammar's may be a form of it
RUNS = 32  # so many micro-batches are sorted by length together, so that each needs next to no padding
UNKNOWN = -1.0  # a label that teaches nothing


class Lesson(NamedTuple):
    question: Tokens
    query: list[str]  # empty where the line has two questions
    marks: list[str]  # the grammar's, for each word


class Batch(NamedTuple):
    ids: Tensor  # [B, L]: a question, and then its query
    keywords: Tensor  # [B, L]
    written: Tensor  # [B, L]: past the question
    copyable: Tensor  # [B, Q]
    places: Tensor  # [B, S]: where each word of the query is predicted
    right: Tensor  # [B, S, K + Q]: the ways to write that word; past the query's end, all of them
    marks: Tensor  # [B, Q, 2]: whether each word is stray, and whether it opens a second question
    says: Tensor  # [B, K]: whether the query has each keyword


def batches(writer: QueryWriter, seed: int, size: int) -> Draw:
    """Where the grammar writes `*`, any of the language model's words stands, since users have words that it lacks."""
    strange = _strange_words(writer)

    @lru_cache(maxsize=2)
    def pool(number: int) -> list[Lesson]:
        rng = stream(seed, "reader examples", number)
        examples = [write_example(rng) for _ in range(RUNS * size)]
        texts = [re.sub(r"\*", lambda _: strange[rng.integers(len(strange))], each.question) for each in examples]
        lessons = [lesson(writer, Example(text, each.query)) for text, each in zip(texts, examples, strict=True)]
        lessons.sort(key=lambda each: len(each.question.ids) + len(each.query))
        return [lessons[run * size + k] for run in rng.permutation(RUNS) for k in range(size)]

    return lambda rng, numbers: collate(writer, [pool(n // (RUNS * size))[n % (RUNS * size)] for n in numbers])


def _strange_words(writer: QueryWriter) -> list[str]:
    stems = {word[:STEM] for word in (*writer.speller.words, *TOPIC_WORDS)}
    tokens = writer.tokenizer.batch_decode([[k] for k in range(min(len(writer.tokenizer), COMMON_TOKENS))])
    words = [word for word in map(str.strip, tokens) if re.fullmatch("[a-z]{4,}", word)]
    words = [word for word in words if stems.isdisjoint((word[:STEM], re.sub("(s|ed|ing|ly)$", "", word)))]
    return [word for word in words if len(writer.question(word).ids) == 3] or ["thing"]  # not pieces of words


def lesson(writer: QueryWriter, example: Example) -> Lesson:
    words, marks, mark = [], [], ""
    for word in split(example.question):
        if word in (STRAY_MARK, OPENS_MARK):
            mark += word
        else:
            words.append(word)
            marks.append(mark)
            mark = ""
    return Lesson(writer.question(" ".join(words)), example.query.split(), marks)


def collate(writer: QueryWriter, lessons: Sequence[Lesson]) -> Batch:
    sequences = [each.question + writer.query(each.query) for each in lessons]
    rows, known = len(lessons), len(writer.keywords)
    length, asked = max(len(each.ids) for each in sequences), max(len(each.question.ids) for each in lessons)
    steps = 1 + max(len(each.query) for each in lessons)
    ids, keywords = np.zeros((2, rows, length), np.int64)
    written, copyable = np.ones((rows, length), bool), np.zeros((rows, asked), bool)
    places, right = np.zeros((rows, steps), np.int64), np.ones((rows, steps, known + asked), bool)
    marks, says = np.full((rows, asked, SAYS), UNKNOWN, np.float32), np.full((rows, known), UNKNOWN, np.float32)
    for row, ((question, query, own_marks), sequence) in enumerate(zip(lessons, sequences, strict=True)):
        ids[row, : len(sequence.ids)], keywords[row, : len(sequence.ids)] = sequence.ids, sequence.keywords
        written[row, : len(question.ids)] = False
        ends = [k for k, word in enumerate(question.words) if word]
        copyable[row, ends] = True
        places[row] = len(question.ids) - 1 + np.minimum(np.arange(steps), len(query))
        marks[row, ends, OPENS] = [OPENS_MARK in mark for mark in own_marks[: len(ends)]]
        stray = [STRAY_MARK in mark for mark in own_marks[: len(ends)]]
        if query != ["refuse"] or any(stray):  # in a question on another subject, no one word is to blame
            marks[row, ends, STRAY] = stray
        if query:
            options = np.array([*writer.keywords, *question.words, *[""] * (asked - len(question.words))])
            right[row, : len(query) + 1] = options == np.array([*query, END])[:, None]
        if query and query != ["refuse"]:
            says[row] = [word in query for word in writer.keywords]
    return Batch(*map(torch.from_numpy, (ids, keywords, written, copyable, places, right, marks, says)))
