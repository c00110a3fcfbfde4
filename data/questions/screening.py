"""Whether a question is of a kind that the model was trained for, and which events it could be about.

These rules let `ask` refuse and list candidates. They never answer: the model reads the user's own words.
A word that they do not know may change the meaning ("twice", "heavier"), so it is a reason to refuse.
"""

import re
from dataclasses import dataclass

from physicsformer.core.errors import UserError
from physicsformer.data.limits import MAX_TEXT
from physicsformer.data.questions import grammar
from physicsformer.data.questions.mentions import ADJECTIVES, MENTION, find_object, no_such_object
from physicsformer.data.questions.question import Claim, Kind
from physicsformer.data.scene import Body

KNOWN_KINDS = (
    "the model knows which objects collided or left, what caused a collision or an exit, "
    "which will collide or leave next, and which would do so without one object"
)

# Once objects are masked, each is "@" and its index.
_O = r"@(\d+)"
_COLLISION = re.compile(
    r"\b(colli[ds]|hit|strik|struck|touch|meet|met\b|bump|crash|smash|knock|slam|bang|impact|contact|reach|ram|clash"
    r"|bounc|smack|(r[ua]n|slid|roll|plough|plow)\w* into)"
)
_EXIT = re.compile(r"\b(exit|leav|left|depart|(mov|go)\w* out of)")
_CAUSE = re.compile(
    r"\b(why|how come|responsible|blame|caus\w+|because|reasons?|le[a]?ds?|due|explains?|ma[kd]es?(?! contact)|behind"
    r"|(bring|brings|brought) about|contribut\w+|result\w* in|trigger\w*|(part|role) in|thanks to"
    r"|blamed|prompted|produced|to do with|rise to|accounts? for"
    r"|(ir)?relevant|unrelated|influenced?|effect on|set off)\b"
)
_EFFECT_FIRST = re.compile(r"\b(caused by|due to|because|thanks to)\b")
_OPEN = re.compile(r"\b(what|which|who|why|how come|predict|list)\b|^\W*explain")
_FUTURE = re.compile(
    r"\b(will|would|shall|going to|gonna|about to|next|now|future|soon|later|afterwards|eventually|coming"
    r"|expect\w*|predict|follow|should|can|could|might|(un)?likely|on course|set to|bound to|after (this|that|the))\b"
)
NOT = re.compile(r"\b(not|never|no|nothing|fails?|unlikely|impossible|false|irrelevant|unrelated)\b")
PREFACE = re.compile(
    r"\b((can|could|would|will) you )?(please )?(tell me|say(?= (if|whether|what|which|why))|do you know|i wonder"
    r"|i (want|would like) to know|let me know)( if| whether)?"
)
_GONE = (
    r"removed|gone|absent|missing|deleted|eliminated|excluded|omitted|taken (?:away|out|off)|left out|out of the way"
    r"|disappear\w*|vanish\w*"
)
_THERE = (
    r"there|here|present|around|included|exist\w*|appear\w*|enter\w* the scene"
    r"|(?:in|on) the (?:scene|table|clip|video|way|picture)"
)
_BE = r"(?:(?:is|was|were|had|has|did|does|gets?|got|be|been|being) )*"
REMOVAL = re.compile(
    rf"(?:without|absence of|remove[ds]?|(?:after )?removing|removal of|delete[ds]?|deleting|eliminated?"
    rf"|(?:get|got) rid of|(?:take|takes|took|taking) (?:away|out)|(?:there (?:is|was|were|had been)|with) no"
    rf"|(?:do|did) not (?:have|include|add)) {_O}"
    rf"|(?:take|takes|took|taking) {_O} (?:away|out|off)"
    rf"|{_O} {_BE}(?:{_GONE}|(?:not|never|no longer) {_BE}(?:{_THERE}))"
)
_SYNONYMS = """
about absence after against all an and another any are around assuming at away be been being between blamed bounce
bounced bounces bouncing case caused causes causing clashed clashes collides colliding comes coming contacts
contributed contributes course deleted deleting depart departed departure disappears eliminate eliminated end ends
entered enters entry excluded exits expected fails few following from given going gonna got happening having here
impacted impacts is it kindly knocked knocks leads leaves like list made makes may moment moments objects occurring
off omitted on other out pair pairs picture play played plough plow produced prompted rammed ran reached reaches
reasons removal removes result results role roll rolled rolls scenario shall situation slammed slams slid slides smack
smacked some supposing takes taking thanks the there things to trigger triggers up vanishes way with world
"""
FILLER = re.compile(rf"\b(?!so far)({'|'.join(grammar.FILLERS)})\b,? ?")
_VOCABULARY = set(re.findall(r"[a-z]+", f"{list(grammar.RULES.values())} {grammar.FILLERS} {_SYNONYMS}"))


@dataclass(frozen=True, kw_only=True)
class Screened:
    kind: Kind
    event: tuple[int, ...] | None  # the one that a yes/no question states
    effect: tuple[int, ...] = ()
    removed: int | None = None
    focus: int | None = None  # the object whose collisions alone are asked for
    negated: bool = False

    def claim(self, event: tuple[int, ...]) -> Claim:
        return Claim(kind=self.kind, event=event, effect=self.effect, removed=self.removed)


