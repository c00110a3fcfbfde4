"""A question as the reader sees it: a capital letter stands for each phrase that names something in the scene.

So the reader knows every scene's names without having met them. Masking says only where the names are, and nothing of
what is asked. A phrase that it misses can still be copied by the reader.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from physicsformer.data import descriptions as d
from physicsformer.data.descriptions import Sense
from physicsformer.query.language.words import OBJECT_LETTERS
from physicsformer.query.names import vocabulary as v
from physicsformer.query.names.matcher import Match, Names

DETERMINERS = v.each_of("the a an any which what each every no another that this some other either")
OPENS_AN_OBJECT = v.each_of("the a an any it them anything its")
UNITS = v.each_of("s ms sec secs second seconds frame frames times x % percent more objects fold")
BEFORE_AN_AMOUNT = v.each_of("frame at within in by t = of than next first last about exactly least factor")
FILLERS = v.each_of("- _ # number colored coloured")
NOUNS = d.SHAPE_WORDS | d.PLACE_WORDS | d.ANY_OBJECT | d.ANY_REGION
# Alone, these name nothing, though they may be part of a name.
COMMON = v.each_of(
    """left right top bottom upper lower first second last other new old end start next far near middle front back
    fast slow heavy light moving still mass one of and in on to a the i round small tiny little large big huge giant"""
)

# These mean as much as any verb does: to hit the floor is to land, and a slope has an angle.
SURFACES = v.each_of("floor ground table track ramp slope incline")
# What people call the only object of a scene, whatever its name.
MOVERS = d.SHAPE_WORDS | v.each_of(
    "bob cart car trolley glider puck marble coin stone rock projectile particle sled slider crate weight"
)
QUANTITIES = v.each_of("mass weight")  # which also name objects


class Masked(NamedTuple):
    text: str
    phrases: dict[str, str]  # by letter


@dataclass
class _Mention:
    start: int
    stop: int
    words: list[str]
    senses: list[Sense]


def mask(question: str, names: Names, plain_surfaces: bool = False) -> Masked:
    """With `plain_surfaces`, such a word as "floor" stays as typed, and so does a place that the scene lacks."""
    typed = v.split(question)
    words, phrases = [word.casefold() for word in typed], dict[str, str]()
    letters: dict[object, str] = {}
    text, done = [], 0
    for mention in _the_only_object(_share_nouns(_mentions(typed, names), words, names), words, names):
        phrase = " ".join(mention.words)
        if (match := names.match(phrase)) is None or (plain_surfaces and _stays(mention, match)):
            continue
        definite = words[mention.start - 1 : mention.start] == ["the"]
        text += words[done : mention.start]
        done = mention.stop
        noun = mention.senses[-1].word
        if _is_any_object(mention, names) and (match.plural or not definite):
            text.append("objects" if match.plural else "object")
            continue
        is_place = match.things[0].kind != "object" if match.things else noun in d.PLACE_WORDS | d.ANY_REGION
        # To "slide into" X is to hit it, and to slide into Y is to enter it.
        places = "YZX" if any(thing.kind == "region" for thing in match.things) else "XZY"
        free = [letter for letter in (places if is_place else OBJECT_LETTERS) if letter not in phrases]
        if (referent := match if match.things else phrase) not in letters and not free:
            text += mention.words
            continue
        letter = letters.get(referent) or letters.setdefault(referent, free[0])
        phrases.setdefault(letter, phrase)
        text[len(text) - definite :] = [letter + "+" * match.plural]
    return Masked(" ".join(text + words[done:]).replace(" '", "'"), phrases)


def unmasked(words: Sequence[str], phrases: Mapping[str, str]) -> str:
    """Some of a masked question's words, as a text that names the same things."""
    said: list[str] = []
    for word in words:
        if word in phrases:
            bare = bool(said) and said[-1] in DETERMINERS - {"that"}
            said.append("the " * (not bare) + phrases[word])
        elif word != "+" or not said or not said[-1].endswith(tuple(phrases.values())):
            said.append(word)
    return re.sub(r" (?=['?,.;])(?!\.\d)", "", " ".join(said))


def _stays(mention: _Mention, match: Match) -> bool:
    [sense, *more] = mention.senses
    if match.things:
        return not more and sense.word in SURFACES and all(thing.kind == "fixed" for thing in match.things)
    return not more and sense.word in d.PLACE_WORDS


