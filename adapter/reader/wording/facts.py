"""Events and states, each as a query and in any of the forms that a template may ask for.

In a query, `A ~ B` is a collision whose two objects stand in the order in which the question names them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from physicsformer.adapter.reader.wording.draft import Draft
from physicsformer.adapter.reader.wording.english import Clause, Negation
from physicsformer.adapter.reader.wording.sources import RULES, TABLES

GAP = "_"  # what a question asks for

# Each kind of event and state, by the name of its rule, and its query.
QUERIES = {
    "hit": "{s} hit {o}",
    "hit_any": "{s} hit any",
    "bounce": "{s} hit {o}",
    "enter": "{s} enter {o}",
    "go_in": "{s} enter any",
    "leave": "{s} leave {o}",
    "fall_off": "{s} leave {o}",
    "appear": "{s} enter scene",
    "exit": "{s} leave scene",
    "start": "{s} start",
    "stop": "{s} stop",
    "push": "{s} push {o}",
    "rebound": "{s} bounce",
    "land": "{s} land",
    "fall": "{s} fall",
    "topple": "{s} topple",
    "stick": "{s} stick {o}",
    "reverse": "{s} reverse",
    "collisions": "any hit any",
    "moving": "{s} moving",
    "still": "{s} still",
    "inside": "{s} inside {o}",
}
EVENTS: dict[str, float] = {
    "hit": 46,
    "hit_any": 7,
    "bounce": 13,
    "enter": 18,
    "go_in": 4,
    "leave": 2,
    "appear": 4,
    "exit": 5,
}
EVENTS |= {"start": 3, "stop": 4, "push": 2, "fall_off": 1}
EVENTS |= {"rebound": 2, "land": 1.5, "fall": 8, "topple": 1.5, "stick": 3, "reverse": 0.8}
OUTCOMES: dict[str, float] = {
    "hit": 50,
    "bounce": 15,
    "enter": 25,
    "exit": 5,
    "hit_any": 2,
    "stop": 2,
    "go_in": 3,
    "fall": 4,
}
PLACES = {"bounce": "X", "enter": "Y", "leave": "Y", "fall_off": "X", "inside": "Y"}
NEGATIONS: tuple[Negation, ...] = ("not", "n't", "never")


@dataclass(frozen=True)
class Name:
    words: str
    query: str


@dataclass(frozen=True)
class Fact:
    """`{fact}` is a statement in the draft's tense, and `{fact:query}` its query. `__format__` has the other forms."""

    draft: Draft
    kind: str
    subject: Name
    other: Name = Name("", "")
    never: bool = False

    @property
    def query(self) -> str:
        s, o = self.subject.query, self.other.query
        if self.kind == "hit" and (o == GAP or s == "any"):
            s, o = o, s
        query = QUERIES[self.kind].format(s=f"{s} never" if self.never else s, o=o)
        return query.replace(" hit ", " ~ ") if self.kind == "hit" and len(s + o) == 2 and s != GAP else query

    def say(self, rule: str) -> str:
        return self.draft.say(f"<{rule}>", s=self.subject.words, o=self.other.words)

    def clause(self, keep_subject: bool = False) -> Clause:
        """Unless it must `keep_subject`, "A hit B" may be "there was a collision between A and B"."""
        draft, names = self.draft, self.subject.query + self.other.query
        if self.never and f"{self.kind}_never" in RULES and draft.chance(0.35):
            return Clause(self.subject.words, self.say(f"{self.kind}_never"))
        negation = draft.pick(NEGATIONS) if self.never else ""
        simple = len(names) <= 2 and GAP not in names and not keep_subject
        if self.kind == "collisions" or (simple and f"{self.kind}_clause" in RULES and draft.chance(0.36)):
            subject, _, predicate = self.say(f"{self.kind}_clause").partition(" / ")
            return Clause(subject, predicate, negation)
        return Clause(self.subject.words, self.say(self.kind), negation)

    def noun(self) -> str:
        if f"{self.kind}_noun" in RULES and not self.never and len(self.subject.query + self.other.query) <= 2:
            return self.say(f"{self.kind}_noun")
        return self.clause().nonfinite("ing")

    def __format__(self, form: str) -> str:
        tense = self.draft.tense
        match form:
            case "query":
                return self.query
            case "noun":  # the collision between A and B
                return self.noun()
            case "ask":  # did A hit B
                return self.clause().question(tense)
            case "ing" | "bare":  # A hitting B; A hit B
                return self.clause().nonfinite("ing" * (form == "ing"))
            case "to":  # A to hit B
                return self.clause().nonfinite("", "to")
            case "from":  # A from hitting B
                return self.clause().nonfinite("ing", "from")
            case "do" | "doing" | "done":  # hit B
                return replace(self.clause(True), subject="").nonfinite({"do": "", "doing": "ing", "done": "en"}[form])
            case "s":
                return self.subject.words
            case "o":
                return self.other.words
            case "plain":
                return self.clause().statement(self.draft.plain_tense)
        return self.clause().statement(form or tense)

    def denied(self) -> "Fact":
        return replace(self, never=True)


