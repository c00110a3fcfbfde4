"""Numbers in the user's words: times, and the factors by which a mass or a speed changes."""

import math
from contextlib import suppress
from fractions import Fraction

from physicsformer.data.scene import Scene
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Change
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
FRAMES, PERCENT = {"frame", "frames"}, {"%", "percent", "cent"}
PADDING = v.each_of("a an the of and times time x \N{MULTIPLICATION SIGN} fold - per by more t = factor")


def seconds(words: str, scene: Scene) -> float:
    """A span of time, or a moment from the clip's start. "Frame 40" is in the tracks' own numbering."""
    number, units = _read(words, {*SECONDS, *FRAMES})
    if not units & FRAMES:
        return number * min((SECONDS[unit] for unit in units), default=1)
    if not names_a_frame(words):
        return number * scene.frame_time
    if (frame := round(number) - scene.first_frame) < 0:
        raise Refusal(f"the clip starts at frame {scene.first_frame}, after {words!r}")
    last = min(frame, scene.frames - 1)
    return float(scene.frame_times[last]) + (frame - last) * scene.frame_time


def names_a_frame(words: str) -> bool:
    return words.casefold().startswith("frame ")


def factor(change: Change) -> float:
    """ "Lighter 3" is a third, "lighter half" a half, and "slower 20%" four fifths."""
    less = change.quantity in ("lighter", "slower")
    if not change.amount:
        return 0.5 if less else 2.0
    number, percent = _read(change.amount, PERCENT)
    if change.quantity in ("mass", "speed"):
        return number / 100 if percent else number
    if percent or number < 1:
        share = number / 100 if percent else number
        return 1 - share if less else 1 + share
    return 1 / number if less else number


def _read(words: str, units: set[str]) -> tuple[float, set[str]]:
    """The number, which is one where there is only a unit, and those of `units` that stand beside it."""
    tokens = [word.casefold() for word in v.split(words)]
    total, current = 0.0, None
    for token in tokens:
        if token == "and":  # "a second and a half"
            total, current = total + (1 if current is None else current), None
        elif token in PARTS or token in SCALES:
            current = (1 if current is None else current) * (PARTS | SCALES)[token]
        elif (value := WHOLE.get(token, _digits(token))) is not None and (current is None or current >= 20 > value):
            current = (current or 0) + value
        elif token not in units | PADDING:
            raise Refusal(
                f"{words!r} is not an amount that the model can read; write it as in '2 s', '3 times' or '20%'"
            )
    if current is None and not units.intersection(tokens):
        raise Refusal(f"{words!r} holds no number")
    return total + (1 if current is None else current), units.intersection(tokens)


def _digits(token: str) -> float | None:
    whole, comma, rest = token.partition(",")
    with suppress(ValueError, ZeroDivisionError, OverflowError):
        value = float(Fraction(whole + ("" if len(rest) == 3 else "." * len(comma)) + rest))
        return value if math.isfinite(value) else None
    return None
