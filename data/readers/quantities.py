"""A sheet's columns as quantities: in seconds, radians and kilograms, and with all lengths in one unit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import units
from physicsformer.data.limits import MAX_POSITION
from physicsformer.data.readers import numerals
from physicsformer.data.readers.columns import (
    BASE_UNITS,
    EULER,
    OF_3D,
    QUATERNION,
    WORDS,
    is_bare_unit,
    key_of,
    split_unit,
)
from physicsformer.data.readers.sheet import Sheet, plain_text

EPOCHS = ((1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3))  # a time past the first counts from 1970, in so many seconds
SLOWEST = 4  # seconds: times that are further apart may as well be a camera's milliseconds
SERIAL_DATES = (3e4, 8e4)  # a spreadsheet counts days from 1900
OPTIONAL = ("angle", "diameter", "mass", "likelihood", "confidence")  # a column of words under these names is another's
RATES = {f"{rate}{axis}": base for rate, base in (("v", "m/s"), ("w", "rad/s")) for axis in "xyz"}
TRUE = ("1", "1.0", "true", "yes", "y", "t")

_RATE = r"frequency|fps|(?:(?:capture |export )?frame|sampl(?:e|ing)|data)[ _]?(?:rate|frequency)|frames per second"
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_RATES = (
    re.compile(rf"(?im)^[#% ]*(?:{_RATE})(?: ?[(\[]\w+[)\]])?[\s:=]+{_NUMBER} ?(?:hz|fps)?$"),
    re.compile(rf"(?i)\b{_NUMBER} ?(?:fps|frames (?:per|a) second)\b"),
    re.compile(rf"\ATrajectories\s+{_NUMBER}$", re.MULTILINE),  # Vicon's
)
_MEASURED = r"(?:all )?(?:t|x|y|(?:time|timestamp|length|position|coordinate|distance|angle)s?|mass(?:es)?)"
_STATEMENT = re.compile(  # such as "units: ms, mm" or "time is in ms", with the rest of its line
    rf"(?im)(?:^|[;.] )[#% ]*(?:(?:{_MEASURED}[ _])?units?\b[\s:=]*|{_MEASURED}(?: is| are)? in )([^\d\n]+)$"
)
_ASIDES = (
    r"\b(?:(?:since|from|after) .*|utc|unix|epoch|elapsed|relative|absolute|decimal|video|corrected)\b|[,;]|-(?=sec)"
)
_AMOUNT = re.compile(r"^\s*([-+]?[\d.,]+(?:[eE][-+]?\d+)?)\s?([^\W\d_]+|°)\s*$")


class Quantities:
    """`columns` are our names, with their places in the header. Lengths take the first coordinate's unit."""

    def __init__(self, sheet: Sheet, columns: Sequence[tuple[str, int]]) -> None:
        self.sheet = _units_out_of_cells(sheet, {k for ours, k in columns if ours not in ("object", *WORDS)})
        self.warnings = list[str]()
        self.titles = "\n".join(cell for row in (*sheet.titles, *sheet.subtitles) for cell in row if cell)
        self.stated = _stated_units(sheet)
        unit = next(filter(_is_length, (self.unit_of(k, "m") for ours, k in columns if ours in ("x", "y", "left"))), "")
        self.unit = units.PIXELS if units.is_pixels(unit) else unit

    @property
    def frame_time(self) -> float | None:
        """From a title such as `FREQUENCY 25`."""
        rates = (float(match[1].replace(",", ".")) for form in _RATES for match in form.finditer(self.titles))
        return next((1 / rate for rate in rates if rate), None)

    def unit_of(self, place: int, base: str) -> str:
        """As the column's name has it, or else a row of units under the header or just above it, or else a title."""
        above = [row for row in self.sheet.titles[-1:] if all(is_bare_unit(_bare(cell)) for cell in row if cell)]
        rows = [row for row in (*self.sheet.subtitles, *above) if any(is_bare_unit(_bare(cell)) for cell in row[1:])]
        rows += [row for row in self.sheet.subtitles if is_bare_unit(_bare(row[0]))]
        # TrackMate repeats the names above its units, and "Frame" is a unit too.
        cells = [_bare(row[place]) for row in rows if place < len(row) and not _repeats(row, self.sheet.header)]
        stated = [unit for unit in self.stated if is_bare_unit(unit, base)]
        found = [split_unit(self.sheet.header[place], base)[1], *reversed(cells), *stated * (len(stated) == 1)]
        return next(filter(None, found), "")

    def read(self, ours: str, place: int) -> Any:
        """None for a column that does not hold what its name suggests."""
        if ours == "object":
            return self.sheet.names(place)
        if ours in WORDS:
            return None if self.sheet.is_numeric(place) else self.sheet.words(place)
        if ours == "time":
            return self._seconds(place)
        if ours in ("fixed", "hinged"):
            cells = self.sheet.cells[place].astype(str).str.strip().str.lower()
            return cells.isin(TRUE).to_numpy(float)
        if (ours in OPTIONAL or ours in OF_3D) and not self.sheet.is_numeric(place):
            return None
        values = self.sheet.numbers(place, 1e15 if ours in ("scene", "frame") else MAX_POSITION)
        if ours in ("scene", "frame"):
            self.sheet.refuse(values % 1 > 0, place, "not a whole number")
        if ours in ("scene", "frame", "likelihood", "confidence", "friction", "restitution", *QUATERNION):
            return values
        if ours in RATES:
            return values * self._rate_factor(place, RATES[ours])
        if ours in EULER and not self.unit_of(place, "rad") and np.nanmax(np.abs(values), initial=0) > 2 * np.pi + 0.1:
            self.warnings.append(
                f"{ours} is not used, since it may be degrees; call it '{ours} (deg)' or '{ours} (rad)'"
            )
            return None
        if ours not in BASE_UNITS:
            return self._length(ours, place, values)
        try:
            return values * self._factor(place, self.unit_of(place, BASE_UNITS[ours]), ours)
        except UserError as error:
            self.warnings.append(f"the {ours} is not used: {error}")
            return None

    def counts_frames(self, place: int) -> bool:
        imaris = self.sheet.header[place] == "Time" and {"Collection", "TrackID"} <= set(self.sheet.header)
        return imaris or self.unit_of(place, "s") in ("frame", "frames")

    def _seconds(self, place: int) -> np.ndarray:
        if not self.sheet.is_numeric(place):
            return self.sheet.clock_times(place)
        values, unit = self.sheet.numbers(place, 1e19), self.unit_of(place, "s")
        latest, distinct = np.fmax.reduce(values), np.unique(values[~np.isnan(values)])
        if not is_bare_unit(unit, "s") and (tick := next((tick for past, tick in EPOCHS if latest > past), None)):
            return values * tick
        step = np.median(np.diff(distinct)) if len(distinct) > 2 else np.nan
        if not unit and SERIAL_DATES[0] < latest < SERIAL_DATES[1] and step * numerals.DAY < 2:
            return (values - distinct[0]) * numerals.DAY
        if not unit and step >= SLOWEST:
            name = self.sheet.header[place]
            doubt = f"{name} goes in steps of {step:g}, which may be seconds or milliseconds"
            raise UserError(f"{self.sheet.header_place}: {doubt}; call the column '{name} (s)' or '{name} (ms)'")
        return numerals.unwrapped(values * self._factor(place, unit, "time"), [numerals.DAY])

    def _factor(self, place: int, unit: str, ours: str) -> float:
        """A unit may come with a remark, as in "ms since start", or with a number, as in "1/100 s"."""
        base, bare = BASE_UNITS[ours], re.sub(_ASIDES, "", unit).replace("10^", "1e").strip()
        try:
            return units.amount(bare if bare[:1].isdigit() else f"1 {bare}", base)
        except ValueError as error:
            found = f"{self.sheet.header[place][:40]!r} is in {unit[:40]!r}, which is not a unit of {ours}"
            raise UserError(f"{self.sheet.header_place}: {found}; give one such as ({base})") from error

    def _rate_factor(self, place: int, base: str) -> float:
        """To the tracks' unit of length, or to radians, a second. A rate with no unit is in those."""
        own = units.factor(unit, base) if (unit := split_unit(self.sheet.header[place])[1]) else None
        return own / ((base == "m/s" and units.factor(self.unit or "m", "m")) or 1) if own else 1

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


