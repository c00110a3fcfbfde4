"""The largest scene and question that the readers accept."""

from physicsformer.core.errors import UserError

MAX_OBJECTS = 20
MAX_IDS = 200  # in one scene's tracks, before those of one object are joined
MAX_FRAMES = 200_000  # nearly 14 minutes at 240 a second
MAX_CELLS = 2 * MAX_OBJECTS * MAX_FRAMES  # ids times frames
MAX_TABLETOP_FRAMES = 4096  # for the networks that read a clip of CLEVRER's table whole
MAX_3D_SECONDS = 20  # of a 3-D clip with its future
MAX_DETECTIONS = 5000  # in one scene's masks
MAX_POSITION = 1e12  # in the file's own units
MAX_COORDINATE = 1e7  # in the scene's units; past this, float32 cannot hold an object's size
MAX_PLACES = 200  # fixed bodies in a scene, and regions
MAX_CORNERS = 256  # of a line or an outline
MAX_NAME = 100  # characters in a name or a word
MAX_TEXT = 400  # characters in a question or a choice
MAX_CHOICES = 256


def require_within_limits(place: str, objects: int, frames: int) -> None:
    if objects > MAX_OBJECTS:
        raise UserError(f"{place}: {objects} objects, over the limit of {MAX_OBJECTS}")
    if frames > MAX_FRAMES:
        raise UserError(f"{place}: {frames} frames, over the limit of {MAX_FRAMES}")
