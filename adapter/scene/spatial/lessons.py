"""What teaches the language model to read facts: beliefs dealt at random, and questions on them.

No physics is in a lesson, so neither the words nor a schema can stand in for the prefix, and the language model is the
same whatever encoder it is later given.

Shapes: W worlds, P predicates, N objects.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import torch

from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.tree_mask import Tokenized
from physicsformer.adapter.prefix_lm import PREFIX_TOKENS
from physicsformer.adapter.scene.features import SceneFeatures, looks_of
from physicsformer.adapter.scene.lessons import ANY_SLOTS, LOOKS
from physicsformer.adapter.scene.spatial.beliefs import Beliefs, beliefs_of
from physicsformer.adapter.scene.spatial.tokens import SLOTS, worth_telling
from physicsformer.data.questions.generate import YES
from physicsformer.data.scene import Body
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial.claims import Claim, World
from physicsformer.data.spatial.wording import Worded, Wording

T = TypeVar("T")

RAMPS = [replace(look, shape="wedge") for look in LOOKS if look.shape == "cube"]
COUNTS = {2: 2, 3: 4, 4: 5, 5: 5, 6: 5, 7: 4, 8: 3, 9: 1, 10: 0.6, 12: 0.3, 16: 0.1}  # how often there are so many
ASKED = {c.MOVES: 2, c.HITS: 5, c.LANDS: 1.5, c.FALLS: 2, c.TOPPLES: 2, c.STOPS: 2, c.FURTHER: 11, c.SOONER: 8}
ASKED |= dict.fromkeys(c.EXITS, 0.8)
SPANS = {c.CLIP: 0.16, c.FUTURE: 0.17, c.WHOLE: 0.05, None: 0.62}  # None is a changed world
CHOICES = 3


@dataclass(frozen=True)
class Asked:
    question: Worded
    choices: list[tuple[Worded, Claim]]
    offered: tuple[int, ...] = ()  # the two objects of "which .., A or B?"


@dataclass(frozen=True)
class FactLesson:
    bodies: tuple[Body, ...]
    slots: list[int]
    beliefs: Beliefs
    table: SceneFeatures | None  # a table's own tokens come first, and its only facts are exits
    questions: list[Asked]
    tokens: list[Tokenized]

    @property
    def first_fact(self) -> int:
        """Its place in the prefix, after the null token, the table's and the idle one."""
        return 2 + len(self.bodies) * (len(self.bodies) + 1) // 2 * (self.table is not None)


def deal_facts(
    language: LanguageModel, rng: np.random.Generator, tokens: int, table: SceneFeatures | None = None
) -> FactLesson:
    count, looks = (len(table.looks), LOOKS) if table else (_draw(rng, COUNTS), LOOKS * 3 + RAMPS)
    bodies = tuple(dict.fromkeys(looks[k] for k in rng.permutation(len(looks))))[:count]
    slots = rng.permutation(SLOTS if rng.random() < ANY_SLOTS else count)[:count].tolist()
    beliefs = _deal_beliefs(rng, count, only_exits=table is not None)
    lesson = FactLesson(bodies, slots, beliefs, table and table._replace(looks=looks_of(bodies)), [], [])
    lesson = replace(lesson, beliefs=worth_telling(beliefs, PREFIX_TOKENS - lesson.first_fact))
    room, wording = tokens - lesson.first_fact - len(lesson.beliefs.facts), Wording(bodies, rng, loose=True)
    for _ in range(tokens):
        asked = _ask(lesson, wording, rng)
        question, *choices = language.tokenize([asked.question.text, *(words.text for words, _ in asked.choices)])
        ends = len(question) + np.cumsum([len(choice) + 1 for choice in choices])
        if fitting := max(int((ends <= room).sum()), not lesson.questions):
            lesson.questions.append(replace(asked, choices=asked.choices[:fitting]))
            lesson.tokens.append(Tokenized(question, choices[:fitting]))
            room -= ends[fitting - 1]
        if room < 14:
            break
    return lesson


