"""Plans: a search over edits, through sampled worlds, for the one after which a goal most often comes true.

Candidates race: all are tried in a few worlds, and the better ones in more. The probability that is reported comes from
further worlds, which had no part in the choice.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.core.pictured import Pictured
from physicsformer.mechanics.measures.motion import Motion
from physicsformer.mechanics.worlds.edits import USUAL, Edit, Laws, When
from physicsformer.mechanics.worlds.trajectories import Event, named
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.query.execute.history import History
from physicsformer.query.execute.votes import CEILING
from physicsformer.query.execute.witness import Witness
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact, Query
from physicsformer.query.language.words import Means
from physicsformer.query.names.matcher import Names
from physicsformer.query.plan import goals
from physicsformer.query.plan.pushes import Push, first_pushes, nearby
from physicsformer.query.plan.wording import advice, nothing_works

HEATS = ((40, 3), (14, 10), (5, 24))  # so many candidates are tried in so many worlds each
FINAL_WORLDS = range(100, 140)
LEAST_CHANCE = 0.1  # of a plan that is worth giving
RUNNERS_UP = 3
FACTORS = np.geomspace(1.05, 8, 22).round(2)  # by which a speed or a mass is scaled
NEARLY_AS_GOOD = 0.85  # a smaller change is preferred if it works this often, as a share of the best

Candidate = tuple[int, Edit]


@dataclass(frozen=True, repr=False)
class Plan(Pictured):
    edit: Edit | None  # None where nothing works
    probability: float
    text: str
    events: tuple[Event, ...] = ()  # that follow the edit, in a world where it works
    runners_up: tuple["Plan", ...] = ()
    witness: Witness | None = None  # that world
    told: tuple[Event, ...] = ()  # those of the events that the text tells

    @property
    def velocity(self) -> tuple[float, float] | None:
        """Of a push, in the tracks' units a second."""
        return self.edit.velocity if self.edit else None

    def __repr__(self) -> str:
        return f"Plan({self.edit or 'nothing works'}, probability {self.probability:.2f})"


def plan(
    model: WorldModel,
    goal: Query,
    means: Means,
    subject: int | None,
    seconds: float,
    max_speed: float | None = None,
    world: tuple[Mapping[int, Edit], Laws] = ({}, USUAL),
) -> Plan:
    """`subject` is the object to change; None lets it be any. `world` is how things differ in any case."""
    if max_speed is not None and not 0 < max_speed < math.inf:
        raise UserError(f"max_speed is a speed above 0, not {max_speed}")
    search = _Search(model, goal, seconds, Names(model.scene), *world)
    free = [
        i for i in range(len(model.scene.bodies)) if i not in world[0] or not (world[0][i].remove or world[0][i].fixed)
    ]
    subjects = [i for i in free if subject in (None, i)]
    if not subjects:
        raise Refusal("in that world there is nothing for the plan to move")
    if means == "push":
        ranked = search.best_pushes(subjects, max_speed or _usual_speed(model, seconds))
    elif means == "remove":
        ranked = search.race([(i, search.edit(i, remove=True)) for i in subjects])
    else:
        ranked = search.least_changes(subjects, means)
    plans = [found for candidate in ranked[: 1 + RUNNERS_UP] if (found := search.judge(candidate))]
    if not plans:
        return Plan(None, 0.0, nothing_works(_fact(goal), means, search.names))
    if means in ("push", "remove"):
        plans.sort(key=lambda found: -round(found.probability, 1))  # only a plain difference overrules the race
    return replace(plans[0], runners_up=tuple(plans[1:]))


def _usual_speed(model: WorldModel, seconds: float) -> float:
    """The clip's top speed, or enough to cross the scene twice."""
    clip = model.clip
    span = np.linalg.norm(np.nanmax(clip.positions, axis=(0, 1)) - np.nanmin(clip.positions, axis=(0, 1)))
    return max(float(np.nanmax(np.linalg.norm(clip.velocities, axis=-1))), 2 * float(span) / seconds, 1e-9)


