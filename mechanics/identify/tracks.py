"""A clip's rows and states at the engine's steps, as the compiled loops take them.

Shapes: S steps, N objects, K = N + the fixed bodies.
"""

from typing import NamedTuple

import numpy as np


class Tracks(NamedTuple):
    times: np.ndarray  # [S], every frame's time, and others between them
    rows: np.ndarray  # [S, N, 3]; NaN where there is no row, or no angle
    states: np.ndarray  # [S, N, 6], from the smooth pieces
    variance: np.ndarray  # [S, N], of their velocities; 0 at rest
    kinks: np.ndarray  # [S, N, 3], the change of velocity on the way to the next step
    spans: np.ndarray  # [N, 2], the step at which each object appears, and the one at which it is gone
    riding: np.ndarray  # [S, N], whether it rolls or slides along a fixed body
    noise: float
    arm: float  # an angle times this has the noise of a place


class Record(NamedTuple):
    """The best account of the clip, under one draw of the world's properties."""

    states: np.ndarray  # [S, N, 8]; NaN while an object is not there
    spread: np.ndarray  # [S, N, 2], of the velocities and of the slips
    spans: np.ndarray  # [N, 2]
    free: np.ndarray  # [N], the step at which a hand lets it go
    pockets: np.ndarray  # [N], the region that swallowed it, or -1


class Contacts(NamedTuple):
    touching: np.ndarray  # [S, N, K], on the way to each step
    soon: np.ndarray  # [S, N, N], whether a pair's contact may already show in its states at the next step
