"""Plots for a report. Labels may hold users' text, so none is read as mathematics."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from physicsformer.report.sheets import Cell, Estimate


def panels(count: int, width: float = 3.6, height: float = 3.0, columns: int = 4) -> tuple[Figure, list[Axes]]:
    rows, columns = -(-count // columns), min(count, columns)
    figure = Figure(figsize=(width * columns, height * rows), dpi=80, layout="constrained")
    axes = [figure.add_subplot(rows, columns, k + 1) for k in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def bars(labels: Sequence[str], series: Mapping[str, Sequence[Cell]], unit: str, log: bool = False) -> Figure:
    figure, [ax] = panels(1, 9, 1.2 + 0.2 * len(labels) * (len(series) + 0.6))
    draw_bars(ax, labels, series, unit, log)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return figure


def draw_bars(ax: Axes, labels: Sequence[str], series: Mapping[str, Sequence[Cell]], unit: str, log: bool) -> None:
    """A group of horizontal bars for each label. A missing value leaves a gap."""
    height = 0.8 / len(series)
    for k, (name, cells) in enumerate(series.items()):
        values, errors = _values(cells)
        ax.barh(
            np.arange(len(labels)) + height * (k + 0.5) - 0.4, values, height, xerr=errors, label=_plain(name), log=log
        )
    ax.set(
        yticks=range(len(labels)), yticklabels=list(map(_plain, labels)), xlabel=unit, ylim=(len(labels) - 0.5, -0.5)
    )
    if log:  # whole decades give two labels at least, and those in between would overlap
        low, high = np.log10(ax.get_xlim())
        ax.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))
        ax.xaxis.set_minor_formatter(NullFormatter())


def lines(
    plots: Mapping[str, Mapping[str, tuple[Sequence[float | str], Sequence[Cell]]]], x: str, y: str, log: bool = False
) -> Figure:
    """A panel for each title, with a line for each name."""
    figure, axes = panels(len(plots), 3.6 if len(plots) > 2 else 5.4)
    for ax, (title, named) in zip(axes, plots.items(), strict=True):
        for name, (places, cells) in named.items():
            values, errors = _values(cells)
            ax.errorbar(
                places, values, errors, marker="o" if len(places) < 12 else "", markersize=4, label=_plain(name)
            )
        ax.set(title=_plain(title), xlabel=x, ylabel=textwrap.fill(y, 20), yscale="log" if log else "linear")
        ax.tick_params(axis="x", labelsize=8)
    if (
        len(entries := dict(pair[::-1] for ax in axes for pair in zip(*ax.get_legend_handles_labels(), strict=True)))
        > 1
    ):
        figure.legend(entries.values(), entries.keys(), loc="outside upper center", ncols=4, frameon=False)
    return figure


def _values(cells: Sequence[Cell]) -> tuple[np.ndarray, np.ndarray]:
    rows = np.array([(c.value, c.low, c.high) if isinstance(c, Estimate) else (c,) * 3 for c in cells], float).reshape(
        -1, 3
    )
    return rows[:, 0], np.abs(rows[:, 1:] - rows[:, :1]).T


def _plain(text: str) -> str:
    return text.replace("$", r"\$")
