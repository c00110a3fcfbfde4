"""Results as text."""

from physicsformer.eval.metrics import METRICS, Figure
from physicsformer.eval.results import Results


def accuracy_table(results: Results) -> str:
    rows = [["", *(metric.replace("per_", "per ").replace("_", "-") for metric in METRICS)]]
    rows += [
        [group, *(_cell(figures.get(metric)) for metric in METRICS)] for group, figures in results.accuracy.items()
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        f"Accuracy in %, with Wilson 95% intervals. Data: {results.data} ({results.source}), "
        f"split {results.split}, {results.scenes} scenes. Protocol: {results.protocol}.",
        *("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
    ]
    if results.scenes_trained_on:
        lines.append(
            f"NOT HELD OUT: the model was trained on the labels of {results.scenes_trained_on} of these scenes."
        )
    return "\n".join(lines)


def _cell(figure: Figure | None) -> str:
    return f"{figure.percent:5.1f} [{figure.low:.1f}, {figure.high:.1f}] n={figure.n}" if figure else "    -"