def letter(word: str) -> Name:
    return Name(word, word)


def some(draft: Draft) -> Name:
    """An object, or now and then several."""
    if draft.chance(0.92):
        return letter(draft.fresh())
    group, a, b = draft.pick("GH"), draft.fresh(), draft.fresh()
    forms = {
        "any {g}": "[a|an|any|some|another|any other|at least one] {g} | [any|any other|any of|one of|either of] {g}+",
        "all {g}": "[all|all of|both|each of] {g}+ | every {g}",
        "{g}": "{g}+",
        "{a} or {b}": "[either||] {a} or {b} | {a} or {b}",
    }
    return Name(*draft.either(forms, g=group, a=a, b=b))


def place(draft: Draft, word: str) -> Name:
    several = draft.chance(0.4 if word == "X" else 0.1)
    return Name(draft.say("[a|a|any] {x} | [one of|any of|any|] {x}+", x=word) if several else word, word)


def event(draft: Draft, kinds: Mapping[str, float] = EVENTS, subject: Name | None = None, plain: bool = True) -> Fact:
    """Unless it is `plain`, it may be of several objects."""
    kind = draft.weighted(kinds)

    def one() -> Name:
        return letter(draft.fresh()) if plain else some(draft)

    subject = subject or one()
    other = (
        place(draft, PLACES[kind]) if kind in PLACES else one() if kind in ("hit", "push", "stick") else Name("", "")
    )
    return Fact(draft, kind, subject, other)


def span(draft: Draft) -> tuple[str, str]:
    """A number and its unit, with spaces where the reader splits words."""
    if draft.chance(0.1):
        return draft.pick([("half a", "second"), ("a", "second"), ("one", "second"), ("1", "second"), ("a", "sec")])
    if draft.chance(0.15):
        return str(int(draft.rng.integers(1, 40)) * draft.pick([1, 5, 10, 50])), draft.say(
            "frames|frames|ms|milliseconds"
        )
    return number(draft), draft.say("seconds|seconds|seconds|seconds|s|[sec|secs|s|second]")


def number(draft: Draft) -> str:
    if draft.chance(0.2):
        return draft.say("two|three|four|five|[six|seven|eight|ten|twenty|one and a half|two and a half]")
    return str(round(draft.rng.random() * draft.pick([1, 3, 3, 10]) + 0.1, draft.pick([None, 1, 1, 2])) or 2)


def instant(draft: Draft) -> Name:
    n, unit = span(draft)
    forms = {
        "{n} {unit}": "{n} {unit} | {n} {unit} [in|into <clip>|] | [t =|time] {n} {unit} | the {n} {unit} mark",
        "frame {k}": "frame {k} | frame [number|] {k}",
        "{t}": "[t =|time] {t}",
    }
    return Name(
        *draft.either(forms, n=n, unit=unit, k=draft.rng.integers(1, 130), t=round(draft.rng.random() * 5 + 0.1, 1))
    )


