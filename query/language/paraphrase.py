"""A query in plain words, so that a user can see how a question was read."""

from contextlib import suppress

from physicsformer.query.language import amounts
from physicsformer.query.language.nouns import PREPOSITIONS, RELATIONS, VERBS, noun
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import (
    Causation,
    Change,
    Contrast,
    Fact,
    FollowUp,
    Gauge,
    Goal,
    Moment,
    Offset,
    Quantity,
    Query,
    Setting,
    Things,
    Time,
    Topic,
)
from physicsformer.query.language.words import ATTRIBUTES
from physicsformer.query.names.matcher import Names, Thing

TOTALS = ("momentum", "force", "energy", "potential", "mechanical", "mass", "weight")
TREATMENTS = {"elastic": "hitting elastically", "sticking": "sticking in a hit", "pinned": "fixed in place"}
QUALITIES = {
    "mass": "heavy",
    "heavier": "heavy",
    "lighter": "heavy",
    "speed": "fast",
    "faster": "fast",
    "slower": "fast",
}
MEANS = {"push": "how to push {}", "remove": "what to remove"}


def listed(parts: list[str], joint: str = "and") -> str:
    if len(parts) < 2:
        return "".join(parts)
    clauses = any(" at " in part for part in parts)
    return f"{', '.join(parts[:-1])}{',' * clauses} {joint} {parts[-1]}"


def third_person(phrase: str, never: bool = False, plural: bool = False) -> str:
    verb, _, rest = phrase.partition(" ")
    if verb == "be":
        return f"{'are' if plural else 'is'} {'not ' * never}{rest}"
    verb = verb if plural else {"have": "has", "reach": "reaches"}.get(verb, f"{verb}s")
    return f"{'never ' * never}{verb} {rest}".strip()


