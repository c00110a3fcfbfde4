"""Follow-ups, and questions in few words."""

from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.sources import TABLES
from physicsformer.adapter.reader.wording.worlds import CHANGED, imagine, set_world


def follow_up(draft: Draft) -> Example:
    return draft.either(TABLES["follow_up"])


def what_if(draft: Draft) -> Example:
    """A world, and no more."""
    if draft.chance(0.08):
        return Example(draft.say("what if [no|there was no|we remove|i removed] A"), "and without A")
    if draft.chance(0.35):
        draft.world = imagine(draft, draft.say("planet|planet|length|height|launch|heavier|heavier|stiffness|elastic"))
    else:
        set_world(draft, CHANGED)
    said = " ".join([*draft.before, draft.lead, draft.tail, *draft.after]).strip(" ,.?")
    opening = said.split()[0]
    if opening not in ("if", "what", "without", "with", "on", "under", "from") or "next" in draft.world:
        return what_if(draft.cleared())
    draft.before, draft.after, draft.lead, draft.tail = [], [], "", ""
    lead = {"if": "what | what | what | and | [and|but|now] what", "what": "| and"}.get(
        opening, "what about | and | how about"
    )
    return Example(f"{draft.say(lead)} {said}", "and")


def plain(draft: Draft) -> Example:
    return draft.either(TABLES["plain"])


def plain_what_if(draft: Draft) -> Example:
    """A short question on another world; or the world alone, as a follow-up."""
    condition, draft.world = draft.either(TABLES["plain_if"])
    if draft.chance(0.15):
        lead = "what | what | and | but what" if condition.startswith("if ") else "| and | what about"
        return Example(f"{draft.say(lead)} {condition}", "and")
    question, query = draft.either(TABLES["plain_would"])
    draft.add(condition, front=0.3)
    return Example(question, query)


def terse(draft: Draft) -> Example:
    if draft.chance(0.3):
        set_world(draft, {"without": 3, "remove": 1})
    return draft.either(TABLES["terse"])


def terse_future(draft: Draft) -> Example:
    return draft.either(TABLES["terse_future"])


def with_pronouns(draft: Draft) -> Example:
    return draft.either(TABLES["pronouns"])
