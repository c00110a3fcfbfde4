"""Numbers in the user's words: times, factors and amounts with a unit."""

import math
from collections.abc import Set
from contextlib import suppress
from fractions import Fraction

from physicsformer.data.scene import Scene
from physicsformer.mechanics.measures.dimensions import NO_CLOCK, TIME, Dimension, unit_of
from physicsformer.mechanics.worlds.edits import PLANETS
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Change
from physicsformer.query.language.units import FRAMES, PERCENT, asked_unit, is_angular
from physicsformer.query.names import vocabulary as v

LONGEST = 60.0  # seconds for which a question may let the world run on


def _each(text: str, value: float) -> dict[str, float]:
    return dict.fromkeys(text.split(), value)


WHOLE = {
    **v.NUMBERS,
    **{"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90},
    **_each("twice double doubled doubles doubling twofold couple", 2),
    **_each("thrice triple tripled triples tripling threefold few", 3),
    **_each("quadruple quadrupled fourfold", 4),
    "tenfold": 10,
}
PARTS = {
    **_each("half halved halve halves halving", 1 / 2),
    **_each("third thirds", 1 / 3),
    **_each("quarter quarters fourth", 1 / 4),
    **_each("fifth fifths", 1 / 5),
    **_each("tenth tenths", 1 / 10),
}
SCALES = {"hundred": 100, "thousand": 1000}
SECONDS = _each("s sec secs second seconds", 1) | _each("ms millisecond milliseconds msec", 1e-3)
SECONDS |= _each("min mins minute minutes", 60)
OF_VALUES = ("gravity", "friction", "restitution")  # of these, a bare number is the value and not a factor
MORE, LESS = ("more", "heavier", "faster"), ("less", "lighter", "slower")
MINUS = ("-", "\N{MINUS SIGN}", "minus")
ADJECTIVES = {"moon": "lunar", "mars": "martian", "jupiter": "jovian"}
PADDING = v.each_of(
    "a an the of and times time x \N{MULTIPLICATION SIGN} fold - per by more t = factor minus \N{MINUS SIGN}"
)


def seconds(words: str, scene: Scene) -> float:
    """A span of time, or a moment from the clip's start. "Frame 40" is in the tracks' own numbering."""
    amount, units = _read(words, {*SECONDS, *FRAMES})
    if not units & FRAMES:
        if amount and not scene.has_clock:
            raise Refusal(NO_CLOCK)
        return amount * min((SECONDS[unit] for unit in units), default=1)
    if not names_a_frame(words):
        return amount * scene.frame_time
    if (frame := round(amount) - scene.first_frame) < 0:
        raise Refusal(f"the clip starts at frame {scene.first_frame}, after {words!r}")
    last = min(frame, scene.frames - 1)
    return float(scene.frame_times[last]) + (frame - last) * scene.frame_time


def names_a_frame(words: str) -> bool:
    return words.casefold().startswith("frame ")


def factor(change: Change) -> float:
    """ "Lighter 3" is a third, "lighter half" a half, and "slower 20%" four fifths."""
    if not change.amount:
        return 2.0 ** sign(change)
    amount, percent = _read(change.amount, PERCENT)
    share = amount / 100 if percent else amount
    if not sign(change):
        return share
    return 1 + sign(change) * share if percent or amount < 1 else float(amount ** sign(change))


def sign(change: Change) -> int:
    """Whether it asks for more or for less; 0 where it gives the factor or the value itself."""
    more, less = ({change.quantity, change.degree}.intersection(words) for words in (MORE, LESS))
    return bool(more) - bool(less)


def number(words: str) -> float:
    amount, percent = _read(words, PERCENT)
    return (amount / 100 if percent else amount) * (-1 if words.lstrip().startswith(MINUS) else 1)


def value(words: str, dimension: Dimension, scene: Scene) -> float:
    """In the tracks' units. A bare number is in the unit that an answer would have."""
    if dimension == TIME:
        return seconds(words, scene)
    amount, unit = _split(words)
    if not (size := number(amount or "1")):
        return 0.0
    return size / (asked_unit(unit, dimension, scene) if unit else unit_of(dimension, scene)).factor


def has_unit(words: str) -> bool:
    return bool(_split(words)[1])


def is_angle(words: str) -> bool:
    return is_angular(_split(words)[1])


def is_bare(words: str) -> bool:
    """A plain number, with no word that makes it a factor."""
    return words == "zero" or _digits(words) is not None


def planet(words: str) -> str | None:
    for word in v.split(words.casefold()):
        for name in PLANETS:
            if word in (name, ADJECTIVES.get(name)) or v.is_slip(word, name):
                return name
    return None


def _split(words: str) -> tuple[str, str]:
    """The number, and the unit that follows it."""
    tokens = v.split(words)
    numeric = {*WHOLE, *PARTS, *SCALES, *PADDING, *PERCENT, *MINUS}
    cut = next((k for k, word in enumerate(tokens) if word.casefold() not in numeric and _digits(word) is None), None)
    return " ".join(tokens[:cut]), " ".join(tokens[cut:]) * (cut is not None)


def _read(words: str, units: Set[str]) -> tuple[float, set[str]]:
    """The number, which is one where there is only a unit, and those of `units` that stand beside it."""
    tokens = [word.casefold() for word in v.split(words)]
    total, current = 0.0, None
    for token in tokens:
        if token == "and":  # "a second and a half"
            total, current = total + (1 if current is None else current), None
        elif token in PARTS or token in SCALES:
            current = (1 if current is None else current) * (PARTS | SCALES)[token]
        elif (own := WHOLE.get(token, _digits(token))) is not None and (current is None or current >= 20 > own):
            current = (current or 0) + own
        elif token not in units | PADDING:
            raise Refusal(
                f"{words!r} is not an amount that the model can read; write it as in '2 s', '3 times' or '20%'"
            )
    if current is None and not set(tokens) & units:
        raise Refusal(f"{words!r} holds no number")
    return total + (1 if current is None else current), set(tokens) & units


def _digits(token: str) -> float | None:
    whole, comma, rest = token.partition(",")
    with suppress(ValueError, ZeroDivisionError, OverflowError):
        found = float(Fraction(whole + ("" if len(rest) == 3 else "." * len(comma)) + rest))
        return found if math.isfinite(found) else None
    return None
