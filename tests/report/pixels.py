"""Finding things in pictures by their colours."""

import numpy as np
from matplotlib.colors import to_rgb

from physicsformer.report.worlds.sheet import HEAD


def still(drawn, time=np.inf, stage_only=False):
    """`stage_only` leaves out the titles above the stages, and the ticks and events below them."""
    image = next(drawn.frames([time], 1.0))
    if not stage_only:
        return image
    ground = np.nonzero((np.asarray(image)[:, 40] == (0xF2, 0xF4, 0xF3)).all(axis=-1))[0]
    return image.crop((0, HEAD, image.width, ground.max()))


def where(image, colour, within=9):
    """The rows and columns of a colour."""
    offsets = np.asarray(image.convert("RGB"), int) - 255 * np.array(to_rgb(colour))
    return np.nonzero(np.abs(offsets).sum(axis=-1) < within)