def another(fact: Fact) -> Name:
    """An event that dates `fact`, as it follows "before" or "after"."""
    draft, kind = fact.draft, fact.draft.rng.random()
    if kind < 0.2 and fact.kind not in ("collisions", "moving", "still", "inside") and len(fact.subject.query) == 1:
        rival = replace(fact, subject=letter(draft.fresh()), never=False)
        if fact.kind == "hit" and GAP not in fact.query and draft.chance(0.4):  # "did A hit B before C?"
            return Name(rival.subject.words, replace(rival, subject=fact.subject, other=rival.subject).query)
        if fact.kind == "hit" and GAP in fact.query and draft.chance(0.6):  # "what did A hit after B?"
            known = fact.other if fact.subject.query == GAP else fact.subject
            return Name(draft.say("{r:s} | {r:s} | [hitting|it hit] {r:s}", r=rival), replace(rival, other=known).query)
        if GAP not in rival.query:
            forms = "{r:s} [does|did] | {r:plain}" + " | {r:s}" * (fact.kind != "hit")
            return Name(draft.say(forms, r=rival), rival.query)
    if kind < 0.42 and fact.kind != "collisions" and fact.subject.query in tuple("ABCDEF"):
        own = event(draft, subject=fact.subject)
        pronoun = Clause("it", own.say(own.kind)).statement(draft.plain_tense)
        return Name(draft.say("{e:doing} | {e:doing} | {it} | {e:plain}", e=own, it=pronoun), own.query)
    other = event(
        draft, EVENTS | {"hit": 70} if fact.kind == "hit" else OUTCOMES | {"hit": 25, "appear": 12, "start": 3}
    )
    if other.kind == "hit" and fact.other.query in tuple("ABCDEF") and draft.chance(0.3):
        other = draft.pick([replace(other, subject=fact.other), replace(other, other=fact.other)])
    return Name(draft.say("{e:plain} | {e:plain} | {e:plain} | {e:noun}", e=other), other.query)


def moment(fact: Fact) -> str:
    """Dates an event in the question, and returns what that adds to the query."""
    draft, relation = fact.draft, fact.draft.pick(["before", "after"])
    if draft.chance(0.08):
        n, unit = span(draft)
        draft.add(draft.say("[in|within|during] the first {n} {unit}", n=n, unit=unit))
        return f"before {n} {unit}"
    if draft.tense == "past" and draft.chance(0.2):
        words, query = draft.either(TABLES["in_the_past"])
        draft.add(words, front=0.2)
        return query
    time = instant(draft) if draft.chance(0.1) else another(fact)
    draft.add(draft.say(f"<{relation}> {{time}}", time=time.words), front=0.25)
    return f"{relation} {time.query}"


def state_moment(draft: Draft, none: float = 0.2) -> str:
    """As `moment`, for a state."""
    if draft.chance(none) or "next" in draft.world:
        return ""
    when = draft.weighted({"start": 40, "end": 40, "number": 8, "event": 12})
    if when in ("start", "end"):
        if draft.chance(0.12):
            draft.before.append(draft.say(f"<go_to_{when}>"))
        else:
            draft.add(draft.say(f"<at_{when}>"))
        return f"at {when}"
    if when == "number":
        time, relation = instant(draft), draft.pick(["at", "at", "at", "after", "before"])
        draft.add(f"{relation} {time.words}")
        return f"{relation} {time.query}"
    forms = {
        "at {e:query}": "[when|when|as|at the moment|at the time|just as] {e:plain} | at [the time of|] {e:noun}",
        "before {e:query}": "[just|right|] before [{e:plain}|{e:noun}]",
        "after {e:query}": "[just|right|] after [{e:plain}|{e:noun}]",
    }
    words, query = draft.either(forms, e=event(draft, OUTCOMES | {"appear": 40, "exit": 15}))
    draft.add(words)
    return query
