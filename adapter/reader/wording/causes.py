"""Questions about causes and effects, and about what to do."""

import re
from dataclasses import replace

from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.english import Clause
from physicsformer.adapter.reader.wording.facts import GAP, OUTCOMES, Fact, event, letter, span
from physicsformer.adapter.reader.wording.selecting import ASKED, select
from physicsformer.adapter.reader.wording.whether import in_clip, yes_or_no
from physicsformer.adapter.reader.wording.worlds import CHANGED, set_world

RELATIONS = {"cause": 26, "enable": 17, "prevent": 22, "needed": 25, "responsible": 10}
FALLS = {"bounce": 5, "enter": 5, "hit": 2}


def _past_or_present(draft: Draft) -> None:
    draft.tense = draft.pick(["past", "present"])


def whether_caused(draft: Draft) -> Example:
    _past_or_present(draft)
    relation, cause = draft.weighted(RELATIONS), letter(draft.fresh())
    effect = event(
        draft, OUTCOMES | ({"hit": 150} if relation == "needed" else {"bounce": 35, "enter": 40, "start": 4})
    )
    query = f"{relation} {effect.query}"
    if draft.chance(0.1):
        prior = event(draft, {"hit": 8, "appear": 2, "bounce": 1}, cause)
        prior = replace(prior, other=effect.subject) if prior.kind == "hit" and draft.chance(0.7) else prior
        question = yes_or_no(draft, Clause(prior.noun(), draft.say(f"<{relation}>", e=effect)))
        if relation == "cause" and draft.chance(0.3):
            question = draft.say("{e:ask} [because {c}|because of {c:noun}|as a result of {c:noun}]", e=effect, c=prior)
        return Example(question, f"whether {prior.query} {query}")
    if relation == "responsible" and draft.chance(0.25):
        return Example(draft.say("<fault>", c=cause.words, e=effect), f"whether {cause.query} {query}")
    if relation == "cause" and effect.kind in ("enter", "hit") and draft.chance(0.15):
        clause = Clause(cause.words, draft.say("<knock_into>", e=effect))
    elif relation in ("cause", "enable", "prevent") and draft.chance(0.3 if relation == "prevent" else 0.05):
        clause = Clause(effect.subject.words, draft.say(f"<{relation}_passive>", c=cause.words, e=effect))
    elif relation == "cause" and draft.chance(0.1):
        return Example(
            draft.say("{e:ask} [because of|thanks to|due to] {c}", e=effect, c=cause.words),
            f"whether {cause.query} {query}",
        )
    else:
        subject = draft.say("<presence>", c=cause.words) if relation in ("needed", "responsible") else cause.words
        if subject == cause.words and draft.chance(0.15):
            draft.before.append(draft.say("there is a {c} ,", c=subject))
            subject = "it"
        clause = Clause(subject, draft.say(f"<{relation}>", e=effect))
    in_clip(draft, 0.06)
    return Example(yes_or_no(draft, clause), f"whether {cause.query} {query}")


def was_needed(draft: Draft) -> Example:
    _past_or_present(draft)
    cause, effect = draft.fresh(), event(draft, OUTCOMES | {"hit": 200})
    forms = {
        "whether {c} needed {e:query}": "<was_needed>",
        "whether {n:query} without {c}": """{n:could have} without {c} [. is that true|, right|]
            | [without|but for] {c} , {n:would have} [, right|]
            | [without {c} ,|if {c} [were|had been] <gone> ,|[pretend|suppose] {c} never existed .|had {c} never
              been <there> ,] [would|does] {e:noun} [<vanish>|have <vanish:en>]
            | would {e:noun} [<vanish>|have failed to <happen>] [without {c}|if {c} [were|had been] <gone>]""",
    }
    return draft.either(forms, c=cause, e=effect, n=effect.denied())


def which_needed(draft: Draft) -> Example:
    draft.tense = draft.pick(["would", "present", "present"])
    effect = event(draft, {"hit": 1})
    if draft.chance(0.12):
        effect = event(draft, {"enter": 2, "bounce": 1})
    question = draft.say("<which_needed>", e=effect, n=effect.denied())
    if effect.kind != "hit" and f"and {effect.other.words}" in question:
        return which_needed(Draft(draft.rng))
    return Example(question, f"which ? needed {effect.query}")


def which_caused(draft: Draft) -> Example:
    _past_or_present(draft)
    if draft.chance(0.4):
        relation, effect = draft.weighted(RELATIONS | {"needed": 60}), event(draft, OUTCOMES)
        knocks = relation == "cause" and effect.kind in ("enter", "hit") and draft.chance(0.3)
        clause = Clause(GAP, draft.say("<knock_into>" if knocks else f"<{relation}>", e=effect))
        question, query = select(draft, clause, f"{GAP} {relation} {effect.query}", {"which": 9, "count": 1})
        # "What caused it?" asks for the whole chain of events, and "which object" for objects.
        bare = (
            relation in ("cause", "responsible")
            and not knocks
            and re.match(r"what (is|was|made|led|\w+ed|causes|makes) (?!the)", question)
        )
        return Example(question, f"why {effect.query}" if bare else query)
    relation, cause = draft.pick(["cause", "enable", "prevent"]), draft.fresh()
    effect = event(draft, FALLS, ASKED)
    if draft.chance(0.4 if relation == "prevent" else 0.05):
        clause = Clause(GAP, draft.say(f"<{relation}_passive>", c=cause, e=effect))
    else:
        verbs = {"cause": "[cause|trigger|stimulate] _ to {e:do}", "enable": "[enable|help|allow] _ to {e:do}"}
        clause = Clause(
            cause, draft.say(verbs.get(relation, "[prevent|keep|hold|block|hinder|stop] _ from {e:doing}"), e=effect)
        )
    return select(draft, clause, f"{cause} {relation} {effect.query}", {"count": 4, "which": 1})


