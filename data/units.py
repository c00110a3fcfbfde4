"""Units, as people write them. pint takes half a second to start, so it is loaded only for a unit that needs it."""

import math
import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pint

PIXELS = "px"
_PIXELS = ("px", "pix", "pixel", "pixels")  # pint's are a printer's, of a fixed length
_DOUBTFUL = ("au", "grad")  # pint's are astronomers' and surveyors'; a tracker's are arbitrary, and German degrees
_USUAL = {("mm", "m"): 1e-3, ("cm", "m"): 1e-2, ("ms", "s"): 1e-3, ("deg", "rad"): math.pi / 180}
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
_AMOUNT = re.compile(rf"({_NUMBER})(?:\s*/\s*({_NUMBER}))?\s*(.*)")
_UNIT = re.compile(r"[^\W\d_]{1,20}(?:/[^\W\d_]{1,20}(?:\^?2|\*\*2|²)?)?|°")  # pint would evaluate any expression
_COMPOUND = re.compile(r"(?:(?:[^\W\d_]{1,20}|°|%)(?:\^-?\d)?(?:[ */·](?!$)|$)){1,5}")


@cache
def registry() -> "pint.UnitRegistry":
    import pint

    units: pint.UnitRegistry = pint.UnitRegistry()
    units.define("@alias turn = rev")
    return units


def is_pixels(unit: str) -> bool:
    return unit.lower() in _PIXELS


@cache
def factor(unit: str, base: str) -> float | None:
    """How many of `base` make one `unit`, in any letter case. None where it is not a unit of that kind."""
    unit = unit.strip().lower().replace("\N{MASCULINE ORDINAL INDICATOR}", "°")
    if unit == base or (unit, base) in _USUAL:
        return _USUAL.get((unit, base), 1.0)
    if unit in _PIXELS + _DOUBTFUL or not _UNIT.fullmatch(unit):
        return None
    from pint import PintError

    try:
        own, wanted = (registry().Quantity(1, re.sub(r"(?<=[a-z])2$", "^2", name)) for name in (unit, base))
        return float(own.m_as(wanted.units)) if own.to_root_units().units == wanted.to_root_units().units else None
    except (PintError, ValueError, TypeError, AssertionError):
        return None


def to_si(unit: str) -> float | None:
    """How many SI units, or degrees, make one `unit` of any kind, such as `km/h`, `g cm/s` or `%`."""
    from pint import PintError

    if is_pixels(unit) or not _COMPOUND.fullmatch(unit):
        return None
    try:
        one = registry().Quantity(1, unit).to_base_units()
    except (PintError, ValueError, TypeError, AssertionError):
        return None
    return math.degrees(one.magnitude) if "radian" in str(one.units) else float(one.magnitude)


def amount(text: str, base: str) -> float:
    """A typed number such as `0,04`, `1/30` or `40 ms`, in the unit `base`, which a bare number is taken to be in."""
    if not (match := _AMOUNT.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-")[:100])):
        raise ValueError(f"{text[:40]!r} is not a number")
    if any(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", part or "") for part in match.group(1, 2)):
        raise ValueError(f"the comma of {text[:40]!r} may mark decimals or thousands; write it with a point")
    above, below = (float((part or "1").replace(",", ".")) for part in match.group(1, 2))
    if (size := factor(match[3], base) if match[3] else 1.0) is None:
        raise ValueError(f"{text[:40]!r} is not a number" + f", or an amount that can be put in {base}" * bool(base))
    if not below or not math.isfinite(value := above / below * size):
        raise ValueError(f"{text[:40]!r} is not a finite number")
    return value
