"""An answer as sentences. They are built from the events of a world that has the answer, so they say nothing else."""

import math
from dataclasses import replace
from typing import Any

from physicsformer.query.execute import accounts, causes, facts, happenings, values
from physicsformer.query.execute.accounts import account, salient
from physicsformer.query.execute.derived import story
from physicsformer.query.execute.groups import ANY, OBJECTS, members
from physicsformer.query.execute.happenings import FalsePremise
from physicsformer.query.execute.history import Occurrence
from physicsformer.query.execute.votes import NUMBERS, Finding
from physicsformer.query.explain import measures
from physicsformer.query.explain.figures import figure_of
from physicsformer.query.explain.sentences import Narrator
from physicsformer.query.language.paraphrase import listed
from physicsformer.query.language.syntax import Causation, Contrast, Fact, Moment, Quantity, Things, Topic, parts_of
from physicsformer.query.language.words import ACCOUNTS, ATTRIBUTES, EXTREMES, HAPPENINGS, TRANSITIVE
from physicsformer.query.names.matcher import Thing

UNAIDED = {"stop": " as it loses its speed", "land": " under gravity", "fall": " under gravity"}


def plain_value(finding: Finding) -> Any:
    """The value in Python's own types, with things by their names and measures in SI units."""
    value, scenario = finding.value, finding.scenario
    ask, about = scenario.query.ask, scenario.query.about
    if value is None or ask not in ("which", "who", *ATTRIBUTES, *ACCOUNTS):
        figure = figure_of(finding)
        return figure.value if figure else value
    if ask in ACCOUNTS:
        found, narrator = account(scenario, finding.sample), Narrator(scenario.scene, scenario.names)
        return [narrator.event(each, timed=False) for each in salient(found)]
    words = [each if isinstance(each, str) else scenario.names.name(each) for each in value]
    is_one = ask != "which" or (isinstance(about, Fact) and (about.ordinal or about.verb in EXTREMES))
    return words[0] if is_one and len(words) == 1 else words


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


