"""A table of text, as trackers and spreadsheets save it, with errors that name the line."""

import csv
import gzip
import io
import itertools
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import MAX_FILE_BYTES, decode, read_bytes

SEPARATORS = ",;\t| "
TITLE_LINES = 50  # how far down the header may be
RESPELLED = {"colour": "color"}
NO_VALUE = ("", "na", "n/a", "#n/a", "null", "none")


@dataclass(frozen=True)
class Sheet:
    """Cells in lower case, indexed by their line in the file. Columns are categorical, since values repeat."""

    path: Path
    cells: pd.DataFrame

    def refuse(self, rows: np.ndarray, column: str, cause: str) -> None:
        """Stop at the first of the marked `rows`, if there is one."""
        if rows.any():
            line = self.cells.index[rows.argmax()]
            raise UserError(f"{self.path}, line {line}: {column} is {self.cells.at[line, column][:40]!r}, {cause}")

    def is_empty(self, column: str) -> np.ndarray:
        return self.cells[column].isin(NO_VALUE).to_numpy()

    def words(self, column: str, meanings: Mapping[str, str]) -> pd.Categorical:
        self.refuse(~self.cells[column].isin(meanings).to_numpy(), column, f"not one of {', '.join(meanings)}")
        return pd.Categorical(self.cells[column].map(meanings))

    def numbers(self, column: str, limit: float) -> np.ndarray:
        """NaN for an empty cell. A comma is a decimal mark unless the column leaves that in doubt."""
        cells = self.cells[column].cat.remove_unused_categories().cat
        text, rows = cells.categories.str.replace("\N{MINUS SIGN}", "-"), cells.codes.to_numpy()
        commas = text.str.contains(",", regex=False)
        if text.str.contains(".", regex=False).any() or text[commas].str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
            self.refuse(commas[rows], column, "whose comma may mark decimals or thousands; write it with a point")
        values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float)[rows]
        self.refuse(~np.isfinite(values) & ~self.is_empty(column), column, "not a finite number")
        self.refuse(np.abs(values) > limit, column, f"over the limit of {limit:g}")
        return values

    def integers(self, column: str) -> np.ndarray:
        values = self.numbers(column, limit=1e15)
        self.refuse(values % 1 != 0, column, "not a whole number")
        return values.astype(np.int64)


def read_sheet(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Sheet:
    """The named columns of a delimited file, plain or gzipped. Titles, empty rows and other columns are skipped."""
    stream = io.TextIOWrapper(io.BytesIO(decode(path, _unzipped(path)).encode()), "utf-8")
    header_line, separator, names = _find_header(path, stream, required)
    wanted = [name for name in (*required, *optional) if name in names]
    if twice := [name for name in wanted if names.count(name) > 1]:
        raise UserError(f"{path}, line {header_line}: there are two columns called {twice[0]}")
    stream.seek(0)
    try:
        cells = pd.read_csv(
            stream,
            sep=separator,
            header=None,
            skiprows=header_line - 1,
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
        )
    except pd.errors.ParserError as error:
        raise UserError(f"{path}: a row does not fit the header ({first_line(error)})") from error
    cells.index += header_line
    cells = pd.DataFrame({name: cells[names.index(name)].map(_plain).astype("category") for name in wanted})
    header = (cells == cells.iloc[0].to_numpy()).all(axis=1)  # it comes again where files were joined
    cells = cells[~header & ~(cells == "").all(axis=1)]
    if cells.empty:
        raise UserError(f"{path}: no rows under the header")
    return Sheet(path, cells)


def _plain(cell: str) -> str:
    return cell.strip().lower()


def _unzipped(path: Path) -> bytes:
    content = read_bytes(path)
    if path.suffix.lower() != ".gz":
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path}: not a whole gzip file ({first_line(error)})") from error
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{path}: unzipped, the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    return content


def _find_header(path: Path, stream: Iterable[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The line, separator and column names of the first row that has every required column."""
    fewest, place = list(required), f"{path}"
    for number, line in enumerate(itertools.islice(stream, TITLE_LINES), start=1):
        for separator in SEPARATORS:
            row = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=separator != "\t"), [])
            names = [RESPELLED.get(name, name) for name in map(_plain, row)]
            missing = [name for name in required if name not in names]
            if not missing:
                return number, separator, names
            if len(missing) < len(fewest):
                fewest, place = missing, f"{path}, line {number}"
    raise UserError(f"{place}: no column called {', '.join(fewest)}; the header needs {', '.join(required)}")
