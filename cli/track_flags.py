"""The flags that say how to read tracks."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import BadParameter, Option

from physicsformer.data.units import amount

if TYPE_CHECKING:
    from physicsformer.data.readers.recording import Recording


def seconds(text: str) -> float:
    try:
        return amount(str(text), "s")
    except ValueError as error:
        raise BadParameter(str(error)) from error


@dataclass
class TrackFlags:
    scene_file: Annotated[
        Path | None, Option(metavar="FILE", help="Sizes, walls, regions and more.  [default: a DATA folder's own]")
    ] = None
    frame_time: Annotated[
        float | None, Option(parser=seconds, metavar="SECONDS", help="Between frames, such as 0.02 or 1/240.")
    ] = None
    object_size: Annotated[float | None, Option(help="An object's width in the tracks' units.")] = None
    view: Annotated[
        Literal["clevrer", "overhead", "side", "3d"] | None,
        Option(help="The camera behind the tracks.  [default: overhead; clevrer for tracks in CLEVRER's form]"),
    ] = None
    columns: Annotated[
        str | None, Option(metavar="OURS=YOURS,..", help="The tracks' names for columns, such as x=east,y=north.")
    ] = None
    scenes_from: Annotated[
        Literal["tracks", "annotations", "masks"] | None, Option(help="Which to read, where DATA holds several.")
    ] = None

    def recording(self) -> "Recording":
        from physicsformer.data.readers.recording import Recording

        return Recording(**asdict(self))

    def settings(self) -> list[str]:
        """As the keys of a run's config."""
        given = asdict(self) | {"scene_file": self.scene_file and self.scene_file.resolve()}
        return [f"align.tracks.{name}={value}" for name, value in given.items() if value is not None]
