"""CLEVRER-style questions on simulated episodes, labelled from the engine's contacts."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from physicsformer.data import camera, table
from physicsformer.data.episode import Episode
from physicsformer.data.questions import truth
from physicsformer.data.questions.question import KINDS, Choice, Claim, Kind, Question, Quiz
from physicsformer.data.questions.writer import Wording, Writer
from physicsformer.data.scene import Body, View

YES = "Yes"  # the only choice of a yes/no question
TRAINING_MIX = (0.32, 0.2, 0.42, 0.06)  # of KINDS
HARD = 3.0  # how much likelier a hard wrong choice is than another
WORDINGS: tuple[Wording, ...] = ("clevrer", "varied", "loose")
WORDING_MIX = (0.2, 0.38, 0.42)
CLEVRERS_KINDS: tuple[Kind, ...] = ("explanatory", "explanatory", "predictive", "counterfactual", "counterfactual")


@dataclass(frozen=True, kw_only=True)
class Style:
    """How a question is put. The default is CLEVRER's way."""

    wording: Wording = "clevrer"
    choices: int = 4
    negated: bool = False
    yes_no: bool = False
    exits: bool = False  # choices are about exits, and not collisions
    hard: bool = False  # wrong choices are mostly events that do happen, in another of the scene's worlds


