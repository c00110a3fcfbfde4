"""The pictures' colours."""

import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.colors import CSS4_COLORS, to_hex, to_rgb

from physicsformer.data import words
from physicsformer.data.scene import Body
from physicsformer.report.canvas import INKS

PAPER, GROUND = "#ffffff", "#f2f4f3"
TEXT, FAINT_TEXT, RULE = "#1f2933", "#6b7682", "#d3d9dd"
FIXED, FIXED_FILL = "#46525e", "#c3cbd2"
REGION, REGION_FILL = "#9a7118", "#f7e9c2"
POCKET_FILL = "#d9c48c"  # of a region that swallows
ACCENT = "#e8590c"  # of what an edit does

NAMED = {**CSS4_COLORS, **INKS, "black": "#22262b", "orange": "#f08c1a", "pink": "#ec77ab", "yellow": "#eab70c"}
NAMED["cue"] = NAMED["white"]
SPARE = ("#0f8b8d", "#d1495b", "#5b5fc7", "#e09f3e", "#5a9e3c", "#b5539c", "#3d8bd4", "#8d6a4f", "#69788a", "#a3a515")


def colours(bodies: Sequence[Body]) -> list[str]:
    """Each object's own colour, or one in its name, or else the next spare one."""
    spare = itertools.cycle(SPARE)

    def colour(body: Body) -> str:
        said = (words.MEANINGS["color"].get(word, word) for word in f"{body.color} {body.label}".lower().split())
        return next((str(NAMED[word]) for word in said if word in NAMED), None) or next(spare)

    return [colour(body) for body in bodies]


def mixed(colour: str, other: str, share: float) -> str:
    return to_hex(tuple(np.array(to_rgb(colour)) * (1 - share) + np.array(to_rgb(other)) * share))


def ink(colour: str) -> str:
    """For lines and names: a pale colour is darkened until it shows."""
    return mixed(colour, TEXT, max(2.0 * (float(np.dot(to_rgb(colour), (0.3, 0.6, 0.1))) - 0.7), 0))
