"""Questions on what can be measured, and on how two such numbers compare.

A section of measures/ has these keys, of which only the first two are needed:

query, weight       what it asks, and how often
head, noun, ask     its wordings: a bare noun, whole noun phrases, and whole questions
aside               what may be said beside it, and changes nothing
more, less, ...     predicates that compare it; also `most` and `least`
unit                its kind of unit
when, worlds        the tables of its moments, and the worlds that it may be taken in
imagined, future    how often it is asked of such a world, and of the future. `tense` fixes the tense
"""

import re

from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.english import Clause
from physicsformer.adapter.reader.wording.sources import MEASURES, TABLES, Section
from physicsformer.adapter.reader.wording.worlds import imagine, set_world
from physicsformer.data.grammars import alternatives
from physicsformer.query.language.words import DIRECTED, VARYING

WEIGHTS = {name: float(family["weight"]) ** 0.75 for name, family in MEASURES.items()}
GAUGES = {name: found[1] for name, each in MEASURES.items() if (found := re.fullmatch(r"([a-z ]+) {a}", each["query"]))}
OWN_COMPARISONS = ("speed", "mass", "velocity", "where")  # the first two have verbs for it, and the others no order
# The rules `is`, `be`, `does` and `go`, in each tense.
AUXILIARIES = {
    "present": {"is": "is", "be": "", "does": "does"},
    "past": {"is": "was", "be": "", "does": "did"},
    "will": {"is": "will", "be": "be", "does": "will"},
    "would": {"is": "would", "be": "be", "does": "would"},
    "would have": {"is": "would", "be": "have been", "does": "would", "go": "have [moved|gone|travelled]"},
}


def measured(draft: Draft) -> Example:
    name = draft.weighted(WEIGHTS)
    family = MEASURES[name]
    draft.tense = family.get("tense") or draft.weighted({"present": 3, "past": 1})
    if "worlds" in family and draft.chance(float(family.get("imagined", 0.1))):
        _world(draft, family)
    elif draft.chance(float(family.get("future", 0))):
        draft.tense = "will"
    world_tail, draft.tail = draft.tail, ""
    moment = _moment(draft, family)
    _use(draft, family)
    question, query = _asked(draft, name, moment)
    if "future" in family and not draft.world and re.search(r"\bwill\b|going to", question):
        draft.world = "next"
    if " . " in question and draft.chance(0.6):  # "Resolve the velocity at 2 s. What is ...?"
        question, draft.tail = question.replace(" . ", f" {draft.tail} . ", 1), ""
    draft.tail += f" {world_tail}"
    if "aside" in family and draft.chance(0.3):
        _aside(draft, draft.say("<aside>"))
    if draft.chance(0.1):
        _aside(draft, draft.say("<method>"))
    question = _with_unit(draft, family, question)
    if draft.slots.get("a") == ("A", "A") and " . " not in question and not draft.before and draft.chance(0.07):
        draft.before.append(draft.say("<setting_up> .", a="A"))
        question = (
            re.sub(r"\bA('s)?", lambda name: "its" if name[1] else "it", question) if draft.chance(0.7) else question
        )
    return Example(re.sub(r"\bdoes(?= \w and \w\b)", "do", question), query)


def _world(draft: Draft, family: Section) -> None:
    if (world := draft.say(family["worlds"])) == "any_world":
        set_world(draft, {"without": 4, "with": 8, "remove": 1})
    else:
        draft.world = imagine(draft, world)
    draft.tense = draft.weighted({"would": 55, "would have": 8, "present": 30, "will": 7})


def _use(draft: Draft, family: Section) -> None:
    draft.rules = family | AUXILIARIES.get(draft.tense, AUXILIARIES["will"])
    if "unit" in family:
        draft.rules["u"] = f"<{family['unit']}_unit>"
    del draft.rules["query"]


def _moment(draft: Draft, family: Section) -> str:
    table = draft.say(family.get("when", ""))
    if not table or "next" in draft.world:
        return ""
    if table == "at_time" and not draft.world and draft.chance(0.08):
        draft.tense = "will"
        if draft.chance(0.7):
            draft.add(
                draft.say("in {secs} | in {secs} | {secs} [from now|after <clip> ends|later] | in another {secs}")
            )
            draft.world = draft.mean("next {secs}")
            return ""
    words, query = draft.slot(table)
    draft.add(words, front=0.22)
    return query


