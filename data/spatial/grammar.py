"""The model-written wording of questions on 3-D scenes, in the notation of `grammars.py`. It extends the table's.

A is a claim's subject, B its other object, and R the one that is changed. `<verb:form>` is one of the claim's phrases,
with its first word in that form.
"""

from physicsformer.data.spatial.claims import (
    EXITS,
    FALLS,
    FURTHER,
    HITS,
    LANDS,
    MOVES,
    SOONER,
    STOPS,
    TOPPLES,
    Change,
    Span,
)

FORMS = ("base", "s", "past", "done")
_VERBS = """
move moves moved moved, budge budges budged budged, hit hits hit hit, strike strikes struck struck, run runs ran run,
collide collides collided collided, bump bumps bumped bumped, crash crashes crashed crashed, get gets got got,
knock knocks knocked knocked, smash smashes smashed smashed, bounce bounces bounced bounced, miss misses missed missed,
avoid avoids avoided avoided, land lands landed landed, fall falls fell fallen, reach reaches reached reached,
drop drops dropped dropped, come comes came come, topple topples toppled toppled, tip tips tipped tipped,
keel keels keeled keeled, stay stays stayed stayed, remain remains remained remained, stop stops stopped stopped,
settle settles settled settled, exit exits exited exited, leave leaves left left, go goes went gone,
travel travels traveled traveled, roll rolls rolled rolled, slide slides slid slid, fly flies flew flown,
cover covers covered covered
"""
VERBS = {forms[0]: forms for forms in map(str.split, _VERBS.split(","))}

_HIT = "[hit|hit|hit|collide with|collide with|strike|[bump|run|crash|knock|smash] into|bounce off|get [hit|struck] by]"
_LAND = "[land|land|land on the [floor|ground]|[hit|hit|reach|strike] the [floor|ground]]"
_GO = "[go|go|go|travel|travel|move|get|roll|slide|fly]"
_LEAVE = "[exit|exit|leave|[exit|leave|move out of|go out of] the [scene|scene|view|frame]]"
SIDES = (
    "[to|to|to|on|towards] the left [side|||]",
    "[to|to|to|on|towards] the right [side|||]",
    "[forwards|forward|[at|to] the front]",
    "[backwards|backward|[at|to] the [back|rear]]",
)

# By a claim's predicates, and whether it has another object: the phrases that say it.
Sense = tuple[tuple[int, ...], bool]
PHRASES: dict[Sense, str] = {
    ((MOVES,), False): "[move|move|move|budge|get moved]",
    ((HITS,), True): f"{_HIT} B",
    ((HITS,), False): f"{_HIT} [another object|any other object]",
    ((LANDS,), False): _LAND,
    ((FALLS,), False): "[fall|fall|fall|fall down|drop|come down]",
    ((TOPPLES,), False): "[topple|topple|topple over|tip over|fall over|keel over|get knocked [over|down]]",
    ((STOPS,), False): "[come to rest|come to rest|stop|stop moving|come to a [stop|halt|standstill]|settle]",
    (tuple(EXITS), False): _LEAVE,
    **{((side,), False): f"{_LEAVE} {words}" for side, words in zip(EXITS, SIDES, strict=True)},
    ((FURTHER,), True): f"[{_GO} [further|farther]|{_GO} [further|farther]|cover more ground] than B",
    ((FURTHER,), False): f"{_GO} [the|] [furthest|farthest]",
    ((SOONER,), True): f"{_LAND} [before|before|sooner than|earlier than] B",
    ((SOONER,), False): f"{_LAND} first",
}
DENIALS: dict[Sense, str] = {
    ((MOVES,), False): "[stay|remain] [still|put|in place]",
    ((HITS,), True): "[miss|miss|avoid] B",
    ((TOPPLES,), False): "[stay|remain] [standing|upright]",
}
LOSSES: dict[Sense, str] = {  # here the subject is the one that loses
    ((FURTHER,), True): f"{_GO} less far than B",
    ((SOONER,), True): f"{_LAND} [after|after|later than] B",
}
EITHER: dict[Sense, str] = {  # in "which .., A or B?"
    ((FURTHER,), True): f"{_GO} [further|further|farther|furthest]",
    ((SOONER,), True): f"{_LAND} [first|first|sooner|earlier]",
}
TOGETHER = "[collide|collide|collide|crash|[hit|strike|bump into|run into|collide with] [each other|one another]]"

