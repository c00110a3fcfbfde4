"""The words for an object's colour, material and shape. CLEVRER's own come first in each list."""

from collections.abc import Mapping

from physicsformer.data import state

COLORS = {color: (color,) for color in state.COLORS} | {
    "gray": ("gray", "grey", "silver"),
    "purple": ("purple", "violet"),
    "cyan": ("cyan", "turquoise", "teal", "aqua"),
    "yellow": ("yellow", "gold", "golden"),
}
MATERIALS = {
    "rubber": ("rubber", "matte", "dull", "rubbery"),
    "metal": ("metal", "metallic", "shiny", "glossy", "steel"),
}
SHAPES = {
    "sphere": ("sphere", "ball", "orb", "globe"),
    "cube": ("cube", "block", "box"),
    "cylinder": ("cylinder", "tube", "drum"),
}
ANY_SHAPE = ("object", "thing", "one", "item")

SYNONYMS: dict[str, Mapping[str, tuple[str, ...]]] = {"color": COLORS, "material": MATERIALS, "shape": SHAPES}

# For each of a body's three attributes, from any of its words to the value that `Body` holds.
MEANINGS = {
    attribute: {word: value for value, words in values.items() for word in words}
    for attribute, values in SYNONYMS.items()
}
