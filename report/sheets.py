"""A table of findings, as text, CSV and LaTeX."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from physicsformer.report.text import aligned

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float
    digits: int = 1

    def __str__(self) -> str:
        return "{:z.{n}f} [{:z.{n}f}, {:z.{n}f}]".format(self.value, self.low, self.high, n=self.digits)


Cell = str | int | float | Estimate | None


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def shown(self) -> list[list[str]]:
        return [[_shown(cell) for cell in row] for row in self.rows]

    def text(self) -> str:
        return f"{self.title}\n{aligned([list(self.header), *self.shown()])}"

    def csv(self) -> str:
        """An interval's ends get columns of their own. Text that a spreadsheet would run as a formula is quoted."""
        columns: dict[str, list[object]] = {}
        for name, cells in zip(self.header, zip(*self.rows, strict=True), strict=True):
            columns[_inert(name)] = [
                c.value if isinstance(c, Estimate) else _inert(c) if isinstance(c, str) else c for c in cells
            ]
            for end in ("low", "high") if any(isinstance(cell, Estimate) for cell in cells) else ():
                columns[_inert(f"{name} {end}")] = [getattr(cell, end, None) for cell in cells]
        return pd.DataFrame(columns, dtype=object).to_csv(index=False)

    def latex(self) -> str:
        """It needs the booktabs package. Braces keep a cell that starts with "[" from being read as an option."""
        style = pd.DataFrame(self.shown(), columns=list(self.header)).style.hide(axis="index")
        return style.format("{{{}}}", escape="latex").format_index(escape="latex", axis=1).to_latex(hrules=True)


def _shown(cell: Cell) -> str:
    if isinstance(cell, float):
        return "-" if math.isnan(cell) else f"{cell:.1f}" if abs(cell) >= 10 else f"{cell:.3g}"
    return "-" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell)


def _inert(text: str) -> str:
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text
