"""Delimited text, plain or gzipped, as trackers and spreadsheets save it."""

import csv
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import MAX_FILE_BYTES, decode, read_bytes
from physicsformer.data.readers.sheet import Sheet

SEPARATORS = ",;\t| "
TITLE_LINES = 50  # how far down the header may be
LONGEST_HEADER = 100_000  # characters

Lacks = Callable[[Sequence[str]], list[str]]  # the columns that a row would need to be the header


def read_delimited(path: Path, lacks: Lacks, implied: Callable[[Sequence[str]], Sequence[str]]) -> Sheet:
    """Titles, comments and empty rows are skipped. A file with no header has the one `implied` by its first row."""
    content = decode(path, _unzipped(path)).replace("\N{BYTE ORDER MARK}", "").encode()
    stream = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    top = [line[:LONGEST_HEADER] for line in itertools.islice(stream, TITLE_LINES + 1)]
    skipped, separator, header = _find_header(path, top, lacks, implied)
    width = max(len(header), *(len(_split(line, separator)) for line in top)) + 1
    stream.seek(0)
    for _ in range(skipped):
        stream.readline()
    cells = _rows(path, stream, separator, width, skipped)
    cells = cells[~_is_padding(cells, header)]
    cells = cells.iloc[_more_headers(cells) :]
    if cells.empty:
        raise UserError(f"{path}: no rows under the header")
    # R's write.table starts each row with a name of its own, for which the header has no column.
    named_rows = separator != "," or top[skipped - 1].startswith('"')
    if named_rows and (cells[len(header)] != "").all() and cells[0].is_unique:
        cells = cells.iloc[:, 1:].set_axis(range(width - 1), axis=1)
    if (overflows := (cells.iloc[:, len(header) :] != "").any(axis=1)).any():
        raise UserError(f"{path}, line {overflows.idxmax()}: the row has more cells than the header's {len(header)}")
    titles = [_split(line, separator) for line in top[: max(skipped - 1, 0)]]
    return Sheet(str(path), cells.iloc[:, : len(header)], header, titles)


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


def _split(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t"), [])
    return [cell.strip() for cell in row]


def _find_header(
    path: Path, top: Sequence[str], lacks: Lacks, implied: Callable[[Sequence[str]], Sequence[str]]
) -> tuple[int, str, Sequence[str]]:
    """The count of lines before the first row, the separator, and the column names."""
    fewest, place = lacks([]), f"{path}"
    for (number, line), separator in itertools.product(enumerate(top[:TITLE_LINES], start=1), SEPARATORS):
        row = _split(line.lstrip("#% "), separator)  # numpy and MATLAB write the header as a comment
        if number == 1 and (header := implied(row)):
            return 0, separator, header
        if not (missing := lacks(row)):
            while not row[-1]:
                row.pop()
            return number, separator, row
        if len(missing) < len(fewest):
            fewest, place = missing, f"{path}, line {number}"
    raise no_column(place, fewest)


def no_column(place: str, missing: Sequence[str]) -> UserError:
    example = f"--columns {missing[0].split()[0]}=NAME"
    return UserError(f"{place}: no column called {', '.join(missing)}; if it has another name, pass {example}")


def _rows(path: Path, stream: io.TextIOWrapper, separator: str, width: int, skipped: int) -> pd.DataFrame:
    """The rest of `stream`, indexed by line."""
    try:
        cells = pd.read_csv(
            stream,
            sep=separator,
            names=range(width),
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
        )
    except pd.errors.ParserError as error:
        if unclosed := re.search(r"inside string starting at row (\d+)", str(error)):
            raise UserError(f"{path}, line {skipped + int(unclosed[1]) + 1}: a quote is never closed") from error
        line = f", line {skipped + int(long[1])}" if (long := re.search(r"in line (\d+)", str(error))) else ""
        raise UserError(f"{path}{line}: the row does not fit the header") from error
    if cells.empty:
        return cells
    breaks, separators = (np.sum([_counts(cells[k], mark) for k in cells], axis=0) for mark in ("\n", separator))
    cells.index = skipped + 1 + np.arange(len(cells)) + np.cumsum(breaks) - breaks
    # A note may run over several lines, but it does not hold a row's worth of separators for each.
    if (swallows := (breaks > 0) & (separators >= 3 * np.maximum(breaks - 1, 1) * (1 + 3 * (separator == " ")))).any():
        line, count = cells.index[swallows][0], breaks[swallows][0]
        raise UserError(f"{path}, line {line}: a quote opens here and swallows the next {count} lines; delete it")
    return cells


def _counts(column: pd.Series, mark: str) -> np.ndarray:
    """Of `mark`, in each cell that runs over several lines."""
    values = column.cat.categories.astype(str)
    counts, long = np.zeros(len(values), np.int32), values.str.contains("\n", regex=False)
    counts[long] = [value.count(mark) for value in values[long]]
    return counts[column.cat.codes.to_numpy()]


def _more_headers(cells: pd.DataFrame) -> int:
    """How many rows under the header have no number, such as a row of units. TrackMate writes three."""
    numeric = cells.head(4).astype(str).map(lambda cell: bool(re.fullmatch(r"[-+.,]*\d[-+.,:\deE]*", cell.strip())))
    return int(numeric.any(axis=1).to_numpy().argmax()) if len(cells) else 0


def _is_padding(cells: pd.DataFrame, header: Sequence[str]) -> np.ndarray:
    """Empty rows, comments, and the header, which comes again where files were joined."""
    empty, repeated = np.ones((2, len(cells)), bool)
    for k in cells:
        values, rows = cells[k].cat.categories.astype(str).str.strip(), cells[k].cat.codes.to_numpy()
        empty &= (values == "")[rows]
        repeated &= (values.str.lstrip("#% ").str.lower() == header[k].lower())[rows] if k < len(header) else True
    comments = cells[0].cat.categories.astype(str).str.match(r"#(\s|$)|```")[cells[0].cat.codes.to_numpy()]
    return empty | repeated | comments
