"""The world that a question is about: the clip, what comes next, or one that is changed."""

import re

from physicsformer.adapter.reader.wording.draft import Draft
from physicsformer.adapter.reader.wording.facts import number, span
from physicsformer.adapter.reader.wording.sources import TABLES

WORLDS = {"clip": 46, "next": 12, "without": 22, "remove": 8, "with": 15, "both": 1}
AS = {"heavier": "as heavy", "faster": "as fast", "quicker": "as quickly", "more": "as much"}
CHANGED = {"without": 22, "remove": 5, "with": 13, "both": 1}
LAWS_AND_PLACES = (
    "placing | placing | placing | placing | placing | placing | planet | friction | rough | aim | elastic | gravity"
)


def set_world(draft: Draft, worlds: dict[str, int] = WORLDS) -> None:
    """Chooses the draft's tense, and says the world before, in or after its question."""
    world = draft.weighted(worlds)
    if world == "clip":
        draft.tense = draft.weighted({"past": 65, "present": 29, "perfect": 6})
    elif world == "next":
        draft.world = f"next {future(draft, timed=draft.chance(0.6))}"
    elif world == "remove":
        draft.world = _remove_now(draft)
    elif world == "with" and draft.chance(0.12):
        draft.world = f"with {_change(draft, now=True)} now {_then(draft, 0.5)}"
    else:
        draft.tense = draft.weighted({"would": 35, "would have": 30, "present": 20, "will": 13, "could": 2})
        if world == "with" and draft.chance(0.42):
            draft.world = _for_any_question(draft)
            return
        parts = [_without(draft)] if world != "with" else []
        parts += [f"with {_change(draft)}"] if world != "without" else []
        draft.world = " ".join(parts)


def imagine(draft: Draft, name: str) -> str:
    """Says one of the worlds of worlds.ini or properties.ini, and returns its query."""
    if own := TABLES.get(f"property {name}"):
        draft.rules = own
        parts = {key: draft.mean(own[key]) for key in ("p", "more", "less")}
        words, query = draft.either(TABLES["scaled_world"] | {"with {p} {factor} ": own["also"]}, **parts)
        draft.rules = {}
        if name == "gravity" and "factor" in draft.slots:  # there, a bare number is the value
            query += " times"
            if draft.say("{factor} times") not in words:
                del draft.slots["factor"]
                return imagine(draft, name)
    else:
        words, query = draft.either(TABLES[f"{name}_world"])
    if words.startswith("if ") and " . " not in f"{words} ":
        _suppose(draft, words.removeprefix("if "))
    else:
        draft.add(words)
    return query


def _for_any_question(draft: Draft) -> str:
    """Its objects are others than the question's, unless the question goes on to name the last of them again."""
    query = imagine(draft, draft.say(LAWS_AND_PLACES))
    said = " ".join([*draft.before, draft.lead, draft.tail, *draft.after])
    draft.slots = {}
    draft.named -= draft.named == 1 and "A" in said and draft.chance(0.5)
    return query


def future(draft: Draft, timed: bool) -> str:
    """Returns for how long."""
    draft.tense = draft.weighted({"will": 62, "going": 14, "about": 3, "present": 17 * timed, "would": 4 * timed})
    if not timed:
        if draft.chance(0.4):
            draft.add(draft.say("<later>"), front=0.15)
        return ""
    if draft.chance(0.04):
        draft.add(draft.say("[in|within|over] the next second"))
        return "second"
    n, unit = span(draft)
    if draft.chance(0.22):
        draft.before.append(draft.say("<run_on>", n=n, unit=unit))
        draft.tail += " " + draft.say("<meanwhile>")
    else:
        draft.add(draft.say("<within>", n=n, unit=unit))
        if draft.chance(0.07):
            draft.before.append(draft.say("<clip_over>"))
    return f"{n} {unit}"


def _then(draft: Draft, timed: float) -> str:
    duration = future(draft, draft.chance(timed))
    return f"next {duration}" if duration else ""


def _removed(draft: Draft) -> tuple[str, str, int]:
    """The words, the query, and how many they are."""
    count = draft.weighted({1: 70, 2: 26, 3: 4})
    c, d, e = ([draft.fresh() for _ in range(count)] * 3)[:3]
    c = draft.pick("XY") if count == 1 and draft.chance(0.015) else c
    words = draft.say(("{c}", "<two>", "{c} [,|and] {d} [, and|and] {e}")[count - 1], c=c, d=d, e=e)
    return words, " and ".join((c, d, e)[:count]), count


