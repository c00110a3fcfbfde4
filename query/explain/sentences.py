"""What happens in a world, and what is so there, in words."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from physicsformer.data.scene import Scene
from physicsformer.mechanics.measures.dimensions import DIMENSIONS, LENGTH, MASS, NUMBER, SPEED, knows_a_mass
from physicsformer.mechanics.worlds.world import Event
from physicsformer.query.execute import facts, happenings
from physicsformer.query.execute.contrasts import SHARES
from physicsformer.query.execute.groups import OBJECTS, members, others_of
from physicsformer.query.execute.happenings import FalsePremise
from physicsformer.query.execute.history import History, Occurrence
from physicsformer.query.explain.figures import amount
from physicsformer.query.language.nouns import VERBS, noun
from physicsformer.query.language.paraphrase import Paraphrase, listed, third_person
from physicsformer.query.language.syntax import Fact, Moment, Things
from physicsformer.query.language.words import HAPPENINGS
from physicsformer.query.names.matcher import VIEW, Names, Thing

ASKED = Things((), "?")
MOST = 8  # events in one sentence


class Narrator:
    """`told` gathers the events that it has put into words."""

    def __init__(self, scene: Scene, names: Names | None = None) -> None:
        self.scene, self.words = scene, Paraphrase(names or Names(scene))
        self.told: list[Occurrence] = []

    def event(self, event: Event | Occurrence, timed: bool = True) -> str:
        each = event if isinstance(event, Occurrence) else Occurrence.of(event)
        other = self.words.gauged(each.reached) if each.reached else self.words.thing(each.other) if each.other else ""
        verb = third_person(VERBS[each.verb].format(other))
        self.told += [each] * timed
        return f"{self.words.thing(each.subject)} {verb}" + f" {self.time(each.time)}" * timed

    def events(self, occurrences: Sequence[Occurrence], joint: str = "and") -> str:
        """An event that repeats is told once, with each of its times."""
        self.told += occurrences
        runs = [list(run) for _, run in groupby(occurrences[:MOST], key=lambda each: each[1:])]
        told = [f"{self.event(run[0], timed=False)} {listed([self.time(each.time) for each in run])}" for run in runs]
        return listed(told + [f"{len(occurrences) - MOST} more events follow"] * (len(occurrences) > MOST), joint)

    def time(self, time: float) -> str:
        """With its frame, where the tracks count in frames."""
        frame = self.scene.frame_at(time - self.scene.duration)
        return f"at {self.clock(time)}" + f" (frame {frame})" * (self.scene.times is None and self.scene.has_clock)

    def clock(self, time: float) -> str:
        return f"{time:.2f} s" if self.scene.has_clock else f"frame {self.scene.frame_at(time - self.scene.duration)}"

    def span(self, seconds: float) -> str:
        return f"{seconds:.3g} s" if self.scene.has_clock else f"{round(seconds / self.scene.frame_time)} frames"

    def length(self, length: float) -> str:
        return amount(length, LENGTH, self.scene)

    def case(self, fact: Fact, history: History, asked: Thing | None = None) -> str:
        """What this world has to say on `fact`, whether that makes it true or false."""
        try:
            told = (
                self._happenings(fact, history, asked)
                if fact.verb in HAPPENINGS
                else self._states(fact, history, asked)
            )
            anchor = fact.moment.time if fact.moment else None
            if more := facts.besides(fact, history, asked):
                told += f"; but also {listed([self.words.fact(replace(each, moment=None)) for each in more])}"
            if isinstance(anchor, Fact):
                return f"{told}; {self.event(history.oriented(happenings.event_of(anchor, history)))}"
            return told
        except FalsePremise as premise:
            return self.case(premise.fact, history)

    def _happenings(self, fact: Fact, history: History, asked: Thing | None) -> str:
        if fact.never and fact.subject.quantifier == "any":
            each = replace(fact, subject=ASKED)
            if spared := [one for one in members(fact.subject, OBJECTS, history) if facts.is_true(each, history, one)]:
                return self.words.fact(replace(fact, subject=Things(tuple(map(history.names.name, spared)))))
        if fact.ordinal and (ranked := happenings.ranked(fact, history)):
            return f"{self.event(history.oriented(ranked[0]))}, the {fact.ordinal} such event"
        plain = replace(fact, ordinal=None, moment=None, never=False, again=False)
        in_time = happenings.occurrences(replace(plain, moment=fact.moment), history, asked)
        found = in_time or happenings.occurrences(plain, history, asked)
        if not found:
            return self._miss(plain, history, asked)
        others = others_of(fact, history, asked) if fact.other and len(fact.other.phrases) > 1 else ()
        missed = [self.words.thing(other) for other in others if all(each.other != other for each in found)]
        told = self.events(list(map(history.oriented, found))) + self._at_a_distance(found, history)
        if not in_time:
            return f"{told}, but not {self.words.moment(fact.moment)}"
        is_too_few = fact.ordinal or (fact.again and len(found) < 2 and not happenings.happened_before(fact, history))
        return told + (f", but not {listed(missed, 'or')}" if missed else ", and no more" * bool(is_too_few))

    def _at_a_distance(self, found: Sequence[Occurrence], history: History) -> str:
        apart = {event.time for event in history.world.events if not event.touching}
        return ", without touching" * all(each.time in apart for each in found)

    def _miss(self, fact: Fact, history: History, asked: Thing | None) -> str:
        subjects, others = members(fact.subject, OBJECTS, history, asked), others_of(fact, history, asked)
        if len(subjects) != 1 or (fact.subject.quantifier and not asked):
            phrases = fact.subject.phrases or ("object",)
            nobody = "neither" if len(phrases) > 1 else f"no {phrases[0].removesuffix('s')}"
            return self.words.fact(replace(fact, subject=ASKED), nobody.replace("{", "{{").replace("}", "}}"))
        [subject], only = subjects, others[0] if len(others) == 1 else None
        for thing in (subject, only):
            if thing and thing.kind == "object" and thing not in history.present:
                return f"{self.words.thing(thing)} is not there"
        if fact.verb in ("start", "stop") or (fact.verb == "push" and only):
            moving = history.world.moving[history.steps, (only or subject).number]
            if moving.all() or not moving.any():
                return f"{self.words.thing(only or subject)} is {'moving' if moving.any() else 'at rest'} throughout"
        name, meets = self.words.thing(subject), fact.verb in ("hit", "enter") and bool(others)
        other = self.words.thing(only) if only else self.words.things(fact.other, _any_other(fact))
        other = self.words.gauged(fact) if fact.gauge else other
        verb = ("enter" if others[0].kind == "region" else "hit") if meets else fact.verb
        sentence = f"{name} does not {VERBS[verb].format(other)}"
        if earlier := history.is_future and happenings.occurrences(fact, history.whole, asked):
            return f"{sentence} again; {self.event(earlier[-1])}, in the clip"
        if verb == "stick" and (met := happenings.occurrences(replace(fact, verb="hit"), history, asked)):
            return f"{self.event(history.oriented(met[0]))}, and they part"
        if verb == "hit" and only and all(history.touches(subject, only, step, 0.3) for step in _some_steps(history)):
            return f"{sentence}: it is touching it throughout"
        if verb == "enter" and any(history.is_inside(subject, each, history.steps.start) for each in others):
            return f"{sentence}, since it is there from the start"
        if not meets or only == VIEW or (others[0].kind == "object" and not only):
            return sentence
        return self._near_miss(subject, others, other, sentence, history)

    def _near_miss(self, subject: Thing, others: Sequence[Thing], other: str, sentence: str, history: History) -> str:
        gap, time = min(history.nearest(subject, each) for each in others)
        if not history.radius(subject) / 50 < gap < math.inf:
            return sentence
        first = min(history.gaps(subject, each)[history.steps.start] for each in others)
        if first < gap + history.radius(subject) / 10:
            return f"{sentence}, and comes no nearer than the {self.length(first)} at which it starts"
        stops = history.is_still(subject, -1) and history.world.moving[history.steps, subject.number].any()
        if stops and min(history.gaps(subject, each)[-1] for each in others) < 1.02 * gap:
            return f"{self.words.thing(subject)} stops {self.length(gap)} short of {other}"
        return f"{sentence}, and comes nearest {self.time(time)}, with a gap of {self.length(gap)}"

    def _states(self, fact: Fact, history: History, asked: Thing | None) -> str:
        things = members(replace(fact.subject, quantifier=fact.subject.quantifier or "any"), OBJECTS, history, asked)
        things = tuple(thing for thing in things if thing in history.present)
        if not things:
            return f"the scene has no {listed(list(fact.subject.phrases), 'or') or 'object'}"
        when = self._when(fact.moment, history)
        if fact.verb in ("exist", "moving", "still", "inside", "touching"):
            groups: dict[str, list[str]] = {}
            for thing in things:
                groups.setdefault(self._state(fact, thing, history), []).append(self.words.thing(thing))
            told = [f"{listed(group)} {third_person(state, plural=len(group) > 1)}" for state, group in groups.items()]
            return f"{when}, {'; '.join(told)}".removeprefix(", ")
        things += others_of(fact, history) * (fact.verb != "closest")
        what = "mass" if "heav" in fact.verb or fact.verb == "lighter" else "speed" if when else "top speed"
        what = f"gap to {self.words.things(fact.other)}" if fact.verb == "closest" else what
        dimension = LENGTH if fact.verb == "closest" else MASS if what == "mass" else SPEED
        if fact.gauge:
            what, dimension = (
                noun(fact.gauge),
                NUMBER if fact.gauge.summary in SHARES else DIMENSIONS[fact.gauge.measure],
            )
        is_relative = bool(dimension.mass) and not knows_a_mass(self.scene)
        values = {thing: facts.compared(fact, thing, history) for thing in things}
        told = [
            f"{amount(value if fact.gauge else max(value, 0), dimension, self.scene)} for {self.words.thing(thing)}"
            for thing, value in values.items()
            if not math.isnan(value)
        ]
        return f"{when}, the {'relative ' * is_relative}{what} is {listed(told) or 'unknown'}".removeprefix(", ")

    def _state(self, fact: Fact, thing: Thing, history: History) -> str:
        def is_so(verb: str) -> bool:
            return facts.is_true(replace(fact, subject=ASKED, verb=verb, never=False), history, thing)  # type: ignore[arg-type]

        if fact.verb == "inside":
            return f"be {'in' if is_so('inside') else 'outside'} {self.words.things(fact.other, 'a region')}"
        if fact.verb == "touching":
            return (
                f"be {'touching' if is_so('touching') else 'clear of'} {self.words.things(fact.other, 'every other')}"
            )
        if fact.verb == "exist":
            return "be there" if is_so("exist") else "be out of view"
        if is_so("moving"):
            return "be moving" + " at some time" * (fact.moment is None)
        return "be at rest" + " throughout" * (fact.moment is None) if is_so("still") else "be out of view"

    def _when(self, moment: Moment | None, history: History) -> str:
        if moment is None or moment.until:
            return self.words.moment(moment)
        return self.time(float(history.world.times[happenings.steps_of(moment, history)][0]))


def _some_steps(history: History) -> range:
    steps = range(len(history.world.times))[history.steps]
    return steps[:: max(len(steps) // 8, 1)]


def _any_other(fact: Fact) -> str:
    return "any region" if fact.verb in ("enter", "leave") else "any other object"
