"""A sheet's columns as quantities: in seconds, radians and kilograms, and with all lengths in one unit."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import units
from physicsformer.data.limits import MAX_POSITION
from physicsformer.data.readers import numerals
from physicsformer.data.readers.columns import BARE_UNITS, BASE_UNITS, WORDS, is_bare_unit, split_unit
from physicsformer.data.readers.sheet import Sheet

EPOCHS = ((1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3))  # a time past the first counts from 1970, in so many seconds
SLOWEST = 10  # seconds: whole times that are further apart may as well be milliseconds
OPTIONAL = ("angle", "diameter", "mass", "likelihood", "confidence")  # a column of words under these names is another's

_RATE = r"frequency|fps|(?:(?:capture |export )?frame|sampl(?:e|ing)|data)[ _]?(?:rate|frequency)|frames per second"
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_RATES = (
    re.compile(rf"(?im)^[#% ]*(?:{_RATE})(?: ?[(\[]\w+[)\]])?[\s:=]+{_NUMBER} ?(?:hz|fps)?$"),
    re.compile(rf"(?i)\b{_NUMBER} ?(?:fps|frames (?:per|a) second)\b"),
    re.compile(rf"\ATrajectories\s+{_NUMBER}$", re.MULTILINE),  # Vicon's
)
_LENGTH_UNIT = re.compile(rf"(?im)^[#% ]*(?:length )?units?[\s:=]+({BARE_UNITS['m']})$")


class Quantities:
    """The unit of length is the first that is declared for `coordinates`, which are places in the header."""

    def __init__(self, sheet: Sheet, coordinates: Sequence[int]) -> None:
        self.sheet, self.warnings = sheet, list[str]()
        self.titles = "\n".join(cell for row in sheet.titles for cell in row if cell)
        stated = [match[1].lower() for match in _LENGTH_UNIT.finditer(self.titles)]
        unit = next(filter(_is_length, [*(self.unit_of(k, "m") for k in coordinates), *stated]), "")
        self.unit = units.PIXELS if units.is_pixels(unit) else unit

    @property
    def frame_time(self) -> float | None:
        """From a title such as `FREQUENCY 25`."""
        rates = (float(match[1].replace(",", ".")) for form in _RATES for match in form.finditer(self.titles))
        return next((1 / rate for rate in rates if rate), None)

    def unit_of(self, place: int, base: str) -> str:
        """As the column's name has it, or else a row of units under the header or just above it."""
        above = [row for row in self.sheet.titles[-1:] if all(is_bare_unit(_bare(cell)) for cell in row if cell)]
        rows = [row for row in (*self.sheet.subtitles, *above) if any(is_bare_unit(_bare(cell)) for cell in row[1:])]
        rows += [row for row in self.sheet.subtitles if is_bare_unit(_bare(row[0]))]
        # TrackMate repeats the names above its units, and "Frame" is a unit too.
        cells = [_bare(row[place]) for row in rows if place < len(row) and not _repeats(row, self.sheet.header)]
        return split_unit(self.sheet.header[place], base)[1] or next(filter(None, reversed(cells)), "")

    def read(self, ours: str, place: int) -> Any:
        """None for a column that does not hold what its name suggests."""
        if ours == "object":
            return self.sheet.names(place)
        if ours in WORDS:
            return None if self.sheet.is_numeric(place) else self.sheet.words(place)
        if ours == "time":
            return self._seconds(place)
        if ours in OPTIONAL and not self.sheet.is_numeric(place):
            return None
        values = self.sheet.numbers(place, 1e15 if ours in ("scene", "frame") else MAX_POSITION)
        if ours in ("scene", "frame"):
            self.sheet.refuse(values % 1 > 0, place, "not a whole number")
        if ours in ("scene", "frame", "likelihood", "confidence"):
            return values
        if ours not in BASE_UNITS:
            return self._length(ours, place, values)
        return values * self._factor(place, self.unit_of(place, BASE_UNITS[ours]), ours)

    def counts_frames(self, place: int) -> bool:
        return self.unit_of(place, "s") in ("frame", "frames")

    def _seconds(self, place: int) -> np.ndarray:
        if not self.sheet.is_numeric(place):
            return self.sheet.clock_times(place)
        values, unit = self.sheet.numbers(place, 1e19), self.unit_of(place, "s")
        latest, distinct = np.fmax.reduce(values), np.unique(values[~np.isnan(values)])
        if not is_bare_unit(unit, "s") and (tick := next((tick for past, tick in EPOCHS if latest > past), None)):
            return values * tick
        if not unit and len(distinct) > 2 and not (distinct % 1).any() and np.median(np.diff(distinct)) >= SLOWEST:
            name, step = self.sheet.header[place], np.median(np.diff(distinct))
            doubt = f"{name} goes in steps of {step:g}, which may be seconds or milliseconds"
            raise UserError(f"{self.sheet.header_place}: {doubt}; call the column '{name} (s)' or '{name} (ms)'")
        plain = latest > 1e8 and unit in ("utc", "unix", "epoch")
        return numerals.unwrapped(values * self._factor(place, "" if plain else unit, "time"), [numerals.DAY])

    def _factor(self, place: int, unit: str, ours: str) -> float:
        base = BASE_UNITS[ours]
        named = [word for word in re.split(r"[\s,;_]+", unit) if is_bare_unit(word, base)]  # as in "ms since start"
        if (factor := units.factor(named[0] if len(named) == 1 else unit or base, base)) is None:
            found = f"{self.sheet.header[place][:40]!r} is in {unit[:40]!r}, which is not a unit of {ours}"
            raise UserError(f"{self.sheet.header_place}: {found}; give one such as ({base})")
        return factor

    def _length(self, ours: str, place: int, values: np.ndarray) -> np.ndarray | None:
        unit = self.unit_of(place, "m")
        if not self.unit or not _is_length(unit) or self.unit == (units.PIXELS if units.is_pixels(unit) else unit):
            return values
        if (own := units.factor(unit, "m")) and (wanted := units.factor(self.unit, "m")):
            return values * (own / wanted)
        found = f"{self.sheet.header[place][:40]!r} is in {unit}, and the other lengths are in {self.unit}"
        if ours not in ("radius", "diameter"):
            raise UserError(f"{self.sheet.header_place}: {found}")
        self.warnings.append(f"{found}, so it is not used")
        return None


def _is_length(unit: str) -> bool:
    return units.is_pixels(unit) or (len(unit) > 0 and units.factor(unit, "m") is not None)


def _bare(cell: str) -> str:
    return split_unit(f"_ ({cell.strip().strip('()[]')})")[1]


def _repeats(row: Sequence[str], header: Sequence[str]) -> bool:
    return any(cell and cell.lower() == name.lower() for cell, name in zip(row, header, strict=False))
