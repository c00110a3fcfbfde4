"""Whole training examples: a kind of question, in its world, as somebody might type it."""

import re
from collections.abc import Callable

import numpy as np

from physicsformer.adapter.reader.wording import accounts, causes, measures, selecting, whether
from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.names import unknown_object, unknown_place
from physicsformer.query.language.words import OBJECT_LETTERS, PLACE_LETTERS

Kind = Callable[[Draft], Example]

KINDS: dict[Kind, float] = {
    whether.happens: 21,
    whether.happens_to_them: 1.5,
    whether.any_collision: 1.8,
    whether.happens_to_several: 1.5,
    whether.happens_first: 0.5,
    whether.order: 3.3,
    whether.is_so: 3,
    whether.compares: 2,
    whether.choice: 1.5,
    selecting.which_events: 11,
    selecting.which_place: 0.5,
    selecting.who_first: 4.5,
    selecting.who_pushed: 1.5,
    selecting.which_states: 3.5,
    selecting.who_most: 2,
    accounts.partners: 5,
    measures.how_often: 4,
    measures.when: 3,
    measures.measure: 2.5,
    measures.looks: 0.8,
    causes.whether_caused: 4,
    causes.was_needed: 2.5,
    causes.which_needed: 3,
    causes.which_caused: 2.2,
    causes.why: 2,
    causes.effects: 0.8,
    causes.plan: 3,
    accounts.events: 3,
    accounts.plainly: 0.8,
    accounts.what_if: 0.8,
    accounts.describe: 0.4,
    accounts.unanswerable: 7,
}
CAPITAL = re.compile(r"\b[A-HXYZ]\b")
DROPPED = {"the", "a", "did", "does", "do", "is", "was", "that", "of", "are", "to", ",", "."}
PROTECTED = {"not", "now", "never", "no", "nor"}  # a slip in these makes another word, or another question


def write_example(rng: np.random.Generator, kinds: dict[Kind, float] = KINDS) -> Example:
    """A question as the reader sees it, with letters for the scene's phrases, and its query."""
    draft = Draft(rng)
    body, query = draft.weighted(kinds)(draft)
    query = f"{query} {draft.world}"
    question = _assemble(draft, body)
    question = _slips(draft, question, keep=query.split())
    return _with_letters(draft, *_with_unknown_names(draft, question, query))


def _assemble(draft: Draft, body: str) -> str:
    question = draft.in_world(body)
    names = CAPITAL.findall(question)
    if len(set(names)) == len(names) > 0 and not draft.before and " it " not in f"{question} " and draft.chance(0.07):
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
        words = [word.replace("'", "") if not CAPITAL.match(word) else word for word in words if word != ","]
    if draft.chance(0.1) and not CAPITAL.match(words[at := draft.pick(range(len(words)))]):
        filler = draft.say("<filler>")
        words.insert(at, "just" if filler == "*" and CAPITAL.match(words[at - 1]) else filler)  # not "A *": a name
    if draft.chance(0.06):
        at = draft.pick(range(len(words)))
        if words[at].isalpha() and words[at].islower() and len(words[at]) > 2 and words[at] not in (*keep, *PROTECTED):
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


def _with_unknown_names(draft: Draft, question: str, query: str) -> tuple[str, str]:
    def in_order(pair: re.Match[str]) -> str:
        return f"{pair[2]} hit ".join(sorted(pair.group(1, 3), key=question.find))

    query = re.sub(r"([A-H])( never|) ~ ([A-H])", in_order, query)
    for name in dict.fromkeys(CAPITAL.findall(question)):
        ignored = name not in query.split() and name in "XZ"  # "not counting the walls", on a table that has none
        if draft.chance(0.4 if ignored else 0.05 if name in PLACE_LETTERS else 0.045) and name not in "GH":
            phrase = unknown_place(draft, name).strip() if name in PLACE_LETTERS else unknown_object(draft, name)
            plural = "+" if phrase.endswith(name) else "s"
            first = phrase + "s" * (plural == "s" and bool(re.match(rf"[^{name}]*{name}\+", question)))
            article = "" if phrase.startswith(name) else draft.pick(["the ", "the ", "the ", ""])
            bare = r"(?<!\ba )(?<!\ban )(?<!any )(?<!\bno )(?<!the )"
            question = re.sub(rf"{bare}\b{name}\b", article + name, question)
            question = re.sub(rf"\b{name}\b(\+?)", lambda found: phrase + plural * len(found[1]), question)  # noqa: B023
            query = re.sub(rf"\b{name}\b", first, query)
    return question, query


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
