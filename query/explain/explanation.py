"""An answer as sentences. They are built from the events of a world that has the answer, so they say nothing else."""

import math
from dataclasses import replace
from typing import Any

from physicsformer.query.execute import causes, facts, values
from physicsformer.query.execute.accounts import ACCOUNTS, account, salient
from physicsformer.query.execute.facts import FalsePremise
from physicsformer.query.execute.groups import ANY, OBJECTS, members
from physicsformer.query.execute.history import Occurrence
from physicsformer.query.execute.votes import Finding
from physicsformer.query.explain.sentences import Narrator
from physicsformer.query.language.paraphrase import listed
from physicsformer.query.language.syntax import Causation, Fact, Moment, Quantity, parts_of
from physicsformer.query.language.words import ATTRIBUTES, EXTREMES, HAPPENINGS
from physicsformer.query.names.matcher import Thing


def plain_value(finding: Finding) -> Any:
    """The value in Python's own types, with things by their names."""
    value, scenario = finding.value, finding.scenario
    ask, about = scenario.query.ask, scenario.query.about
    if value is None or ask not in ("which", "who", *ATTRIBUTES, *ACCOUNTS):
        return value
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
        self.supposed: list[str] = []  # warnings of events that were taken on trust

    def text(self, probability: float, headline: str = "") -> str:
        """As in "No (0.94). Without the cue ball, the red ball stops 0.12 short of the goal." """
        headline, reasons = headline or self.headline(), self.reasons()
        if not headline:
            return sentence(f"{reasons} ({probability:.2f})")
        return f"{sentence(f'{headline} ({probability:.2f})')} {sentence(reasons)}"

    def headline(self) -> str:
        ask, about, value = self.query.ask, self.query.about, self.finding.value
        if value is None or ask in ACCOUNTS:
            return "there is none" * (value is None and ask in ("who", *ATTRIBUTES)) + "at no time" * (ask == "when")
        if ask in ("which", "who", *ATTRIBUTES):
            return listed([each if isinstance(each, str) else self.words.thing(each) for each in value]) or "none"
        ask = about.gauge.measure if isinstance(about, Quantity) else ask
        if ask == "whether":
            return "yes" if value else "no"
        if ask == "when" and isinstance(about, Fact):
            return self.time(values.time_when(about, self.history))  # unrounded, to fall in its event's frame
        return (
            "at ({:.4g}, {:.4g})".format(*value) if ask == "where" else f"{value:.3g}" + " a second" * (ask == "speed")
        )

    def reasons(self) -> str:
        try:
            reasons = self._reasons()
        except FalsePremise as premise:
            reasons = self.case(premise.fact, self.history)
        setting = "" if self.scenario.has_variants else self.words.setting(self.query.setting)
        if self.query.setting.next and not self.query.setting.duration:
            setting = setting.replace("after the clip", f"in the {self.scenario.seconds:.3g} s after the clip")
        is_miss = not self.told and any(fact.verb in HAPPENINGS for fact in parts_of(self.query.about, Fact))
        setting = setting or "in the clip" * (is_miss and not self.scenario.imagined and self.query.ask != "measure")
        return f"{setting}, {reasons}".removeprefix(", ")

    def _reasons(self) -> str:
        ask, about, sample = self.query.ask, self.query.about, self.finding.sample
        if ask in ACCOUNTS:
            return self._account(account(self.scenario, sample))
        if isinstance(about, Quantity):
            return self._measure(about)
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
            found = (each for thing in chosen for each in facts.occurrences(about, self.history, thing))
            return self.events(sorted(set(map(self.history.oriented, found))))
        return self.case(about, self.history)

    def _variants(self, fact: Fact, asked: Thing | None) -> str:
        for removed, history in self.scenario.variants(self.finding.sample, asked):
            if removed and facts.is_true(fact, history, asked):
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
        by_chain = isinstance(cause, Fact) or self.scene.conventions == "clevrer"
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
            without = self.scenario.history(self.finding.sample, thing)
            told += f"; without {self.words.thing(thing)}, {self.case(effect, without, asked)}"
        return told

    def _chain(self, event: Occurrence) -> str:
        if not any(each.time == event.time for each in self.history.everything):
            self.supposed = [f"the model did not see that {self.event(event, timed=False)}; the answer supposes it"]
        if chain := causes.ancestors(event, self.history):
            return f"{self.events(chain, 'and then')}, and so {self.event(event)}"
        untouched = "neither has" if event.is_collision else "it has not"
        return f"{self.event(event)}, and {untouched} been hit by another object before"

    def _account(self, found: list[Occurrence]) -> str:
        ask, about = self.query.ask, self.query.about
        if ask == "why" and isinstance(about, Fact):
            effect = causes.as_happening(about)
            if about.never or (about.verb not in HAPPENINGS and not found):
                return f"{self.events(found)}; {self.case(about, self.history)}".removeprefix("; ")
            return self._chain(causes.effect_of(effect, self.history))
        if ask == "changes":
            return self._changes(found)
        if self.query.negated:
            told = self.events([each for each in found if each.is_collision])
            return f"{told}; no other pair collides" if told else "no pair collides"
        told = self.events(salient(found))
        if ask == "describe":
            start = self.case(Fact(ANY, "moving", moment=Moment("at", "start")), self.history)
            return f"{self._inventory()}. {sentence(start)} Then {told or 'nothing happens'}"
        return told or ("nothing comes of it" if ask == "effects" else "nothing collides, enters or leaves")

    def _changes(self, found: list[Occurrence]) -> str:
        gained = [each for each in found if each in self.history.everything]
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
        return f"the clip lasts {self.scene.duration:.3g} s, and shows {objects}" + f", with {listed(places)}" * bool(
            places
        )

    def _measure(self, topic: Quantity) -> str:
        ask, history = topic.gauge.measure, self.history
        subject, other = values.measured(topic, history)
        name, rival = self.words.thing(subject), other and self.words.thing(other)
        when = self.time(float(history.world.times[values.measured_step(ask, topic, history)]))
        if self.finding.value is None:
            return f"{name} is not there {when}"
        if ask == "mass":
            given = any(not math.isnan(body.mass) for body in self.scene.bodies)
            unit = "in the scene file's unit" if given else "where a typical object's is 1"
            return f"that is the inferred mass of {name}, {f'as a multiple of that of {rival}' if rival else unit}"
        if values.is_top_speed(ask, topic, history):
            last = values.measure(ask, replace(topic, moment=Moment("at", "end")), history) or 0
            return f"that is the top speed of {name}, {when}, in the tracks' units; at the clip's end it is {last:.3g}"
        if ask == "distance" and not rival:
            span = "from" if topic.moment and topic.moment.relation == "after" else "up to"
            return f"that is how far {name} travels {when.replace('at', span, 1)}, in the tracks' units"
        what = f"gap between {name} and {rival}" if rival else f"{'speed' if ask == 'speed' else 'centre'} of {name}"
        return f"that is the {what} {when}, in the tracks' units"
