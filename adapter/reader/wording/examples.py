"""Whole training examples: a kind of question, in its world, as somebody might type it."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache

import numpy as np

from physicsformer.adapter.reader.wording import (
    accounts,
    brief,
    causes,
    counting,
    near_misses,
    quantities,
    selecting,
    whether,
)
from physicsformer.adapter.reader.wording.draft import OPENS_MARK, Draft, Example
from physicsformer.adapter.reader.wording.names import CAPITAL, renamed
from physicsformer.adapter.reader.wording.sources import MEASURES, RULES, TABLES
from physicsformer.query.language.words import IN_NUMBERS, KEYWORDS, OBJECT_LETTERS, PLACE_LETTERS

Kind = Callable[[Draft], Example]

KINDS: dict[Kind, float] = {
    whether.happens: 21,
    whether.happens_to_them: 1.3,
    whether.any_collision: 1.6,
    whether.happens_to_several: 1.2,
    whether.happens_first: 0.5,
    whether.order: 3,
    whether.is_so: 2.8,
    whether.compares: 2,
    whether.choice: 1.3,
    selecting.which_events: 11,
    selecting.which_place: 0.5,
    selecting.who_first: 4.2,
    selecting.who_pushed: 1.4,
    selecting.which_states: 3.2,
    selecting.who_most: 2,
    accounts.partners: 5,
    counting.how_often: 3.6,
    counting.when: 3,
    counting.looks: 0.6,
    causes.whether_caused: 4,
    causes.was_needed: 2.5,
    causes.which_needed: 2.6,
    causes.which_caused: 2.2,
    causes.why: 2,
    causes.effects: 0.6,
    causes.plan: 2.5,
    accounts.events: 3.2,
    accounts.plainly: 0.5,
    accounts.changes: 0.5,
    accounts.describe: 0.3,
    quantities.measured: 56,
    quantities.compared: 3.6,
    quantities.across_worlds: 2,
    quantities.conserved: 3.6,
    quantities.contrasted: 1.6,
    brief.plain: 30,
    brief.plain_what_if: 20,
    brief.follow_up: 4,
    brief.what_if: 1.5,
    brief.terse: 1.3,
    brief.terse_future: 1.3,
    brief.with_pronouns: 2.6,
    near_misses.unanswerable: 11,
}
SPOILT, DOUBLED = 0.075, 0.025  # the shares that are made near misses, and that have a second question
ASKING = re.compile(r"(what|which|who|when|where|why|how|did|does|do|is|was|will|would|find|give)\b(?! if)[^.?:]*$")
DROPPED = {"the", "a", "did", "does", "do", "is", "was", "that", "of", "are", "to", ",", "."}
PROTECTED = {"not", "now", "never", "no", "nor"}  # a slip in these makes another word, or another question


def write_example(rng: np.random.Generator, kinds: dict[Kind, float] = KINDS) -> Example:
    """A question as the reader sees it, with letters for the scene's phrases, and its query."""
    draft = Draft(rng)
    if kinds is KINDS and draft.chance(DOUBLED):
        return _with_letters(draft, _two_questions(draft), "")
    body, query = draft.weighted(kinds)(draft)
    draft.rules = {}
    if kinds is KINDS and query != "refuse" and draft.chance(SPOILT):
        body, query = near_misses.spoilt(draft, body, query)
    query = f"{query} {draft.world} {draft.unit}"
    copied = [word for word in query.split() if word not in KEYWORDS or word in IN_NUMBERS[:3] or word == "times"]
    question = _slips(draft, _assemble(draft, body), keep=copied)
    return _with_letters(draft, *renamed(draft, question.replace("\N{BROKEN BAR}", "|"), query))


@cache
def vocabulary() -> list[str]:
    """The grammar's words, the commonest first. Its files have them all, but for inflections, which a sample shows."""
    rng = np.random.default_rng(0)
    drafts = [Draft(rng) for _ in range(2000)]
    said = [draft.in_world(draft.weighted(KINDS)(draft).question) for draft in drafts]
    written = [rule for section in (RULES, *TABLES.values(), *MEASURES.values()) for rule in section.values()]
    text = re.sub(r"<\S+>|{\S+}", " ", " ".join(said + written))
    return [word for word, _ in Counter(re.findall(r"\b[a-z]{3,}\b", text)).most_common()]


