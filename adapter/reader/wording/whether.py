"""Questions that are answered yes or no, and choices."""

import re
from dataclasses import replace

from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.english import Clause
from physicsformer.adapter.reader.wording.facts import EVENTS, Fact, Name, event, letter, moment, place, state_moment
from physicsformer.adapter.reader.wording.worlds import set_world

MOSTLY_CLIP = {"clip": 85, "next": 3, "without": 9, "with": 3}


def yes_or_no(draft: Draft, clause: Clause) -> str:
    """A direct question, a statement to confirm, or a note in few words."""
    way = draft.weighted(
        {"direct": 58, "statement": 27, "seen": 7, "terse": 4, "tag": 2, "expected": 9 * ("next" in draft.world)}
    )
    if way == "direct":
        # "Didn't A hit B?" asks whether it did, so a denial keeps its "not" apart.
        question = replace(clause, negation="not" if clause.negation == "n't" else clause.negation).question(
            draft.tense
        )
        return draft.in_world(question) + " " + draft.say(", yes or no | or not") if draft.chance(0.04) else question
    if way == "statement":
        return draft.say("<whether>", x=draft.in_world(clause.statement(draft.tense)))
    if way == "seen":
        seen = draft.say("[we|you|i] / [see|observe|witness|get] | <clip> / <show>").split(" / ")
        return f"{Clause(seen[0], seen[1]).question(draft.tense)} {clause.nonfinite(draft.pick(['', 'ing']))}"
    if way == "expected":
        return draft.say(
            "<expected>",
            s=clause.subject,
            to=replace(clause, subject="").nonfinite("", "to"),
            x=clause.statement("will"),
        )
    if way == "tag" and not clause.negation:
        if draft.chance(0.4) and draft.tense == "past":
            return replace(clause, negation="n't").question(draft.tense)
        auxiliary = replace(clause, negation="n't").question(draft.tense).split()[0]
        return f"{draft.in_world(clause.statement(draft.tense))} , {auxiliary} {draft.pick(['it', 'they'])}"
    if draft.chance(0.3) and draft.world.strip() != "next":
        return draft.say(
            "{x} [|, yes or no|- did it happen|, does it happen]" if not draft.world else "{x}",
            x=clause.nonfinite(draft.pick(["", "ing"])),
        )
    return clause.statement("will" if draft.world.strip() == "next" else draft.pick([draft.tense, "present"]))


def in_clip(draft: Draft, probability: float = 0.35) -> None:
    if not draft.world and draft.chance(probability):
        draft.add(draft.say("<in_clip>"), front=0.25)


def no_walls(draft: Draft, probability: float = 0.12) -> None:
    if draft.chance(probability):
        if draft.chance(0.3):
            draft.before.append(draft.say("<no_walls> ."))
        else:
            draft.add(draft.say("<no_walls>"), front=0.5)


def happens(draft: Draft) -> Example:
    set_world(draft)
    kinds = EVENTS | {"collisions": 3} | ({"hit": 90, "enter": 42, "fall": 20, "go_in": 7} if draft.world else {})
    fact = replace(event(draft, kinds, plain=False), never=draft.chance(0.08))
    fact = replace(fact, never=False) if fact.kind == "collisions" else fact
    clause, more = fact.clause(), ""
    if draft.chance(0.05 if draft.world else 0.17) or (fact.kind == "collisions" and draft.chance(0.5)):
        more = moment(fact)
    elif fact.kind in ("hit", "bounce") and not fact.never and draft.chance(0.04):
        draft.tail = draft.say("again|more than once|a second time|[multiple|several] times|repeatedly") + draft.tail
        more = "again"
    else:
        in_clip(draft)
    if not fact.never and draft.chance(0.14):
        clause = replace(
            clause, adverb=draft.say("still|still|[ever|also|even]" if draft.world else "ever|ever|[already|actually]")
        )
    if fact.kind == "hit_any":
        no_walls(draft, 0.2)
    if fact.kind == "push" and clause.predicate.startswith(("cause", "make")):  # which may be through others
        return happens(draft.cleared())
    return Example(yes_or_no(draft, clause), f"whether {fact.query} {more}")


