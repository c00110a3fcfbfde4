"""The paper's figures, drawn from one variant's tables."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from physicsformer.physlang.metrics import over_seeds
from physicsformer.physlang.tables import Standings
from physicsformer.report import plots
from physicsformer.report.page import Picture
from physicsformer.report.sheets import Table


def pictures(standings: Standings) -> Iterator[tuple[str, Picture]]:
    """Each with the name of the table that it stands under, or else with its own."""
    for table in standings.tables():
        rises = [name for name in table.header if name.endswith("%")]
        match table.name.partition("_")[2]:
            case "errors":
                levels = [name for name in table.header[1:] if name not in rises]
                drawn = [(levels, standings.unit, True), (rises, "rise in error, %", False)]
            case "language":
                drawn = [(rises, "rise in error, %", False)]
            case "significance":
                drawn = [(["Cohen's d"], "Cohen's d; above 0 is better than the MLP", False)]
            case "cost":
                drawn = [([name], name, True) for name in ("parameters", "seconds an epoch", "MB")]
            case _:
                drawn = [(list(table.header[1:]), "obedience, %", False)]
        yield table.name, Picture.of(table.title, _side_by_side(table, drawn))
    if standings.trained:
        title = f"As {standings.variant}. Learning curves, with 95% intervals over seeds"
        yield f"{standings.variant}_curves", Picture.of(title, _curves(standings))


def _side_by_side(table: Table, drawn: Sequence[tuple[list[str], str, bool]]) -> Figure:
    """A panel for each group of columns, with its unit and whether its scale is logarithmic."""
    columns = dict(zip(table.header, zip(*table.rows, strict=True), strict=True))
    bars = max(len(names) for names, _, _ in drawn)
    figure, axes = plots.panels(len(drawn), min(12 / len(drawn), 9), 1.2 + 0.12 * len(table.rows) * (bars + 1))
    for ax, (names, unit, log) in zip(axes, drawn, strict=True):
        plots.draw_bars(ax, columns["model"], {name: columns[name] for name in names}, unit, log)
        if len(names) > 1:
            ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, fontsize=9)
    return figure


def _curves(standings: Standings) -> Figure:
    def line(model: str, split: str) -> tuple[list[float], list]:
        epochs, errors = np.array([seed.curves[split] for seed in standings.scores[model]]).T
        return epochs[:, 0].tolist(), [over_seeds(standings.scale * seeds) for seeds in errors]

    by_split = {split: {model: line(model, split) for model in standings.trained} for split in ("train", "heldout")}
    return plots.lines(by_split, "epochs", standings.unit, log=True)
