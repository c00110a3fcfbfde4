"""Numbers and times of day, as text in any country's way of writing them."""

from collections.abc import Iterable
from itertools import permutations

import numpy as np
import pandas as pd

MARKS = ".,"
DAY = 86400.0
CYCLES = (3600.0, DAY / 2, DAY)  # seconds after which a clock's face starts again

_EITHER = r"[-+]?[1-9]\d{{0,2}}[{0}]\d{{3}}"  # the mark may be that of decimals, or of thousands
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+(?:[{1}]\d*)?"
_DECIMAL = r"[-+]?(?:\d*|\d{{1,3}}(?:[{1} ']\d{{3}})+)[{0}]\d+(?:[eE][-+]?\d+)?"
_ZONE = r" ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d)$"
_CLOCK = r"(?i)(?:^|[ T])(?:(\d+):)?(\d+):(\d+(?:[.,]\d*|:\d{3})?)\s*(?:([ap])\.?m\.?)?$"


def decimal_marks(columns: Iterable[pd.Index]) -> set[str]:
    """Those that some cell shows to be one, as `0,040` does and `39,952` does not."""
    return {
        mark
        for text in columns
        for mark, other in permutations(MARKS)
        if (text.str.fullmatch(_DECIMAL.format(mark, other)) & ~text.str.fullmatch(_EITHER.format(mark))).any()
    }


def in_doubt(text: pd.Index, mark: str) -> np.ndarray:
    return np.asarray(text.str.fullmatch(_EITHER.format(mark)))


def numbers(text: pd.Index, decimal: str) -> np.ndarray:
    """NaN for what is no number. A cell that leaves its `decimal` mark in no doubt may have the other."""
    other = MARKS.replace(decimal, "")
    for marks in (f"{other} '", " '"):
        if (grouped := text.str.fullmatch(_GROUPED.format(marks, decimal if other in marks else MARKS))).any():
            text = text.where(~grouped, text.str.replace(f"[{marks}]", "", regex=True))
    return pd.to_numeric(text.str.replace(",", ".").str[:40], errors="coerce").to_numpy(float, na_value=np.nan)


def clock_times(text: pd.Index) -> np.ndarray:
    """In seconds; NaN for what is no time. A date counts only in the ISO order, since 01/02 may be either month."""
    if text.str.match(r"\d{4}-\d\d-\d\d").all():
        moments = pd.to_datetime(text.str.replace(",", "."), format="ISO8601", errors="coerce", utc=True)
        if moments.notna().all():
            return (moments - pd.Timestamp(0, tz="UTC")).total_seconds().to_numpy()
    parts = text.str.replace(_ZONE, "", regex=True).str.extract(_CLOCK)
    hours, minutes, seconds = (pd.to_numeric(parts[k].str.replace("[,:]", ".", regex=True)) for k in range(3))
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * (parts[3].str.lower() == "p"))
    # After a date, 10:15 is hours and minutes, which is too coarse for motion.
    hours = hours.fillna(pd.Series(np.where(text.str.match(r"\d+:"), 0, np.nan)))
    return (3600 * hours + 60 * minutes + seconds).to_numpy(float, na_value=np.nan)


def unwrapped(seconds: np.ndarray, cycles: Iterable[float] = CYCLES) -> np.ndarray:
    """Times that run up to the end of a cycle, such as midnight, and on from its start, in whatever order."""
    if len(distinct := np.unique(seconds[~np.isnan(seconds)])) < 2:
        return seconds
    gaps = np.diff(distinct)
    for cycle in cycles:
        if 0 < cycle - np.ptp(distinct) < gaps.max() / 10 and gaps.max() > cycle / 4:
            return seconds + cycle * (seconds <= distinct[gaps.argmax()])
    return seconds
