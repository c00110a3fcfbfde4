"""The words for an object's colour, material and shape. CLEVRER's own come first in each list."""

from collections.abc import Mapping

from physicsformer.data import state, table

COLORS = {color: (color,) for color in state.COLORS} | {
    "gray": ("gray", "grey"),
    "purple": ("purple", "violet"),
    "cyan": ("cyan", "turquoise"),
}
MATERIALS = {"rubber": ("rubber", "matte"), "metal": ("metal", "metallic", "shiny")}
SHAPES = {shape: (shape,) for shape in table.SHAPES} | {"sphere": ("sphere", "ball"), "cube": ("cube", "block", "box")}
ANY_SHAPE = ("object", "thing", "one")

SYNONYMS: dict[str, Mapping[str, tuple[str, ...]]] = {"color": COLORS, "material": MATERIALS, "shape": SHAPES}

# For each of a body's three attributes, from any of its words to the value that `Body` holds.
MEANINGS = {
    attribute: {word: value for value, words in values.items() for word in words}
    for attribute, values in SYNONYMS.items()
}
