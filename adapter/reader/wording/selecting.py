"""Questions that ask for objects: which they are, how many, what they look like, or whether there are any."""

import re
from dataclasses import replace

from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.english import Clause
from physicsformer.adapter.reader.wording.facts import GAP, Fact, Name, event, letter, moment, place, state_moment
from physicsformer.adapter.reader.wording.whether import MOSTLY_CLIP, in_clip, no_walls
from physicsformer.adapter.reader.wording.worlds import set_world

ASKED = Name(GAP, GAP)
ATTRIBUTES = {"color": 5, "shape": 4, "material": 4, "size": 1}
_STRANDED = re.compile(rf" (with|by|into|from|to|against) {GAP}")


class Gapped:
    """A clause with a gap, as a question ("which objects did A hit") or a relative clause ("that A hit")."""

    def __init__(self, draft: Draft, clause: Clause) -> None:
        self.draft, self.clause, self.is_subject = draft, clause, clause.subject == GAP

    def direct(self, wh: str) -> str:
        draft, tense = self.draft, self.draft.tense
        if self.is_subject or f"{GAP}'s" in self.clause.predicate or draft.chance(0.1):
            return self.filled(wh)
        question = self.clause.question(tense)
        if (stranded := _STRANDED.search(question)) and draft.chance(0.15):
            return f"{stranded[1]} {wh} {question.replace(stranded[0], '')}"
        return f"{wh} {question.replace(GAP, '')}"

    def indirect(self, wh: str) -> str:
        return self.filled(wh) if self.is_subject else f"{wh} {self.filled('')}"

    def filled(self, words: str) -> str:
        clause = replace(self.clause, subject=words) if self.is_subject else self.clause
        return clause.statement(self.draft.tense).replace(GAP, words)

    def relative(self, noun: str, infinitive: float = 0.0) -> str:
        draft = self.draft
        if not self.is_subject:
            return f"{noun} {draft.say('that|||which')} {self.filled('')}"
        if draft.chance(infinitive) and draft.tense in ("past", "present"):
            return replace(self.clause, subject=noun).nonfinite("", "to")
        if draft.chance(0.15) and draft.tense in ("past", "present"):
            return replace(self.clause, subject=noun).nonfinite("ing").replace(" being ", " ")
        return self.filled(noun).replace(noun, f"{noun} {draft.say('that|that|that|which')}", 1)


def select(
    draft: Draft, clause: Clause, query: str, asks: dict[str, int], ordinal: str = "", noun: str = ""
) -> Example:
    """`query` has the gap too. `ordinal` is the word that the question uses, and `noun` a place that it asks for."""
    ask, gapped = draft.weighted(asks), Gapped(draft, clause)
    group = noun or "G" * draft.chance(0.3 if ask in ("count", "whether") else 0.12)
    one, many = (group, f"{group}+") if group else (draft.say("<thing>"), draft.say("<things>"))
    if ask == "who" or (ask == "which" and draft.chance(0.25)):
        question, group = _one(gapped, one, group, ordinal, ask == "who")
    elif ask == "which":
        question = _several(gapped, one, many, bool(group))
    elif ask == "count":
        question = _count(gapped, many, bool(group))
    elif ask == "whether":
        found = gapped.relative(draft.pick([many, many, one]))
        question = draft.say("[are|are|were|is] there [any|any|a] {x}", x=found)
        query = query if group else re.sub(rf"^{GAP} hit ([A-F])\b", r"\1 hit any", query)
        return Example(question, "whether " + query.replace(GAP, f"any {group}"))
    else:
        ask = draft.weighted(ATTRIBUTES)
        question = draft.say(f"<{ask}_of>", x=_the(gapped, one, ordinal))
    return Example(question, f"{ask} {query.replace(GAP, f'? {group}')}")


def _the(gapped: Gapped, noun: str, ordinal: str) -> str:
    draft = gapped.draft
    if ordinal and draft.chance(0.3):
        return "the " * (len(noun) > 1) + _with_adverb(gapped, ordinal).relative(noun)
    adjective = draft.say(f"<{ordinal}_adjective>") if ordinal else ""
    article = "the" * (len(noun + adjective) > 1)  # masking swallows one that stands just before a letter
    return f"{article} {adjective} {gapped.relative(noun, infinitive=0.45 if ordinal else 0.1)}"


