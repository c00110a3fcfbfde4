"""Strings, rods and springs. Lengths are in dots."""

import numpy as np
from matplotlib.path import Path

from physicsformer.report.worlds import palette as p
from physicsformer.report.worlds.pen import Pen, disc

COILS, COIL_WIDTH = 9, 5.0
SLACK = 0.97  # a string whose ends are nearer than this share of its length is drawn bowed


def draw_link(pen: Pen, kind: str, anchor: np.ndarray, end: np.ndarray, length: float) -> None:
    span = end - anchor
    distance = max(float(np.linalg.norm(span)), 1e-9)
    across = span[::-1] * (-1, 1) / distance
    along, aside = np.array([0.0, 1.0]), np.zeros(2)
    if kind == "spring":
        along = np.r_[0, 0.08, np.linspace(0.1, 0.78, 2 * COILS), 0.8, 1]
        aside = np.r_[0, 0, np.tile((COIL_WIDTH, -COIL_WIDTH), COILS), 0, 0]
    elif kind == "string" and distance < SLACK * length:
        along = np.linspace(0, 1, 17)
        aside = -np.copysign(np.sqrt(length**2 - distance**2) / 2.3, across[1]) * np.sin(np.pi * along)
    points = anchor + np.outer(along, span) + np.outer(aside, across)
    pen.draw(Path(points), edge=p.FIXED, width=3.0 if kind == "rod" else 1.2)
    pen.draw(disc(anchor, 3.5), p.PAPER, p.FIXED, 2)
