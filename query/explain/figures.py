"""A number as an answer gives it: in SI units for a program, and for a person as asked, with no idle digits."""

import math
from typing import Any, NamedTuple

from physicsformer.data.scene import Scene
from physicsformer.mechanics.measures.dimensions import LENGTH, Dimension, Unit, unit_of
from physicsformer.mechanics.measures.motion import Unmeasurable
from physicsformer.query.execute.contrasts import dimension_of
from physicsformer.query.execute.votes import NUMBERS, Finding
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Query
from physicsformer.query.language.units import asked_unit

MOST_DIGITS = 4


class Figure(NamedTuple):
    """A place is a pair, and its interval the two corners of a box."""

    value: Any
    interval: tuple[Any, Any]
    unit: str

    def told(self) -> str:
        return _with_unit(self._digits(self.value), self.unit)

    def told_interval(self) -> str:
        """Empty where its ends are the same to the digits that are told."""
        low, high = map(self._digits, self.interval)
        return f"{low} to {_with_unit(high, self.unit)}" * (low != high)

    def _digits(self, value: Any) -> str:
        if isinstance(value, tuple):
            error = math.dist(*self.interval) / 2
            return f"({', '.join(digits(each, error or None) for each in value)})"
        least = abs(self.value) * 10.0 ** (1 - MOST_DIGITS)
        return digits(
            value,
            max((self.interval[1] - self.interval[0]) / 2, least) if self.interval[0] != self.interval[1] else None,
        )


def units_of(query: Query, scene: Scene) -> tuple[Unit, Unit]:
    """The unit of the answer's value, and that of its sentence. It refuses where the scene cannot give them."""
    try:
        own = unit_of(dimension := dimension_of(query), scene)
        return own, asked_unit(query.unit, dimension, scene) if query.unit else own
    except Unmeasurable as error:
        raise Refusal(str(error)) from error


def figure_of(finding: Finding, as_asked: bool = False) -> Figure | None:
    query, scene = finding.scenario.query, finding.scenario.scene
    if query.ask not in NUMBERS or finding.value is None:
        return None
    unit = units_of(query, scene)[as_asked]
    start = scene.first_frame * (query.ask == "when" and unit.name == "frames")

    def converted(value: Any) -> Any:
        value = value * unit.factor + start
        return (value.real, value.imag) if isinstance(value, complex) else float(f"{value:.9g}")

    low, high = finding.interval or (finding.value, finding.value)
    return Figure(converted(finding.value), (converted(low), converted(high)), unit.name)


def digits(value: float, error: float | None = None) -> str:
    """To the first digit of `error`, or else to three; and never as a power of ten."""
    size = error or abs(value) / 100 or 1.0
    places = -math.floor(math.log10(size) + 1e-9)
    text = f"{round(value, places) + 0.0:.{max(places, 0)}f}"
    return text.rstrip("0").rstrip(".") if error is None and "." in text else text


def amount(value: float, dimension: Dimension, scene: Scene) -> str:
    """One in the tracks' units, in passing. It is a bare number where the scene cannot say of what."""
    try:
        unit = unit_of(dimension, scene)
    except Unmeasurable:
        return digits(value)
    return _with_unit(digits(value * unit.factor), "" if dimension == LENGTH and unit.name == "units" else unit.name)


def _with_unit(number: str, unit: str) -> str:
    return f"{number}{'°' if unit == 'degrees' else unit if unit in ('', '%') else f' {unit}'}"