@dataclass(eq=False)
class _Search:
    model: WorldModel
    goal: Query
    seconds: float
    names: Names
    edits: Mapping[int, Edit]
    laws: Laws
    outcomes: dict[Candidate, list[bool]] = field(default_factory=dict)

    def edit(self, i: int, **change: object) -> Edit:
        when: When = "now" if self.goal.setting.next else "start"
        return replace(self.edits.get(i, Edit(self.model.scene.bodies[i].name, when=when)), **change)  # type: ignore[arg-type]

    def history(self, candidate: Candidate, sample: int) -> History:
        witness = Witness({**self.edits, candidate[0]: candidate[1]}, self.laws, self.seconds, sample)
        world = self.model.imagine(witness.edits, self.seconds, sample, self.laws)
        since = self.model.scene.duration if self.goal.setting.next else -math.inf
        return History(self.names, Motion(self.model, world, sample, laws=self.laws), since, witness)

    def chance(self, candidate: Candidate, worlds: int) -> float:
        seen = self.outcomes.setdefault(candidate, [])
        seen += [goals.holds(_fact(self.goal), self.history(candidate, 1 + k)) for k in range(len(seen), worlds)]
        return float(np.mean(seen[:worlds]))

    def race(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The best first. Of equals, the earlier stays ahead."""
        for count, worlds in HEATS:
            chances = {candidate: self.chance(candidate, worlds) for candidate in candidates[:count]}
            candidates = sorted(filter(chances.__getitem__, chances), key=lambda candidate: -chances[candidate])
        return list(candidates)

    def best_pushes(self, subjects: Sequence[int], limit: float) -> list[Candidate]:
        """Try pushes all round, then near those that came closest, and race those that have most working neighbours."""
        rng, misses = np.random.default_rng(0), dict[Push, float]()

        def candidate(push: Push) -> Candidate:
            return push.object, self.edit(push.object, velocity=push.velocity(limit))

        def try_out(pushes: list[Push]) -> None:
            for push in pushes:
                misses[push] = goals.shortfall(_fact(self.goal), self.history(candidate(push), 0))

        try_out(first_pushes(self.model, subjects))
        for spread, count in ((1.0, 20), (0.4, 12)):
            closest = sorted(misses, key=lambda push: (misses[push], rng.random()))[:count]
            try_out([nearby(push, spread, rng) for push in closest for _ in range(5)])
        tried, works = list(misses), np.array([miss == 0 for miss in misses.values()])
        nearness = np.exp(-(Push.distances(tried) ** 2))
        support = nearness @ works / (nearness.sum(axis=1) + 0.5)
        ranked = self.race([candidate(tried[k]) for k in np.argsort(-support, kind="stable") if works[k]])
        return _unlike(ranked, limit)

    def least_changes(self, subjects: Sequence[int], means: Means) -> list[Candidate]:
        """For each object, the smallest change that works nearly as often as any."""
        name, found = "speed_factor" if means in ("faster", "slower") else "mass_factor", []
        factors = FACTORS if means in ("faster", "heavier") else (1 / FACTORS).round(2)
        for i in subjects:
            candidates = [(i, self.edit(i, **{name: float(factor)})) for factor in factors]
            chances = [self.chance(each, 12) if self.chance(each, 3) else 0.0 for each in candidates]
            k = next(k for k, chance in enumerate(chances) if chance >= NEARLY_AS_GOOD * max(chances))
            found.append((-round(chances[k], 1), k, i, candidates[k]))
        return [candidate for chance, _, _, candidate in sorted(found) if chance]

    def judge(self, candidate: Candidate) -> Plan | None:
        scene, worlds = self.model.scene, [self.history(candidate, sample) for sample in FINAL_WORLDS]
        working = [world for world in worlds if goals.holds(_fact(self.goal), world)]
        if len(working) < LEAST_CHANCE * len(worlds):
            return None
        chance = min(len(working) / len(worlds), CEILING)
        chance = min(chance, 0.5 + (chance - 0.5) * self.model.trust)
        shown = working[0]
        events = tuple(named(event, shown.world, scene) for event in shown.world.events if event.time > shown.since)
        text, times = advice(*candidate, chance, self.goal, shown)
        told = tuple(event for event in events if event.time in times and event.kind != "start")
        return Plan(candidate[1], chance, text, events, witness=shown.witness, told=told)


def _fact(goal: Query) -> Fact:
    assert isinstance(goal.about, Fact)
    return goal.about


def _unlike(ranked: list[Candidate], limit: float) -> list[Candidate]:
    """Without the pushes that are much the same as a better one."""
    kept: list[Candidate] = []
    for i, edit in ranked:
        if all(i != j or math.dist(edit.velocity or (), other.velocity or ()) > 0.1 * limit for j, other in kept):
            kept.append((i, edit))
    return kept