def _with_adverb(gapped: Gapped, ordinal: str) -> Gapped:
    draft, clause = gapped.draft, gapped.clause
    if draft.chance(0.3):
        return Gapped(draft, replace(clause, adverb=draft.say(f"<{ordinal}_before_verb>")))
    return Gapped(draft, replace(clause, predicate=f"{clause.predicate} {draft.say(f'<{ordinal}_adverb>')}"))


def _one(gapped: Gapped, noun: str, group: str, ordinal: str, named: bool) -> tuple[str, str]:
    draft = gapped.draft
    if named and draft.chance(0.42 if ordinal else 0.25):
        forms = """<name> {x} | <name> {x} | <name> {x} | {x} [|is which one|was what|is|- which one]
            | which <thing> [is|was] {x}"""
        return draft.say(forms, x=_the(gapped, noun, ordinal).removeprefix("the" * draft.chance(0.12))), group
    wh = (
        f"which {noun}"
        if group
        else draft.say("[which|which|what] {n} | which {n} | what | [who|which|which of the <things>]", n=noun)
    )
    if ordinal and gapped.is_subject and draft.chance(0.25):
        rest = replace(gapped.clause, subject="").nonfinite("", "to")
        return draft.say(f"{{wh}} [was|is] [the|] <{ordinal}_adjective> [one|] {{x}}", wh=wh, x=rest), group
    gapped = _with_adverb(gapped, ordinal) if ordinal else gapped
    return (draft.say("<tell> {x}", x=gapped.indirect(wh)) if draft.chance(0.2) else gapped.direct(wh)), group


def _several(gapped: Gapped, one: str, many: str, grouped: bool) -> str:
    draft = gapped.draft
    if draft.chance(0.3):
        noun = draft.say(
            "[the|the|all the|all|those|the other|all of the] {many} | [every|each|every other|any] {one}",
            one=one,
            many=many,
        )
        noun = noun.replace("the G", "G") if grouped or draft.chance(0.9) else draft.say("everything|whatever")
        return draft.say(
            "<list> {x} | <list> {x} | <list> {x} | [what are|what were|which are|what is the set of|] {x}",
            x=gapped.relative(noun),
        )
    wh = draft.say("[which|which|what] [other|||] {n} | which of {n}" if grouped else "<which_things>", n=many)
    if draft.chance(0.07):
        draft.lead += draft.say(" [of|among|out of] [all|] the [other|] <things> [on the table|in the scene|] ,")
    return draft.say("<tell> {x}", x=gapped.indirect(wh)) if draft.chance(0.18) else gapped.direct(wh)


def _count(gapped: Gapped, many: str, grouped: bool) -> str:
    draft = gapped.draft
    draft.tail = f"{draft.say('<in_all>') * draft.chance(0.4)} {draft.tail}"
    if draft.chance(0.3):
        found = gapped.relative(many if grouped else draft.say("[|||distinct|different|the|the] {n}", n=many))
        return draft.say("<count> {x} | <count> {x} | <count> {x} | <tally>", x=found)
    wh = draft.say(
        "how many [|||of|other] {n}"
        if grouped
        else "how many [{n}|{n}|{n}|{n}|of the {n}|of them||[different|other] {n}]",
        n=many,
    )
    return (
        draft.say("[<tell>|<tell>|count|can you count] {x}", x=gapped.indirect(wh))
        if draft.chance(0.2)
        else gapped.direct(wh)
    )


def _gapped_event(draft: Draft, kinds: dict[str, int]) -> Fact:
    fact = event(draft, kinds, ASKED)
    if fact.kind == "hit" and draft.chance(0.62):
        return replace(fact, subject=fact.other, other=ASKED)
    return fact


