"""Questions that are a word or a phrase away from one that has a query."""

import re

from physicsformer.adapter.reader.wording.draft import STRAY_MARK, Draft, Example
from physicsformer.adapter.reader.wording.facts import OUTCOMES, event
from physicsformer.adapter.reader.wording.sources import RULES

TELLING = re.compile(rf"(?<![\w@])({'|'.join(RULES['telling'].split())})\b")
MEASURE = re.compile(r"(?<=the )(speed|velocity|mass|momentum|energy|acceleration|period|height|range|coefficient)\b")


def unanswerable(draft: Draft) -> Example:
    rule = draft.weighted(
        {"unseen_property": 22, "unseen_people": 13, "off_topic": 15, "beyond": 3, "stray_question": 47}
    )
    a, b = draft.slot("a").question, draft.slot("b").question
    draft.named = draft.pick([0, 0, 2])
    return Example(draft.say(f"<{rule}>", a=a, b=b, e=event(draft, OUTCOMES | {"start": 5})), "refuse")


def spoilt(draft: Draft, body: str, query: str) -> Example:
    """A word is swapped for a strange one, or more is said. The query then holds the rest, as far as it can."""
    if (telling := list(TELLING.finditer(body))) and draft.chance(0.25):
        word = draft.pick(telling)
        draft.world = draft.unit = ""
        return Example(f"{body[: word.start()]}{STRAY_MARK}*{body[word.end() :]}", "refuse")
    if (measure := MEASURE.search(body)) and draft.chance(0.5):
        adjective = draft.say("<stray_adjective>")
        if adjective not in ("@angular", "@rotational") or measure[0] not in ("speed", "velocity"):
            return Example(f"{body[: measure.start()]}{adjective} {body[measure.start() :]}", query)
    phrase = draft.say("<stray_phrase>")
    if (names := list(re.finditer(r"\b[A-F] ", f"{body} "))) and not phrase.startswith("if") and draft.chance(0.3):
        place = draft.pick(names).end()
        return Example(f"{body[:place]} {phrase} {body[place:]}", query)
    if phrase.startswith("if ") and draft.chance(0.25):
        draft.before.append(draft.say("[suppose|imagine|assume|say] {x} .", x=phrase.removeprefix("if ")))
    else:
        draft.add(phrase, front=0.25 * (" " in phrase))
    return Example(body, query)
