"""Questions that ask how many times and when, and what there is."""

from dataclasses import replace

from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.facts import EVENTS, event, moment
from physicsformer.adapter.reader.wording.selecting import ATTRIBUTES
from physicsformer.adapter.reader.wording.whether import MOSTLY_CLIP, in_clip, no_walls
from physicsformer.adapter.reader.wording.worlds import set_world

TIMES = """<how_often> {e:ask} | <how_often> {e:ask} | <how_often> {e:ask}
    | [<tell>|count|can you count] <how_often> {e} | <count> [the|] times [that|] {e} | {e} [,|] how many times
    | <how_often> [did|do] [we|you] see {e:bare}
    | [{e:ask} [twice|three times|exactly once|just once|once or twice]|{e} . how many times|{e:ask} , and [if so|]
      how many times]"""
PAIR_COUNTS = """how many <collisions> [were there|happened|occurred|are there|took place|were recorded|did we see|]
      <between> | <count> <collisions> <between> | <count> <collisions> <between>
    | how many <collisions> [did|do] {s} [and {o} have|have with {o}]
    | [what's|what is|give me|] the <collision> [count|tally|total] [<between>|for {s} [with|and|vs] {o}]
    | [add up|count|tally] [every|each] <collision> <between> [. what's the total|. how many|]
    | [of|among|out of] [all|] the <collisions> , how many [were <between>|involved [both|] {s} and {o}]
    | {s} [vs|and|versus|against|with] {o} [,|:|-] [how many <collisions>|number of <collisions>|<collision> count]
    | [watch|follow|consider|take|looking only at|focus on|just for] {s} and {o} [.|,] <how_often> [do|did] they
      <collide> | [how many|<count>] {s} [-|/|and] {o} <collisions> [were there|]
    | [<tell>|count] how many <collisions> [{s} had with {o}|{s} and {o} had|there were <between>]
    | how many [of the|] <collisions> [involve|involved|featured|paired] {s} [and|with] {o}"""
ALL_COUNTS = """how many <collisions> <among> [were there|happened|happen|occurred|are there|took place|were recorded
      |did we see|have there been|]
    | how many <collisions> [were there|happen|happened|occur|did we see|does <clip> <show>|do you count] <among>
    | <count> [all|all the|the||] <collisions> <among> | <count> <collisions> <among>
    | <how_often> [did|do|does] [<any_two> <collide>|[one|an|any] <thing> <strike> another|something <strike>
      something else] | [<count> times|<tell> how many times|can you count how many times] <any_two> <collide:ed>
    | [<any_two> <collide:ed> how many times|<how_often> was one <thing> <struck> by another]
    | [what's|what is|give me|] the [total|overall|] <collision> [count|tally|total] <among>
    | [add up|count|tally] [every|each] <collision> <among> [. what's the total|. what do you get|]
    | [<tell>|count] how many <collisions> <among> [there were|<happen:ed>|we saw|<clip> <show:s>]
    | [<collisions>|<collision> count|total <collisions>] <among> [,|:|-] [how many|]
    | [was|were] there [more than|at least|fewer than] [two|3|five] <collisions>
    | [every|each] time <any_two> <collide> [counts as one|, add one] . [what's the total|how many is that]
    | [counting|across|over|summing over] all pairs [of <things>|] , how many <collisions> [were there|does <clip>
      <show>]"""
WHEN = """<when> {ask} | <when> {ask} | <when> {ask} | <when> {ask} | <when> {ask} | <tell> <when> {said}
    | <name> the <time> [when|at which|that|] {said}
    | {said} [at what time|when|, but when|. when was that|at which second]
    | {said} . [when|when was that|at what time|when did that happen|how far in was that]
    | <when> [is|was] it that {said}
    | [what [was|is] the <time>|what did the clock [say|read|show]|how much time had [passed|elapsed]|how far in were
      we] when {said} | [timestamp|time|pinpoint|locate|mark] the [moment|instant|point] [when|that|] {said}
    | where [should|do] i [pause|stop|skip to in] <clip> to see when {said} | {ask} , and [if so|] when
    | how long [until|before|till] {said}
    | how [long|much time|many seconds] [passes|elapses|goes by|is it|did it take|] [from the start|] [until|before]
      {said}"""
