"""Scenes' questions as sequences for the language model, in batches of like lengths."""

from collections.abc import Callable, Iterable, Sequence

from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.tree_mask import Tokenized
from physicsformer.adapter.prefix_lm import PREFIX_TOKENS, Encoding, Judged, Judgement, by_length
from physicsformer.core.progress import progress
from physicsformer.data.questions.question import Words

CHOICES_PER_SEQUENCE = 48  # attention is quadratic, so a scene with more gets several sequences
CHARACTERS_PER_SEQUENCE = 3000  # of its choices, for the same reason


def tokenize(language: LanguageModel, scenes: Sequence[Sequence[Words]]) -> list[list[Tokenized]]:
    ids = iter(language.tokenize([text for scene in scenes for w in scene for text in (w.question, *w.choices)]))
    return [[Tokenized(next(ids), [next(ids) for _ in w.choices]) for w in scene] for scene in scenes]


def judge_in_sequences(
    judge: Callable[[list[Encoding], list[list[Words]]], Iterable[Judgement]],
    language: LanguageModel,
    encodings: Sequence[Encoding],
    questions: Sequence[Sequence[Words]],
) -> Judged:
    """`judge` takes a batch of sequences, each an encoding and its questions, and gives all their choices in order."""
    sequences = [(each, part) for each, asked in zip(encodings, questions, strict=True) for part in _sequences(asked)]
    lengths = [
        PREFIX_TOKENS + sum(len(q.question) + sum(map(len, q.choices)) for q in asked)
        for asked in tokenize(language, [part for _, part in sequences])
    ]
    judged: dict[int, list[Judgement]] = {}
    for members in progress(list(by_length(lengths, language.embeddings.device)), "judge", unit="batch", leave=False):
        judgements = iter(judge([sequences[k][0] for k in members], [sequences[k][1] for k in members]))
        judged |= {k: [next(judgements) for _ in range(_choices(sequences[k][1]))] for k in members}
    in_order = (judgement for k in range(len(sequences)) for judgement in judged[k])
    return [[[next(in_order) for _ in words.choices] for words in asked] for asked in questions]


def _choices(questions: Sequence[Words]) -> int:
    return sum(len(words.choices) for words in questions)


def _sequences(questions: Sequence[Words]) -> list[list[Words]]:
    """A scene's questions in parts that each fit one sequence. A question is cut only if it does not fit alone."""

    def fit(asked: Sequence[Words]) -> bool:
        characters = sum(len(choice) for words in asked for choice in words.choices)
        return _choices(asked) <= CHOICES_PER_SEQUENCE and characters <= CHARACTERS_PER_SEQUENCE

    def parts(words: Words) -> list[Words]:
        if fit([words]) or not (half := len(words.choices) // 2):
            return [words]
        return parts(Words(words.question, words.choices[:half])) + parts(Words(words.question, words.choices[half:]))

    sequences: list[list[Words]] = []
    for part in (part for words in questions if words.choices for part in parts(words)):
        if not sequences or not fit([*sequences[-1], part]):
            sequences.append([])
        sequences[-1].append(part)
    return sequences