def _without(draft: Draft) -> str:
    if draft.chance(0.07):
        quantifier = draft.pick(["each", "each", "all"])
        words = draft.say(f"<{quantifier}_other>")
        _suppose(draft, draft.say("{o} [is|are|were|was|had been] <gone> | [we|i|you] <remove>", o=words))
        return f"without {quantifier}"
    words, query, count = _removed(draft)
    when = draft.say("<from_start>") if draft.chance(0.25) else ""
    way = draft.weighted({"clause": 45, "phrase": 33, "sentence": 22, "pair": 40 * (count == 2)})
    if way == "pair":
        c, d = query.split(" and ")
        if draft.chance(0.55):
            _suppose(draft, draft.say("<two_absent> {when}", c=c, d=d, when=when))
        else:
            draft.add(draft.say("<without_two> {when}", c=c, d=d, when=when), front=0.5)
    elif way == "clause":
        _suppose(draft, draft.say("<absent> {when}", o=words, when=when))
    elif way == "phrase":
        draft.add(draft.say("<without> {when}", o=words, when=when), front=0.45)
    else:
        draft.before.append(draft.say("<rerun_without>", o=words, when=when))
    if draft.chance(0.02) and (when or way == "phrase"):
        query += f" next {future(draft, timed=True)}"
    return f"without {query}"


def _remove_now(draft: Draft) -> str:
    words, query, _ = _removed(draft)
    then = _then(draft, 0.65)
    if then and draft.chance(0.12):  # with a time to come, a removal is now even where the question does not say so
        _suppose(draft, draft.say("[i|we|you] <remove> | {o} is [removed|taken away]", o=words))
        return f"remove {query} {then}"
    way = draft.weighted({"clause": 55, "phrase": 15, "sentence": 30})
    if way == "clause":
        _suppose(draft, draft.say("<taken_now>", o=words), inverts=False)
    elif way == "phrase":
        draft.add(draft.say("<without_now>", o=words), front=0.5)
    else:
        draft.before.insert(0, draft.say("<take_now>", o=words))
    if not then and draft.chance(0.3):
        draft.tense = draft.pick(["present", "would"])
    return f"remove {query} {then}"


def _change(draft: Draft, now: bool = False) -> str:
    """An object with another mass or speed. Often the question is about that very object."""
    changed = draft.fresh()
    draft.named -= draft.chance(0.25)
    quantity, more, less = draft.pick([("mass", "heavier", "lighter"), ("speed", "faster", "slower")])
    kind = draft.weighted({"times": 55, "word": 18, "verb": 7, "more": 12, "less": 8})
    if kind in ("more", "less"):
        comparative = more if kind == "more" else less
        amount = draft.say("{n} % | {n} percent", n=draft.pick([5, 10, 20, 25, 30, 40, 50, 75])) * draft.chance(0.35)
        said = amount or draft.say("| | | a [bit|little|lot] | much | slightly")
        if kind == "less" and draft.chance(0.15):
            said = (amount := number(draft)) + " times"
        rule, query, slots = f"{comparative}_change", f"{comparative} {amount}", {"k": said}
    elif kind == "verb":
        verb, done = draft.pick([("double", "doubled"), ("triple", "tripled"), ("halve", "halved")])
        word = draft.pick([verb, done])
        text = "[we|i|you] {w} <of_o>" if word == verb else "<of_o> [is|were|was|had been|] {w} | [we|i] {w} <of_o>"
        _suppose(draft, draft.say(text.replace("of_o", f"{quantity}_of") + " <now>" * now, w=word, o=changed), False)
        return f"{changed} {quantity} {word}"
    else:
        amount = (
            number(draft) if kind == "times" else draft.say("twice|twice|half|half|[double|a third|a quarter|triple]")
        )
        said = draft.say("{n} [times|times|times|times|times|x]", n=amount) if kind == "times" else amount
        rule, query, slots = f"{quantity}_change", f"{quantity} {amount}", {"k": said, "n": amount}
    when = draft.say("<now>") if now else draft.say("<from_start>") * draft.chance(0.12)
    way = draft.weighted({"": 60, "_phrase": 18, "_order": 22})
    text = draft.say(f"<{rule}{way}> {when}", o=changed, **slots)
    if kind == "word":  # "half as heavy", but not "half heavier"
        text = re.sub(r"\b(heavier|faster|quicker|more)\b", lambda word: AS[word[0]], text)
    if way == "_order":
        draft.before.append(text + " .")
    elif way:
        draft.add(text, front=0.5)
    else:
        _suppose(draft, text)
    return f"{changed} {query}"


def _suppose(draft: Draft, clause: str, inverts: bool = True) -> None:
    """Puts a clause as a condition: "if ...", "had ...", or a sentence of its own."""
    auxiliary = next((word for word in (" had ", " were ") if word in clause), "")
    way = draft.weighted({"if": 56, "before": 28, "where": 9, "after": 3, "inverted": 45 * bool(auxiliary and inverts)})
    if way == "inverted":
        draft.add(auxiliary + clause.replace(auxiliary, " ", 1), front=0.7)
    elif way == "before":
        draft.before.append(draft.say("<suppose> {x} [.|.|,] | what if {x} [?|,]", x=clause))
    elif way == "after":
        draft.after.append(draft.say("[assume|suppose|say|i mean if|that is , if] {x}", x=clause))
    else:
        draft.add(draft.say(f"<{way}> {{x}}", x=clause), front=0.5)
