"""Questions on one schema's trials, balanced so that only the clip can answer them.

Claims come in pairs, one true and one false, that are alike in all that their words show: the predicate, the kind of
world, and the objects' shapes. A pair shares its sentence. Two claims on changed worlds have the same answer in the
real one, so that half of those answers differ from what happened.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from physicsformer.data.questions.question import Choice, Question
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial.claims import Claim
from physicsformer.data.spatial.trials import Trial
from physicsformer.data.spatial.wording import Wording

KINDS = ("observed", "predictive", "counterfactual")
PAIRS_PER_CLIP = 3  # of yes/no questions of each kind, where the schema has so many
LISTED = (c.HITS, c.FALLS, c.TOPPLES, c.STOPS)  # what open questions ask for


class Known(NamedTuple):
    trial: int
    claim: Claim
    holds: bool


def questions_on(trials: Sequence[Trial], rng: np.random.Generator) -> list[tuple[Question, ...]]:
    """For each trial: yes/no questions; and of each kind at most one with choices, and one that asks for objects."""
    known = [Known(k, claim, holds) for k, trial in enumerate(trials) for claim, holds in _askable(trial, rng)]
    asked: list[list[Question]] = [[] for _ in trials]
    for kind in KINDS:
        own = [each for each in known if each.claim.world.kind == kind]
        for pair in itertools.islice(_pairs(trials, own, rng), PAIRS_PER_CLIP * len(trials)):
            seed = rng.integers(2**63)
            for k, claim, holds in pair:
                text = Wording(trials[k].clip.bodies[:-1], np.random.default_rng(seed)).yes_no(claim).text
                asked[k].append(Question(id=0, text=text, choices=(), type=kind, label="yes" if holds else "no"))
        for k, group in itertools.groupby(own, key=lambda each: each.trial):
            mine, wording = list(group), Wording(trials[k].clip.bodies[:-1], rng)
            asked[k] += filter(None, (_with_choices(trials, mine, wording), _open(trials[k], mine, wording)))
    return [tuple(replace(own[k], id=n) for n, k in enumerate(rng.permutation(len(own)))) for own in asked]


def _askable(trial: Trial, rng: np.random.Generator) -> Iterator[tuple[Claim, bool]]:
    bodies = trial.clip.bodies[:-1]
    named = [k for k, body in enumerate(bodies) if [other.name for other in bodies].count(body.name) == 1]
    moving = [k for k in named if not bodies[k].fixed]
    alone = [(p,) for p in range(c.FURTHER) if p != c.HITS] + [tuple(c.EXITS)]
    for world in (world for world in trial.worlds if world != c.WHOLE and (not world.change or world.changed in named)):
        pairs = [pair[:: rng.choice([1, -1])] for pair in itertools.combinations(moving, 2)]
        onto = [(a, b) for a in moving for b in named if bodies[b].fixed]
        claims = [Claim(predicates=predicates, subject=k, world=world) for predicates in alone for k in moving]
        claims += [Claim(predicates=(c.HITS,), subject=a, other=b, world=world) for a, b in (*pairs, *onto)]
        claims += [Claim(predicates=(p,), subject=a, other=b, world=world) for p in c.CONTESTS for a, b in pairs]
        yield from (
            (claim, holds) for claim in claims if (holds := trial.answer(claim)) is not None and _is_fair(trial, claim)
        )


def _is_fair(trial: Trial, claim: Claim) -> bool:
    """Whether a person would read it just one way."""

    def of_each(predicate: int, world: c.World) -> set[bool | None]:
        return {trial.answer(Claim(predicates=(predicate,), subject=k, world=world)) for k in claim.objects}

    predicate, later = claim.predicates[0], claim.world == c.FUTURE
    if claim.is_contest:
        from_the_start = not later or trial.answer(claim) == trial.answer(replace(claim, world=c.WHOLE))
        first_landings = not (later and predicate == c.SOONER) or of_each(c.LANDS, c.CLIP) == {False}
        return of_each(c.CONTESTS[predicate], claim.world) == {True} and from_the_start and first_landings
    if predicate == c.STOPS:
        return of_each(c.MOVES, claim.world) == {True}
    return not (later and predicate in (c.FALLS, c.TOPPLES)) or of_each(predicate, c.CLIP) == {False}


def _pairs(trials: Sequence[Trial], known: Sequence[Known], rng: np.random.Generator) -> Iterator[tuple[Known, Known]]:
    """The predicates take turns."""
    strata = defaultdict[object, tuple[list[Known], list[Known]]](lambda: ([], []))
    for each in (known[k] for k in rng.permutation(len(known)).tolist()):
        trial, claim, world = trials[each.trial], each.claim, each.claim.world
        real = trial.answer(replace(claim, world=c.WHOLE)) if world.change else False
        roles = [*claim.objects, *[world.changed] * bool(world.change)]
        shown = [(trial.clip.bodies[k].shape, roles.index(k)) for k in roles]
        if real is not None:
            strata[claim.predicates, world.change, real, *shown][each.holds].append(each)
    by_predicate = defaultdict(list)
    for pair in (pair for sides in strata.values() for pair in zip(*sides, strict=False)):
        by_predicate[c.EXITS[0] if pair[0].claim.predicates[0] in c.EXITS else pair[0].claim.predicates[0]].append(pair)
    queues = [[pairs[k] for k in rng.permutation(len(pairs))] for pairs in by_predicate.values()]
    return (pair for turn in itertools.zip_longest(*queues) for pair in turn if pair)


def _with_choices(trials: Sequence[Trial], known: Sequence[Known], wording: Wording) -> Question | None:
    world = known[int(wording.rng.integers(len(known)))].claim.world
    pairs = itertools.islice(_pairs(trials, [each for each in known if each.claim.world == world], wording.rng), 2)
    offered = []
    for pair in pairs:
        seed = wording.rng.integers(2**63)
        offered += [
            (replace(wording, rng=np.random.default_rng(seed)).statement(claim).text, holds) for _, claim, holds in pair
        ]
    order = wording.rng.permutation(len(offered))
    choices = tuple(Choice(id=n, text=offered[k][0], correct=offered[k][1]) for n, k in enumerate(order))
    return Question(id=0, text=wording.what_happens(world).text, choices=choices, type=world.kind) if choices else None


def _open(trial: Trial, known: Sequence[Known], wording: Wording) -> Question | None:
    """One of two objects, or a list that holds some and leaves some out."""
    bodies, predicates = trial.clip.bodies[:-1], wording.rng.permutation([*c.CONTESTS, *LISTED]).tolist()
    shuffled = (known[k] for k in wording.rng.permutation(len(known)).tolist())
    fitting = (each for each in shuffled if each.claim.predicates[0] in predicates)
    for _, claim, holds in sorted(fitting, key=lambda each: predicates.index(each.claim.predicates[0])):
        label: str | list[str] = bodies[claim.objects[not holds]].name if claim.is_contest else []
        if not claim.is_contest:
            role = "subject" if claim.other is None else "other"
            there = [k for k in range(len(bodies)) if claim.world != c.World("whole", "removed", k)]
            there = [k for k in there if (k != claim.subject if role == "other" else not bodies[k].fixed)]
            each = {k: replace(claim, **{role: k}) for k in there}
            answers = {k: trial.answer(own) for k, own in each.items()}
            if set(answers.values()) != {True, False} or not all(_is_fair(trial, each[k]) for k in there if answers[k]):
                continue
            label = [bodies[k].name for k in there if answers[k]]
        return Question(id=0, text=wording.which(claim).text, choices=(), type=claim.world.kind, label=label)
    return None
