"""A place in a query's words, which remembers all that was looked for there."""

from collections.abc import Mapping, Sequence
from typing import Any

from physicsformer.core.errors import UserError
from physicsformer.query.language.words import IN_NUMBERS, LETTERS, RESERVED

# What may come next, beside keywords and letters: any word copied from the question, and the query's end.
COPY, END = "<copy>", "<end>"


class QueryError(UserError):
    """The text is not a query."""


class Cursor:
    def __init__(self, words: Sequence[str], phrases: Mapping[str, str]) -> None:
        self.words, self.phrases, self.position = [*words, END], phrases, 0
        self.expected: set[str] = set()

    def take(self, *words: str) -> Any:
        """The current word if it is one of `words`, and else None."""
        self.expected.update(words)
        if (word := self.words[self.position]) not in words:
            return None
        self.advance()
        return word

    def need(self, *words: str) -> Any:
        return self.given(self.take(*words))

    def given(self, part: Any) -> Any:
        if not part:
            raise self.error()
        return part

    def phrase(self) -> str:
        if letter := self.take(*LETTERS):
            return self.phrases.get(letter, letter)
        return self.copied()

    def amount(self) -> str:
        """A number in the user's words, with its unit. "Zero" may be written where the question only says "no"."""
        self.expected.add("zero")
        return self.copied(IN_NUMBERS)

    def copied(self, keywords: Sequence[str] = ()) -> str:
        """Words in brackets, or a run of those that are not the language's own. After its first, `keywords` are not."""
        word = self.words[self.position]
        if word.startswith("[") and (phrase := " ".join(word[1:-1].split())):
            self.advance()
            return phrase
        words: list[str] = []
        while True:
            self.expected.add(COPY)
            word = self.words[self.position]
            if word not in RESERVED and word not in (*LETTERS, END) and not word.startswith("["):
                self.advance()
            elif not (words and self.take(*keywords)):
                return " ".join(words)
            words.append(word)

    def finish(self) -> None:
        self.expected.add(END)
        if self.position < len(self.words) - 1:
            raise self.error()

    def advance(self) -> None:
        self.position += 1
        self.expected = set()

    def error(self) -> QueryError:
        word = self.words[self.position]
        options = sorted(self.expected - {*LETTERS, COPY, END}) + ["a [phrase] or a number"] * (COPY in self.expected)
        found = "it ends" if word == END else f"it has {word!r}"
        return QueryError(f"not a query: {found} where it needs {', '.join(options) or 'to end'}; see docs/queries.md")
