"""The constants of CLEVRER's table, which the table-top schema copies and the readers assume."""

from physicsformer.data.scene import Body, Forces

FRAME_TIME = 0.028
CLIP_FRAMES = 128
FUTURE_FRAMES = 50  # how long the world runs on after a clip
OBJECT_SIZE = 0.4  # a sphere's or cylinder's diameter, and a cube's side
LAUNCH_SPEEDS = (2.72, 3.0)
SHAPES = ("sphere", "cube", "cylinder")

# The table carries the objects' weight, so no gravity is left to act.
FORCES = Forces(drag=0.04, floor_drag=0.29, spin_drag=(1.0, 3.0))


def body(color: str, material: str, shape: str) -> Body:
    return Body(color=color, material=material, shape=shape, extents=(OBJECT_SIZE / 2,) * 3)
