"""CLEVRER-style questions on simulated episodes, labelled from the engine's contacts."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from physicsformer.data import camera, table
from physicsformer.data.episode import Episode
from physicsformer.data.questions import truth
from physicsformer.data.questions.grammar import Writer
from physicsformer.data.questions.question import KINDS, Choice, Claim, Kind, Question, Quiz

YES = "Yes"  # the only choice of a yes/no question
TRAINING_MIX = (0.32, 0.2, 0.42, 0.06)  # of KINDS


@dataclass(frozen=True)
class Examiner:
    """Asks about the first `clip_frames` frames of an episode."""

    episode: Episode
    clip_frames: int = table.CLIP_FRAMES

    def ask(
        self, kind: Kind, rng: np.random.Generator, *, number: int = 0, choices: int = 4, varied: bool = False,
        negated: bool = False, yes_no: bool = False,
    ) -> Question | None:  # fmt: skip
        """None if the scene offers no question of this kind. About half the choices are correct."""
        claims = self._claims(kind, rng, varied)
        focus = None
        if claims and varied and kind != "explanatory" and not (negated or yes_no) and rng.random() < 0.2:
            focus = claims[0].event[0]
            claims = [claim for claim in claims if focus in claim.event]
        verdicts = np.array([truth.holds(claim, self.episode, self.clip_frames) for claim in claims], bool)
        # A scene in which nothing comes next would teach only "no".
        if not claims or (kind == "predictive" and not verdicts.any() and (not varied or rng.random() < 0.8)):
            return None
        weights = 1 / np.where(verdicts, verdicts.sum(), (~verdicts).sum())
        picks = rng.choice(len(claims), 1 if yes_no else min(choices, len(claims)), False, weights / weights.sum())

        writer = Writer(self.episode.scene.bodies, rng, varied)
        first = claims[picks[0]]
        objects = dict(zip("CD", first.effect, strict=False)) | ({} if first.removed is None else {"R": first.removed})
        if yes_no:
            text = writer.write(f"{kind}_yes", objects | dict(zip("AB", first.event, strict=False)))
            only = Choice(id=0, text=YES, correct=bool(verdicts[picks[0]]), claim=first)
            return Question(id=number, text=text, choices=(only,), type=kind)
        rule = "cause" if kind == "explanatory" else "choice_collision"
        options = tuple(
            Choice(
                id=n,
                text=writer.write(rule, dict(zip("AB", claims[pick].event, strict=False))),
                correct=bool(verdicts[pick] != negated),
                claim=claims[pick],
            )
            for n, pick in enumerate(picks)
        )
        if focus is None:
            text = writer.write(f"{kind}_not" if negated else kind, objects)
        else:
            text = writer.write(f"{kind}_focus", objects | {"F": focus})
        return Question(id=number, text=text, choices=options, type=kind, negated=negated)

    def practice(self, rng: np.random.Generator, choices: int, negation: float) -> Question:
        """A question for training: of any kind, and often in other words than CLEVRER's."""
        while True:
            kind, varied = KINDS[rng.choice(len(KINDS), p=TRAINING_MIX)], bool(rng.random() < 0.6)
            yes_no = varied and rng.random() < 0.35
            negated = rng.random() < negation * (1 if kind in ("explanatory", "counterfactual") else 0.4)
            if question := self.ask(kind, rng, choices=choices, varied=varied, negated=negated, yes_no=yes_no):
                return question

    def _claims(self, kind: Kind, rng: np.random.Generator, varied: bool) -> list[Claim]:
        """Every choice that one question could have. A pair's order is the order in which its objects are named."""
        objects = rng.permutation(len(self.episode.scene.bodies)).tolist()
        pairs = list(itertools.combinations(objects, 2))
        if kind == "counterfactual":
            removed = objects[rng.integers(len(objects))]
            return [Claim(kind=kind, event=pair, removed=removed) for pair in pairs if removed not in pair]
        if kind != "explanatory":
            return [Claim(kind=kind, event=pair) for pair in pairs]
        seen = truth.in_clip(self.episode, self.clip_frames)
        collided: list[tuple[int, ...]] = [pair for pair in pairs if (min(pair), max(pair)) in seen]
        # CLEVRER asks mostly about the later collisions, which have causes.
        effects = collided + [pair for pair in collided if any(truth.is_cause(p, pair, seen) for p in collided)] * 2
        if not (effects := effects + [(i,) for i in self._exits]):
            return []
        effect = effects[rng.integers(len(effects))]
        # It offers only collisions that happened, but a user may offer any.
        unreal = [pair for pair in pairs if varied and pair not in collided and rng.random() < 0.15]
        events = [(i,) for i in objects] + [pair for pair in collided if pair != effect] * 2 + unreal
        return [Claim(kind=kind, event=event, effect=effect) for event in events]

    @cached_property
    def _exits(self) -> list[int]:
        framed = camera.sight(self.episode.scene.tracks[: self.clip_frames], self.episode.scene.bodies).framed
        return np.flatnonzero(framed.any(axis=0) & ~framed[-1]).tolist()


def heldout_quiz(index: int, episode: Episode, rng: np.random.Generator) -> Quiz:
    """A clip through CLEVRER's camera, with up to five questions in CLEVRER's wording."""
    examiner, questions = Examiner(episode), []
    kinds: list[Kind] = ["explanatory", "explanatory", "predictive", "counterfactual", "counterfactual"]
    for number, kind in enumerate(kinds):
        choices, negated = (2, False) if kind == "predictive" else (4, bool(rng.random() < 0.5))
        questions.append(examiner.ask(kind, rng, number=number, choices=choices, negated=negated))
    scene = camera.film(episode.clip(table.CLIP_FRAMES), "clevrer", rng)
    return Quiz(index, scene, tuple(question for question in questions if question))
