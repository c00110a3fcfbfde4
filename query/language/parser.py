"""The grammar of queries, as a parser that also says which words may come next."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from physicsformer.core.errors import UserError
from physicsformer.query.language.syntax import (
    ATTRIBUTES,
    COMPARISONS,
    HAPPENINGS,
    LETTERS,
    MEASURES,
    ORDINALS,
    RELATIONS,
    STATES,
    Causation,
    Change,
    Fact,
    Goal,
    Moment,
    Query,
    Setting,
    Things,
    Topic,
)

# What `next_words` gives beside keywords and letters: any word copied from the question, and the query's end.
COPY, END = "<copy>", "<end>"

SELECTING = ("which", "who", "count", *ATTRIBUTES)  # these take one `?`
ASKS = (
    "whether",
    *SELECTING,
    "times",
    "when",
    "why",
    "effects",
    "events",
    "changes",
    "describe",
    *MEASURES,
    "plan",
    "refuse",
)
VERBS = (*HAPPENINGS, *STATES, *COMPARISONS, "heaviest", "fastest", "least", "closest")
TRANSITIVE = ("hit", "enter", "leave", "push", "inside", "closest", *COMPARISONS)
PARTICLES = (
    "? any all each scene and or not never again at before after end to so heavy fast without remove with now next"
)
KEYWORDS = tuple(dict.fromkeys((*ASKS, *VERBS, *ORDINALS, *RELATIONS, *PARTICLES.split())))
IN_NUMBERS = ("second", "third", "and", "times")  # keywords that are plain words within "a second and a half"


class QueryError(UserError):
    """The text is not a query."""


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


class _Parser:
    """Recursive descent with one word of lookahead. `expected` gathers all that was looked for at the current word."""

    def __init__(self, words: Sequence[str], phrases: Mapping[str, str]) -> None:
        self.words, self.phrases, self.position = [*words, END], phrases, 0
        self.expected: set[str] = set()
        self.unasked = False  # whether a `?` is still to come

    def query(self) -> Query:
        negated = bool(self.take("not"))
        ask = self.need(*(("events", "why", "effects") if negated else ASKS))
        self.unasked = ask in SELECTING
        about = self.about(ask)
        setting = Setting() if ask in ("refuse", "describe") else self.setting(must_edit=ask == "changes")
        self.expected.add(END)
        if self.position < len(self.words) - 1:
            raise self.error()
        return Query(ask, about, setting, negated)

    def about(self, ask: str) -> Fact | Causation | Topic | Goal | None:
        if ask == "whether" or ask in SELECTING:
            return self.statement()
        if ask in ("times", "when", "why"):
            return self.fact(HAPPENINGS if ask != "why" else (*HAPPENINGS, "moving", "still"))
        if ask == "effects":
            ordinal, subject = self.take(*ORDINALS), self.things()
            return self.predicate(subject, ordinal, HAPPENINGS, needed=bool(ordinal)) or Topic(subject)
        if ask == "events":
            return Topic(
                ordinal=self.take(*ORDINALS), subject=self.optional_things(), moment=self.moment("before", "after")
            )
        if ask in MEASURES:
            subject = self.things()
            other = self.things() if ask in ("distance", "mass") and self.take("to") else None
            return Topic(subject, other, moment=None if ask == "mass" else self.moment("at", "before", "after"))
        if ask == "plan":
            means, moved = self.need("push", "remove", *COMPARISONS), self.optional_things()
            self.need("so")
            return Goal(means, moved, self.fact((*HAPPENINGS, *STATES)))
        return None

    def statement(self) -> Fact | Causation:
        ordinal, subject = self.take(*ORDINALS), self.things()
        fact = self.predicate(subject, ordinal, VERBS, needed=bool(ordinal))
        if relation := (self.take if fact and not self.unasked else self.need)(*RELATIONS):
            return Causation(fact or subject, relation, self.fact((*HAPPENINGS, "moving", "still"), must_ask=True))
        assert fact is not None
        return fact

    def fact(self, verbs: Sequence[str], must_ask: bool = False) -> Fact:
        ordinal = self.take(*ORDINALS)
        subject = self.things(must_ask)
        fact = self.predicate(subject, ordinal, verbs, needed=True)
        assert fact is not None
        return fact

    def predicate(
        self, subject: Things, ordinal: Any, verbs: Sequence[str], needed: bool, timed: bool = True
    ) -> Fact | None:
        """What follows a subject. An event that dates another is not `timed` itself."""
        never = bool(timed and self.take("never"))
        verb = (self.need if needed or never else self.take)(*verbs)
        if not verb:
            return None
        if verb == "least":
            verb += " " + self.need("heavy", "fast")
        other = None
        if verb in TRANSITIVE:
            other = Things((), "scene") if verb in ("enter", "leave") and self.take("scene") else self.things()
        fact = Fact(subject, verb, other, ordinal, never)
        if verb == "hit" and other == Things((), "?"):  # a collision has no direction, so one form serves
            fact = replace(fact, subject=other, other=subject)
        if not timed:
            return fact
        again = bool(verb in HAPPENINGS and self.take("again"))
        moment = self.moment("before", "after") if verb in HAPPENINGS else self.moment("at", "before", "after")
        return replace(fact, again=again, moment=moment)

    def moment(self, *relations: str) -> Moment | None:
        if not (relation := self.take(*relations)):
            return None
        if edge := self.take("start", "end"):
            return Moment(relation, edge)
        unasked, self.unasked = self.unasked, False
        ordinal = self.take(*ORDINALS)
        words = "" if ordinal else self.copied(IN_NUMBERS)
        subject = Things((words,)) if words else self.things()
        event = self.predicate(subject, ordinal, HAPPENINGS, needed=not words, timed=False)
        self.unasked = unasked
        return Moment(relation, event or words)

    def setting(self, must_edit: bool) -> Setting:
        without = self.removed() if self.take("without") else None
        remove = self.removed() if self.take("remove") else None
        changes = []
        while self.take("with"):
            subject, quantity = self.things(), self.need("mass", "speed", *COMPARISONS)
            amount = self.copied(IN_NUMBERS)
            if not amount and quantity not in COMPARISONS:
                raise self.error()
            changes.append(Change(subject, quantity, amount, bool(self.take("now"))))
        setting = Setting(without, remove, tuple(changes))
        if must_edit and not setting.edited:
            raise self.error()
        if self.take("next"):
            return replace(setting, next=True, duration=self.take("second") or self.copied(IN_NUMBERS))
        return replace(setting, next=setting.acts_now)

    def removed(self) -> Things:
        quantifier = self.take("each", "all")
        return self.named(quantifier) or self.bare(quantifier)

    def things(self, must_ask: bool = False) -> Things:
        quantifier = self.need("?") if must_ask and self.unasked else self.quantifier()
        self.unasked &= quantifier != "?"
        return self.named(quantifier) or self.bare(quantifier)

    def optional_things(self) -> Things | None:
        return self.named("")

    def quantifier(self) -> Any:
        return self.take("any", "all", *("?",) * self.unasked)

    def bare(self, quantifier: Any) -> Things:
        if not quantifier:
            raise self.error()
        return Things((), quantifier)

    def named(self, quantifier: Any) -> Things | None:
        if not (phrase := self.phrase()):
            return None
        phrases, joint = [phrase], None
        while word := self.take(*((joint,) if joint else ("and", "or"))):
            joint = word
            phrases.append(self.phrase())
            if not phrases[-1]:
                raise self.error()
        return Things(tuple(phrases), quantifier or "", joint or "and")

    def phrase(self) -> str:
        word = self.words[self.position]
        if word.startswith("[") and (phrase := " ".join(word[1:-1].split())):
            self.advance()
            return phrase
        if letter := self.take(*LETTERS):
            return self.phrases.get(letter, letter)
        return self.copied()

    def copied(self, keywords: Sequence[str] = ()) -> str:
        """A run of words that are not the language's own. After its first, `keywords` count as such."""
        words: list[str] = []
        while True:
            self.expected.add(COPY)
            word = self.words[self.position]
            if word not in (*KEYWORDS, *LETTERS, END) and not word.startswith("["):
                self.advance()
            elif not (words and self.take(*keywords)):
                return " ".join(words)
            words.append(word)

    def take(self, *words: str) -> Any:
        """The current word if it is one of `words`, and else None."""
        self.expected.update(words)
        if (word := self.words[self.position]) not in words:
            return None
        self.advance()
        return word

    def need(self, *words: str) -> Any:
        if word := self.take(*words):
            return word
        raise self.error()

    def advance(self) -> None:
        self.position += 1
        self.expected = set()

    def error(self) -> QueryError:
        word = self.words[self.position]
        options = sorted(self.expected - {*LETTERS, COPY, END}) + ["a [phrase] or a number"] * (COPY in self.expected)
        found = "it ends" if word == END else f"it has {word!r}"
        return QueryError(f"not a query: {found} where it needs {', '.join(options) or 'to end'}; see docs/queries.md")
