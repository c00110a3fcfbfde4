"""Questions that ask for an account of what happens."""

from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.english import Clause
from physicsformer.adapter.reader.wording.facts import Fact, Name, moment
from physicsformer.adapter.reader.wording.whether import in_clip
from physicsformer.adapter.reader.wording.worlds import CHANGED, set_world

WHAT = """what | what | what | which event | which of the following | [which of these|what events|which events]"""


def events(draft: Draft) -> Example:
    set_world(draft, {"clip": 26, "next": 16, "without": 36, "remove": 6, "with": 22})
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
        forms = """{x} {n} | [what|which] [is|was|will be] the {n} [event|thing to happen]"""
        if draft.world.startswith("next") and draft.chance(0.3):
            next_one = {"events first": "{x} event", "collisions first": "{x} collision"}
            return draft.either(next_one, x=draft.say("[what is|what's|what will be|predict] the next"))
        return Example(draft.say(forms, x=asked, n=ordinal), f"events {ordinal}")
    if draft.chance(0.1):
        return Example(Clause(draft.say("[which|what] <collisions>"), "happen").statement(draft.tense), "collisions")
    if draft.chance(0.25):
        forms = """<tell> {x}
            | [<list>|describe|summarize|walk me through] [the events|what happens
              |everything that happens] | [give me a|] [timeline|play-by-play|recap|summary] [of events|]
            | how [does|would|will] it [play out|go|unfold|end] | [tell me|what is|give me] the [whole|] story"""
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


def changes(draft: Draft) -> Example:
    """A changed world, with nothing more asked than what comes of it."""
    set_world(draft, CHANGED)
    forms = """what [changes|would change|will change|would have changed|is different|would be different|would go
          differently|differs] | what difference [would|does] it make
        | how would [things|the outcome|<clip>|it] [change|differ|be different]
        | [would|does|will] anything [change|be different] | would it [matter|make a difference]
        | would [the result|the outcome|things] be [the same|different]"""
    if draft.chance(0.1):
        draft.before, draft.after, draft.lead, draft.tail, draft.world = [], [], "", "", "without A"
        forms = "what difference does A make | does A matter | what role does A play"
    return Example(draft.say(forms), "changes")


def describe(draft: Draft) -> Example:
    forms = """describe [the scene|the scene|<clip>|this|it|it for me|what you see|the setup|the table|everything]
        | [what do you see|what am i looking at|what is this] | [what is|what's] [in|going on in] [the scene|<clip>]
        | [give me|can i have|] [a description|an overview] [of the scene|of <clip>|]
        | [tell me about|summarize|explain|can you describe] [the scene|this scene|<clip>] | describe
        | what's going on [here|]
        | [how long is <clip>|how many frames are there|what kind of scene is this|show me the scene]"""
    return Example(draft.say(forms), "describe")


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