def _the_only_object(mentions: list[_Mention], words: list[str], names: Names) -> list[_Mention]:
    """ "The ball" is a scene's only object, unless the question has named that already."""
    fitting = [names.fitting(mention.senses) for mention in mentions]
    if len(names.objects) != 1 or any(names.objects[0] in things for things in fitting):
        return mentions
    taken = {
        k
        for mention, things in zip(mentions, fitting, strict=True)
        for k in range(mention.start, mention.stop)
        if things or len(mention.senses) > 1
    }
    places = [
        k
        for k, word in enumerate(words)
        if word in MOVERS and words[k - 1 : k] == ["the"] and k not in taken and not _is_quantity(words, k)
    ]
    name = names.name(names.objects[0])
    own = [_whole_name(name, k, k + 1) for k in places if words[k] == words[places[0]]]
    others = [mention for mention in mentions if all(mention.start != each.start for each in own)]
    return sorted([*others, *own], key=lambda mention: mention.start)


def _is_quantity(words: list[str], place: int) -> bool:
    """As in "the weight of", "its mass" and "twice the weight"."""
    before, after = words[max(place - 2, 0) : place], words[place + 1 : place + 2]
    scaled = {"its", "'s", "times", "twice", "double", "half", "much", "more", "less"}.intersection(before)
    return words[place] in QUANTITIES and bool(scaled or after in (["of"], ["ratio"]))


def _whole_name(name: str, start: int, stop: int) -> _Mention:
    return _Mention(start, stop, [name], [Sense(name, frozenset(v.terms(name)[-1:]), False)] * 2)


def _is_any_object(mention: _Mention, names: Names) -> bool:
    """As "ball" is on a pool table."""
    [sense, *more] = mention.senses
    return (
        not more
        and sense.word not in d.ADJECTIVES
        and len(names.objects) > 1
        and names.fitting([sense]) == names.objects
    )


def _mentions(typed: list[str], names: Names) -> list[_Mention]:
    found: list[_Mention] = []
    for start in range(len(typed)):
        done = found[-1].stop if found else 0
        if start >= done and (marked := _marked_name(typed, start, names)):
            found.append(marked)
        elif start >= done and (mention := _begin(typed, start, names)):
            _extend(mention, typed, names)
            if _is_name(mention, typed, names, follows=bool(found) and done == start):
                found.append(mention)
    return found


def _marked_name(typed: list[str], start: int, names: Names) -> _Mention | None:
    """Such a name as trackers write, "Ball (3)" or "#8", is found with its marks."""
    for words, name in names.marked:
        if [word.casefold() for word in typed[start : start + len(words)]] == words:
            return _whole_name(name, start, start + len(words))
    return None


def _begin(typed: list[str], start: int, names: Names) -> _Mention | None:
    """A first word with a slip in it needs a "the" before it, or a word after it that fits the same thing."""
    word = typed[start].casefold()
    term = "object" if word == "one" else v.term(word)
    if typed[start] == "a" or not (sense := names.sense(term, mend=True)):
        return None
    following = "".join(typed[start + 1 : start + 2]).casefold()
    if term[0].isdigit() and following in UNITS:
        return None
    if not names.sense(term):
        second = names.sense(v.term(following)) if following else None
        after_the = start > 0 and typed[start - 1].casefold() == "the" and len(word) > 4
        if not (names.fitting([sense]) if after_the else second and second.terms and names.fitting([sense, second])):
            return None
    return _Mention(start, start + 1, [typed[start] if len(word) == 1 else word], [sense])


def _extend(mention: _Mention, typed: list[str], names: Names) -> None:
    """Words go on describing one thing until its noun, and after that for as long as something fits them all."""
    for k in range(mention.stop, len(typed)):
        word, following = typed[k].casefold(), "".join(typed[k + 1 : k + 2]).casefold()
        has_noun = any(_is_noun(sense, names) for sense in mention.senses)
        if word in FILLERS or (word == "," and not has_noun and following in d.ADJECTIVES):
            continue
        titled = names.is_title(v.terms(" ".join([*mention.words, word])))
        term = "object" if word == "one" and not titled else v.term(word)
        sense = names.sense(term, mend=True)
        if not sense or not (titled or _goes_on(mention.senses, sense, term, following, names)):
            return
        mention.words.append(typed[k] if len(word) == 1 else word)
        mention.senses.append(sense)
        mention.stop = k + 1