def screen_question(question: str, bodies: tuple[Body, ...]) -> Screened:
    text = PREFACE.sub("", _mask(question, bodies))
    removals = [int(next(filter(None, match))) for match in REMOVAL.findall(text)]
    if len(removals) > 1 or re.search(rf"(without|remov\w+) {_O} (and|or) @\d+ ?($|[?,.])", text):
        raise _unknown(question, "it removes more than one object")
    removed, text = next(iter(removals), None), REMOVAL.sub("", text)
    if removed is None and re.search(r"\b(if|when|suppos\w+|imagine|assum\w+|without|with no)\b", text):
        raise _unknown(question, "it asks when, or supposes something other than an object's absence")
    if re.search(r"\bhow\b(?! come)|\bafter (?!this|that|the (clip|video))", text):
        raise _unknown(question, "it asks for an amount, a manner or an order")
    is_open, negated = bool(_OPEN.search(text)), bool(NOT.search(text))
    if negated and (not is_open or re.search(r"\b(why|how come)\b", text)):
        raise _unknown(question, "its negation can be read in two ways, so ask it without")
    if removed in _objects(text):
        raise _unknown(question, "it asks about the object that it removes")

    if cause := _CAUSE.search(text):
        if removed is not None or _FUTURE.search(re.sub(r"(can|should)( not)? be blamed", "", text)):
            raise _unknown(question, "it asks for the cause of something outside the clip")
        if is_open:
            return Screened(kind="explanatory", event=None, effect=_collision_or_exit(question, text), negated=negated)
        sides = text[: cause.start()], text[cause.end() :]
        event, effect = sides[::-1] if _EFFECT_FIRST.search(text) else sides
        return Screened(kind="explanatory", event=_cause(question, event), effect=_collision_or_exit(question, effect))

    kind: Kind = "counterfactual" if removed is not None else "predictive" if _FUTURE.search(text) else "observed"
    if not is_open:
        return Screened(kind=kind, event=_collision_or_exit(question, text), removed=removed)
    about_events = re.search(
        r"\b(happen|occur|t\w+ place|next|coming|comes|follow\b|see\b|true|false|impossible|what if)", text
    ) or _COLLISION.search(text)
    if not about_events or _EXIT.search(text) or len(objects := _objects(text)) > 1:
        raise _unknown(question, "it does not ask which collisions happen")
    return Screened(kind=kind, event=None, removed=removed, focus=next(iter(objects), None), negated=negated)


def screen_choice(choice: str, question: Screened, bodies: tuple[Body, ...]) -> Claim:
    text = _mask(choice, bodies)
    if NOT.search(text) or REMOVAL.search(text):
        raise _unknown(choice, "a choice must state an event, and leave any negation or removal to the question")
    event = _cause(choice, text) if question.kind == "explanatory" else _collision_or_exit(choice, text)
    if question.removed in event:
        raise _unknown(choice, "it names the object that the question removes")
    return question.claim(event)


def is_negated(question: str) -> bool:
    """Without a scene, and whatever the words."""
    return bool(NOT.search(REMOVAL.sub("", MENTION.sub("@0", FILLER.sub("", plain(question))))))


def plain(sentence: str) -> str:
    text = " ".join(sentence.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").replace("@", " ").split())
    text = text.replace("won't", "will not").replace("can't", "cannot").replace("cannot", "can not")
    return re.sub(r"n't\b", " not", text)


def _mask(sentence: str, bodies: tuple[Body, ...]) -> str:
    if len(sentence) > MAX_TEXT:
        raise UserError(f"{sentence[:40]!r}...: over the limit of {MAX_TEXT} characters")
    text = plain(sentence)
    unknown = [word for word in re.findall(r"[^\W_]+", MENTION.sub("", text)) if word not in _VOCABULARY]
    for word in unknown:
        # "The pink cube" and "the pyramid" are meant as objects; "the speed of" is not.
        phrase = re.search(
            rf"\bthe (?:(?:{ADJECTIVES}) )*{word}\b(?! (?:of|collision|event)\b)( (?!the)(?:{MENTION.pattern}))?", text
        )
        if phrase and (phrase[1] or _COLLISION.search(text) or REMOVAL.search(text.replace(phrase[0], "@0"))):
            raise no_such_object(phrase[0], bodies)
    if unknown:
        raise _unknown(sentence, f"the word {unknown[0]!r} is not one that `ask` knows")
    return FILLER.sub("", MENTION.sub(lambda match: f"@{find_object(match[0], bodies)}", text))


def _objects(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(_O, text)))


def _collision(sentence: str, text: str) -> tuple[int, ...]:
    objects = _objects(text)
    if not _COLLISION.search(text) or _EXIT.search(text) or len(objects) != 2 or objects[0] == objects[1]:
        raise _unknown(sentence, "it does not name one collision between two objects")
    return objects


def _cause(sentence: str, text: str) -> tuple[int, ...]:
    alone = len(_objects(text)) == 1 and not _COLLISION.search(text) and not _EXIT.search(text)
    return _objects(text) if alone else _collision(sentence, text)


def _collision_or_exit(sentence: str, text: str) -> tuple[int, ...]:
    return _objects(text) if len(_objects(text)) == 1 and _EXIT.search(text) else _collision(sentence, text)


def _unknown(sentence: str, cause: str) -> UserError:
    return UserError(f"cannot answer {sentence!r}: {cause}; {KNOWN_KINDS}")