@dataclass(frozen=True)
class QuestionGenerator:
    """Asks about the first `clip_frames` frames of an episode."""

    episode: Episode
    clip_frames: int = table.CLIP_FRAMES

    def ask(self, kind: Kind, rng: np.random.Generator, style: Style = Style(), number: int = 0) -> Question | None:
        """None if the scene offers no question of this kind. About half the choices are correct."""
        # Words have their own stream, so that one seed asks the same things in CLEVRER's and in held-out words.
        writer = Writer(self.episode.scene.bodies, np.random.default_rng(rng.integers(2**63)), style.wording)
        varied, focus = style.wording == "varied", None
        claims = self._claims(kind, rng, varied, style.exits)
        if claims and varied and kind != "explanatory" and not (style.negated or style.yes_no or style.exits):
            focus = claims[0].event[0] if rng.random() < 0.2 else None
            claims = [claim for claim in claims if focus in (None, *claim.event)]
        verdicts = np.array([truth.holds(claim, self.history, self.clip_frames) for claim in claims], bool)
        # A scene in which nothing comes next would teach only "no".
        if not claims or (kind == "predictive" and not verdicts.any() and (not varied or rng.random() < 0.8)):
            return None
        weights = np.array([HARD if style.hard and self._happens_somewhere(claim) else 1.0 for claim in claims])
        weights /= np.where(verdicts, weights[verdicts].sum(), weights[~verdicts].sum())
        count = 1 if style.yes_no else min(style.choices, len(claims))
        picks = rng.choice(len(claims), count, False, weights / weights.sum())

        first = claims[picks[0]]
        objects = dict(zip("CD", first.effect, strict=False)) | ({} if first.removed is None else {"R": first.removed})
        if style.yes_no:
            rule = f"{kind}_exit_yes" if style.exits and kind != "explanatory" else f"{kind}_yes"
            text = writer.write(rule, objects | dict(zip("AB", first.event, strict=False)))
            only = Choice(id=0, text=YES, correct=bool(verdicts[picks[0]]), claim=first)
            return Question(id=number, text=text, choices=(only,), type=kind)
        rule = "cause" if kind == "explanatory" else "choice"
        options = tuple(
            Choice(
                id=n,
                text=writer.write(rule, dict(zip("AB", claims[pick].event, strict=False))),
                correct=bool(verdicts[pick] != style.negated),
                claim=claims[pick],
            )
            for n, pick in enumerate(picks)
        )
        if focus is None:
            text = writer.write(f"{kind}_not" if style.negated else kind, objects)
        else:
            text = writer.write(f"{kind}_focus", objects | {"F": focus})
        return Question(id=number, text=text, choices=options, type=kind, negated=style.negated)

    def practice(
        self,
        rng: np.random.Generator,
        choices: int,
        negation: float,
        mix: Sequence[float] = WORDING_MIX,
        hard: bool = False,
    ) -> Question:
        """A question for training: of any kind, and often in other words than CLEVRER's."""
        while True:
            kind, wording = KINDS[rng.choice(len(KINDS), p=TRAINING_MIX)], WORDINGS[rng.choice(len(WORDINGS), p=mix)]
            style = Style(
                wording=wording,
                choices=choices,
                negated=rng.random() < negation * (1 if kind in ("explanatory", "counterfactual") else 0.4),
                yes_no=wording == "varied" and rng.random() < 0.35,
                exits=rng.random() < 0.13,
                hard=hard,
            )
            if question := self.ask(kind, rng, style):
                return question

    def examine(self, rng: np.random.Generator, style: Style = Style()) -> tuple[Question, ...]:
        """Up to five questions, of CLEVRER's kinds and as often negated."""
        questions = []
        for number, kind in enumerate(CLEVRERS_KINDS):
            own = replace(style, choices=2) if kind == "predictive" else replace(style, negated=rng.random() < 0.5)
            if not (style.exits and kind == "explanatory"):
                questions.append(self.ask(kind, rng, own, number))
        return tuple(filter(None, questions))

    @cached_property
    def history(self) -> truth.History:
        return truth.history(self.episode)

    def with_looks(self, bodies: tuple[Body, ...]) -> "QuestionGenerator":
        """The same events, among objects that look otherwise."""
        other = replace(self, episode=replace(self.episode, scene=replace(self.episode.scene, bodies=bodies)))
        vars(other)["history"] = self.history
        return other

    def _happens_somewhere(self, claim: Claim) -> bool:
        pair = min(claim.event), max(claim.event)
        return claim.kind != "explanatory" and any(pair in world for world in self.history.values())

    def _claims(self, kind: Kind, rng: np.random.Generator, varied: bool, exits: bool) -> list[Claim]:
        """Every choice that one question could have. A pair's order is the order in which its objects are named."""
        objects = rng.permutation(len(self.episode.scene.bodies)).tolist()
        pairs = list(itertools.combinations(objects, 2))
        if kind != "explanatory":
            removed = objects[rng.integers(len(objects))] if kind == "counterfactual" else None
            offered = itertools.combinations(objects, 1 if exits else 2)
            return [Claim(kind=kind, event=event, removed=removed) for event in offered if removed not in event]
        seen = truth.in_clip(self.history, self.clip_frames)
        collided: list[tuple[int, ...]] = [pair for pair in pairs if (min(pair), max(pair)) in seen]
        # CLEVRER asks mostly about the later collisions, which have causes.
        effects = collided + [pair for pair in collided if any(truth.is_cause(p, pair, seen) for p in collided)] * 2
        effects += [(i,) for i in objects if self.history[None].get((i, i), self.clip_frames) < self.clip_frames]
        if not effects:
            return []
        effect = effects[rng.integers(len(effects))]
        # It offers only collisions that happened, but a user may offer any.
        unreal = [pair for pair in pairs if varied and pair not in collided and rng.random() < 2 / (len(pairs) + 4)]
        events = [(i,) for i in objects] + [pair for pair in collided if pair != effect] * 2 + unreal
        return [Claim(kind=kind, event=event, effect=effect) for event in events]


def heldout_quiz(
    index: int,
    episode: Episode,
    rng: np.random.Generator,
    style: Style = Style(),
    view: View = "clevrer",
    frames: int = table.CLIP_FRAMES,
) -> Quiz:
    """By default, a whole clip through CLEVRER's camera, with questions in CLEVRER's wording."""
    questions = QuestionGenerator(episode, frames).examine(rng, style)
    return Quiz(index, camera.film(episode.clip(frames), view, rng), questions)
