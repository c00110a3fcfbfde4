"""The words by which the language model knows a 3-D scene's objects: their colours, materials and shapes."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from physicsformer.data import state, words
from physicsformer.data.scene import Body

SHAPES = {**words.SHAPES, "wedge": ("ramp", "wedge", "slope")}
LIKE = {  # things of each shape. They are understood, and never written, since the shape alone does not make one
    "sphere": ("marble",),
    "cube": ("domino", "brick", "slab", "door", "wall", "plank", "bar"),
    "cylinder": ("pin", "post", "puck"),
    "wedge": ("incline",),
}
Look = tuple[str, str, str]


def told_apart(bodies: Sequence[Body]) -> tuple[Body, ...]:
    """With a colour for each while they last, and then a look. An object keeps its own where it is the first."""
    dealt: dict[int, Look] = {}

    def deal(k: int, looks: list[Look], parts: int) -> None:
        taken = {look[:parts] for look in dealt.values()}
        if k not in dealt and (free := [look for look in looks if look[:parts] not in taken]):
            dealt[k] = free[0]

    def options(body: Body, own_color: bool) -> list[Look]:
        colors = [color for color in state.COLORS if color == body.color or not own_color]
        materials = sorted(state.MATERIALS, key=lambda material: material != body.material)
        return list(itertools.product(colors, materials, [body.shape]))

    for own_color, parts in ((True, 1), (False, 1), (True, 3), (False, 3)):
        for k, body in enumerate(bodies):
            deal(k, options(body, own_color), parts)
    return tuple(
        replace(body, color=dealt[k][0], material=dealt[k][1]) if k in dealt else body for k, body in enumerate(bodies)
    )
