"""A scene's inferred properties and measures, as rows of text."""

import math
from collections.abc import Mapping

from physicsformer.data.scene import Scene
from physicsformer.data.units import PIXELS
from physicsformer.mechanics.identify.estimates import Estimate
from physicsformer.report.text import aligned

HEADINGS = ("inferred", "estimate", "80% interval")
MOST_FIGURES = 5


def property_rows(properties: Mapping[str, Estimate]) -> list[tuple[str, str, str]]:
    rows = []
    for name, each in properties.items():
        value, low, high = (_number(number, each) for number in (each.value, each.low, each.high))
        rows.append((name, f"{value} {each.unit}".strip(), f"{low} to {high}"))
    return rows


def property_lines(properties: Mapping[str, Estimate], scene: Scene) -> list[str]:
    return [*aligned([HEADINGS, *property_rows(properties)]).splitlines(), units_note(scene)]


def units_note(scene: Scene) -> str:
    own = "pixels" if scene.unit == PIXELS else "the tracks' own units"
    lengths = "Lengths are in metres" if scene.metres else f"With no scale, lengths are in {own}"
    times = "seconds" if scene.has_clock else "frames"
    is_weighed = any(not math.isnan(body.mass) for body in scene.bodies)
    masses = " Masses are in kilograms." if is_weighed else " Masses are relative." * (len(scene.bodies) > 1)
    return f"{lengths}, and times in {times} from the clip's start.{masses}"


def _number(number: float, estimate: Estimate) -> str:
    """To the second figure of the interval's width, and with no exponent in the thousands."""
    width, size = estimate.high - estimate.low, max(abs(estimate.low), abs(estimate.high))
    if not 0 < size < math.inf:
        return f"{number:.3g}"
    decimals = min(1 - math.floor(math.log10(width or size / 10)), MOST_FIGURES - 1 - math.floor(math.log10(size)))
    return f"{round(number, decimals) + 0:.{max(decimals, 0)}f}"
