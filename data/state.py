"""The 35-D state of one object at one frame. This is the only place that knows its layout.

A value that is not known is NaN. Quaternions are wxyz, and +z is up.
"""

COLORS = ("gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow")
MATERIALS = ("rubber", "metal")
SHAPES = ("sphere", "cube", "cylinder", "wedge")

POSITION = slice(0, 3)
VELOCITY = slice(3, 6)
ORIENTATION = slice(6, 10)
SPIN = slice(10, 13)
COLOR = slice(13, 21)  # one-hot, as are material and shape
MATERIAL = slice(21, 23)
SHAPE = slice(23, 27)
EXTENTS = slice(27, 30)  # half the size along each of the body's own axes
MASS = 30
FRICTION = 31
RESTITUTION = 32
FIXED = 33
HINGED = 34

STATE_SIZE = 35
MOTION = slice(POSITION.start, SPIN.stop)
MOTION_SIZE = MOTION.stop
FLOOR_POSITION = slice(POSITION.start, POSITION.start + 2)
FLOOR_VELOCITY = slice(VELOCITY.start, VELOCITY.start + 2)
APPEARANCE = slice(COLOR.start, SHAPE.stop)
APPEARANCE_SIZE = APPEARANCE.stop - APPEARANCE.start
IS_SPHERE, IS_CUBE, IS_CYLINDER, IS_WEDGE = range(SHAPE.start, SHAPE.stop)
