"""All that is known of a scene besides its rows. Flags come first, then the scene file, then the tracks."""

from dataclasses import dataclass
from typing import Literal

from physicsformer.data.conventions import CLEVRER, CONVENTIONS, PLAIN, Conventions
from physicsformer.data.readers.description import Description
from physicsformer.data.readers.recording import Camera, Recording


@dataclass(frozen=True, kw_only=True)
class Declared:
    """What a table says of itself, in its header or by its layout."""

    unit: str = ""  # of its lengths
    of_picture: bool = False  # its tracker measures y downward, from the top of a picture
    frame_time: float | None = None
    axes: Literal["xy", "x", "y"] = "xy"
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Context:
    place: str
    recording: Recording
    description: Description
    declared: Declared
    clevrer_form: bool  # whether the tracks have CLEVRER's columns and words
    strange_word: str | None  # the one that keeps them from that form
    described: bool  # whether there is a scene file

    @property
    def of_clevrer(self) -> bool:
        return self.clevrer_form and not self.described

    @property
    def view(self) -> Camera:
        return self.recording.view or self.description.view or ("clevrer" if self.of_clevrer else "overhead")

    @property
    def conventions(self) -> Conventions:
        if self.description.conventions:
            return CONVENTIONS[self.description.conventions]
        return CLEVRER if self.of_clevrer and self.view != "side" else PLAIN

    @property
    def like_clevrer(self) -> bool:
        """Whether CLEVRER's size and pace stand in for those not given."""
        return self.clevrer_form or self.view == "clevrer"