def _stated_units(sheet: Sheet) -> list[str]:
    """In the titles, or in a column such as `time_unit` that says the same in every row."""
    lines = [cell for row in sheet.titles for cell in row if cell]
    lines += [sheet.separator.join(row) for row in sheet.titles if row and row[0].startswith(("#", "%"))]
    for k, name in enumerate(sheet.header):
        if key_of(name).endswith(("unit", "units")) and sheet.cells[k].nunique() == 1:
            lines.append(f"{name}: {sheet.cells[k].iloc[0]}")
    statements = (re.sub(r"\bin (?=\w)", "", match[1]) for match in _STATEMENT.finditer("\n".join(lines)))
    words = (word.lower() for statement in statements for word in re.findall(r"[\w/°]+", statement))
    return list(dict.fromkeys(filter(is_bare_unit, (plain_text(word) for word in words))))


def _units_out_of_cells(sheet: Sheet, places: set[int]) -> Sheet:
    """A spreadsheet's number format writes the unit in every cell, as in `30°`. It becomes a row of units."""
    cells, row = sheet.cells.copy(deep=False), [""] * len(sheet.header)
    for k in places:
        if not any(_AMOUNT.match(str(cell)) for cell in cells[k].iloc[:: 1 + len(cells) // 20]):
            continue
        parts = cells[k].astype(str).str.extract(_AMOUNT.pattern)
        if len(own := parts[1].dropna().unique()) == 1 and is_bare_unit(own[0]):
            cells[k], row[k] = parts[0].fillna(cells[k].astype(str)), own[0]
    return replace(sheet, cells=cells, subtitles=[*sheet.subtitles, row])


def _is_length(unit: str) -> bool:
    return units.is_pixels(unit) or (len(unit) > 0 and units.factor(unit, "m") is not None)


def _bare(cell: str) -> str:
    return split_unit(f"_ ({cell.strip().strip('()[]')})")[1]


def _repeats(row: Sequence[str], header: Sequence[str]) -> bool:
    return any(cell and cell.lower() == name.lower() for cell, name in zip(row, header, strict=False))
