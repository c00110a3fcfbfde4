"""A query in plain words, so that a user can see how a question was read."""

from contextlib import suppress

from physicsformer.query.language import amounts
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import (
    Causation,
    Change,
    Fact,
    Goal,
    Moment,
    Quantity,
    Query,
    Setting,
    Things,
    Topic,
)
from physicsformer.query.language.words import ATTRIBUTES
from physicsformer.query.names.matcher import Names, Thing

# What follows "does not"; or, with "be", what follows "is". The other party goes in the braces.
VERBS = {
    "hit": "hit {}",
    "enter": "enter {}",
    "leave": "leave {}",
    "start": "start to move",
    "stop": "come to rest",
    "push": "set {} moving",
    "exist": "be there",
    "moving": "be moving",
    "still": "be at rest",
    "inside": "be in {}",
    "heaviest": "be the heaviest",
    "least heavy": "be the lightest",
    "fastest": "be the fastest",
    "least fast": "be the slowest",
    "closest": "be the nearest to {}",
    **{word: f"be {word} than {{}}" for word in ("heavier", "lighter", "faster", "slower")},
}
RELATIONS = {
    "cause": "is a cause of this:",
    "responsible": "is responsible for this:",
    "needed": "is needed for this:",
    "enable": "enables this:",
    "prevent": "prevents this:",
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
    return f"{'never ' * never}{verb}{'s' * (not plural)} {rest}"


class Paraphrase:
    def __init__(self, names: Names) -> None:
        self.names = names

    def query(self, query: Query) -> str:
        return f"{self._asked(query)}, {self.setting(query.setting)}".removesuffix(", ")

    def _asked(self, query: Query) -> str:
        ask, about, neither = query.ask, query.about, "not " * query.negated
        if isinstance(about, Goal):
            means = MEANS.get(about.means, f"how much {about.means} to make {{}}")
            return f"{means.format(self.things(about.subject, 'an object'))} so that {self.fact(about.outcome)}"
        if isinstance(about, Topic | Quantity):
            return f"{self._topic(query, about)} {self.moment(about.moment)}".strip()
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
        subject, other = self.things(topic.subject), self.things(getattr(topic, "other", None))
        happens = "does not happen" if query.negated else "happens"
        return {
            "events": f"what {happens} {getattr(topic, 'ordinal', None) or ''}".strip()
            + f" to {subject}" * bool(subject),
            "effects": f"what {happens} because of {subject}",
            "speed": f"how fast {subject} is",
            "where": f"where {subject} is",
            "mass": f"how heavy {subject} is" + f" beside {other}" * bool(other),
            "distance": f"how far {subject} is from {other}" if other else f"how far {subject} travels",
        }.get(topic.gauge.measure if isinstance(topic, Quantity) else query.ask, str(topic))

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
        other = self.things(fact.other, anything, wanted)
        plural = "{many}" in wanted if subject.quantifier == "?" else self._is_plural(subject)
        that = "that " * (subject.quantifier == "?" and wanted.startswith("the"))
        verb = third_person(VERBS[fact.verb].format(other), fact.never, plural)
        parts = self.things(subject, wanted=wanted), that + verb, fact.ordinal, "more than once" * fact.again
        return " ".join(filter(None, (*parts, self.moment(fact.moment))))

    def moment(self, moment: Moment | None) -> str:
        if moment is None:
            return ""
        if isinstance(moment.time, Fact):
            return f"{'when' if moment.relation == 'at' else moment.relation} {self.fact(moment.time)}"
        time = f"the {moment.time}" if moment.time in ("start", "end") else self._seconds(moment.time)
        return f"{moment.relation} {time}"

    def setting(self, setting: Setting) -> str:
        parts = [f"without {self._removed(setting.without)}"] if setting.without else []
        parts += [f"with {self._removed(setting.remove)} taken away now"] if setting.remove else []
        parts += map(self._change, setting.changes)
        span = f"in the {self._seconds(setting.duration)} " * bool(setting.duration and setting.next)
        return ", ".join(filter(None, [listed(parts), f"{span}after the clip" * setting.next]))

    def things(self, things: Things | None, anything: str = "any object", wanted: str = "") -> str:
        if things is None:
            return anything * (anything == "an object")
        if things.quantifier == "scene":
            return "the scene"
        named = listed([self.phrase(phrase) for phrase in things.phrases], things.joint)
        bare = things.phrases[0] if len(things.phrases) == 1 else ""
        if things.quantifier == "?":
            of = f"of {named}"
            one, many = ("object", "objects") if not named else (bare or f"one {of}", bare or of)
            return (wanted or "any {one}").format(one=one, many=many)
        if things.quantifier == "all":
            return f"all {bare or named}" if named else "every object"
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
        if things.quantifier in ("any", "all") or len(things.phrases) != 1:
            return bool(things.phrases) and things.quantifier != "any" and things.joint == "and"
        return bool((match := self.names.match(things.phrases[0])) and match.plural and len(match.things) != 1)

    def _removed(self, things: Things) -> str:
        if things.phrases:
            return f"any one of {self.things(things)}" if things.quantifier == "each" else self.things(things)
        return "any one other object" if things.quantifier == "each" else "all the other objects"

    def _change(self, change: Change) -> str:
        how = f"{change.quantity} {change.amount}"
        with suppress(Refusal):
            quality = "heavy" if change.quantity in ("mass", "heavier", "lighter") else "fast"
            factor = amounts.factor(change)
            how = f"{ {0.5: 'half', 2: 'twice'}.get(factor, f'{factor:.3g} times') } as {quality}"
        return f"with {self.things(change.subject)} {how}{' now' * change.now}"

    def _seconds(self, words: str) -> str:
        with suppress(Refusal):
            return words if amounts.names_a_frame(words) else f"{amounts.seconds(words, self.names.scene):.4g} s"
        return words
