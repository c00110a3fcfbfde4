"""One question put to a `scene` or a `grounded` model, with the evidence behind each verdict."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from physicsformer.adapter.prefix_lm import Judgement
from physicsformer.core.errors import UserError
from physicsformer.data.grammars import expansions
from physicsformer.data.questions.generate import YES
from physicsformer.data.questions.question import Claim, Words
from physicsformer.data.questions.screening import Screened, screen_choice, screen_question
from physicsformer.data.scene import Scene
from physicsformer.data.spatial.grammar import SIDES
from physicsformer.inference.worlds import Worlds
from physicsformer.query.explain.answer import Answer, Evidence, Moment, Verdict, World

NEVER_NEAR = 0.3  # a pair that kept this far apart did not collide, whatever the tracker missed
MOST_WITH_SIDES = 9  # objects; with more, the prefix has no room for the tokens that tell of an exit's direction
SIDE = re.compile(
    rf" (?:{'|'.join(sorted(set().union(*map(expansions, SIDES)), key=len, reverse=True))})\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Inquiry:
    """A question that has passed screening, which needs no model."""

    scene: Scene
    question: str
    screened: Screened
    choices: tuple[tuple[str, Claim], ...]


def screen(scene: Scene, question: str, choices: Sequence[str] = (), knows_sides: bool = False) -> Inquiry:
    """An exit with a direction is screened as any exit, for a model that `knows_sides`."""
    screened = screen_question(SIDE.sub("", question), scene.bodies)
    sided = next(filter(SIDE.search, (question, *choices)), None)
    if sided and (not knows_sides or screened.kind == "explanatory" or len(scene.bodies) > MOST_WITH_SIDES):
        limits = f"among {MOST_WITH_SIDES} objects at most, and not its cause"
        raise UserError(f"cannot answer {sided!r}: only the `scene` model knows an exit's direction, {limits}")
    if screened.event and choices:
        raise UserError(f"{question!r} is a yes/no question, and takes no choices")
    claims = [screen_choice(SIDE.sub("", choice), screened, scene.bodies) for choice in choices]
    stated = zip((question, *choices), (screened.event, *(claim.event for claim in claims)), strict=True)
    if stray := [text for text, event in stated if SIDE.search(text) and len(event or ()) != 1]:
        raise UserError(f"cannot answer {stray[0]!r}: only an exit has a direction")
    return Inquiry(scene, question, screened, tuple(zip(choices, claims, strict=True)))


def ask(
    inquiry: Inquiry, judge: Callable[[Words], Sequence[Judgement]], worlds: Worlds | None, warnings: Sequence[str]
) -> Answer:
    """`worlds` are those that the verdicts rest on. A prefix that was made elsewhere comes with none."""
    scene, screened = inquiry.scene, inquiry.screened
    warnings = [*warnings, *(_check_effect(scene, worlds, screened.effect) if worlds else ())]
    stated = ((YES, screened.claim(screened.event)),) if screened.event else inquiry.choices
    choices = stated or _candidates(scene, worlds, screened)
    judgements = judge(Words(inquiry.question, tuple(text for text, _ in choices)))

    verdicts = []
    for (text, claim), judged in zip(choices, judgements, strict=True):
        _require_understood(inquiry.question, text, claim, judged)
        evidence = _evidence(scene, worlds, judged.claim or claim)
        verdicts.append(Verdict(choice=text, correct=judged.correct, probability=judged.probability, evidence=evidence))
    held = [verdict.choice for verdict in verdicts if verdict.correct]
    probability = math.prod(max(verdict.probability, 1 - verdict.probability) for verdict in verdicts)
    words = ("Yes" if held else "No") if screened.event else "; ".join(held) or "None"
    return Answer(
        question=inquiry.question,
        kind=screened.kind,
        form="yes/no" if screened.event else "choices" if stated else "open",
        verdicts=tuple(verdicts),
        warnings=tuple(warnings),
        value=bool(held) if screened.event else held,
        probability=probability,
        text=f"{words} ({probability:.2f}).",
    )


def _candidates(scene: Scene, worlds: Worlds | None, question: Screened) -> tuple[tuple[str, Claim], ...]:
    """Every pair; or, as causes, every object and every other collision that the model saw."""
    names = [body.name for body in scene.bodies]
    if twins := [name for name in names if names.count(name) > 1]:
        raise UserError(f"no words tell one {twins[0]} from the other, so events cannot be listed; ask with choices")
    pairs = [pair for pair in itertools.combinations(range(len(names)), 2) if question.removed not in pair]
    if question.kind != "explanatory":
        pairs = [pair for pair in pairs if question.focus in (None, *pair)]
        return tuple((f"The {names[i]} and the {names[j]} collide", question.claim((i, j))) for i, j in pairs)
    pairs = [
        (i, j) for i, j in pairs if (not worlds or worlds.clip.chance[i, j] > 0.5) and {i, j} != set(question.effect)
    ]
    return (
        *((f"the presence of the {name}", question.claim((i,))) for i, name in enumerate(names)),
        *((f"the collision between the {names[i]} and the {names[j]}", question.claim((i, j))) for i, j in pairs),
    )


def _check_effect(scene: Scene, worlds: Worlds, effect: tuple[int, ...]) -> list[str]:
    """The model takes the event to be explained on trust, so doubt it here."""
    names = " and ".join(f"the {scene.bodies[i].name}" for i in effect)
    if len(effect) == 1 and scene.view != "exact" and not np.isnan(scene.tracks[-1, effect[0], 0]):
        return [f"{names} is still in view at the end of the clip; the answer supposes that it left"]
    if len(effect) == 2 and worlds.clip.chance[effect] < 0.5:
        if worlds.clip.gap[effect] > NEVER_NEAR:
            raise UserError(f"there is nothing to explain: {names} never come near each other in the clip")
        return [f"the model did not see {names} collide; the answer supposes that they did"]
    return []


def _require_understood(question: str, choice: str, expected: Claim, judged: Judgement) -> None:
    """Screening and the adapter each read the words. Where they differ, we cannot say which one is wrong."""
    readings = {(c.kind, frozenset(c.event), frozenset(c.effect), c.removed) for c in (expected, judged.claim) if c}
    if len(readings) > 1:
        words = repr(question) if choice == YES else f"{question!r} with {choice!r}"
        raise UserError(f"the model is not sure what {words} means; try plainer words, as in 'Will the A hit the B?'")


def _evidence(scene: Scene, worlds: Worlds | None, claim: Claim) -> Evidence:
    names, tracked = [body.name for body in scene.bodies], ~np.isnan(scene.tracks[:, list(claim.event), 0])
    moment: Moment = "first seen"
    frame = scene.first_frame + int(tracked.argmax(axis=0)[0])
    world: World = "counterfactual" if claim.removed is not None else "future" if claim.kind == "predictive" else "clip"
    if worlds and (len(claim.event) == 2 or claim.kind != "explanatory"):
        pair_events, pair = worlds.clip, (claim.event[0], claim.event[-1])
        if claim.removed is not None:
            pair_events = worlds.without.at(claim.removed)
        # A pair collides only once, so a contact in the clip is the evidence that it will not collide next.
        elif claim.kind == "predictive" and worlds.clip.chance[pair] <= 0.5:
            pair_events = worlds.future
        else:
            world = "clip"
        if pair_events.chance[pair] > 0.5:
            moment = "contact" if len(claim.event) == 2 else "exit"
        else:
            moment = "closest approach" if len(claim.event) == 2 else "nearest the edge"
        frame = scene.frame_at(float(pair_events.time[pair]))
    return Evidence(
        objects=tuple(names[i] for i in claim.event),
        effect=tuple(names[i] for i in claim.effect),
        world=world,
        removed=None if claim.removed is None else names[claim.removed],
        moment=moment,
        frame=frame if worlds and tracked.any(axis=0).all() else None,
    )