def happens_to_them(draft: Draft) -> Example:
    """The objects or the event come first, and the question refers back to them."""
    set_world(draft, {"clip": 3, "next": 1, "without": 4, "remove": 1, "with": 2})
    fact = event(draft, {"hit": 6, "enter": 2, "bounce": 1})
    names = {"e": fact, "n": fact.denied(), "s": fact.subject.words, "o": fact.other.words}
    if draft.world and "next" not in draft.world and "remove" not in draft.world and draft.chance(0.6):
        setup = draft.say("[in <clip>|in reality|we saw that|i know|as it was ,|||] {e:past} .", **names)
        it, happens = draft.say("[that|this|it] / <happen> | [that|this|it] / [be the case|be true]").split(" / ")
        clause = Clause(it, happens, adverb="still")
    elif fact.kind == "hit" and draft.chance(0.6):
        setup = draft.say("<two_in_view>", **names)
        clause = Clause("they", draft.say("<collide>"))
    else:
        setup = draft.say("<heading_for>", **names)
        clause = Clause(
            "it",
            draft.say(
                "<strike> it | [connect|make contact|hit]"
                if fact.kind != "enter"
                else "[go|get] in | make it [in|there] | enter [it|]"
            ),
        )
    draft.before.insert(0, setup)
    return Example(yes_or_no(draft, clause), f"whether {fact.query}")


def any_collision(draft: Draft) -> Example:
    """Collisions in notes with no verb, within a group, or with any of several."""
    set_world(draft)
    a, b, group = draft.fresh(), draft.fresh(), Clause(draft.say("<among_group>"), draft.say("<collide>"))
    forms = {
        "whether {s} ~ {o}": "<fragment>",
        "whether any hit any": """any [<collisions>|more <collisions>] <among>
            | [is there|] anything [left|else|] [that will|to] collide""",
        "whether any G hit any G": "{ask} | {ask} | {ask}",
    }
    if not draft.world:
        forms |= {"whether {s} hit any": "<any_of_them>", "whether {s} hit X": "<any_wall>"}
    question, query = draft.either(forms, s=a, o=b, ask=group.question(draft.tense))
    if not draft.world and re.search("more|left|will", question):
        return Example(question, f"{query} next")
    in_clip(draft)
    return Example(question, query)


def happens_to_several(draft: Draft) -> Example:
    set_world(draft)
    a, b = draft.fresh(), draft.fresh()
    forms = {
        "any": "anything | something | any <thing> | any of the <things> | [anyone|at least one <thing>|some <thing>]",
        "all": "everything | every <thing> | all [of|] the <things> | they all",
        f"{a} and {b}": "both {a} and {b} | {a} and {b} both",
    }
    several = Name(*draft.either(forms, a=a, b=b))
    fact = event(
        draft,
        {"bounce": 3, "enter": 5, "exit": 2, "appear": 1, "stop": 1, "hit": 3 * (several.query != "any")},
        several,
    )
    if several.query == "all" and fact.kind == "stop":
        return Example(yes_or_no(draft, fact.clause(True)), "whether all still at end")
    if fact.kind == "hit" and draft.chance(0.6):
        other = draft.say("[both|] {a} and {b}", a=a, b=b) if several.query != "all" else draft.say("<all_other>")
        fact = replace(fact, subject=fact.other, other=Name(other, several.query))
    in_clip(draft, 0.2)
    return Example(yes_or_no(draft, fact.clause(True)), f"whether {fact.query}")


def happens_first(draft: Draft) -> Example:
    set_world(draft, MOSTLY_CLIP)
    a, b, n = draft.fresh(), draft.fresh(), draft.pick(["first", "first", "last", "second"])
    forms = {
        "whether {n} {a} hit {b}": """[was|is] {b} the {n} <thing> [[that|] {a} <strike:ed>|to <strike> {a}]
            | [did|does] {a} <strike> {b} {n} | [was|is] {a}'s {n} <collision> with {b}""",
        "whether {n} {a} enter Y": "[was|is] {a} the {n} [<thing>|] to <enter>",
    }
    return draft.either(forms, a=a, b=b, n=n, o="Y")


