"""Lessons on facts as tensors, with where each of six heads should look.

One head looks up a claim's facts in the real world, and one in each kind of changed world. All five of those are taught
at every question on a change, though only the one that it names may speak: the others rest on the idle token.

Shapes: B sequences, C choices in all, N objects, H = 6 heads, T = 64 tokens.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.prefix_lm import PREFIX_TOKENS
from physicsformer.adapter.scene.batch import NOBODY, SAID, Batch, said_of
from physicsformer.adapter.scene.features import SceneFeatures, looks_of
from physicsformer.adapter.scene.packing import pack
from physicsformer.adapter.scene.projector import NULL, SLOTS
from physicsformer.adapter.scene.spatial.beliefs import Beliefs
from physicsformer.adapter.scene.spatial.lessons import Asked, FactLesson
from physicsformer.data.questions.question import KINDS
from physicsformer.data.spatial.claims import CHANGES, MOVES, PREDICATES, SPANS, Claim
from physicsformer.model.batching import stack_padded

HEADS = 1 + len(CHANGES)
READ = [len(PREDICATES) + 1, 2, len(SPANS) + len(CHANGES)]  # the predicate or any exit; another object; the world


class Facts(NamedTuple):
    beliefs: list[Beliefs]
    looks: list[Tensor]
    tables: list[SceneFeatures | None]
    objects: Tensor  # [B, N], the place of each object's token
    idle: Tensor  # [C], the place of that token
    scores: Tensor  # [C, H, T], of each token in each head's world; NaN where it has none
    shares: Tensor  # [C, H, T], of each head's attention while it speaks; all 0 where it has nothing to look up
    speaker: Tensor  # [C], the head that does
    winners: Tensor  # [C, SLOTS + 1], that head's share on each slot, and on none; all 0 but in a contest
    read: Tensor  # [C, 3], the classes of READ
    holds: Tensor  # [C], before any "not"


def collate_facts(lessons: Sequence[FactLesson], language: LanguageModel) -> Batch[Facts]:
    lengths = [lesson.first_fact + len(lesson.beliefs.facts) for lesson in lessons]
    packing = pack(lengths, [lesson.tokens for lesson in lessons], language.cue)
    asked = [(lesson, q, claim) for lesson in lessons for q in lesson.questions for _, claim in q.choices]
    mentioned = torch.full((*packing.words.shape, 1 + len(SAID)), NOBODY)
    for row, (start, lesson) in enumerate(zip(lengths, lessons, strict=True)):
        for question, tokens in zip(lesson.questions, lesson.tokens, strict=True):
            texts = [question.question, *(words for words, _ in question.choices)]
            for words, ids, cue in zip(texts, [tokens.question, *tokens.choices], [0, *[1] * len(texts)], strict=False):
                for end, body, phrase in words.mentions:
                    last = start + len(language.tokenize([words.text[:end]])[0]) - 1
                    mentioned[row, last] = torch.tensor([body, *said_of(phrase)])
                start += len(ids) + cue
    holds = torch.tensor([lesson.beliefs.logit(claim, len(lesson.bodies)) for lesson, _, claim in asked]).sigmoid()
    negated = torch.tensor([float(question.question.negated) for _, question, _ in asked])
    facts = Facts(
        beliefs=[lesson.beliefs for lesson in lessons],
        looks=[looks_of(lesson.bodies) for lesson in lessons],
        tables=[lesson.table for lesson in lessons],
        objects=stack_padded([_object_tokens(lesson) for lesson in lessons]),
        idle=torch.tensor([lesson.first_fact - 1 for lesson, _, _ in asked]),
        scores=torch.stack([_scores(lesson, claim) for lesson, _, claim in asked]),
        shares=torch.stack([_shares(lesson, claim) for lesson, _, claim in asked]),
        speaker=torch.tensor([_speaker(claim) for _, _, claim in asked]),
        winners=torch.stack([_winners(lesson, claim) for lesson, _, claim in asked]),
        read=torch.tensor([_read(claim) for _, _, claim in asked]),
        holds=holds,
    )
    return Batch(
        scenes=facts,
        slots=stack_padded([torch.tensor(lesson.slots) for lesson in lessons]),
        packing=packing,
        named=mentioned[..., 0],
        said=mentioned[..., 1:],
        roles=torch.tensor([_roles(question, claim) for _, question, claim in asked]),
        kind=torch.tensor([KINDS.index(claim.world.kind) for _, _, claim in asked]),
        negated=negated,
        correct=(holds - negated).abs(),
    )


def _object_tokens(lesson: FactLesson) -> Tensor:
    """A table's are ranked by its projector, which says where they are."""
    predicate, body, _ = lesson.beliefs.facts.T
    [own] = (predicate == MOVES).nonzero(as_tuple=True)
    return torch.zeros(len(lesson.bodies), dtype=torch.long).index_put((body[own],), lesson.first_fact + own)


def _scores(lesson: FactLesson, claim: Claim) -> Tensor:
    worlds, facts = {0: claim.world}, slice(lesson.first_fact, lesson.first_fact + len(lesson.beliefs.facts))
    if claim.world.change:
        worlds = {head: replace(claim.world, change=change) for head, change in enumerate(CHANGES, 1)}
    scores = torch.full((HEADS, PREFIX_TOKENS), torch.nan)
    for head, world in worlds.items():
        scores[head, NULL], scores[head, facts] = 0, lesson.beliefs.scores[:, world.index(len(lesson.bodies))]
    return scores


def _shares(lesson: FactLesson, claim: Claim) -> Tensor:
    wanted = F.pad(lesson.beliefs.matching(claim), (lesson.first_fact, PREFIX_TOKENS))[:PREFIX_TOKENS]
    wanted[NULL] = True
    return _scores(lesson, claim).where(wanted, -torch.inf).softmax(dim=1).nan_to_num()


def _winners(lesson: FactLesson, claim: Claim) -> Tensor:
    if not claim.is_contest:
        return torch.zeros(SLOTS + 1)
    shares, slots = _shares(lesson, claim)[_speaker(claim)], torch.tensor(lesson.slots)[lesson.beliefs.facts[:, 1]]
    on_each = torch.zeros(SLOTS).index_add(0, slots, shares[lesson.first_fact :][: len(slots)])
    return torch.cat([on_each, shares[NULL, None]])


def _speaker(claim: Claim) -> int:
    return 1 + CHANGES.index(claim.world.change) if claim.world.change else 0


def _read(claim: Claim) -> list[int]:
    predicate = claim.predicates[0] if len(claim.predicates) == 1 else len(PREDICATES)
    return [predicate, claim.other is not None, replace(claim.world, changed=0).index(1)]


def _roles(question: Asked, claim: Claim) -> list[int]:
    """The effect's role, which a 3-D question has no use for, holds the object that is said to win a contest."""
    event = () if claim.is_contest and claim.other is None else question.offered or claim.objects
    winner, changed = (
        claim.subject if claim.is_contest else NOBODY,
        claim.world.changed if claim.world.change else NOBODY,
    )
    return [*[*event, NOBODY, NOBODY][:2], winner, NOBODY, changed]
