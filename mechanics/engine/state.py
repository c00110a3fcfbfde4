"""The arrays that the compiled loops work on, and the names of their columns.

Shapes: N objects, K = N + the fixed bodies, V corners of all objects, C contacts at most.
"""

from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.engine.geometry import CONTACT_SIZE, Shapes

# An object's state. A ball's roll is the velocity that its turning would give it on a table.
X, Y, ANGLE, VX, VY, SPIN, ROLL_X, ROLL_Y = range(8)
STATE_SIZE = 8

# The law. Braking, drag and square drag slow a body steadily, by its speed, and by its speed squared.
FALL, TILT_X, TILT_Y, LINEAR_DRAG, QUADRATIC_DRAG, ANGULAR_DRAG, SKID, DEAD, PLANAR = range(9)

# An object's constants. One that is fixed in place has no inverse mass. Its damping scales the law's drags and skid.
INVERSE_MASS, INVERSE_INERTIA, INVERSE_ROLL, DECELERATION, DAMPING = range(5)
ROLLING_INERTIA = 0.4  # a solid ball's, over its mass and squared radius

# Its link. A spring's stiffness is over the object's mass.
LINK, ANCHOR_X, ANCHOR_Y, LENGTH, STIFFNESS = range(5)
UNTIED, STRING, ROD, SPRING = range(4)

# A pair's constants. They meet when the gap between their outlines is their reach.
RESTITUTION, COULOMB, REACH, SURFACE = range(4)
PLAIN, STICKY, GHOST = range(3)

# What a contact's row holds besides its geometry.
BONDED, ACTIVE, APPROACH, HARDEST, TARGET, HOLD, PUSHED, RUBBED, RUBBED_UP = range(CONTACT_SIZE, CONTACT_SIZE + 9)
ROW_SIZE = CONTACT_SIZE + 9

ABSENT, FOLLOWING, DRIVEN = range(3)  # a following object keeps to its observed track, until a driven one touches it
APART, TOUCHING, HITTING = range(3)

STEP = 0.125  # the longest, in a clip's units: its fastest object then moves an eighth of a width at most


class Dynamics(NamedTuple):
    shapes: Shapes
    law: np.ndarray  # [9]
    bodies: np.ndarray  # [N, 5]
    links: np.ndarray  # [N, 5]
    pairs: np.ndarray  # [N, K, 4]; the loops read a pair of objects under the lower index
    noise: float  # the spread of a hit's outcome, as a share of it


class Scratch(NamedTuple):
    modes: np.ndarray  # [N]
    calm: np.ndarray  # [N], for how many steps each has been at rest
    owed: np.ndarray  # [N], how much of this step's free flight each has yet to get
    pressed: np.ndarray  # [N], whether it is in contact
    stuck: np.ndarray  # [N, K]
    placed: np.ndarray  # [V, 2], the objects' corners where they now are
    contacts: np.ndarray  # [C, ROW_SIZE]
    loads: np.ndarray  # [C + 1, 3]: each lasting contact's key and two forces at the last step, up to a key of -1