def _asked(draft: Draft, name: str, moment: str) -> Example:
    family, gauge = MEASURES[name], GAUGES.get(name, "")
    query = f"{draft.mean(family['query'])} {moment}" if "head" in family and gauge in VARYING else ""
    if query and gauge not in ("speed", "velocity", "where", "height") and draft.chance(0.14):
        table = "along" if gauge in DIRECTED and draft.chance(0.35) else "" if moment else "summary"
        if table:
            draft.rules["head"], query = draft.either(TABLES[table], g=gauge)
            return Example(draft.say("<asked_noun>", x=draft.say("<of_head>")), f"{query} {moment}")
    if gauge in ("speed", "height") and not moment and draft.chance(0.4):
        draft.rules["head"], query = draft.either(TABLES["summary"], g=gauge)
        return Example(draft.say("<asked_noun>", x=draft.say("<of_head>")), query)
    if draft.chance(0.45) if "ask" in family and ("head" in family or "noun" in family) else "ask" in family:
        question = draft.say("<ask>")
    else:
        question = draft.say("<asked_noun>", x=_noun(draft, family))
        if (draft.world or draft.tense == "will") and draft.chance(0.15):
            question = draft.say("<predict> {x}", x=_noun(draft, family))
    return Example(question, f"{draft.mean(family['query'])} {moment}")


def _noun(draft: Draft, family: Section) -> str:
    nouns = len(alternatives(family["noun"])) if "noun" in family else 0
    noun = draft.say("<of_head>" if "head" in family and draft.chance(4 / (4 + nouns)) else "<noun>")
    if noun.startswith("the ") and draft.chance(0.12):
        return draft.say("the [new|new|<plain_adjective>] " if draft.world else "the <plain_adjective>") + noun[3:]
    return noun.removeprefix("the ") if draft.chance(0.1) else noun


def _aside(draft: Draft, words: str) -> None:
    if draft.chance(0.2) and not words.endswith("."):
        draft.after.append(words)
    else:
        draft.add(words)


def _with_unit(draft: Draft, family: Section, question: str) -> str:
    if "unit" in family and "u" not in draft.slots and draft.chance(0.33):
        verb, _, rest = question.partition(" the ")
        if rest and " " not in verb and draft.chance(0.25):
            question = draft.say("{v} , in {u} , the {r}", v=verb, r=rest)
        elif draft.chance(0.08):
            draft.lead += draft.say(" in {u} ,")
        else:
            draft.tail += " " + draft.say("<with_unit>")
    draft.unit = draft.mean("unit {u}") if "u" in draft.slots else ""
    return question


def compared(draft: Draft) -> Example:
    """A measure of two objects, or the most of all."""
    own = {name: WEIGHTS[name] ** 0.5 * (1 + 2 * ("more" in MEASURES[name])) for name in GAUGES}
    name = draft.weighted(
        {name: weight for name, weight in own.items() if GAUGES[name].split()[0] not in OWN_COMPARISONS}
    )
    family = MEASURES[name]
    draft.tense = draft.pick(["present", "past"])
    idioms = _idioms(draft, family, draft.tense)
    table = TABLES["in_other_words"] if idioms and draft.chance(0.7) else TABLES["between_objects"]
    if table is TABLES["between_objects"] and "head" not in family:
        return compared(draft)
    usable = {query: said for query, said in table.items() if set(re.findall(r"\w+_(?:ask|said)", said)) <= set(idioms)}
    moment = ""
    if when := draft.say(family.get("when", "").replace("at_hit", "at_edge").replace("at_bounce", "")):
        words, moment = draft.slot(when if when in ("at_time", "at_edge") else "at_edge")
        draft.add(words, front=0.25)
    _use(draft, family)
    return draft.either(usable or TABLES["between_objects"], g=GAUGES[name], m=moment, **idioms)


def across_worlds(draft: Draft) -> Example:
    """A measure in another world, beside the real one."""
    if draft.chance(0.12):
        draft.world = imagine(draft, draft.say("planet|planet|friction|launch|heavier"))
        return draft.either(TABLES["timing"])
    named = [name for name, family in MEASURES.items() if "worlds" in family and "head" in family]
    family = MEASURES[draft.weighted({name: WEIGHTS[name] for name in named if "where" not in MEASURES[name]["query"]})]
    _world(draft, family)
    _use(draft, family)
    noun = draft.say("the <head> of {a} | the <head> of {a} | {a}'s <head> | the <head>")
    idioms = {
        "more_ask": draft.say("would {x} be <larger>", x=noun),
        "less_ask": draft.say("would {x} be <lesser>", x=noun),
    }
    idioms |= _idioms(
        draft, family, "would", draft.say("{a} | {a} | it | each swing" if "period" in family["query"] else "{a}")
    )
    return draft.either(TABLES["between_worlds"], q=draft.mean(family["query"]), x=noun, **idioms)


def _idioms(draft: Draft, family: Section, tense: str, subject: str = "") -> dict[str, str]:
    idioms = {}
    for degree in ("more", "less", "most", "least"):
        if degree in family:
            predicate = draft.say(family[degree])
            idioms[f"{degree}_ask"] = Clause(subject or draft.say("{a}"), predicate).question(tense)
            idioms[f"{degree}_said"] = Clause("", predicate).statement(tense)
    return idioms


def conserved(draft: Draft) -> Example:
    example = draft.either(TABLES["conservation"])
    if draft.chance(0.18):
        draft.add(draft.say("<within_error>"), front=0.5)
    return example


def contrasted(draft: Draft) -> Example:
    return draft.either(TABLES["other_contrasts"])