def _goes_on(senses: list[Sense], sense: Sense, term: str, following: str, names: Names) -> bool:
    fits, has_noun = bool(names.fitting([*senses, sense])), any(_is_noun(each, names) for each in senses)
    if (term[0].isdigit() and following in UNITS) or any(sense.terms & s.terms or sense.word == s.word for s in senses):
        return False
    if all(map(_is_generic, senses)):  # "object 2", but not "the object puck 2 hit"
        return fits and (term.isdigit() or (len(term) == 1 and term != "a"))
    if senses[-1].word[0].isdigit() and (sense.plural or _is_generic(sense)):  # "the two objects"
        return False
    if sense.word in d.ANY_REGION and any(thing.kind == "region" for thing in names.fitting(senses)):  # "the goal area"
        return True
    return fits and not _is_generic(sense) if has_noun else fits or names.sense(term) is not None


def _is_generic(sense: Sense) -> bool:
    return not sense.terms and sense.word in d.ANY_OBJECT


def _is_noun(sense: Sense, names: Names) -> bool:
    return sense.word not in d.ADJECTIVES and (sense.word in NOUNS or bool(sense.terms & names.nouns))


def _is_name(mention: _Mention, typed: list[str], names: Names, follows: bool) -> bool:
    """One word alone may be a verb, as in "does A block B", or a number."""
    if all(map(_is_generic, mention.senses)):
        return False
    if len(mention.senses) > 1:
        return True
    [sense] = mention.senses
    before = typed[mention.start - 1].casefold() if mention.start else ""
    after = "".join(typed[mention.stop : mention.stop + 1]).casefold()
    titled = names.is_title([sense.word])
    if sense.word in QUANTITIES and _is_quantity([word.casefold() for word in typed], mention.start):
        return False
    if sense.word[0].isdigit():
        counts = after.endswith("s") and after not in ("is", "was", "has", "does", "'s", "hits")
        return not counts and (before == "the" or (titled and before not in BEFORE_AN_AMOUNT))
    if sense.word in COMMON:
        return titled and (before == "the" or typed[mention.start].isupper())
    if before in DETERMINERS - {"that", "which", "what"} or sense.word in d.ADJECTIVES:
        return True
    if (after in OPENS_AN_OBJECT and (follows or not titled)) or (after == "from" and follows):
        return False
    if sense.word in names.lexicon and not titled and not _is_noun(sense, names):  # "cue", but not "skip ahead"
        return before in ("hit", "and", "or", "without", "did", "would", "will")
    return titled or sense.word in names.nouns | d.SHAPE_WORDS | d.PLACE_WORDS or sense.plural


def _share_nouns(mentions: list[_Mention], words: list[str], names: Names) -> list[_Mention]:
    """ "The red and blue cubes" are the red cube and the blue cube, and "pucks 1 and 2" are puck 1 and puck 2."""
    shared: list[_Mention] = []
    for mention in mentions:
        noun, last = mention.senses[-1], shared[-1] if shared else None
        joined = last and set(words[last.stop : mention.start]) - {"the"} in ({"and"}, {"or"})
        lacks_noun = last and joined and len(mention.senses) > 1 and not any(_is_noun(s, names) for s in last.senses)
        if last and lacks_noun and len(names.fitting([*last.senses, noun])) == len(names.fitting(mention.senses)) == 1:
            last.words.append(noun.word)
            mention.words[-1] = noun.word
        shared.append(mention)
        first, *rest = mention.senses
        if len(rest) == 1 and noun.word.isdigit():
            mention.words[0] = first.word
            joint, number, unit = [*words[mention.stop : mention.stop + 3], "", "", ""][:3]
            other = names.sense(v.term(number)) if joint in ("and", "or") and unit not in UNITS else None
            taken = any(each.start == mention.stop + 1 for each in mentions)
            if other and other.word.isdigit() and not taken and names.fitting([first, other]):
                shared.append(_Mention(mention.stop + 1, mention.stop + 2, [first.word, number], [first, other]))
    return shared
