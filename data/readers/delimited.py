"""Delimited text, as trackers and spreadsheets save it."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError
from physicsformer.core.files import decode
from physicsformer.data.readers.sheet import NO_VALUE, Sheet

SEPARATORS = ",;\t| "
TITLE_LINES = 50  # how far down the header may be
LONGEST_HEADER = 100_000  # characters
LONGEST_FOOTER = 20  # rows of summaries
NUMBER = r"[-+.,]*\d[-+.,:\deE]*"
MOT = ("frame", "id", "bb_left", "bb_top", "bb_width", "bb_height", "conf", "class", "visibility", "unused")

Lacks = Callable[[Sequence[str]], list[str]]  # the columns that a row would need to be the header


def read_delimited(path: Path, content: bytes, lacks: Lacks) -> Sheet:
    """Titles, comments, empty rows and a footer are set aside."""
    content = decode(path, content).replace("\N{BYTE ORDER MARK}", "").encode()
    if not content.strip():
        raise UserError(f"{path}: the file is empty")
    stream = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    top = [line[:LONGEST_HEADER] for line in itertools.islice(stream, TITLE_LINES + 1)]
    skipped, separator, header, implied = _find_header(path, top, lacks)
    width = max(len(header), *(len(_split(line, separator)) for line in top)) + 1
    stream.seek(0)
    for _ in range(skipped):
        stream.readline()
    cells = _rows(path, stream, separator, width, skipped)
    remarks = itertools.takewhile(lambda line: line.startswith("#"), top[skipped:])
    cells = cells[~_is_padding(cells, header)]
    subtitles = cells.head(_subtitles(cells)).astype(str).to_numpy().tolist()
    cells = cells.iloc[len(subtitles) :]
    subtitles += [_split(line.lstrip("# "), separator) or [""] for line in remarks]
    if cells.empty:
        raise UserError(f"{path}: no rows under the header")
    footer = cells.index[_footer(cells, lacks) :]
    cells = cells.iloc[: len(cells) - len(footer)]
    # R's write.table starts each row with a name of its own, for which the header has no column.
    named_rows = not implied and (separator != "," or top[skipped - 1].startswith('"'))
    if named_rows and (cells[len(header)] != "").all() and cells[0].is_unique:
        cells = cells.iloc[:, 1:].set_axis(range(width - 1), axis=1)
    if (overflows := (cells.iloc[:, len(header) :] != "").any(axis=1)).any():
        raise UserError(f"{path}, line {overflows.idxmax()}: the row has more cells than the header's {len(header)}")
    titles = [_split(line, separator) for line in top[: skipped - (not implied)]]
    warnings = tuple(f"from line {line} on, the file is taken for a footer, and is not read" for line in footer[:1])
    return Sheet(str(path), cells.iloc[:, : len(header)], header, titles, subtitles, separator, warnings=warnings)


def _split(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t"), [])
    return [cell.strip() for cell in row]


def _find_header(path: Path, top: Sequence[str], lacks: Lacks) -> tuple[int, str, Sequence[str], bool]:
    """The count of lines before the first row, the separator, the column names, and whether those are only implied.

    Where no line has all the columns, it is the last of those that have most.
    """
    found: tuple[int, str, Sequence[str], bool] | None = None
    fewest = len(lacks([]))
    for (number, line), separator in itertools.product(enumerate(top[:TITLE_LINES], start=1), SEPARATORS):
        row = _split(line.lstrip("#% "), separator)  # numpy and MATLAB write the header as a comment
        if fewest > 1 and (header := _implied(row, [_split(above, separator) for above in top[: number - 1]])):
            return number - 1, separator, header, True
        if separator == " ":
            row = re.sub(r"\n(?=[(\[])", " ", "\n".join(row)).split("\n")  # a unit belongs to the name before it
        missing = len(lacks(row))
        if missing < fewest or (missing == fewest and found and found[0] < number):
            while not row[-1]:
                row.pop()
            found, fewest = (number, separator, row, False), missing
        if not missing:
            break
    if not found:
        raise no_column(str(path), lacks([]))
    return found


def _implied(row: Sequence[str], titles: Sequence[Sequence[str]]) -> Sequence[str]:
    """The columns of a first row with no header: MOTChallenge's, or those of the markers that Qualisys lists above."""
    row = row[: len(row) - (bool(row) and not row[-1])]
    if not row or not all(re.fullmatch(NUMBER, cell) for cell in row):
        return ()
    if markers := next((title[1:] for title in titles if title and title[0].upper() == "MARKER_NAMES"), None):
        names = [f"{marker} {axis}" for marker in markers if marker for axis in "xyz"]
        return {len(names): names, len(names) + 2: ["frame", "time", *names]}.get(len(row), ())
    first = all(not "".join(title) or title[0].startswith("#") for title in titles)
    whole = all(re.fullmatch(r"-?\d+(\.0*)?", cell) for cell in row[:2])
    return MOT[: len(row)] if first and whole and 6 <= len(row) <= len(MOT) else ()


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