_WERE, _SET_OFF = "[were|were|was|is|had been]", "[started|set off|moved|went|had started|had moved|starts|moves]"
_SENT = f"[{_WERE}|{_WERE}|{_WERE} [moving|going|thrown|launched|pushed]|{_SET_OFF}]"
# For each change but a removal, which the table's grammar has: the clause that supposes it.
CLAUSES: dict[Change, str] = {
    "heavier": f"[R {_WERE} [heavier|much heavier|[five|five|5] times [as heavy|as heavy|heavier|as massive]]"
    f"|R {_WERE} [five times as heavy|heavier]|R [weighed|weighs] [more|much more|[five|5] times [as much|more]]"
    "|R [had|has] [more|[five|5] times [the|its]] mass]",
    "lighter": f"[R {_WERE} [lighter|much lighter|[five|five|5] times lighter|[a|one] fifth as heavy]"
    f"|R {_WERE} [five times lighter|lighter]|R [weighed|weighs] [less|much less|[a|one] fifth as much]"
    "|R [had|has] [less|[a|one] fifth of [the|its]] mass]",
    "faster": f"[R {_SENT} [faster|much faster|twice as fast|twice as fast|[two|2] times as fast]"
    f"|R {_SENT} [twice as fast|faster]|R [had|has] [twice|double] [the|its] speed|R's speed {_WERE} doubled]",
    "slower": f"[R {_SENT} [slower|much slower|more slowly|half as fast|half as fast]"
    f"|R {_SENT} [half as fast|slower]|R [had|has] half [the|its] speed|R's speed {_WERE} halved]",
}
SUPPOSING = {  # in place of the table's rules of these names
    "removal": ["if <absent>"] * 6 + ["[assuming|supposing|given] [that|] <absent>"],
    "supposing": ["[suppose|imagine|assume|say] [that|] <absent>"],
}

Frames = dict[Span | None, list[str]]  # None is for a changed world


def _supposed(question: str) -> list[str]:
    return [f"{question} <removal>?"] * 3 + [f"<removal>, {question}?"] * 3 + [f"<supposing>. {question}?"]


# Questions that state their claim. S is "A", or "A and B"; where S is plural, only the first frames fit.
YES_NO: Frames = {
    "clip": [
        "did S <verb:base> [<seen>||]?",
        "[does|do] S <verb:base> [in|during] the [clip|video]?",
        "[has|have] S [already||] <verb:done> [yet|so far||]?",
        "[<preface> [if|whether]|is it true that] S <verb:past> [<seen>|]?",
    ],
    "future": [
        "will S <verb:base> [<next>|<next>||]?",
        "will S <verb:base> [<next>|<next>||]?",
        "<next>, will S <verb:base>?",
        "[is|are] S [going|going|about|likely] to <verb:base> [<next>|]?",
        "[do you think|is it true that|<preface> [if|whether]] S will <verb:base> [<next>|]?",
    ],
    "whole": ["[does|do] S [ever|||] <verb:base>?"],
    None: [
        *_supposed("[would|would|would|will|does] S [still|||] <verb:base>") * 3,
        *_supposed("would S [still||] have <verb:done>"),
    ],
}
# Questions whose choices are objects. W is "what", or "which object"; T is empty, or offers ", A or B".
WHICH: Frames = {
    "clip": ["W <verb:past> [<seen>|] T?", "W <verb:past> [<seen>|] T?", "W <verb:s> in the [clip|video] T?"],
    "future": ["W [will|will|is going to] <verb:base> [<next>|] T?"],
    "whole": ["W <verb:s> T?"],
    None: [
        "W [would|would|will] <verb:base> <removal> T?",
        *["<removal>, W [would|would|will] <verb:base> T?"] * 2,
        "<supposing>. W [would <verb:base>|<verb:s>] T?",
    ],
}
WHOM: Frames = {
    "clip": ["W did A <verb:base> [<seen>|]?"],
    "future": ["W [will A|is A going to] <verb:base> [<next>|]?"],
    "whole": ["W does A <verb:base>?"],
    None: _supposed("W [would|would|will] A <verb:base>"),
}
# Questions whose choices are statements; the table's grammar has most.
WHAT_HAPPENS: Frames = {
    "clip": ["<observed>"] * 3 + ["what hit what [<seen>|]?"],
    "future": ["<predictive>"] * 6 + ["what will hit what [<next>|]?"],
    "whole": ["<which> happens?", "what hits what?", "which objects collide?"],
    None: ["<counterfactual>"] * 8 + ["<removal>, what would hit what?"],
}
WHICH_HAPPEN: Frames = {  # those that suit any statements
    "clip": ["[which of the following|which of these events|what] happened [in the clip|]?"],
    "future": ["[which of the following|which of these events|what] will happen next?"],
    None: _supposed("[which of the following|what] [will|would] happen"),
}
WHAT_DOES_NOT: Frames = {
    "clip": ["<observed_not>"],
    "future": ["<predictive_not>"],
    "whole": ["<which> [does not|doesn't] happen?"],
    None: ["<counterfactual_not>"],
}
STATEMENT = "S [<verb:s>|<verb:s>|<verb:s>|<verb:past>|will <verb:base>]"
SMALL_WORDS = {"seen": ["[in the [clip|clip|video]|during the [clip|video]|so far|at any point]"]}
WHO = "[what|what|which object|which objects|which of these|which one]"