def order(draft: Draft) -> Example:
    """Two events, in wordings that do not just join them with "before" or "after"."""
    draft.tense = draft.pick(["past", "past", "present"])
    first, second = (event(draft, {"hit": 20, "bounce": 2, "enter": 2, "stop": 1, "hit_any": 1}) for _ in range(2))
    if first.kind == second.kind == "hit" and draft.chance(0.35):
        shared = draft.pick([first.subject, first.other])
        second = draft.pick([replace(second, subject=shared), replace(second, other=shared)])
    if first.kind == second.kind == "hit" and draft.chance(0.3):
        names = {"a": first.subject.words, "b": first.other.words, "c": second.subject.words, "d": second.other.words}
        relation = draft.pick(["before", "before", "after"])
        question = draft.say(f"<pair_{relation}_pair>", **names)
        return Example(question, f"whether {first.query} {relation} {second.query}")
    if draft.chance(0.06):
        other = replace(first, subject=letter(draft.fresh()))
        which = "{e:ask} before or after {f}" + " | {e:ask} before or after {f:s} [did|]" * (first.kind != "hit")
        return Example(draft.say(which, e=first, f=other), f"whether {first.query} before {other.query}")
    forms = {"whether {e:query} before {f:query}": "<e_before_f>", "whether {e:query} after {f:query}": "<e_after_f>"}
    return draft.either(forms, e=first, f=second)


def is_so(draft: Draft) -> Example:
    set_world(draft, MOSTLY_CLIP)
    kind, name = draft.weighted({"moving": 4, "still": 6, "inside": 1}), letter(draft.fresh())
    if not draft.world and draft.chance(0.25):
        forms = {
            "whether {s} still at start": "<starts_still>",
            "whether {s} moving at start": "<starts_moving>",
            "whether {s} moving at end": "[is|was] {s} still <moving_word> [<at_end>|] | does {s} end <clip> in motion",
            "whether {s} still at end": "[has|had] {s} [stopped|come to rest] <at_end>",
            "whether {s} inside Y at end": """[did|does] {s} [stop|come to rest|finish|settle] [in|inside] Y
                | {s} stops in Y""",
            "whether {s} moving": "[did|does] {s} [ever|] [move|budge] [at all|]",
            "whether any still": """[did|does] [anything|any <thing>] [stay|remain] [still|put] [the whole time
                  |throughout|]""",
            "whether {s} still": "[did|does] {s} [stay|remain] [still|put] [the whole time|]",
        }
        return draft.either(forms, s=name.words)
    if draft.chance(0.2):
        forms = {
            "any": "anything | any <thing>",
            "all": "everything | all the <things>",
            "any G": "any [G|G+] | any of G+",
        }
        name = Name(*draft.either(forms))
    fact = Fact(draft, kind, name, place(draft, "Y"))
    more, clause = state_moment(draft, none=0.12), fact.clause(True)
    if kind != "inside" and len(name.query) == 1 and draft.chance(0.1):
        clause = replace(replace(fact, kind="moving" if kind == "still" else "still").clause(True), negation="not")
    return Example(yes_or_no(draft, clause), f"whether {fact.query} {more}")


def compares(draft: Draft) -> Example:
    draft.tense = draft.pick(["present", "present", "past"])
    a, b = draft.fresh(), draft.fresh()
    verb = draft.weighted({"heavier": 10, "lighter": 4, "faster": 3, "slower": 2})
    more = state_moment(draft, none=0.5) if verb in ("faster", "slower") else ""
    if verb in ("heavier", "lighter") and draft.chance(0.45):
        forms = {"whether {a} heavier {b}": "<a_heavier>", "whether {a} lighter {b}": "<a_lighter>"}
        return draft.either(forms, a=a, b=b)
    return Example(yes_or_no(draft, Clause(a, draft.say(f"<{verb}>", o=b))), f"whether {a} {verb} {b} {more}")


def choice(draft: Draft) -> Example:
    draft.tense = "present"
    if draft.chance(0.25):
        forms = """the [presence|presence|existence] of A | A['s|] [presence|being there]
            | [is|was] there [a|an|any] A <here> | are there [any|] A+ <here> | [is|was] A <there>
            | do you see [a|any] A"""
        return Example(draft.say(forms), "whether A exist")
    fact = event(draft, {"hit": 10, "appear": 5, "exit": 2, "enter": 2, "bounce": 2})
    fact = replace(fact, never=draft.chance(0.1))
    return Example(draft.say("{e} | {e} | {e:noun} | {e:noun}", e=fact), f"whether {fact.query}")
