"""Enough English to put a clause into any tense, as a statement or a question."""

import re
from dataclasses import dataclass
from typing import Literal

Negation = Literal["", "not", "n't", "never"]

# A verb, its past, and its participle where that differs.
_IRREGULAR = """be was been, have had, do did done, go went gone, get got, hit hit, set set, put put, cut cut, let let,
    make made, come came come, run ran run, strike struck, meet met, slide slid, fall fell fallen, take took taken,
    give gave given, see saw seen, show showed shown, find found, leave left, lead led, keep kept, hold held, send sent,
    begin began begun, catch caught, sink sank sunk, fly flew flown, sit sat, stand stood, lie lay lain, bring brought,
    undergo underwent undergone, drive drove driven, lose lost, spin spun, feel felt, shoot shot, throw threw thrown,
    creep crept, wind wound, speed sped, quit quit, break broke broken, become became become, think thought"""
IRREGULAR = {forms[0]: (forms[1], forms[-1]) for forms in map(str.split, _IRREGULAR.split(","))}

# Each tense's auxiliary for one thing and for several, what follows it, and the form of the verb.
TENSES = {
    "past": ("did", "did", "", ""),
    "present": ("does", "do", "", ""),
    "perfect": ("has", "have", "", "en"),
    "had": ("had", "had", "", "en"),
    "will": ("will", "will", "", ""),
    "going": ("is", "are", "going to", ""),
    "about": ("is", "are", "about to", ""),
    "would": ("would", "would", "", ""),
    "would have": ("would", "would", "have", "en"),
    "could": ("could", "could", "", ""),
    "could have": ("could", "could", "have", "en"),
}
BE = {"past": ("was", "were"), "present": ("is", "are")}
PLURAL = re.compile(r"^\S+ and \S+$|^(we|you|i|they|both .*|all .*|how many.*)$|(?<!')[s+]$")


def inflect(phrase: str, form: str) -> str:
    """`phrase` with its first word in the form `s`, `ed`, `en` (the participle) or `ing`."""
    verb, space, rest = phrase.partition(" ")
    short = re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|occur|propel|begin|omit|permit|quit", verb)
    stem = verb + verb[-1] if short else verb if verb in ("be", "see") else verb.removesuffix("e")
    if form == "s":
        ending = "es" if re.search("(s|sh|ch|x|o)$", verb) else "s"
        verb = {"be": "is", "have": "has"}.get(verb) or re.sub("(?<=[^aeo])ys$", "ies", verb + ending)
    elif form == "ing":
        verb = "lying" if verb == "lie" else stem + "ing"
    elif form:
        verb = IRREGULAR[verb][form == "en"] if verb in IRREGULAR else re.sub("(?<=[^aeo])y$", "i", stem) + "ed"
    return verb + space + rest


@dataclass(frozen=True)
class Clause:
    subject: str
    predicate: str  # it starts with a bare verb: "be hit by B"
    negation: Negation = ""
    adverb: str = ""

    def statement(self, tense: str) -> str:
        simple = tense in BE and not self.predicate.startswith("be ")
        if simple and self.negation in ("", "never"):
            form = "ed" if tense == "past" else "" if PLURAL.search(self.subject) else "s"
            return f"{self.subject} {self.adverb} {self.negation} {inflect(self.predicate, form)}"
        return " ".join([self.subject, *self._parts(tense)])

    def question(self, tense: str) -> str:
        auxiliary, rest = self._parts(tense)
        return f"{auxiliary} {self.subject} {rest}"

    def nonfinite(self, form: str, before: str = "") -> str:
        """As in "A hitting B" or, with "to" `before` the verb, "A to hit B"."""
        negation = self.negation.replace("n't", "not")
        return f"{self.subject} {negation} {before} {inflect(self.predicate, form)}"

    def _parts(self, tense: str) -> tuple[str, str]:
        plural = bool(PLURAL.search(self.subject))
        *auxiliaries, link, form = TENSES[tense]
        auxiliary, rest = auxiliaries[plural], f"{link} {self.adverb} {inflect(self.predicate, form)}"
        if tense in BE and self.predicate.startswith("be "):
            auxiliary, rest = BE[tense][plural], f"{self.adverb} {self.predicate[3:]}"
        if self.negation == "n't":
            return "won't" if auxiliary == "will" else f"{auxiliary}n't", rest
        return auxiliary, f"{self.negation} {rest}"
