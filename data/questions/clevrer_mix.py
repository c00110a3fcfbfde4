"""Simulated questions that follow CLEVRER's in wording, in their mix of types, and in which choices they offer.

A model that reads all of a question's choices at once learns from which ones stand together, so that has to match too.
"""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from physicsformer.data import camera, table
from physicsformer.data.episode import Episode
from physicsformer.data.questions import truth
from physicsformer.data.questions.question import Choice, Claim, Question, Quiz
from physicsformer.data.questions.writer import Writer

Offer = tuple[str, Claim]  # the grammar's rule for a choice, and what it claims

# Of a scene that has any, before negation. Few have a collision to come; this gives about CLEVRER's 40%, 17% and 43%.
PER_SCENE = {"explanatory": 2, "predictive": 8, "counterfactual": 2}
CHOICES = 4
EXITS = 0.25  # the chance that exits may be the target, which makes them a tenth of all targets


def clevrer_quiz(index: int, episode: Episode, rng: np.random.Generator) -> Quiz:
    """Like an annotation, its scene has exact states."""
    examiner = _Examiner(episode, rng)
    kinds = [kind for kind, count in PER_SCENE.items() for _ in range(count)]
    asked = [question for kind in kinds for question in getattr(examiner, kind)()]
    questions = tuple(replace(question, id=number) for number, question in enumerate(asked))
    return Quiz(index, camera.film(episode.clip(table.CLIP_FRAMES), "exact", rng), questions)


@dataclass(frozen=True)
class _Examiner:
    """Each kind gives a question and its negation, or nothing where the scene has no true claim to offer."""

    episode: Episode
    rng: np.random.Generator

    def explanatory(self) -> list[Question]:
        """The target has an earlier collision among its causes, and its own objects are never offered."""
        collisions = truth.in_clip(self.history, table.CLIP_FRAMES)
        exits = [(i,) for i, frame in self.episode.exits().items() if frame < table.CLIP_FRAMES]
        targets = [*collisions, *exits * (self.rng.random() < EXITS)]
        caused = [e for e in targets if any(truth.is_cause(p, e, collisions) for p in collisions)]
        if not caused:
            return []
        effect = caused[self.rng.integers(len(caused))]
        others = [i for i in self.objects if i not in effect]
        entering = np.min(table.view_margins(self.episode.scene.tracks[0]), axis=0) <= 0
        events: list[tuple[str, tuple[int, ...]]] = [("cause", pair) for pair in collisions if pair != effect]
        events += [("cause_presence", (i,)) for i in others] + [("cause_entrance", (i,)) for i in others if entering[i]]
        offers = [(rule, Claim(kind="explanatory", event=event, effect=effect)) for rule, event in events]
        return self._ask(offers, 3, CHOICES, self._named("CD", effect))

    def predictive(self) -> list[Question]:
        offers = [("choice", Claim(kind="predictive", event=pair)) for pair in itertools.combinations(self.objects, 2)]
        return self._ask(offers, 1, 2, {})

    def counterfactual(self) -> list[Question]:
        removed = int(self.rng.choice(self.objects))
        pairs = [pair for pair in itertools.combinations(self.objects, 2) if removed not in pair]
        offers = [("choice", Claim(kind="counterfactual", event=pair, removed=removed)) for pair in pairs]
        return self._ask(offers, 3, CHOICES, {"R": removed})

    @cached_property
    def history(self) -> truth.History:
        return truth.history(self.episode)

    @property
    def objects(self) -> range:
        return range(len(self.episode.scene.bodies))

    def _ask(self, offers: list[Offer], most: int, size: int, named: dict[str, int]) -> list[Question]:
        """Up to `most` true claims, and then false ones up to `size` choices."""
        offers = [offers[k] for k in self.rng.permutation(len(offers))]
        true = [offer for offer in offers if truth.holds(offer[1], self.history, table.CLIP_FRAMES)]
        if not true:
            return []
        chosen = [*true[:most], *(offer for offer in offers if offer not in true)][:size]
        kind, writer = true[0][1].kind, Writer(self.episode.scene.bodies, self.rng, "clevrer")
        texts = [writer.write(rule, self._named("AB", claim.event)) for rule, claim in chosen]
        wording = self.rng.integers(2**63)  # the same for both, so that only "not" tells them apart

        def question(negated: bool) -> Question:
            choices = tuple(
                Choice(id=n, text=text, correct=(offer in true) != negated, claim=offer[1])
                for n, (text, offer) in enumerate(zip(texts, chosen, strict=True))
            )
            text = replace(writer, rng=np.random.default_rng(wording)).write(f"{kind}_not" if negated else kind, named)
            return Question(id=0, text=text, choices=choices, type=kind, negated=negated)

        can_be_negated = kind != "predictive" and len(chosen) > len(true[:most])
        return [question(False), question(True)] if can_be_negated else [question(False)]

    def _named(self, capitals: str, event: tuple[int, ...]) -> dict[str, int]:
        """In any order."""
        return dict(zip(capitals, self.rng.permutation(event).tolist(), strict=False))
