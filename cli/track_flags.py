"""The flags that say how to read tracks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

if TYPE_CHECKING:
    from physicsformer.data.readers.tracks import Recording


@dataclass
class TrackFlags:
    frame_time: Annotated[float | None, Option(help="Seconds between frames of tracks.  [default: 0.028]")] = None
    object_size: Annotated[float | None, Option(help="An object's width in the tracks' units.  [default: 0.4]")] = None
    view: Annotated[Literal["clevrer", "overhead"], Option(help="The camera behind the tracks.")] = "clevrer"

    def recording(self) -> "Recording":
        from physicsformer.data.readers.tracks import Recording

        frame_time = Recording.frame_time if self.frame_time is None else self.frame_time
        return Recording(frame_time=frame_time, object_size=self.object_size, view=self.view)
