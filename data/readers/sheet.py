"""A table's cells, read as names, words or numbers, with errors that name the line."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError
from physicsformer.data.limits import MAX_NAME

NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "-nan", "<na>", "null", "none")


@dataclass(frozen=True)
class Sheet:
    """Cells are indexed by their line in the file. A column is numeric, or categorical text, since values repeat."""

    source: str
    cells: pd.DataFrame
    header: Sequence[str] = ()  # as the file spells it; the columns of `cells` are then places in it
    titles: Sequence[Sequence[str]] = ()  # the rows above the header
    unit: str = "line"

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.cells.index[row]}"

    def refuse(self, rows: np.ndarray, column: str | int, cause: str) -> None:
        """Stop at the first of the marked `rows`, if there is one."""
        if rows.any():
            name, row = column if isinstance(column, str) else self.header[column], int(rows.argmax())
            raise UserError(f"{self.place(row)}: {name} is {str(self.cells[column].iloc[row])[:40]!r}, {cause}")

    def is_empty(self, column: str | int) -> np.ndarray:
        values, rows = self._distinct(column)
        return values.str.lower().isin(NO_VALUE)[rows]

    def is_numeric(self, column: str | int) -> bool:
        values = self._distinct(column)[0]
        return bool((values.str.fullmatch(r"[-+\d.,eE]+") | values.str.lower().isin(NO_VALUE)).all())

    def words(self, column: str | int) -> pd.Categorical:
        """In lower case; missing for an empty cell."""
        values, rows = self._distinct(column)
        self.refuse((values.str.len() > MAX_NAME)[rows], column, f"over the limit of {MAX_NAME} characters")
        values = values.map(plain_text).str.lower()
        return pd.Categorical(values.where(~values.isin(NO_VALUE)))[rows]

    def names(self, column: str | int) -> pd.Categorical:
        """Spellings that differ only in letter case are one name."""
        values, rows = self._distinct(column)
        self.refuse((values.str.len() > MAX_NAME)[rows], column, f"over the limit of {MAX_NAME} characters")
        names = pd.Series(values.map(plain_name))
        return pd.Categorical(names.groupby(names.str.lower()).transform("max"))[rows]

    def numbers(self, column: str | int, limit: float) -> np.ndarray:
        """NaN for an empty cell. A comma is a decimal mark unless the column leaves that in doubt."""
        if pd.api.types.is_numeric_dtype(self.cells[column]):
            values = self.cells[column].to_numpy(float, na_value=np.nan)
            self.refuse(np.isinf(values), column, "not a finite number")
        else:
            text, rows = self._distinct(column)
            text = text.str.replace("\N{MINUS SIGN}", "-")
            commas = text.str.contains(",", regex=False)
            if text.str.contains(".", regex=False).any() or text[commas].str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
                self.refuse(commas[rows], column, "whose comma may mark decimals or thousands; write it with a point")
            values = pd.to_numeric(text.str.replace(",", ".").str[:40], errors="coerce").to_numpy(float)
            self.refuse((~np.isfinite(values) & ~text.str.lower().isin(NO_VALUE))[rows], column, "not a finite number")
            self.refuse((text.str.len() > 40)[rows], column, "which has too many digits")
            values = values[rows]
        self.refuse(np.abs(values) > limit, column, f"over the limit of {limit:g}")
        return values

    def integers(self, column: str | int) -> np.ndarray:
        values = self.numbers(column, limit=1e15)
        self.refuse(values % 1 != 0, column, "not a whole number")
        return values.astype(np.int64)

    def seconds(self, column: str | int) -> np.ndarray:
        """From numbers, or from clock times such as 0:01:02.5, with or without a date."""
        self.refuse(self.is_empty(column), column, "but every row needs one")
        if pd.api.types.is_numeric_dtype(self.cells[column]) or self.is_numeric(column):
            return self.numbers(column, limit=1e15)
        text, rows = self._distinct(column)
        dated = text.where(
            ~text.str.match(r"\d+:"), "2000-01-01 " + text.str.replace(r"^(\d+:[\d.]+)$", r"0:\1", regex=True)
        )
        moments = pd.to_datetime(dated, format="ISO8601", errors="coerce", utc=True)
        self.refuse(moments.isna()[rows], column, "neither seconds nor a time such as 0:01:02.5")
        return (moments - moments.min()).total_seconds().to_numpy()[rows]

    def _distinct(self, column: str | int) -> tuple[pd.Index, np.ndarray]:
        """The column's values as text, and which of them each row has."""
        rows, values = pd.factorize(self.cells[column], use_na_sentinel=False)
        return pd.Index(np.asarray(values, object)).astype(str).fillna("").str.strip(), rows


def plain_name(text: str) -> str:
    """A spreadsheet, or a column with a gap, turns the id 3 into 3.0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", plain_text(text))


def plain_text(text: str) -> str:
    """In one spelling, on one line, and with nothing that a terminal would act on."""
    text = re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f]", "", unicodedata.normalize("NFKC", text))
    return " ".join(text.split())
