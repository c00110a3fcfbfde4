"""One clip of two objects, and the means to write it as any tracker would."""

import numpy as np
import pandas as pd
import pytest

from physicsformer import read_scene

FRAMES, NAMES = np.arange(12), ["cue", "red"]
PLACES = np.stack([np.c_[10 + 2.5 * FRAMES, 20 + 0.5 * FRAMES], np.c_[70.5 - FRAMES, 41 + 0 * FRAMES]], axis=1)
ROWS = pd.DataFrame(
    {"frame": FRAMES.repeat(2), "object": NAMES * 12, "x": PLACES[..., 0].ravel(), "y": PLACES[..., 1].ravel()}
)


def long(header, row):
    """A line for each object in each frame `k`. It has the number `i`, a `name`, and a box that starts at `u`, `v`."""
    cells = (
        {"k": k, "t": k * 0.04, "ms": k * 40, "i": i + 1, "name": NAMES[i], "x": x, "y": y, "u": x - 3, "v": y - 3}
        for k in FRAMES.tolist()
        for i, (x, y) in enumerate(PLACES[k])
    )
    return _lines(header, row, cells)


def wide(header, row):
    """A line for each frame `k`, in which the objects are at `a`, `b` and at `c`, `d`."""
    places = (dict(zip("abcd", PLACES[k].ravel(), strict=True)) for k in FRAMES)
    return _lines(header, row, ({"k": k, "t": k * 0.04, "ms": k * 40, **own} for k, own in enumerate(places)))


def _lines(header, row, cells):
    lines = [row(**each) if callable(row) else row.format(**each) for each in cells]
    return "\n".join([*filter(None, [header]), *lines, ""])


def read_text(folder, text, **more):
    (folder / "t.csv").write_text(text, encoding="utf-8")
    return read_scene(folder / "t.csv", **{"object_size": 6} | more)


def require_right(scene, names=None, warning=None):
    """`names` are of the first object, or of both."""
    own = [body.name for body in scene.bodies]
    assert own == names if names else own in (NAMES, ["1", "2"])
    assert scene.in_source_units(scene.tracks) == pytest.approx(PLACES[:, : len(own)], abs=1e-4)
    assert (scene.has_clock, scene.frame_times) == (True, pytest.approx(FRAMES * 0.04, abs=1e-5))
    assert [body.extents[0] * scene.scale for body in scene.bodies] == pytest.approx([3] * len(own))
    assert np.isnan([body.mass for body in scene.bodies]).all()
    assert [warning in each for each in scene.warnings] == [True] if warning else scene.warnings == ()
