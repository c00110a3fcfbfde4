"""A table's cells, read as names, words or numbers, with errors that name the line."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError
from physicsformer.data.limits import MAX_NAME
from physicsformer.data.readers import numerals

_FAILED_FORMULAS = ("#n/a", "#nv", "#div/0!", "#value!", "#num!")
NO_VALUE = ("", "na", "n/a", "nan", "-nan", "<na>", "null", "none", "-", "--", "?", ".", *_FAILED_FORMULAS)
GLANCE = 2000  # values of a column: enough to see how its numbers are written


@dataclass(frozen=True)
class Sheet:
    """Cells are indexed by their line in the file. A column is numeric, or categorical text, since values repeat."""

    source: str
    cells: pd.DataFrame
    header: Sequence[str] = ()  # as the file spells it; the columns of `cells` are then places in it
    titles: Sequence[Sequence[str]] = ()  # the rows above the header
    subtitles: Sequence[Sequence[str]] = ()  # and those between it and the numbers, such as a row of units
    separator: str = ""
    unit: str = "line"
    warnings: tuple[str, ...] = ()

    @property
    def header_place(self) -> str:
        return self.source + f", line {len(self.titles) + 1}" * bool(self.separator)

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.cells.index[row]}"

    def refuse(self, rows: np.ndarray, column: str | int, cause: str) -> None:
        """Stop at the first of the marked `rows`, if there is one."""
        if rows.any():
            name, row = column if isinstance(column, str) else self.header[column], int(rows.argmax())
            value = str(self.cells[column].iloc[row])[:40]
            shown = "empty" if value.strip().lower() in NO_VALUE else repr(value)
            raise UserError(f"{self.place(row)}: {plain_text(name)[:MAX_NAME]} is {shown}, {cause}")

    def is_numeric(self, column: str | int) -> bool:
        """Whether most of its values are numbers, so that any other is a slip."""
        if self._holds_numbers(column):
            return True
        values = self._distinct(column)[0]
        numeric = values[~values.str.lower().isin(NO_VALUE)].str.fullmatch(r"[-+.,]*\d[-+\d.,eE ']*")
        return bool(2 * numeric.sum() >= len(numeric))

    def words(self, column: str | int) -> pd.Categorical:
        """In lower case; missing for an empty cell."""
        values, rows = self._short(column)
        values = values.map(plain_word)
        return pd.Categorical(values.where(~values.isin(NO_VALUE)))[rows]

    def names(self, column: str | int) -> pd.Categorical:
        """Spellings that differ only in letter case are one name. It is missing for an empty cell."""
        values, rows = self._short(column)
        names = pd.Series(values.map(plain_name))
        spellings = names.groupby(names.str.lower()).transform("max")
        return pd.Categorical(spellings.where(~names.str.lower().isin(NO_VALUE)))[rows]

    def numbers(self, column: str | int, limit: float) -> np.ndarray:
        """NaN for an empty cell."""
        if self._holds_numbers(column):
            values = self.cells[column].to_numpy(float, na_value=np.nan)
            self.refuse(np.isinf(values), column, "not a finite number")
        else:
            text, rows = self._distinct(column)
            values = numerals.numbers(text, self._decimal_mark(column, text, rows))
            self.refuse((~np.isfinite(values) & ~text.str.lower().isin(NO_VALUE))[rows], column, "not a finite number")
            self.refuse((text.str.len() > 40)[rows], column, "which has too many digits")
            values = values[rows]
        self.refuse(np.abs(values) > limit, column, f"over the limit of {limit:g}")
        return values

    def clock_times(self, column: str | int) -> np.ndarray:
        """In seconds, from times such as 0:01:02.5, with or without a date. NaN for an empty cell."""
        text, rows = self._distinct(column)
        given, seconds = ~text.str.lower().isin(NO_VALUE), np.full(len(text), np.nan)
        seconds[given] = numerals.clock_times(text[given])
        self.refuse((np.isnan(seconds) & given)[rows], column, "neither seconds nor a time such as 0:01:02.5")
        return numerals.unwrapped(seconds)[rows]

    def _decimal_mark(self, column: str | int, text: pd.Index, rows: np.ndarray) -> str:
        """For cells such as `1,234`. The column's other cells settle it, or else the table's, or its semicolons."""
        commas, points = (numerals.in_doubt(text, mark) for mark in ",.")
        if not (commas.any() or points.any()):
            return "," if text.str.contains(r"\..*[.,]").any() else "."
        marks = numerals.decimal_marks([text])
        if not marks and (commas.any() or not points.all()):  # in a column of nothing else, a point marks decimals
            marks = self._decimal_marks if commas.any() or self._decimal_marks == {","} else marks
        if not marks and commas.any() and self.separator == ";":
            return ","
        if len(marks) != 1 and (commas.any() or marks):
            doubt = commas if commas.any() else points
            self.refuse(doubt[rows], column, "whose mark may be that of decimals or of thousands; write 1234.5")
        return next(iter(marks), ".")

    @cached_property
    def _decimal_marks(self) -> set[str]:
        texts = (self._distinct(column)[0] for column in self.cells if not self._holds_numbers(column))
        return numerals.decimal_marks(text[:: 1 + len(text) // GLANCE] for text in texts)

    def _holds_numbers(self, column: str | int) -> bool:
        return pd.api.types.is_numeric_dtype(self.cells[column])

    def _short(self, column: str | int) -> tuple[pd.Index, np.ndarray]:
        values, rows = self._distinct(column)
        self.refuse((values.str.len() > MAX_NAME)[rows], column, f"over the limit of {MAX_NAME} characters")
        return values, rows

    def _distinct(self, column: str | int) -> tuple[pd.Index, np.ndarray]:
        """The column's values as text, and which of them each row has."""
        rows, values = pd.factorize(self.cells[column], use_na_sentinel=False)
        text = values.astype(str).fillna("")
        if text.str.contains("[^ -~]").any():
            text = text.map(plain_text).str.replace("\N{MINUS SIGN}", "-")
        return text.str.strip(), rows


def plain_word(text: str) -> str:
    return plain_text(text).lower().rstrip(".")


def plain_name(text: str) -> str:
    """A spreadsheet, or a column with a gap, turns the id 3 into 3.0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", plain_text(text))


def plain_text(text: str, form: Literal["NFC", "NFKC"] = "NFKC") -> str:
    """In one spelling, on one line, and with nothing that a terminal would act on."""
    text = re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f]", "", unicodedata.normalize(form, text))
    return " ".join(text.split())
