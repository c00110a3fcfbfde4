"""A world's inferred properties, as rows of text."""

from collections.abc import Mapping

from physicsformer.mechanics.identify.estimates import Estimate
from physicsformer.report.text import aligned

HEADINGS = ("inferred", "estimate", "80% interval")
NOTE = "A unit is the tracks' own length. Masses are relative, unless the scene file gives one."


def property_rows(properties: Mapping[str, Estimate]) -> list[tuple[str, str, str]]:
    return [
        (name, f"{_number(each.value)} {each.unit}".strip(), f"{_number(each.low)} to {_number(each.high)}")
        for name, each in properties.items()
    ]


def property_lines(properties: Mapping[str, Estimate]) -> list[str]:
    return [*aligned([HEADINGS, *property_rows(properties)]).splitlines(), NOTE]


def _number(value: float) -> str:
    """To three figures, and with no exponent in the thousands."""
    return f"{float(f'{value:.3g}'):g}"