class Paraphrase:
    def __init__(self, names: Names) -> None:
        self.names = names

    def query(self, query: Query) -> str:
        versus = f"beside the world {self.setting(query.versus)}" if query.versus else ""
        parts = self._asked(query), self.setting(query.setting), versus, query.unit and f"in {_typed(query.unit)}"
        return ", ".join(filter(None, parts))

    def _asked(self, query: Query) -> str:
        ask, about, neither = query.ask, query.about, "not " * query.negated
        if isinstance(about, Goal):
            means = MEANS.get(about.means, f"how much {about.means} to make {{}}")
            return f"{means.format(self.things(about.subject, 'an object'))} so that {self.fact(about.outcome)}"
        if isinstance(about, Quantity):
            return f"{'the time of ' * (ask == 'when')}{self.quantity(about)}"
        if isinstance(about, Contrast):
            return self._contrast(ask, about)
        if isinstance(about, Topic):
            return f"{self._topic(query, about)} {self.moment(about.moment)}".strip()
        if isinstance(about, FollowUp):
            head = f"the {noun(about.head)}" if isinstance(about.head, Gauge) else about.head
            parts = head, about.ordinal, self.things(about.subject), self.things(about.other), self.moment(about.moment)
            return " ".join(filter(None, ("the last question again:", *parts, about.amount))).rstrip(":")
        if about is None:
            return {"changes": "what changes", "describe": "what the scene holds"}.get(ask, "nothing that tracks show")
        if ask in ATTRIBUTES:
            return f"the {ask} of {self.statement(about, 'the {one}')}"
        opening = {
            "times": "how many times ",
            "why": f"what is {neither}behind this: " if neither else "why ",
            "effects": f"what does {neither}come of this: " if neither else "what comes of this: ",
        }
        wanted = {"which": "which {many}", "who": "which {one}", "count": "how many {many}"}
        return opening.get(ask, f"{ask} " * (ask not in wanted)) + self.statement(about, wanted.get(ask, ""))

    def _topic(self, query: Query, topic: Topic) -> str:
        subject, happens = self.things(topic.subject), "does not happen" if query.negated else "happens"
        if query.ask == "effects":
            return f"what {happens} because of {subject}"
        what = "which collision" if query.ask == "collisions" else "what"
        return f"{what} {happens} {topic.ordinal or ''}".strip() + f" to {subject}" * bool(subject)

    def quantity(self, quantity: Quantity) -> str:
        measure, subject, other = quantity.gauge.measure, self.things(quantity.subject), self.things(quantity.other)
        several = quantity.subject is not None and (
            quantity.subject.quantifier == "all" or self._is_plural(quantity.subject)
        )
        between = bool(other) or (several and measure in ("distance", "direction"))
        name = noun(quantity.gauge, between, total=several and measure in TOTALS)
        if measure == "duration" and quantity.moment:
            name, subject = "time", ""
        of = "between" if between and measure == "distance" else PREPOSITIONS.get(measure, "of")
        joint = {"distance": "and", "direction": "and", "mass": "over that of", "height": "over"}.get(
            measure, "against"
        )
        parts = f"the {name}", subject and f"{of} {subject}", other and f"{joint} {other}", self.moment(quantity.moment)
        return " ".join(filter(None, parts))

    def _contrast(self, ask: str, contrast: Contrast) -> str:
        own, never = self._asked(contrast.number), "not " * contrast.never
        if contrast.test == "conserved":
            return f"whether {own} is {never}conserved"
        subject = f"for {self.things(contrast.subject)}" if contrast.subject else ""
        rival = (
            _typed(contrast.amount) or " ".join(filter(None, (subject, self.moment(contrast.moment)))) or "otherwise"
        )
        if not contrast.test:
            return f"the {ask} between {own} and the same {rival}".replace(
                f"the same {contrast.amount or '?'}", contrast.amount
            )
        more, less = ("later", "sooner") if contrast.number.ask == "when" else ("more", "less")
        test = {"more": f"{more} than", "less": f"{less} than", "same": "the same as"}[contrast.test]
        return f"whether {own} is {never}{test} {rival}"

    def statement(self, statement: Fact | Causation, wanted: str = "") -> str:
        """`wanted` words the `?`, as in "how many {many}"."""
        if isinstance(statement, Fact):
            return self.fact(statement, wanted)
        cause, relation = statement.cause, RELATIONS[statement.relation]
        if isinstance(cause, Fact):
            return f"'{self.fact(cause, wanted)}' {relation} {self.fact(statement.effect, wanted)}"
        wanted = wanted.replace("which {many}", "which {one}")
        return f"{self.things(cause, wanted=wanted)} {relation} {self.fact(statement.effect, wanted)}"

    def fact(self, fact: Fact, wanted: str = "") -> str:
        subject = fact.subject
        anything = "a region" if fact.verb in ("enter", "leave", "inside") else "another object"
        other = self.gauged(fact) if fact.gauge else self.things(fact.other, anything, wanted)
        plural = "{many}" in wanted if subject.quantifier == "?" else self._is_plural(subject)
        that = "that " * (subject.quantifier == "?" and wanted.startswith("the"))
        verb = third_person(VERBS[fact.verb].format(other), fact.never, plural)
        ordinal = fact.ordinal and (
            f"for the {fact.ordinal} time" if fact.verb in ("bounce", "reverse") else fact.ordinal
        )
        parts = self.things(subject, wanted=wanted), that + verb, ordinal, "again" * fact.again
        return " ".join(filter(None, (*parts, self.moment(fact.moment))))

    def gauged(self, fact: Fact) -> str:
        """What it has the most of, or what it reaches."""
        assert fact.gauge
        return f"{_typed(fact.amount)} in {noun(fact.gauge)}" if fact.amount else noun(fact.gauge)

    def moment(self, moment: Moment | None) -> str:
        if moment is None:
            return ""
        if moment.until:
            return f"from {self._time(moment.time, 'when ')} until {self._time(moment.until)}"
        is_when = moment.relation == "at" and isinstance(moment.time, Fact)
        return f"{'when' if is_when else moment.relation} {self._time(moment.time)}"

    def _time(self, time: Time, when: str = "") -> str:
        if isinstance(time, Fact):
            return when + self.fact(time)
        if isinstance(time, Quantity):
            return self.quantity(time)
        if isinstance(time, Offset):
            return f"{self._seconds(time.amount)} {time.relation} {self._time(time.time)}"
        return f"the {time}" if time in ("start", "end") else self._seconds(time)

    def setting(self, setting: Setting) -> str:
        parts = [f"without {self._removed(setting.without)}"] if setting.without else []
        parts += [f"with {self._removed(setting.remove)} taken away now"] if setting.remove else []
        parts += [f"had it not been that {self.fact(setting.missed)}"] if setting.missed else []
        parts += map(self._change, setting.changes)
        span = f"in the {self._seconds(setting.duration)} " * bool(setting.duration and setting.next)
        return ", ".join(filter(None, [listed(parts), f"{span}after the clip" * setting.next]))

    def things(self, things: Things | None, anything: str = "any object", wanted: str = "") -> str:
        if things is None:
            return anything * (anything == "an object")
        if things.quantifier == "scene":
            return "the scene"
        if things.quantifier in ("it", "they"):
            return things.quantifier
        named = listed([self.phrase(phrase) for phrase in things.phrases], things.joint)
        named = self.fact(things.deed, "the {one}") if things.deed else named
        bare = things.phrases[0] if len(things.phrases) == 1 else ""
        if things.quantifier == "?":
            of = f"of {named}"
            one, many = ("object", "objects") if not named else (bare or f"one {of}", bare or of)
            return (wanted or "any {one}").format(one=one, many=many)
        if things.quantifier == "all":
            return f"all {bare or named}" if named else "every object"
        if things.quantifier in ("only", "other"):
            return f"only {named}" if things.quantifier == "only" else f"the other {bare or 'object'}"
        if things.quantifier == "any":
            return f"any {bare or f'of {named}'}" if named else anything
        return named

    def phrase(self, phrase: str) -> str:
        match = self.names.match(phrase)
        return self.thing(match.things[0]) if match and len(match.things) == 1 else f"the {phrase}"

    def thing(self, thing: Thing) -> str:
        """ "The cue ball", but "puck 2", "Alice" and "the red cube (2)"."""
        name = self.names.name(thing)
        if thing.kind == "object" and not name[:2].isalpha():
            body = self.names.scene.bodies[thing.number]
            looks = f"{body.size} {body.color} {body.material} {body.shape or 'object'}".split()
            if name.isdigit() or len(name) == 1:
                return f"the {' '.join(looks)} ({name})" if looks != ["object"] else f"object {name}"
        return name if name[-1].isdigit() or name[0].isupper() else f"the {name}"

    def _is_plural(self, things: Things) -> bool:
        if things.quantifier == "they":
            return True
        if things.quantifier in ("any", "all") or len(things.phrases) != 1:
            return bool(things.phrases) and things.quantifier != "any" and things.joint == "and"
        return bool((match := self.names.match(things.phrases[0])) and match.plural and len(match.things) != 1)

    def _removed(self, things: Things) -> str:
        if things.phrases or things.quantifier not in ("each", "all", "any"):
            return f"any one of {self.things(things)}" if things.quantifier == "each" else self.things(things)
        return "any one other object" if things.quantifier == "each" else "all the other objects"

    def _change(self, change: Change) -> str:
        subject, quantity, now = self.things(change.subject), change.quantity, " now" * change.now
        if quantity in TREATMENTS:
            return f"with {subject or 'everything'} {TREATMENTS[quantity]}{now}"
        if quantity in ("moved", "turned"):
            way = {"away": "away from"}.get(change.way or "", change.way)
            how = " ".join(filter(None, (_typed(change.amount), way, self.things(change.other))))
            return f"with {subject or 'it'} {quantity} {how}".strip() + now
        if quantity == "gravity" and not change.degree and (planet := amounts.planet(change.amount)):
            return f"on {'the ' * (planet in ('moon', 'sun'))}{planet.title()}{now}"
        if quantity in QUALITIES and change.degree == "same":
            return (
                f"with {subject or 'all'} as {QUALITIES[quantity]} as {self.things(change.other) or 'one another'}{now}"
            )
        is_value = amounts.has_unit(change.amount) or (quantity in amounts.OF_VALUES and amounts.is_bare(change.amount))
        with suppress(Refusal):
            if not is_value or change.amount == "zero":
                factor = amounts.factor(change)
                times = {0: "none of", 0.5: "half", 2: "twice"}.get(factor, f"{factor:.3g} times")
                if quantity in QUALITIES:
                    how = f"{times} as {QUALITIES[quantity]}" if factor else f"of no {quantity}"
                    return f"with {subject or 'it'} {how}{now}"
                how = f"{times} the {quantity}" if factor else f"no {quantity}"
                return f"with {how}{f' for {subject}' * bool(subject)}{now}"
        if quantity not in ("mass", "speed") and quantity in QUALITIES:
            return f"with {subject or 'it'} {_typed(change.amount)} {quantity}{now}"
        how = (
            f"{_typed(change.amount)} {change.degree} {quantity}"
            if change.degree
            else f"{quantity} {_typed(change.amount)}"
        )
        return f"with {how}{f' for {subject}' * bool(subject)}{now}"

    def _seconds(self, words: str) -> str:
        with suppress(Refusal):
            is_timed = self.names.scene.has_clock and not amounts.names_a_frame(words)
            return f"{amounts.seconds(words, self.names.scene):.4g} s" if is_timed else words
        return words


def _typed(words: str) -> str:
    """The reader copies "m/s" as three words."""
    return words.replace(" / ", "/").replace(" ^ ", "^").replace(" %", "%").replace(" °", "°")
