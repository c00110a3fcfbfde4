"""Which of a prefix's objects and events a language model attended to, for each choice."""

import io
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

MOST_CHOICES, MOST_TOKENS, FAINT = 8, 10, 0.05


def attention_png(
    question: str, choices: Sequence[str], tokens: Mapping[int, str], panels: Mapping[str, np.ndarray]
) -> bytes:
    """Each panel is [choices, 64]. It has a row for each token that drew attention, and a column for each choice."""
    shown = {title: _attended(shares[:MOST_CHOICES], tokens) for title, shares in panels.items()}
    heights, columns = [len(rows) + 0.5 for rows in shown.values()], min(len(choices), MOST_CHOICES)
    figure = Figure(figsize=(4.6 + 1.5 * columns, 2.4 + 0.3 * sum(heights)), dpi=90, layout="constrained")
    figure.suptitle(textwrap.fill(question, 45 + 15 * columns), parse_math=False)
    axes = figure.subplots(len(panels), 1, sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    for ax, (title, rows) in zip(axes, shown.items(), strict=True):
        shares = panels[title][:columns, rows].T
        ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        ax.set_title(title, loc="left", fontsize=10)
        ax.set_yticks(range(len(rows)), [tokens[row] for row in rows], fontsize=9, parse_math=False)
        ax.set_xticks(
            range(columns), [textwrap.fill(text, 18) for text in choices[:columns]], fontsize=9, parse_math=False
        )
        ax.tick_params(length=0)
        for row, column in np.argwhere(shares >= FAINT):
            share = shares[row, column]
            ax.text(column, row, f"{share:.2f}", ha="center", va="center", color="white" if share > 0.6 else "black")
    figure.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()


def _attended(shares: np.ndarray, tokens: Mapping[int, str]) -> list[int]:
    most = shares.max(axis=0)
    ranked = sorted(tokens, key=lambda token: -most[token])[:MOST_TOKENS]
    return sorted(token for token in ranked if most[token] >= FAINT or token == ranked[0])