def which_events(draft: Draft) -> Example:
    set_world(draft, {"clip": 62, "next": 7, "without": 24, "remove": 3, "with": 4})
    kinds = {
        "hit": 50,
        "enter": 22,
        "bounce": 12,
        "hit_any": 5,
        "appear": 5,
        "exit": 5,
        "stop": 2,
        "start": 1,
        "go_in": 7,
        "fall": 10,
        "topple": 1,
        "leave": 1,
    }
    fact = _gapped_event(draft, kinds)
    fact = replace(fact, never=draft.chance(0.33 if fact.kind in ("hit", "hit_any") and not draft.world else 0.08))
    more = moment(fact) if draft.chance(0.1 if fact.kind == "hit" or draft.world else 0.25) else ""
    in_clip(draft, 0 if more else 0.25)
    no_walls(draft, 0.06 * (fact.kind == "hit"))
    asks = (
        {"which": 75, "count": 14, "attribute": 5, "whether": 2}
        if fact.kind == "hit"
        else {"which": 28 if fact.kind not in ("fall", "go_in") else 300, "count": 58, "attribute": 6, "whether": 8}
    )
    if fact.never:
        asks["whether"] = 0
    return select(draft, fact.clause(True), f"{fact.query} {more}", asks)


def which_place(draft: Draft) -> Example:
    set_world(draft, MOSTLY_CLIP)
    kind, word = draft.pick([("enter", "Y"), ("bounce", "X")])
    fact, ordinal = Fact(draft, kind, letter(draft.fresh()), ASKED), draft.pick(["", "", "first", "last"])
    return select(
        draft,
        fact.clause(True),
        f"{ordinal} {fact.query}",
        {"who": 1} if ordinal else {"which": 5, "count": 1},
        ordinal,
        word,
    )


def who_first(draft: Draft) -> Example:
    set_world(draft, MOSTLY_CLIP | {"next": 6})
    fact = _gapped_event(draft, {"hit": 66, "appear": 10, "enter": 8, "bounce": 6, "exit": 4, "stop": 4, "start": 2})
    ordinal = draft.weighted({"first": 44, "last": 42, "second": 11, "third": 3})
    if draft.chance(0.1):
        a, b = draft.fresh(), draft.fresh()
        asked = _with_adverb(Gapped(draft, fact.clause(True)), ordinal).direct(draft.say("which|which one|who|what"))
        question = draft.say("{x} [,|:|-] {a} or {b} | [of|between|out of] {a} and {b} , {x}", x=asked, a=a, b=b)
        return Example(question, f"who {ordinal} {fact.query.replace(GAP, f'? {a} or {b}')}")
    if fact.kind == "hit" and fact.other == ASKED and draft.chance(0.05):
        a, b = draft.fresh(), draft.fresh()
        either = _with_adverb(Gapped(draft, replace(fact, other=letter(f"{a} or {b}")).clause(True)), ordinal)
        return Example(either.clause.question(draft.tense), f"who {ordinal} ? {a} or {b} hit {fact.subject.query}")
    if draft.world.startswith("next") and draft.chance(0.4):
        found = Gapped(draft, fact.clause(True)).relative(draft.say("<thing>"))
        return Example(draft.say("<name> the next {x}", x=found), f"who first {fact.query.replace(GAP, '?')}")
    in_clip(draft, 0.15)
    no_walls(draft, 0.06 * (fact.kind == "hit"))
    return select(draft, fact.clause(True), f"{ordinal} {fact.query}", {"who": 70, "attribute": 30}, ordinal)


def who_pushed(draft: Draft) -> Example:
    draft.tense = draft.pick(["past", "past", "past", "present"])
    a = letter(draft.fresh())
    if draft.chance(0.1):
        return select(
            draft, Fact(draft, "push", a, ASKED).clause(True), f"{a.query} push {GAP}", {"which": 4, "count": 1}
        )
    if draft.chance(0.12):
        draft.before.append(
            draft.say(
                "{a} [was|started|began|sat] [at rest|still|stationary|motionless] [at first|initially|] .", a=a.words
            )
        )
        a = Name("it", a.query)
    return select(
        draft, Fact(draft, "push", ASKED, a).clause(True), f"{GAP} push {a.query}", {"who": 12, "attribute": 1}
    )