def _two_questions(draft: Draft) -> str:
    """It has no query: the reader marks where the second opens, and then reads each alone."""

    def plain(may_follow: bool) -> str:
        while True:
            question, query = write_example(draft.rng, dict(KINDS))
            whole = ASKING.match(question) and not query.startswith(("refuse", "and")) and len(question.split()) < 15
            if whole or (may_follow and query.startswith("and") and not query.startswith(("and when", "and times"))):
                return question

    first, second = plain(may_follow=False), plain(may_follow=True)
    joint = draft.say("? ^ | ? ^ | ? ^ and | , ^ and | ^ and | ? ^ also , | ; ^")
    joint = joint.removesuffix(" and") if second.startswith("and") else joint
    return f"{first} {joint.replace('^', OPENS_MARK)} {second}"


def _assemble(draft: Draft, body: str) -> str:
    question = draft.in_world(body)
    names = CAPITAL.findall(question)
    if len(set(names)) == len(names) > 0 and not draft.before and " it " not in f"{question} " and draft.chance(0.06):
        # "Watch A. Did it hit B?"
        question, moved = re.subn(
            rf"(?<!\ba )(?<!and )(?<!or )(?<!no )\b{names[0]}\b(?!\+|'s| and| or| ,? ?[A-H])",
            "it",
            question,
            count=int(names[0] in "ABCDEF") or -1,
        )
        draft.before += [draft.say("<watch>", o=names[0])] * moved
    elif len(set(names)) < len(names) and draft.chance(0.3):
        twice = next(name for name in names if names.count(name) > 1)
        question = re.sub(rf"(\b{twice}\b[^A-H]*)\b{twice}\b(?!\+|'s| and)", r"\1it", question, count=1)
    opening = [draft.say("<preface>")] * draft.chance(0.1)
    closing = [draft.say("[,|?|] <closing>")] * draft.chance(0.04)
    return " ".join([*opening, *draft.before, question, *(f"? {each}" for each in draft.after), *closing])


def _slips(draft: Draft, question: str, keep: list[str]) -> str:
    """Words left out, put in and misspelt."""
    words = question.split()
    if draft.chance(0.08):
        words = [word for word in words if word not in DROPPED or word in keep or draft.chance(0.4)] or words
    if draft.chance(0.15):
        words = [
            word if word.partition("'")[0] in keep or CAPITAL.match(word) else word.replace("'", "") for word in words
        ]
        words = [word for word in words if word != ","]
    if draft.chance(0.06) and not CAPITAL.match(words[at := draft.pick(range(len(words)))]) and words[at] not in keep:
        words.insert(at, draft.say("<filler>"))
    plain = [k for k, word in enumerate(words) if re.fullmatch("[a-z]{4,}", word) and word not in (*keep, *PROTECTED)]
    if plain and draft.chance(0.1):
        at = max(draft.pick(plain), draft.pick(plain), key=lambda k: len(words[k]))
        words[at] = misspelt(draft, words[at])
        if len(words[at]) > 6 and draft.chance(0.25):
            words[at] = misspelt(draft, words[at])
    text = " ".join(words)
    if draft.chance(0.1):
        text = re.sub(
            r"\b(would|could) have\b", r"\1've", text.replace("what is", "what's").replace(" is not", " isn't")
        )
    return text if "a" in keep else re.sub(r"\ba (?=[aeio])", "an ", text)


def misspelt(draft: Draft, word: str) -> str:
    at = draft.pick(range(1, len(word)))
    head, tail = word[:at], word[at:]
    other = draft.pick("aeioustrnl")
    return draft.pick(
        [head + tail[1:], head + tail[0] + tail, head[:-1] + tail[0] + head[-1] + tail[1:], head + other + tail[1:]]
    )


def _with_letters(draft: Draft, question: str, query: str) -> Example:
    """Objects' letters go by the order in which the question names them.

    X is a fixed body and Y a region, as masking has them. Now and then they change places: a basket is both.
    """
    named = [name for name in dict.fromkeys(CAPITAL.findall(question)) if name not in PLACE_LETTERS]
    letters = dict(zip(named, OBJECT_LETTERS * 2, strict=False))
    swapped = draft.chance(0.05) and "Z" not in question
    letters |= dict(zip("XYZ", "YXZ" if swapped else "XYZ" if "X" in question else "ZYX", strict=True))
    return Example(
        *(" ".join(CAPITAL.sub(lambda name: letters.get(name[0], "!"), text).split()) for text in (question, query))
    )
