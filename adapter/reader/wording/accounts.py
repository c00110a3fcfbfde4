"""Questions that ask for an account of what happens, and those that must be refused."""

from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.english import Clause
from physicsformer.adapter.reader.wording.facts import OUTCOMES, Fact, Name, event, moment
from physicsformer.adapter.reader.wording.whether import in_clip
from physicsformer.adapter.reader.wording.worlds import CHANGED, set_world

WHAT = """what | what | what | which event | which of the following
    | [which of these|what events|which events|which collisions]"""


def events(draft: Draft) -> Example:
    set_world(draft, {"clip": 30, "next": 18, "without": 38, "remove": 6, "with": 8})
    denied = bool(draft.world) and draft.chance(0.25)
    what = Clause(
        draft.say(WHAT), draft.say("happen|happen|happen|<happen>"), draft.pick(["not", "not", "n't"]) if denied else ""
    )
    asked = what.statement(draft.tense)
    if denied:
        return Example(asked, "not events")
    a = draft.fresh()
    if draft.chance(0.2):
        forms = """{x} to {a} | {x} to {a} | {do}
            | [describe|tell me about|summarize|trace] [the [path|motion|journey] of {a}|what {a} does]"""
        do = "what " + Clause(a, "do").question(draft.tense)
        return Example(draft.say(forms, x=Clause("what", "happen").statement(draft.tense), a=a, do=do), f"events {a}")
    if not draft.world and draft.chance(0.3):
        return Example(asked, f"events {moment(Fact(draft, 'collisions', Name('', 'any')))}")
    if draft.chance(0.15 if draft.world else 0.4):
        ordinal = draft.pick(["first", "first", "last", "last", "second"])
        forms = """{x} {n} | [what|which] [is|was|will be] the {n} [<collision>|collision|event|thing to happen]
            | which [two <things>|pair] [collided|collide|hit] {n}"""
        if draft.world.startswith("next") and draft.chance(0.3):
            return Example(
                draft.say("[what is|what's|what will be|when is|predict] the next [collision|event]"), "events first"
            )
        return Example(draft.say(forms, x=asked, n=ordinal), f"events {ordinal}")
    if draft.chance(0.25):
        forms = """<tell> {x}
            | [<list>|describe|summarize|walk me through] [the events|all the collisions|the collisions|what happens
              |everything that happens] | [give me a|] [timeline|play-by-play|recap|summary] [of events|]
            | how [does|would|will] it [play out|go|unfold|end] | [tell me|what is|give me] the [whole|] story
            | [who <strike:s> [who|whom]|what <strike:ed> what|which [pairs|pairs of <things>] <collide>]"""
        asked = draft.say(forms + " | predict what happens" * draft.world.startswith("next"), x=asked)
    in_clip(draft, 0.2)
    return Example(asked, "events")


def plainly(draft: Draft) -> Example:
    """The shortest ways to ask, which the wider rules seldom write."""
    forms = {
        "events next": """[and|so|] what [happens|comes|will happen|is going to happen] [next|now|after this|then]
            | [and|] then what | what next""",
        "events": "what happened | what [happens|went on] [here|]",
        "whether A hit B": "[what happened|did anything happen] between A and B",
        "whether A never leave X": "[does|did] A [stay|remain] on X",
        "who ? push A": "[what|who|which <thing>] [knocked|pushed|shoved] A [off|off of|down from] X",
    }
    return draft.either(forms)


def what_if(draft: Draft) -> Example:
    """A changed world, with nothing more asked than what comes of it."""
    set_world(draft, CHANGED)
    forms = """what [changes|would change|will change|would have changed|is different|would be different|would go
          differently|differs] | what difference [would|does] it make
        | how would [things|the outcome|<clip>|it] [change|differ|be different]
        | [would|does|will] anything [change|be different] | would it [matter|make a difference]
        | would [the result|the outcome|things] be [the same|different]"""
    if draft.chance(0.4):
        said = " ".join([*draft.before, draft.lead, draft.tail, *draft.after]).strip(" ,.?")
        if said.startswith(("if ", "what if ", "without ", "with ", "suppose ", "imagine ")):
            draft.before, draft.after, draft.lead, draft.tail = [], [], "", ""
            opening = "what" if said.startswith("if ") else draft.say("what about|and|") * said.startswith("with")
            return Example(f"{opening} {said}", "events")
    if draft.chance(0.1):
        draft.before, draft.after, draft.lead, draft.tail, draft.world = [], [], "", "", "without A"
        return draft.either(
            {
                "events": """what if [no|there was no|there were no|we remove|i removed] A
                    | what if A [wasn't there|is gone]""",
                "changes": "[what difference does A make|does A matter|what role does A play]",
            }
        )
    return Example(draft.say(forms), "changes")


def describe(draft: Draft) -> Example:
    forms = """describe [the scene|the scene|<clip>|this|it|it for me|what you see|the setup|the table|everything]
        | [what do you see|what am i looking at|what is this] | [what is|what's] [in|going on in] [the scene|<clip>]
        | [give me|can i have|] [a description|an overview] [of the scene|of <clip>|]
        | [tell me about|summarize|explain|can you describe] [the scene|this scene|<clip>] | describe
        | what's going on [here|]
        | [how long is <clip>|how many frames are there|what kind of scene is this|show me the scene]"""
    return Example(draft.say(forms), "describe")


def unanswerable(draft: Draft) -> Example:
    rule = draft.weighted({"unseen_property": 42, "unseen_people": 24, "off_topic": 27, "beyond": 7})
    a, b = draft.fresh(), draft.fresh()
    draft.named = draft.pick([0, 0, 2])
    return Example(draft.say(f"<{rule}>", a=a, b=b, e=event(draft, OUTCOMES | {"start": 5})), "refuse")


def partners(draft: Draft) -> Example:
    """What an object hit, in wordings that are no plain clause with a gap."""
    set_world(draft, {"clip": 9, "without": 1})
    a, ordinal = draft.fresh(), draft.pick(["first", "last"])
    forms = {"which ? hit {a}": "<partners>", "who {n} ? hit {a}": "<nth_partner>"}
    if not draft.world:
        forms |= {
            "which ? never hit {a}": "<strangers>",
            "who first ? hit {a}": "<first_partner>",
            "who last ? hit {a}": "<last_partner>",
        }
        forms |= {
            "which ? still": "[which <things>|what] [stayed|remained|stay] [still|put] [the whole time|throughout]",
            "who ? push {a}": "<starter>",
            "who ? fastest at start": "<starts_fastest>",
            "which ? moving at end": "<ends_moving>",
        }
    return draft.either(forms, a=a, s=a, o=a, n=ordinal, nth=draft.say(f"<{ordinal}_adjective>"))