def which_states(draft: Draft) -> Example:
    set_world(draft, MOSTLY_CLIP | {"clip": 150})
    if not draft.world:
        draft.tense = draft.pick(["present", "present", "past"])
    kind = draft.weighted({"moving": 11, "still": 7, "inside": 1})
    fact, more = Fact(draft, kind, ASKED, place(draft, "Y")), state_moment(draft)
    if kind != "inside" and draft.chance(0.33):
        group = "G" * draft.chance(0.6)
        one, many = (group, "G+") if group else (draft.say("<thing>"), draft.say("<things>"))
        attribute, word = draft.weighted(ATTRIBUTES), draft.say(f"<{kind}_word>").replace("in motion", "moving")
        forms = {
            "count ? {g} {k} {m}": "how many {w} {many} [are|were] there | <count> {w} {many}",
            "whether any {g} {k} {m}": "[are|were] there any {w} {many} | any {w} {many}",
            "which ? {g} {k} {m}": "<list> the {w} {many}",
            "{a} ? {g} {k} {m}": "{looks} | {looks} | {looks}",
        }
        looks = draft.say(f"<{attribute}_of>", x=f"the {word} {one}")
        return draft.either(forms, g=group, k=kind, m=more, w=word, many=many, a=attribute, looks=looks)
    clause = fact.clause(True)
    if kind != "inside" and draft.chance(0.12):
        clause = replace(
            replace(fact, kind="moving" if kind == "still" else "still").clause(True),
            negation=draft.pick(["not", "n't"]),
        )
        if not more and kind == "moving":
            clause = fact.clause(True)
    elif kind == "still" and not more and draft.chance(0.3):
        clause = Clause(GAP, draft.say("move|budge|move at all"), "never")
    elif kind == "moving" and more == "at end" and draft.chance(0.35):
        clause = replace(clause, adverb="still")
    elif kind != "inside" and draft.chance(0.05):
        contrast = draft.say(
            "[rather than|as opposed to|and not|instead of] " + ("<still_word>" if kind == "moving" else "moving")
        )
        clause = replace(clause, predicate=f"{clause.predicate} {contrast}")
    return select(draft, clause, f"{fact.query} {more}", {"which": 58, "count": 24, "attribute": 15, "whether": 3})


def who_most(draft: Draft) -> Example:
    draft.tense = draft.pick(["present", "present", "past"])
    verbs = {
        "fastest": "fastest",
        "slowest": "least fast",
        "heaviest": "heaviest",
        "lightest": "least heavy",
        "closest": "closest",
    }
    kind = draft.weighted({"fastest": 10, "slowest": 2, "heaviest": 3, "lightest": 2, "closest": 2})
    other = draft.pick(["Y", "X", draft.fresh()]) * (kind == "closest")
    if kind == "closest" and draft.chance(0.4):
        return select(
            draft,
            Clause(GAP, draft.say("[end up|finish|stop] [closest|nearest] to {o}", o=other)),
            f"{GAP} closest {other} at end",
            {"who": 1},
        )
    more = "" if kind in ("heaviest", "lightest") else state_moment(draft, none=0.25)
    if kind != "closest" and draft.chance(0.2):
        a, b = draft.fresh(), draft.fresh()
        of_two = """[which|which one|who|what] <{k}_of_two> [,|:|-|] {{a}} or {{b}}
            | [of|between] {{a}} and {{b}} , which <{k}_of_two> | is {{a}} or {{b}} <{k}_word>"""
        return Example(draft.say(of_two.format(k=kind), a=a, b=b), f"who ? {a} or {b} {verbs[kind]} {more}")
    if kind != "closest" and draft.chance(0.2):
        attribute, group = draft.weighted(ATTRIBUTES), "G" * draft.chance(0.2)
        named = f"{draft.pick(['the', 'the', ''])} {kind} {group or draft.say('<thing>')}"
        forms = {"who ? {g} {v} {m}": "<name> {x} | <name> {x} | {x}", "{a} ? {g} {v} {m}": f"<{attribute}_of>"}
        return draft.either(forms, g=group, v=verbs[kind], m=more, a=attribute, x=named)
    clause = Clause(GAP, draft.say(f"<{kind}>", o=other))
    return select(draft, clause, f"{GAP} {verbs[kind]} {other} {more}", {"who": 12, "attribute": 1})