def _deal_beliefs(rng: np.random.Generator, count: int, only_exits: bool) -> Beliefs:
    """Most are sure. A changed world is like the real one, but for a share of its facts that are dealt again."""
    worlds = len(c.all_worlds(count))
    shape = worlds, len(c.PREDICATES), count, count
    logits = np.where(rng.random(shape) < 0.2, rng.normal(0, 2.5, shape), rng.choice([-6.0, 6.0], shape))
    amounts = rng.normal(0, rng.choice([15, 50]), (worlds, len(c.CONTESTS), count))
    for values in (logits, amounts):
        stays = rng.random(values.shape) > rng.uniform(0.15, 0.95) * min(1, 7 / count)
        stays[: len(c.SPANS)] = rng.random(values[: len(c.SPANS)].shape) < 0.2
        values[:] = np.where(stays, values[c.WHOLE.index(count)], values)
    logits[:, list(c.CONTESTS)] = amounts[..., None] - amounts[:, :, None]
    for predicate in c.CONTESTS.values():  # a contest needs entrants
        logits[:, predicate] = np.where(rng.random(shape[2:]) < 0.55, 6, logits[:, predicate])
    told = rng.uniform(0.2, 0.9) * np.array([0, 3 / count, 1.4, 1, 1, 1, *[0.3] * 4, 9, 9]) * min(1, 6 / count)
    told[c.MOVES] = 1
    logits[:, rng.random(shape[1:]) > told[:, None, None]] = -np.inf
    beliefs = beliefs_of(torch.tensor(logits, dtype=torch.float))
    kept = beliefs.facts[:, 0] >= c.EXITS[0] * only_exits
    return Beliefs(beliefs.facts[kept], beliefs.scores[kept])


def _ask(lesson: FactLesson, wording: Wording, rng: np.random.Generator) -> Asked:
    count = len(lesson.bodies)
    world = _draw(rng, SPANS)
    if world is None:
        change = "removed" if lesson.table or rng.random() < 0.1 else c.CHANGES[rng.integers(len(c.CHANGES))]
        world = World("whole", change, int(rng.integers(count)))
    there = [k for k in range(count) if world.change != "removed" or k != world.changed]
    claims, form = _claims(lesson, world, there, rng), rng.random()
    first = next(claims)
    if form < 0.55 or (lesson.table and form > 0.75):
        return Asked(wording.yes_no(first), [(Worded(YES), first)])
    if form < 0.75:
        offered = [first, *itertools.islice(claims, CHOICES - 1)]
        question = wording.what_happens(world, negated=rng.random() < 0.3)
        return Asked(question, [(wording.statement(claim), claim) for claim in offered])
    if first.is_contest and first.other is not None:
        both = [first, replace(first, subject=first.other, other=first.subject)][:: rng.choice([1, -1])]
        return Asked(wording.which(first), [(wording.alone(claim.subject), claim) for claim in both], first.objects)
    picks = dict.fromkeys([first.objects[-1], *rng.permutation(there).tolist()])
    picks = rng.permutation([k for k in picks if k not in first.objects[:-1]][:CHOICES]).tolist()
    role = "subject" if first.other is None else "other"
    return Asked(wording.which(first), [(wording.alone(k), replace(first, **{role: k})) for k in picks])


def _claims(lesson: FactLesson, world: World, there: list[int], rng: np.random.Generator) -> Iterator[Claim]:
    """Most are of facts that have a token; many of those that the change alters; and the rest are near misses."""
    facts, scores, count = *lesson.beliefs, len(lesson.bodies)
    altered = (scores[:, world.index(count)] - scores[:, c.WHOLE.index(count)]).abs() > 2
    while True:
        predicate = int(rng.choice(c.EXITS)) if lesson.table else _draw(rng, ASKED)
        paired = predicate == c.HITS or predicate in c.CONTESTS
        if paired and len(there) < 2:
            continue
        objects = rng.permutation(there)[:2].tolist()
        fitting = (facts[:, 0] == c.CONTESTS.get(predicate, predicate)) & torch.isin(
            facts[:, 1:], torch.tensor(there)
        ).all(1)
        if (weights := (fitting * (1 + 5 * altered)).double().numpy()).any() and rng.random() < 0.8:
            known = facts[rng.choice(len(facts), p=weights / weights.sum()), 1:].tolist()
            objects = list(dict.fromkeys([*known, *objects]))[:2][:: rng.choice([1, -1]) if paired else 1]
        elif world.change and world.change != "removed" and rng.random() < 0.5:
            objects = list(dict.fromkeys([world.changed, *objects]))
        anywhere = predicate in c.EXITS and not lesson.table and rng.random() < 0.3
        yield Claim(
            predicates=tuple(c.EXITS) if anywhere else (predicate,),
            subject=objects[0],
            other=objects[1] if paired and rng.random() > (0.08 if predicate == c.HITS else 0.15) else None,
            world=world,
        )


def _draw(rng: np.random.Generator, weights: Mapping[T, float]) -> T:
    odds = np.array(list(weights.values()))
    return list(weights)[rng.choice(len(odds), p=odds / odds.sum())]
