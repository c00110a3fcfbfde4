"""Running a query: its value in each sampled world is a vote, and sampling stops when the vote is plain."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from physicsformer.query.execute.scenario import Imagination, Scenario
from physicsformer.query.execute.values import value_in
from physicsformer.query.language.syntax import Fact, Query, parts_of
from physicsformer.query.language.words import COMPARISONS, EXTREMES
from physicsformer.query.names.matcher import Names

ROUNDS = {6: 0, 16: 2, 32: 32}  # after so many samples, stop if at most so many disagree
DOUBT = 0.2  # votes' worth that is given to being wrong, and to being right, before any is cast
CEILING = 0.99  # even a plain event in the clip is sometimes misread
NEAR_IN_TIME = 0.1  # seconds within which two times agree,
NEAR_IN_SIZE = 0.1  # and the share by which two speeds, lengths or masses may differ. Two places agree within a width


@dataclass(frozen=True)
class Finding:
    value: Any
    probability: float
    scenario: Scenario
    sample: int  # the first world that has the value; the answer's events are taken from it
    votes: tuple[Hashable, ...]

    @property
    def chance_of_yes(self) -> float:
        return self.probability if self.value else 1 - self.probability


def run(query: Query, model: Imagination, names: Names) -> Finding:
    scenario = Scenario(query, model, names)
    votes, agree = [value_in(scenario, 0)], _agreement(query, names)
    if not scenario.imagined and not _is_inferred(query):
        return Finding(votes[0], CEILING, scenario, 0, tuple(votes))
    for samples, dissent in ROUNDS.items():
        votes += [value_in(scenario, sample) for sample in range(len(votes), samples)]
        support = [sum(agree(vote, other) for other in votes) for vote in votes]
        if samples - max(support) <= dissent:
            break
    best = int(np.argmax(support))  # of equals, the likeliest world's
    probability = CEILING * (support[best] + DOUBT) / (len(votes) + 2 * DOUBT)
    if scenario.imagined and probability > 0.5:
        probability = 0.5 + (probability - 0.5) * model.trust
    if query.ask == "whether":
        probability = max(probability, 0.501)
    return Finding(votes[best], probability, scenario, best, tuple(votes))


def _is_inferred(query: Query) -> bool:
    """Masses and speeds are estimates, which differ between sampled worlds. The clip's events do not."""
    return query.ask == "measure" or any(fact.verb in (*COMPARISONS, *EXTREMES) for fact in parts_of(query, Fact))


def _agreement(query: Query, names: Names) -> Callable[[Any, Any], bool]:
    width = 2 * names.scene.scale * float(np.mean([body.extents[0] for body in names.scene.bodies]))

    def agree(one: Any, other: Any) -> bool:
        if one is None or other is None or query.ask not in ("when", "measure"):
            return bool(one == other)
        if isinstance(one, tuple):
            return math.dist(one, other) <= width
        if query.ask == "when":
            return bool(abs(one - other) <= NEAR_IN_TIME)
        return math.isclose(
            one, other, rel_tol=NEAR_IN_SIZE, abs_tol=NEAR_IN_SIZE * width * str(query).startswith("distance")
        )

    return agree
