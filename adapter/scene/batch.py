"""Lessons as tensors, with all that the losses know of them.

Shapes: B sequences, L tokens, N objects, C choices in all, M mentions in all.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.tree_mask import PADDING, TRUNK
from physicsformer.adapter.prefix_lm import PREFIX_TOKENS
from physicsformer.adapter.scene.features import SceneFeatures, stack_features
from physicsformer.adapter.scene.lessons import Lesson
from physicsformer.adapter.scene.packing import Packing, pack
from physicsformer.data import words
from physicsformer.data.questions import mentions
from physicsformer.data.questions.question import KINDS, Claim
from physicsformer.model.batching import stack_padded

Scenes = TypeVar("Scenes")

NOBODY = -1
EVENT, EFFECT, REMOVED = slice(0, 2), slice(2, 4), 4  # roles
ROLES = 5
SAID = [1 + len(values) for values in words.SYNONYMS.values()]  # each attribute's values, after "not said"

# Users write words that no grammar has. Random ones teach the model to go by the rest of the sentence.
STRANGE_QUESTIONS, STRANGE_TOKENS, COMMON_TOKENS = 0.3, 0.15, 20_000
NEGATIONS = ("not", "no", "never", "nothing", "cannot", "can't", "won't", "fail", "fails", "failed", "cease")


class Batch(NamedTuple, Generic[Scenes]):
    scenes: Scenes
    slots: Tensor  # [B, N]
    packing: Packing
    named: Tensor  # [B, L], the object whose mention ends at each token, or NOBODY
    said: Tensor  # [B, L, 3], what that mention says of each attribute
    roles: Tensor  # [C, ROLES], objects or NOBODY
    kind: Tensor  # [C]
    negated: Tensor  # [C]
    correct: Tensor  # [C], 1 or 0; NaN where the question has no answer


def collate(lessons: Sequence[Lesson], language: LanguageModel, lengths: Sequence[int] = ()) -> Batch[SceneFeatures]:
    """`lengths` are those of the prefixes; by default they have no facts."""
    counts = [len(lesson.bodies) for lesson in lessons]
    lengths = lengths or [min(1 + count * (count + 1) // 2, PREFIX_TOKENS) for count in counts]
    packing = pack(lengths, [lesson.tokens for lesson in lessons], language.cue)
    asked = [(q, c, c.claim) for lesson in lessons for q in lesson.questions for c in q.choices if c.claim]
    mentioned = torch.full((*packing.words.shape, 1 + len(SAID)), NOBODY)
    for row, (start, lesson) in enumerate(zip(lengths, lessons, strict=True)):
        for end, about in _mentions(lesson, language):
            mentioned[row, start + end] = torch.tensor(about)
    return Batch(
        scenes=stack_features([lesson.features for lesson in lessons]),
        slots=stack_padded([torch.tensor(lesson.slots) for lesson in lessons]),
        packing=_with_strange_words(packing, language),
        named=mentioned[..., 0],
        said=mentioned[..., 1:],
        roles=torch.tensor([_roles(claim) for _, _, claim in asked]),
        kind=torch.tensor([KINDS.index(claim.kind) for _, _, claim in asked]),
        negated=torch.tensor([float(question.negated) for question, _, _ in asked]),
        correct=torch.tensor([torch.nan if c.correct is None else float(c.correct) for _, c, _ in asked]),
    )


def mention_ends(text: str, language: LanguageModel) -> list[tuple[int, str]]:
    """Each phrase that may name an object, after the number of its last token."""
    found = mentions.MENTION.finditer(text.lower())
    return [(len(language.tokenize([text[: match.end()]])[0]) - 1, match[0]) for match in found]


def _roles(claim: Claim) -> list[int]:
    event, effect = ([*objects, NOBODY, NOBODY][:2] for objects in (claim.event, claim.effect))
    return [*event, *effect, NOBODY if claim.removed is None else claim.removed]


def _mentions(lesson: Lesson, language: LanguageModel) -> Iterator[tuple[int, list[int]]]:
    """Where each mention ends among the lesson's words, in the order of `pack`; and its object and what it says."""
    start = 0
    for question, tokens in zip(lesson.questions, lesson.tokens, strict=True):
        texts = [question.text, *(choice.text for choice in question.choices)]
        for text, length in zip(texts, [len(tokens.question), *(len(own) + 1 for own in tokens.choices)], strict=True):
            for end, phrase in mention_ends(text, language):
                if len(fitting := [k for k, body in enumerate(lesson.bodies) if mentions.fits(phrase, body)]) == 1:
                    yield start + end, [*fitting, *said_of(phrase)]
            start += length


def said_of(phrase: str) -> list[int]:
    spoken = set(re.findall(r"\w+", phrase))
    return [
        next((k for k, synonyms in enumerate(values.values(), 1) if spoken.intersection(synonyms)), 0)
        for values in words.SYNONYMS.values()
    ]


def _with_strange_words(packing: Packing, language: LanguageModel) -> Packing:
    ids, kept = packing.words, _telling_tokens(language)
    strange = torch.randint_like(ids, min(len(language.embeddings), COMMON_TOKENS))
    chosen = (torch.rand(ids.shape) < STRANGE_QUESTIONS).gather(1, packing.question.clamp(min=0))
    chosen &= (packing.question != TRUNK) & (packing.question != PADDING) & (torch.rand(ids.shape) < STRANGE_TOKENS)
    return packing._replace(words=strange.where(chosen & ~torch.isin(ids, kept) & ~torch.isin(strange, kept), ids))


@cache
def _telling_tokens(language: LanguageModel) -> Tensor:
    """Those without which a question would have another answer."""
    looks = [*(word for meanings in words.MEANINGS.values() for word in meanings), *words.ANY_SHAPE]
    return torch.tensor([language.cue, *(token for ids in language.tokenize([*looks, *NEGATIONS]) for token in ids)])
