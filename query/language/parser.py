"""The grammar of queries, as a parser that also says which words may come next."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from physicsformer.query.language import words as w
from physicsformer.query.language.cursor import COPY, END, Cursor, QueryError  # noqa: F401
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
from physicsformer.query.language.words import KEYWORDS  # noqa: F401

EFFECTS = (*w.HAPPENINGS, "moving", "still")  # what can have a cause
PEAKS = ("greatest", "least")


def parse(text: str, phrases: Mapping[str, str] | None = None) -> Query:
    """The query that `text` writes, with `phrases` in place of its letters."""
    return _Parser(re.findall(r"\[[^\[\]]*\]|[^\s\[]+|\[", text), phrases or {}).query()


def next_words(prefix: Sequence[str]) -> frozenset[str]:
    """The keywords and letters that may follow the words of `prefix`, with COPY and END where those may."""
    return _next_words(tuple(prefix))


@lru_cache(maxsize=65536)
def _next_words(prefix: tuple[str, ...]) -> frozenset[str]:
    parser = _Parser(prefix, {})
    with suppress(QueryError):
        parser.query()
    return frozenset(parser.expected if parser.position == len(prefix) else ())


class _Parser(Cursor):
    """Recursive descent with one word of lookahead. A method gives None where its part is optional and absent."""

    unasked = False  # whether a `?` is still to come
    in_deed = False

    def query(self) -> Query:
        negated = bool(self.take("not"))
        ask = self.need("events", "collisions", "why", "effects") if negated else self.take(*w.ASKS)
        query = Query(ask, self.about(ask), negated=negated) if ask else Query("measure", self.quantity())
        if ask == "refuse":
            query = replace(query, unread=self.copied())
        elif ask != "describe":
            query = replace(query, setting=self.setting(must_edit=ask == "changes"))
        if isinstance(query.about, Contrast) and query.setting.edited and self.take("versus"):
            query = replace(query, versus=self.setting(must_edit=True))
        if query.ask in ("measure", "when", "difference", "and") and self.take("unit"):
            query = replace(query, unit=self.given(self.copied(w.IN_NUMBERS)))
        self.finish()
        return query

    def about(self, ask: str) -> Any:
        self.unasked = ask in w.SELECTING
        match ask:
            case "whether":
                never = bool(self.take("never"))
                test = (self.need if never else self.take)(*w.TESTS)
                return self.contrast(test, never) if test else self.statement()
            case "difference" | "ratio":
                return self.contrast()
            case "when":
                return self.peak() or self.fact(w.HAPPENINGS)
            case "times" | "why":
                return self.fact(EFFECTS if ask == "why" else w.HAPPENINGS)
            case "effects":
                ordinal, subject = self.take(*w.ORDINALS), self.given(self.things())
                fact = self.predicate(subject, ordinal, w.HAPPENINGS)
                return self.given(fact) if ordinal else fact or Topic(subject)
            case "events" | "collisions":
                return Topic(ordinal=self.take(*w.ORDINALS), subject=self.things(), moment=self.moment())
            case "plan":
                means, moved = self.need("push", "remove", *w.COMPARISONS), self.things()
                self.need("so")
                return Goal(means, moved, self.fact((*w.HAPPENINGS, *w.STATES)))
            case "and":
                head = self.take("why", "when", "times", "difference", "ratio") or self.gauge()
                return FollowUp(head, self.take(*w.ORDINALS), self.things(), self.other(), self.moment(), self.value())
        return self.statement() if self.unasked else None

    def statement(self) -> Fact | Causation:
        ordinal, subject = self.take(*w.ORDINALS), self.given(self.things())
        fact = self.predicate(subject, ordinal, w.VERBS)
        if ordinal:
            self.given(fact)
        if relation := (self.take if fact and not self.unasked else self.need)(*w.RELATIONS):
            return Causation(fact or subject, relation, self.fact(EFFECTS, must_ask=True))
        assert fact is not None
        return fact

    def fact(self, verbs: Sequence[str], must_ask: bool = False) -> Fact:
        ordinal, subject = self.take(*w.ORDINALS), self.given(self.things(must_ask))
        fact: Fact = self.given(self.predicate(subject, ordinal, verbs))
        return fact

    def predicate(self, subject: Things, ordinal: Any, verbs: Sequence[str], timed: bool = True) -> Fact | None:
        """What follows a subject. An event that dates another is not `timed` itself."""
        never = bool(timed and self.take("never"))
        if not (verb := (self.need if never else self.take)(*verbs)):
            return None
        if verb == "least" and (quality := self.take("heavy", "fast")):
            verb += f" {quality}"
        fact = Fact(subject, verb, None, ordinal, never)
        if verb in ("most", "least"):
            fact = replace(fact, gauge=self.given(self.gauge()))
        elif verb == "reach":
            fact = replace(fact, gauge=self.given(self.measure(w.VARYING)), amount=self.given(self.amount()))
        elif verb in w.TRANSITIVE:
            edge = verb in ("enter", "leave") and self.take("scene")
            fact = replace(fact, other=Things((), "scene") if edge else self.given(self.things()))
        if verb == "hit" and fact.other == Things((), "?"):  # a collision has no direction, so one form serves
            fact = replace(fact, subject=fact.other, other=subject)
        if not timed:
            return fact
        return replace(fact, again=bool(verb in w.HAPPENINGS and self.take("again")), moment=self.moment())

    def contrast(self, test: Any = None, never: bool = False) -> Contrast:
        ask = test != "conserved" and self.take("when", "times", "count")
        contrast = Contrast(Query(ask, self.about(ask)) if ask else Query("measure", self.quantity()), test, never)
        if test == "conserved" or not self.take("than"):
            return contrast
        if amount := self.value():
            return replace(contrast, amount=amount)
        subject, moment = self.things(), self.moment()
        self.given(subject or moment)
        return replace(contrast, subject=subject, moment=moment)

    def quantity(self) -> Quantity:
        return Quantity(self.given(self.gauge()), self.things(), self.other(), self.moment())

    def peak(self) -> Quantity | None:
        if not (summary := self.take(*PEAKS)):
            return None
        return Quantity(replace(self.given(self.measure(w.VARYING)), summary=summary), self.things(), self.other())

    def gauge(self) -> Gauge | None:
        if not (summary := self.take(*w.SUMMARIES)):
            return self.measure(w.MEASURES)
        if summary == "relative":
            summary += " " + self.need("gain", "loss")
        return replace(self.given(self.measure(w.VARYING)), summary=summary)

    def measure(self, measures: Sequence[str]) -> Gauge | None:
        measure = self.take(*measures)
        return Gauge(measure, (measure in w.DIRECTED and self.take("x", "y")) or "") if measure else None

    def other(self) -> Things | None:
        return self.given(self.things()) if self.take("to") else None

    def value(self) -> str:
        return self.given(self.amount()) if self.take("value") else ""

    def moment(self) -> Moment | None:
        if not (relation := self.take("at", "before", "after")):
            return None
        with self.asking(False):
            return Moment(relation, self.time(), self.time() if relation == "after" and self.take("until") else None)

    def time(self, may_offset: bool = True) -> Time:
        found: Time | None
        if found := self.take("start", "end") or self.peak():
            return found
        ordinal = self.take(*w.ORDINALS)
        # Copied words are a number, unless a verb follows.
        words = "" if ordinal or self.words[self.position] == "other" else self.amount()
        subject = self.joined(words) if words else self.given(self.things())
        if event := self.predicate(subject, ordinal, w.HAPPENINGS, timed=False):
            return event
        self.given(words and len(subject.phrases) == 1)
        relation = may_offset and self.take("before", "after")
        return Offset(words, relation, self.time(may_offset=False)) if relation else words

    def setting(self, must_edit: bool) -> Setting:
        without = self.removed() if self.take("without") else None
        missed = without and without.quantifier not in ("each", "all") and self.predicate(without, None, ["hit"], False)
        remove = self.removed() if self.take("remove") else None
        changes = []
        while self.take("with"):
            changes.append(replace(self.change(), now=bool(self.take("now"))))
        setting = Setting(None if missed else without, remove, tuple(changes), missed=missed or None)
        self.given(setting.edited or not must_edit)
        if self.take("next"):
            return replace(setting, next=True, duration=self.take("second") or self.copied(w.IN_NUMBERS))
        return replace(setting, next=setting.acts_now)

    def change(self) -> Change:
        subject = self.things()
        quantity = self.need(*w.PROPERTIES, *w.COMPARISONS, *w.TREATMENTS)
        if quantity in ("moved", "turned"):
            amount, way = self.amount(), self.take(*w.WAYS)
            other = self.given(self.things()) if way in ("toward", "away") else None
            return Change(subject, quantity, amount, way=way, other=other)
        if quantity in w.TREATMENTS:
            return Change(subject, quantity)
        if quantity in w.COMPARISONS:
            return Change(subject, quantity, self.amount())
        if quantity in ("mass", "speed"):
            if self.take("same"):
                return Change(subject, quantity, degree="same", other=self.things())
            return Change(subject, quantity, self.given(self.take(*w.ORDINALS[3:-1]) or self.amount()))
        degree, amount = self.take("more", "less"), self.amount()
        self.given(degree or amount)
        return Change(subject, quantity, amount, degree=degree or "")

    def removed(self) -> Things:
        if quantifier := self.take("each", "all"):
            return replace(self.named() or Things(), quantifier=quantifier)
        return self.given(self.things())

    def things(self, must_ask: bool = False) -> Things | None:
        if must_ask and self.unasked:
            quantifier = self.need("?")
        else:
            quantifier = self.take("any", "all", "only", "other", "it", "they", *("?",) * self.unasked)
        self.unasked &= quantifier != "?"
        named = None if quantifier in ("it", "they") else self.named()
        if quantifier == "only":
            self.given(named)
        return replace(named or Things(), quantifier=quantifier) if quantifier else named

    def named(self) -> Things | None:
        if not self.in_deed and self.take("("):
            with self.asking(True):
                self.in_deed = True
                deed = self.fact(w.VERBS, must_ask=True)
            self.in_deed = not self.need(")")
            return Things(deed=deed)
        return self.joined(phrase) if (phrase := self.phrase()) else None

    def joined(self, first: str) -> Things:
        phrases, joint = [first], None
        while word := self.take(*((joint,) if joint else ("and", "or"))):
            joint = word
            phrases.append(self.given(self.phrase()))
        return Things(tuple(phrases), "", joint or "and")

    @contextmanager
    def asking(self, unasked: bool) -> Iterator[None]:
        """Within a part that has a `?` of its own, or none."""
        outer, self.unasked = self.unasked, unasked
        yield
        self.unasked = outer