WHEN_HIT = """[<name> the|the|] <time> of the {nth} <collision> <between>
    | [<name> the|] <time> of {nth} <collision> <between>
    | <when> [is|was|did] the {nth} <collision> <between> [<happen>||]
    | [find|locate|look for|take] the {nth} <collision> <between> . <when> [does it <happen>|is it|was it|was that]
    | [the|] {nth} <collision> <between> [,|:|-] [when|what time|at what time|timestamp]
    | the {nth} time {e} , what [did the clock [read|say|show]|time was it|was the <time>]
    | [what's|what is] the {nth} [time|moment] [in <clip>|] [that|at which|] {e}
    | [watch|follow|consider|take] {s} and {o} . <when> [do|did] they {adverb} <collide>"""


def how_often(draft: Draft) -> Example:
    set_world(draft, MOSTLY_CLIP | {"clip": 130})
    fact = event(draft, {"hit": 42, "collisions": 36, "bounce": 10, "hit_any": 9, "enter": 2, "reverse": 1})
    names = {"e": fact, "s": fact.subject.words, "o": fact.other.words}
    draft.tail = f"{draft.say('<in_all>') * draft.chance(0.5)} {draft.tail}"
    if fact.kind == "collisions":
        question = draft.say(ALL_COUNTS)
        no_walls(draft, 0.3)
    elif fact.kind == "hit_any" and draft.chance(0.6):
        question = draft.say(
            """how many <collisions> [did|does] {s} have | how many <collisions> [involved|involve] {s}
                | <count> <collisions> [involving|of|for] {s}""",
            **names,
        )
    else:
        question = draft.say(PAIR_COUNTS if fact.kind in ("hit", "bounce") and draft.chance(0.45) else TIMES, **names)
    more = moment(fact) if draft.chance(0.1) else ""
    in_clip(draft, 0 if more else 0.3)
    return Example(question, f"times {fact.query} {more}")


def when(draft: Draft) -> Example:
    set_world(draft, MOSTLY_CLIP | {"next": 8})
    fact = event(draft, EVENTS | {"hit": 90, "stop": 8, "start": 6, "collisions": 5})
    ordinal = draft.weighted({"": 28, "first": 55, "last": 11, "second": 5, "third": 1})
    nth, adverb = (draft.say(f"<{ordinal}_{form}>") if ordinal else "" for form in ("adjective", "before_verb"))
    if fact.kind == "collisions":
        ordinal = ordinal or "first"
        question = draft.say(
            "<when> [was|is|did] the {n} <collision> [<happen>|] | <time> of the {n} <collision>", n=nth or ordinal
        )
    elif fact.kind in ("hit", "bounce") and draft.chance(0.3):
        question = draft.say(WHEN_HIT, nth=nth, adverb=adverb, e=fact, s=fact.subject.words, o=fact.other.words)
    else:
        clause = fact.clause()
        if ordinal in ("first", "last") and draft.chance(0.7):
            clause = replace(clause, adverb=adverb.replace("finally", "last"))
        elif ordinal:
            ending = draft.say(
                "for the {n} time | the {n} time" + " | {o}" * (ordinal in ("first", "last")), n=nth, o=ordinal
            )
            clause = replace(clause, predicate=f"{clause.predicate} {ending}")
        forms = WHEN + " | how long [does|did|will] it take [for|for|] {to}" * 2 * (not clause.adverb)
        said = {"ask": clause.question(draft.tense), "said": clause.statement(draft.tense)}
        question = draft.say(forms, to=clause.nonfinite("", "to"), **said)
    in_clip(draft, 0.06)
    return Example(question, f"when {ordinal * (ordinal != 'first')} {fact.query}")


def looks(draft: Draft) -> Example:
    """What there is, and what it is like."""
    attribute = draft.weighted(ATTRIBUTES)
    forms = {
        "{k} ? A exist": "{looks} | {looks} | {looks}",
        "count ? exist": """how many <things> [are there|are <there>|do you see|can you see|] [<in_all>|<in_clip>]
            | <count> [the|] <things> <here>""",
        "count ? A exist": "how many A+ [are there|are <there>|do you see|] [<in_all>|<in_clip>] | <count> A+ <here>",
        "which ? exist": "[what|which] <things> [are there|are <there>|do you see] | <list> [all|] the <things> <here>",
        "which ? A exist": "[which <things> are|which are|<list>|<list> all] A+",
    }
    return draft.either(forms, k=attribute, looks=draft.say(f"<{attribute}_of>", x="A"))