def _subtitles(cells: pd.DataFrame) -> int:
    """How many rows under the header have words and no number, such as a row of units. TrackMate writes three."""
    rows = cells.head(4).astype(str).to_numpy().tolist()
    return next((k for k, row in enumerate(rows) if not _words_only(row)), 0)


def _words_only(row: Sequence[str]) -> list[str]:
    """Its filled cells, unless one is a number. In a row of units, a dash says that there is none."""
    filled = [cell for cell in map(str.strip, row) if cell == "-" or cell.lower() not in NO_VALUE]
    return [] if any(re.fullmatch(NUMBER, cell) for cell in filled) else filled


def _footer(cells: pd.DataFrame, lacks: Lacks) -> int:
    """The row at which the tracks end: before a few summaries, or before a table of them with a header of its own.

    Such a table is narrower than the tracks, or is short and counts from 1 again.
    """
    heads = ((k, cells[k].head(LONGEST_FOOTER).astype(str).str.strip().str.fullmatch(NUMBER)) for k in cells)
    if (first := next((k for k, numeric in heads if numeric.mean() > 0.5), None)) is None:
        return len(cells)
    values, rows = cells[first].cat.categories.astype(str).str.strip(), cells[first].cat.codes.to_numpy()
    numeric = values.str.fullmatch(NUMBER)[rows]
    for k in np.flatnonzero(~numeric[1:])[:LONGEST_FOOTER] + 1:
        names = _words_only(cells.iloc[k].astype(str).tolist())
        overhang = (cells.iloc[:, len(names) :] != "").any(axis=1).to_numpy()
        counts = [value.rstrip(":") for value in values[rows[k + 1 : k + 1 + LONGEST_FOOTER]]]
        recounted = counts == [str(n) for n in range(1, min(len(cells) - k, LONGEST_FOOTER + 2))]
        if len(names) > 1 and len(lacks(names)) > 1 and (recounted or (overhang[:k].any() and not overhang[k:].any())):
            return int(k)
    end = len(cells) - int(numeric[::-1].argmax())
    last = cells.iloc[end:].head(LONGEST_FOOTER + 1).astype(str).to_numpy()
    worded = all(re.search(r"[^\W\d]", "".join(row[: first + 2])) for row in last)
    return end if worded and len(last) <= LONGEST_FOOTER else len(cells)


def _is_padding(cells: pd.DataFrame, header: Sequence[str]) -> np.ndarray:
    """Empty rows, comments, and the header, which comes again where files were joined."""
    empty, repeated = np.ones((2, len(cells)), bool)
    for k in cells:
        values, rows = cells[k].cat.categories.astype(str).str.strip(), cells[k].cat.codes.to_numpy()
        empty &= (values == "")[rows]
        repeated &= (values.str.lstrip("#% ").str.lower() == header[k].lower())[rows] if k < len(header) else True
    comments = cells[0].cat.categories.astype(str).str.match(r"#(\s|$)|```")[cells[0].cat.codes.to_numpy()]
    return empty | repeated | comments
