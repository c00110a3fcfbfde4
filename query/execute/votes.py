"""Running a query: its value in each sampled world is a vote, and sampling stops when the vote is plain."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.mechanics.identify.estimates import INTERVAL
from physicsformer.mechanics.measures.dimensions import DEGREES, NUMBER
from physicsformer.mechanics.measures.motion import has_plain_tracks
from physicsformer.query.execute import doubts
from physicsformer.query.execute.constants import OF_A_FLIGHT
from physicsformer.query.execute.contrasts import dimension_of
from physicsformer.query.execute.happenings import NEAR_IN_TIME
from physicsformer.query.execute.scenario import Imagination, Scenario
from physicsformer.query.execute.values import value_in
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact, Query, parts_of
from physicsformer.query.language.words import COMPARISONS, EXTREMES
from physicsformer.query.names.matcher import Names

NUMBERS = ("measure", "when", "difference", "ratio")  # what is answered with an interval
ROUNDS = {6: 0, 16: 2, 32: 32}  # after so many samples, stop if at most so many disagree
FOR_AN_INTERVAL = 16  # samples, at least
DOUBT = 0.2  # votes' worth that is given to being wrong, and to being right, before any is cast
CEILING = 0.99  # even a plain event in the clip is sometimes misread
NEAR_IN_SIZE = 0.05  # the share by which two measures may differ and still agree. Two places agree within a width
FINEST = 5e-4  # the share to which a ruler or a camera's clock is believed
NEAR_NOTHING = {NUMBER: 0.015, DEGREES: 1.0}  # and by how much, however small they are; a length by a tenth of a width


@dataclass(frozen=True)
class Finding:
    value: Any  # a measure is in the tracks' units, and a place is a complex number
    probability: float
    scenario: Scenario
    sample: int  # a world that has the value; the answer's events are taken from it
    votes: tuple[Hashable, ...]
    interval: tuple[Any, Any] | None = None
    warnings: tuple[str, ...] = ()


def run(query: Query, model: Imagination, names: Names) -> Finding:
    """Whatever the engine or a measure cannot do for this question is a refusal of it."""
    try:
        scenario = Scenario(query, model, names)
        if (first := value_in(scenario, 0)) is None and _may_come_later(scenario):
            doubts.check(scenario, 0)
            later = Scenario(query, model, names, looks_on=True)
            scenario, first = (later, found) if (found := value_in(later, 0)) is not None else (scenario, first)
        return _vote(scenario, first, tuple(doubts.check(scenario, 0)))
    except Refusal:
        raise
    except UserError as error:
        raise Refusal(str(error)) from error


def _vote(scenario: Scenario, first: Hashable, warnings: tuple[str, ...]) -> Finding:
    query, votes = scenario.query, [first]
    is_number = query.ask in NUMBERS
    if not scenario.imagined and not _is_inferred(scenario):
        blur = 0.4 * scenario.scene.frame_time  # an event is somewhere between two frames
        interval = (max(first - blur, 0.0), first + blur) if is_number and isinstance(first, float) else None
        return Finding(first, _trusted(CEILING, scenario), scenario, 0, (first,), interval, warnings)
    agree = _agreement(scenario)
    for samples, dissent in ROUNDS.items():
        if is_number and samples < (FOR_AN_INTERVAL if scenario.imagined else max(ROUNDS)):
            continue
        votes += [_vote_of(scenario, sample, first) for sample in range(len(votes), samples)]
        support = [sum(agree(vote, other) for other in votes) for vote in votes]
        if samples - max(support) <= dissent:
            break
    best, interval = int(np.argmax(support)), None  # of equals, the likeliest world's
    if is_number and votes[best] is not None:
        best, interval = _central(votes, best)
    probability = CEILING * (support[best] + DOUBT) / (len(votes) + 2 * DOUBT)
    probability = _trusted(probability, scenario)
    if query.ask == "whether":
        probability = max(probability, 0.501)
    return Finding(votes[best], probability, scenario, best, tuple(votes), interval, warnings)


def _trusted(probability: float, scenario: Scenario) -> float:
    """Where the engine cannot reproduce a clip, the tracks may be at fault, so half the doubt falls on the clip too."""
    if probability <= 0.5 or not (scenario.imagined or has_plain_tracks(scenario.scene)):
        return probability
    trust = scenario.model.trust
    return 0.5 + (probability - 0.5) * (trust if scenario.imagined else (1 + trust) / 2)


def _vote_of(scenario: Scenario, sample: int, first: Any) -> Hashable:
    """A world in which a measure cannot be taken, though it can in the likeliest, votes for no value."""
    with suppress(UserError):
        vote: Any = value_in(scenario, sample)
        if scenario.measures == {"direction"} and scenario.query.ask == "measure" and None not in (vote, first):
            return float(first + (vote - first + 180) % 360 - 180)
        return vote
    return False if scenario.query.ask == "whether" else None


def _central(votes: list[Any], best: int) -> tuple[int, tuple[Any, Any]]:
    """The likeliest world, unless its value is an outlier; and the interval, which always holds that world's."""
    values = np.array([vote for vote in votes if vote is not None])
    parts = np.stack([values.real, values.imag])
    low, high = np.quantile(parts, INTERVAL, axis=1, method="weibull")

    def is_within(vote: Any) -> bool:
        return vote is not None and bool(((low <= [vote.real, vote.imag]) & (high >= [vote.real, vote.imag])).all())

    if is_within(votes[0]):
        best = 0
    elif values.dtype != complex:
        best = votes.index(sorted(values.tolist())[len(values) // 2])
    own = [votes[best].real, votes[best].imag]
    low, high = (complex(*each) for each in (np.minimum(low, own), np.maximum(high, own)))
    if values.dtype == complex:
        return best, (low, high)
    middle = own[0]
    below, above = (math.hypot(end.real - middle, FINEST * middle) for end in (low, high))
    return best, (middle - below, middle + above)


def _may_come_later(scenario: Scenario) -> bool:
    """A stop or a landing that is asked about is worth waiting for, as is any event in a question on the future."""
    query, scene = scenario.query, scenario.scene
    if query.ask not in NUMBERS or query.setting.duration or scenario.seconds == math.inf:
        return False
    if scene.future == 0 or scene.conventions.future is not None:
        return False
    awaited = any(fact.verb in ("stop", "land") for fact in parts_of(query.about, Fact))
    return awaited or query.setting.next or bool(scenario.measures.intersection(OF_A_FLIGHT))


def _is_inferred(scenario: Scenario) -> bool:
    """Measures are estimates, which differ between sampled worlds. The clip's events do not."""
    facts = parts_of(scenario.query, Fact)
    return bool(scenario.measures) or any(fact.verb in (*COMPARISONS, *EXTREMES) for fact in facts)


def _agreement(scenario: Scenario) -> Callable[[Any, Any], bool]:
    query, scene = scenario.query, scenario.scene
    if query.ask not in NUMBERS:
        return lambda one, other: bool(one == other)
    width, dimension = 2 * scene.scale * float(np.mean([body.extents[0] for body in scene.bodies])), dimension_of(query)
    least = NEAR_NOTHING.get(dimension, 0.1 * width * (dimension.length == 1 and not dimension.mass))

    def agree(one: Any, other: Any) -> bool:
        if one is None or other is None:
            return one is other
        if isinstance(one, complex):
            return bool(abs(one - other) <= width)
        if query.ask == "when":
            return bool(abs(one - other) <= min(NEAR_IN_TIME, max(NEAR_IN_SIZE * one, scene.frame_time)))
        return math.isclose(one, other, rel_tol=NEAR_IN_SIZE, abs_tol=least)

    return agree