class Explanation(Narrator):
    def __init__(self, finding: Finding) -> None:
        self.finding, self.scenario, self.query = finding, finding.scenario, finding.scenario.query
        super().__init__(self.scenario.scene, self.scenario.names)
        self.history = self.scenario.history(finding.sample)
        self.shown = self.history  # the world that the words end on, for a picture
        self.supposed: list[str] = []  # warnings of events that were taken on trust

    def text(self, probability: float, headline: str = "") -> str:
        """As in "No (0.94). Without the cue ball, the red ball stops 0.12 m short of the goal." """
        headline, reasons = headline or self.headline(), self.reasons()
        first = f"{sentence(f'{headline} ({probability:.2f})')} {sentence(reasons)}"
        figure = figure_of(self.finding, as_asked=True)
        is_plain = self.query.ask == "when" and len(self.finding.votes) == 1
        interval = figure.told_interval() if figure and not is_plain else ""
        more = [f"the 80% interval is {interval}"] * bool(interval) + self._how_far()
        more += ["lengths are in the tracks' own units"] * bool(figure and "units" in figure.unit)
        return " ".join([first if headline else sentence(f"{reasons} ({probability:.2f})"), *map(sentence, more)])

    def headline(self) -> str:
        ask, value = self.query.ask, self.finding.value
        if value is None or ask in ACCOUNTS:
            is_none = value is None and ask in ("who", *ATTRIBUTES, *NUMBERS)
            return "at no time" if ask == "when" else "there is none" * is_none
        if ask in ("which", "who", *ATTRIBUTES):
            return listed([each if isinstance(each, str) else self.words.thing(each) for each in value]) or "none"
        if ask == "whether":
            return "yes" if value else "no"
        if ask == "when" and not self.query.unit:
            return self.time(value)
        figure = figure_of(self.finding, as_asked=True)
        return "at " * isinstance(value, complex) + figure.told() if figure else str(value)

    def reasons(self) -> str:
        try:
            reasons = self._reasons()
        except FalsePremise as premise:
            reasons = self.case(premise.fact, self.history)
        setting = "" if self.scenario.has_variants else self.words.setting(self.query.setting)
        if self.query.setting.next and not self.query.setting.duration and self.scenario.seconds < math.inf:
            setting = setting.replace("after the clip", f"in the {self.span(self.scenario.seconds)} after the clip")
        is_miss = not self.told and any(fact.verb in HAPPENINGS for fact in parts_of(self.query.about, Fact))
        setting = setting or "in the clip" * (is_miss and not self.scenario.imagined and self.query.ask != "measure")
        return f"{setting}, {reasons}".removeprefix(", ")

    def _how_far(self) -> list[str]:
        """How far it looked, where neither the question nor the scene said, and the answer might change later."""
        is_seen = (
            bool(self.told) and self.finding.value not in (False, None) and self.query.ask in ("whether", *NUMBERS)
        )
        is_timeless = self.query.ask != "whether" and self.scenario.measures and not self.query.setting.next
        if self.shown.witness.seconds < math.inf or is_seen or (is_timeless and self.finding.value is not None):
            return []
        ahead = self.span(self.shown.end - self.scene.duration)
        ending = "all is at rest or gone" if self.shown.world.settled else "something is still moving"
        return [f"that looks {ahead} past the clip, when {ending}"]

    def _reasons(self) -> str:
        ask, about, sample = self.query.ask, self.query.about, self.finding.sample
        if ask in ACCOUNTS:
            return self._account(account(self.scenario, sample))
        if isinstance(about, Contrast):
            return measures.contrasted(about, self.scenario, sample, self)
        if isinstance(about, Quantity):
            return measures.measured(about, self.history, self)
        assert isinstance(about, Fact | Causation)
        if ask in ("times", "when") and isinstance(about, Fact):
            return self.case(replace(about, ordinal=None), self.history)
        chosen = () if ask == "whether" else values.selected(about, self.scenario, sample)
        chosen = self.finding.value if ask == "who" and self.finding.value else chosen
        if ask in ATTRIBUTES and chosen and isinstance(about, Fact) and about.verb == "exist":
            return f"that is the {ask} of {listed(list(map(self.words.thing, chosen)))}"
        if isinstance(about, Causation) or self.scenario.has_variants:
            each = self._cause if isinstance(about, Causation) else self._variants
            if chosen or ask == "whether":
                return "; ".join(each(about, thing) for thing in chosen or (None,))  # type: ignore[arg-type]
            return self._no_cause(about)
        if about.verb in HAPPENINGS and chosen and not (about.never or about.ordinal or about.moment):
            found = (each for thing in chosen for each in happenings.occurrences(about, self.history, thing))
            return self.events(sorted(set(map(self.history.oriented, found))))
        return self.case(about, self.history)

    def _variants(self, fact: Fact, asked: Thing | None) -> str:
        for removed, history in self.scenario.variants(self.finding.sample, asked):
            if removed and facts.is_true(fact, history, asked):
                self.shown = history
                return f"without {self.words.thing(removed)}, {self.case(fact, history, asked)}"
        return f"whichever one other object is removed, it is not so that {self.words.fact(fact)}"

    def _no_cause(self, claim: Fact | Causation) -> str:
        if isinstance(claim, Causation) and getattr(claim.cause, "quantifier", "") == "?":
            told = self.case(claim.effect, self.history)
            if facts.is_true(claim.effect, self.history) == (claim.relation == "prevent"):
                return f"as it is, {told}"
            return f"{told}, and no other object makes that difference alone"
        return f"there is no object for which {self.words.statement(claim, 'that {one}')}"

    def _cause(self, claim: Causation, asked: Thing | None) -> str:
        history, cause, effect = self.history, causes.as_presence(claim.cause), causes.as_happening(claim.effect)
        by_chain = isinstance(cause, Fact) or self.scene.conventions.cause_is_chain
        if by_chain and claim.relation != "prevent" and effect.verb in HAPPENINGS and not effect.never:
            return self._chain(causes.effect_of(effect, history, asked))
        told = self.case(effect, history, asked)
        if isinstance(cause, Fact):
            return f"{self.case(cause, history, asked)}; {told}"
        if facts.is_true(effect, history, asked) == (claim.relation == "prevent"):
            return told
        if not causes.suits(claim, history, asked):
            starts = "moving" if claim.relation == "cause" else "at rest"
            return f"{told}, but it starts {starts}, and then CRAFT does not say '{claim.relation}'"
        for thing in members(cause, OBJECTS, history, asked):
            self.shown = without = self.scenario.history(self.finding.sample, thing)
            told += f"; without {self.words.thing(thing)}, {self.case(effect, without, asked)}"
        return told

    def _chain(self, event: Occurrence) -> str:
        history = self.history
        if event.verb in ("hit", "enter", "leave") and all(each.time != event.time for each in history.everything):
            self.supposed = [f"the model did not see that {self.event(event, timed=False)}; the answer supposes it"]
        event = history.oriented(event)
        if chain := causes.ancestors(event, history):
            return f"{self.events(chain, 'and then')}, and so {self.event(event)}"
        if event.is_collision and event.other and history.is_still(event.other, history.step(history.before(event))):
            return f"{self.event(event)}, as that lies at rest in its way; neither has been hit before"
        if self.query.setting.edited and not self._happens_anyway(event):
            return f"{self.event(event)}; it is that change that brings it about"
        untouched = "neither has" if event.is_collision else "it has not"
        return f"{self.event(event)}{UNAIDED.get(event.verb, '')}, and {untouched} been hit by another object before"

    def _happens_anyway(self, event: Occurrence) -> bool:
        subject, other = (
            thing and Things((self.scenario.names.name(thing),)) for thing in (event.subject, event.other)
        )
        fact = event.reached or Fact(subject, event.verb, other if event.verb in TRANSITIVE else None)  # type: ignore[arg-type]
        return bool(happenings.occurrences(replace(fact, moment=None), self.scenario.unedited(self.finding.sample)))

    def _account(self, found: list[Occurrence]) -> str:
        ask, about = self.query.ask, self.query.about
        if ask == "why" and isinstance(about, Fact):
            effect = causes.as_happening(about)
            if about.never or (about.verb not in HAPPENINGS and not found):
                return f"{self.events(found)}; {self.case(about, self.history)}".removeprefix("; ")
            return self._chain(causes.effect_of(effect, self.history))
        if ask == "changes":
            return self._changes(found)
        is_what_if = ask == "events" and about == Topic() and self.query.setting.edited and not self.query.negated
        if is_what_if and (changes := accounts.changes(self.scenario, self.finding.sample)):
            rest = self.events([each for each in salient(found) if each not in changes])
            return self._changes(changes) + f". Besides, {rest}" * bool(rest)
        if self.query.negated:
            told = self.events([each for each in found if each.is_collision])
            return f"{told}; no other pair collides" if told else "no pair collides"
        told = self.events(salient(found))
        if ask == "describe":
            start = self.case(Fact(ANY, "moving", moment=Moment("at", "start")), self.history)
            return f"{self._inventory()}. {sentence(start)} Then {told or 'nothing happens'}"
        nothing = {"effects": "nothing comes of it", "collisions": "nothing collides"}
        return told or nothing.get(ask, "nothing collides, enters or leaves")

    def _changes(self, found: list[Occurrence]) -> str:
        gained = [each for each in found if each in story(self.history)]
        lost = [f"'{self.event(each, timed=False)}'" for each in found if each not in gained]
        parts = [f"{listed(lost)} no longer {'happens' if len(lost) == 1 else 'happen'}"] * bool(lost)
        return (
            "; ".join(parts + [f"what is new is that {self.events(gained)}"] * bool(gained))
            or "no event is lost, and none is new"
        )

    def _inventory(self) -> str:
        names = self.scenario.names
        places = list(dict.fromkeys(map(self.words.thing, (*names.fixed, *names.regions))))
        objects = listed([self.words.thing(thing) for thing in names.objects])
        return (
            f"the clip lasts {self.span(self.scene.duration)}, and shows {objects}"
            + f", with {listed(places)}" * bool(places)
        )
