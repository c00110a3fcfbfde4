"""What the `scene` adapter trains on. At every step, a scene's objects get fresh looks and its questions fresh words.

A lesson is one sequence: a scene, and as many questions as fit.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.tree_mask import Tokenized
from physicsformer.adapter.prefix_lm import PREFIX_TOKENS
from physicsformer.adapter.scene.events import Events
from physicsformer.adapter.scene.features import CLIP, FUTURE, SceneFeatures, looks_of
from physicsformer.adapter.scene.projector import SLOTS
from physicsformer.adapter.sequences import tokenize
from physicsformer.adapter.training_scenes import TrainingScene
from physicsformer.data import state, table
from physicsformer.data.questions import truth
from physicsformer.data.questions.generate import QuestionGenerator
from physicsformer.data.questions.question import Choice, Question
from physicsformer.data.scene import Body

LOOKS = [table.body(*look) for look in itertools.product(state.COLORS, state.MATERIALS, table.SHAPES)]
WORDING_MIX = (0.3, 0.33, 0.37)  # CLEVRER's, varied and loose
NEGATION = 0.5
ANY_SLOTS = 0.08  # the share of lessons that deal from all the slots, and not from the first few


@dataclass(frozen=True)
class Lesson:
    features: SceneFeatures
    bodies: tuple[Body, ...]
    slots: list[int]
    questions: list[Question]
    tokens: list[Tokenized]


def deal(
    scene: TrainingScene[SceneFeatures], language: LanguageModel, rng: np.random.Generator, choices: int, tokens: int
) -> Lesson:
    count = len(scene.encoding.looks)
    bodies = tuple(LOOKS[k] for k in rng.choice(len(LOOKS), count, replace=False))
    slots = rng.permutation(SLOTS if rng.random() < ANY_SLOTS else count)[:count].tolist()
    lesson = Lesson(scene.encoding._replace(looks=looks_of(bodies)), bodies, slots, [], [])
    generator, room = scene.generator.with_looks(bodies), tokens - min(1 + count * (count + 1) // 2, PREFIX_TOKENS)
    while True:
        question = generator.practice(rng, choices, NEGATION, WORDING_MIX, hard=True)
        [[words]] = tokenize(language, [[question.words()]])
        ends = len(words.question) + np.cumsum([len(choice) + 1 for choice in words.choices])
        if fitting := max(int((ends <= room).sum()), not lesson.questions):
            lesson.questions.append(replace(question, choices=question.choices[:fitting]))
            lesson.tokens.append(words._replace(choices=words.choices[:fitting]))
        if (room := room - ends[-1]) <= 0:
            return lesson


def in_another_scene(lesson: Lesson, other: TrainingScene[SceneFeatures]) -> Lesson:
    """The same looks and words, with the motion of `other`, which has as many objects, and so with its answers."""
    history, frames = other.generator.history, other.generator.clip_frames

    def relabel(question: Question, choice: Choice) -> Choice:
        assert choice.claim
        effect = choice.claim.effect
        if effect and history[None].get((min(effect), max(effect)), frames) >= frames:
            return replace(choice, correct=None)  # there is nothing to explain
        return replace(choice, correct=truth.holds(choice.claim, history, frames) != question.negated)

    questions = [replace(q, choices=tuple(relabel(q, choice) for choice in q.choices)) for q in lesson.questions]
    return replace(lesson, features=other.encoding._replace(looks=lesson.features.looks), questions=questions)


def true_events(generator: QuestionGenerator) -> Events:
    """Of one scene, without B."""
    count, frames = len(generator.episode.scene.bodies), generator.clip_frames
    happens, time, behind = np.zeros((2 + count, count, count)), np.zeros((count, count)), np.zeros((count,) * 3)
    collisions = truth.in_clip(generator.history, frames)
    for removed, events in generator.history.items():
        for (i, j), frame in events.items():
            world = FUTURE + 1 + removed if removed is not None else CLIP if frame < frames else FUTURE
            happens[world, i, j] = frame < frames + table.FUTURE_FRAMES
            if world == CLIP:
                time[i, j] = (frame + 1 - frames) * table.FRAME_TIME
                behind[:, i, j] = [truth.is_cause((k,), (i, j)[: 1 + (i != j)], collisions) for k in range(count)]
    upper: Sequence[torch.Tensor] = [torch.tensor(part, dtype=torch.float) for part in (happens, time, behind)]
    return Events(*(part + part.triu(1).mT for part in upper))