def why(draft: Draft) -> Example:
    draft.tense = draft.pick(["past", "past", "past", "present"])
    fact = event(draft, OUTCOMES | {"start": 10, "stop": 6, "exit": 14})
    if draft.chance(0.22):
        set_world(draft, CHANGED | {"next": 20})
        fact = replace(fact, never=draft.chance(0.25))
        return Example(draft.say("why {e:ask} | why {e:ask} | [how come|explain why] {e}", e=fact), f"why {fact.query}")
    if draft.chance(0.15) and fact.kind not in ("start", "stop"):
        denied = fact.denied()
        why_not = """why {n:ask} | why {n:ask} | why didn't {e:s} {e:do} | [how come|explain why|<tell> why] {n}
            | what went wrong , why {n:ask}"""
        return Example(draft.say(why_not, n=denied, e=fact), f"why {denied.query}")
    forms = {"why {e:query}": "<why>", "not why {e:query}": "<why_not> | <why_not>"}
    if fact.kind == "start":
        forms = {
            "why {e:query}": """why {e:ask} | why [did|does] {e:s} move | why [is|was] {e:s} moving
                | how come {e:s} moved"""
        }
    elif fact.kind == "stop":
        forms["why {e:query}"] += " | what [stopped {e:s}|made {e:s} stop]"
    else:
        forms["why {e:query}"] += " | what [made {e:bare}|caused {e:to}]"
    return draft.either(forms, e=fact)


def effects(draft: Draft) -> Example:
    draft.tense = "past"
    if draft.chance(0.25):
        return Example(draft.say("<effects>", c="A"), "effects A")
    fact = event(draft, {"hit": 8, "bounce": 1, "appear": 1, "enter": 1})
    forms = {
        "effects {e:query}": """{asked} | {asked} | {asked} | {asked} | {asked} | what happened because {e}
            | {e} . what did that [cause|lead to]""",
        "not effects {e:query}": """[what|which of the following|which of these] [was not caused by|did not result
              from] {e:noun}""",
    }
    return draft.either(forms, e=fact, asked=draft.say("<effects>", c=fact.noun()))


def plan(draft: Draft) -> Example:
    draft.tense = "present"
    moved = draft.fresh()
    own = draft.chance(0.4)
    goal = event(
        draft, {"enter": 10, "hit": 8, "bounce": 2, "go_in": 7, "exit": 1, "fall": 1}, letter(moved) if own else None
    )
    goal = replace(goal, never=draft.chance(0.15))
    slots = {"m": moved, "g": goal, "aim": _aim(draft, goal, moved), "s": goal.subject.words}
    slots["bare_aim"] = _bare_aim(draft, goal)
    forms = {"plan push {m} so {g:query}": "<plan_push>"} | ({} if own else {"plan push so {g:query}": "<plan_any>"})
    if draft.chance(0.25):
        means = draft.pick(["faster", "faster", "slower", "heavier", "lighter"])
        forms = {f"plan {means} {{m}} so {{g:query}}": f"<plan_change> | <plan_{means}>"}
        slots["more"] = means
    elif draft.chance(0.2):
        goal = replace(event(draft, OUTCOMES | {"hit_any": 12}), never=draft.chance(0.6))
        return draft.either({"plan remove so {g:query}": "<plan_remove>"}, g=goal, aim=_aim(draft, goal, ""))
    question, query = draft.either(forms, **slots)
    if "push" in query and draft.chance(0.15):
        n, unit = span(draft)
        draft.add(draft.say("[within|in|in under|in the next] {n} {unit}", n=n, unit=unit), front=0.05)
        query += f" next {n} {unit}"
    return Example(question, query)


def _bare_aim(draft: Draft, goal: Fact) -> str:
    if goal.never and goal.kind in ("enter", "bounce") and draft.chance(0.5):
        return draft.say(
            "keep {g:s} {off} {g:o}", g=goal, off="out of" if goal.kind == "enter" else draft.say("off|away from")
        )
    if goal.never:
        return draft.say("[keep|stop|prevent] {e:from} | [avoid|prevent] {e:noun}", e=replace(goal, never=False))
    ways = {"enter": "[get|put|knock|send|sink|pot] {g:s} [into|in] {g:o}", "go_in": "[pot|sink|pocket] {g:s}"}
    return draft.say(ways.get(goal.kind, "make {g:bare} | get {g:to}"), g=goal)


def _aim(draft: Draft, goal: Fact, moved: str) -> str:
    """The goal, as "so that ..." or "to ..."."""
    forms = "so [that|that|] {g} | so [that|] {g} | [for|in order for] {g:to} | to {bare} | [to|in order to] {bare}"
    if goal.subject.query == moved:
        forms += (
            " | to {g:do} | to {g:do} | to {g:do} | so [that|] {own} | so [that|] {own} | [for it to|to make it] {g:do}"
        )
    own = Clause("it", goal.say(goal.kind), "not" if goal.never else "").statement("present")
    return draft.say(forms, g=goal, bare=_bare_aim(draft, goal), own=own)
