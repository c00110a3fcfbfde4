"""A unit in the user's words, such as "cm / s" or "metres per second squared"."""

import math
from functools import lru_cache
from typing import Any

from physicsformer.data import units
from physicsformer.data.scene import Scene
from physicsformer.mechanics.measures.dimensions import ACCELERATION, DEGREES, NUMBER, Dimension, Unit, unit_of
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.names import vocabulary as v

PERCENT = frozenset(("%", "percent", "cent", "percentage"))
FRAMES = frozenset(("frame", "frames"))
PADDING = frozenset(("the", "a", "an", "of", "as", ".", "-", "*", "\N{MIDDLE DOT}", "^", "(", ")"))
POWERS = {"2": 2, "²": 2, "squared": 2, "1": 1}
# The reader sees a question in lower case, and pint tells units apart by case.
SYMBOLS = {each.lower(): each for each in ("J", "mJ", "kJ", "N", "mN", "kN", "Hz", "kHz")}
SYMBOLS |= {"ns": "N*s", "kgm": "kg*m", "kmh": "km/h", "kph": "km/h", "fps": "ft/s", "°": "degree", "secs": "s"}


def is_percent(words: str) -> bool:
    return not PERCENT.isdisjoint(_tokens(words))


def is_angular(words: str) -> bool:
    return any(token.startswith(("deg", "rad", "°")) for token in _tokens(words))


def asked_unit(words: str, dimension: Dimension, scene: Scene) -> Unit:
    """It must be of that dimension, and the scene must have the scale, the mass and the clock that it takes."""
    tokens = _tokens(words)
    if tokens[:1] == ["si"]:
        return unit_of(dimension, scene, strict=True)
    if dimension == NUMBER:
        if is_percent(words) or {"fraction", "ratio", "decimal", "share"}.intersection(tokens):
            return Unit("%", 100.0) if is_percent(words) else Unit("", 1.0)
        raise Refusal(f"that is a plain number, and cannot be given in {words!r}")
    pixels, frames = any(map(units.is_pixels, tokens)), not FRAMES.isdisjoint(tokens)
    if pixels and scene.unit not in ("", units.PIXELS):
        raise Refusal(f"the tracks are in {scene.unit}, and not in pixels")
    plain = tuple("m" if units.is_pixels(token) else "s" if token in FRAMES else token for token in tokens)
    if not (found := _converted(plain, dimension)):
        raise Refusal(f"{words!r} is not a unit of that, as {dimension.unit} is")
    in_si = dimension._replace(length=dimension.length * (not pixels), time=dimension.time * (not frames))
    name = found.name.replace("m", units.PIXELS) if pixels else found.name
    name = name.replace("s", "frames" if name == "s" else "frame") if frames else name
    per_frame = scene.frame_time ** (-dimension.time * frames)
    return Unit(name, found.factor * unit_of(in_si, scene, strict=True).factor * per_frame)


@lru_cache(maxsize=256)
def _converted(tokens: tuple[str, ...], dimension: Dimension) -> Unit | None:
    """How many of it make the dimension's own unit. pint is given one word at a time, since it would evaluate more."""
    if "".join(tokens) == dimension.unit.lower().replace(" ", ""):
        return Unit(dimension.unit, 1.0)
    from pint import PintError

    registry, parts, sign, negative = units.registry(), list[Any](), 1, False
    symbols = SYMBOLS | ({"g": "standard_gravity"} if dimension == ACCELERATION else {})
    try:
        for token in tokens:
            if token in ("/", "per"):
                sign = -1
            elif token in POWERS and parts:
                parts[-1] **= POWERS[token] * (-1 if negative else 1)
            elif token not in PADDING:
                if not (token.isalpha() or token in symbols):
                    return None
                parts.append(registry.Unit(symbols.get(token, token)) ** sign)
            negative = token == "-"
        wanted, own = math.prod(parts, start=registry.Unit("")), registry.Quantity(1, dimension.unit)
        if dimension.unit == "Hz" and "radian" in str(registry.get_root_units(wanted)[1]):
            own = own * registry.turn
        if registry.get_root_units(wanted)[1] != own.to_root_units().units:
            return None
        factor = float(own.m_as(wanted))
    except (PintError, ValueError, TypeError):
        return None
    return Unit(DEGREES.unit if wanted == registry.degree else f"{wanted:~P}", factor)


def _tokens(words: str) -> list[str]:
    tokens = v.split(words.casefold().replace("²", " 2 "))
    return tokens[1:] if tokens[:1] == ["in"] and len(tokens) > 1 else tokens
