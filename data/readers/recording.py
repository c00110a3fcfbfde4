"""What flags, or `read_scene`'s arguments, say of some tracks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import NonNegativeFloat

from physicsformer.core.config import Config
from physicsformer.core.errors import UserError
from physicsformer.data.table import FRAME_TIME

Camera = Literal["clevrer", "overhead", "side", "3d"]
Source = Literal["tracks", "annotations", "masks"]
SceneFileSource = str | Path | Mapping[str, Any] | Sequence[Mapping[str, Any]]
Columns = str | Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class Recording:
    """None is not given. What is given overrides the scene file."""

    frame_time: float | None = None
    object_size: float | None = None  # the objects' mean width, in the tracks' units
    view: Camera | None = None
    scene_file: SceneFileSource | None = None
    columns: Columns | None = None  # from our names to the table's: "x=left,y=top", or a mapping
    scenes_from: Source | None = None  # for a folder that holds several of these

    def __post_init__(self) -> None:
        for name, value in (("frame time", self.frame_time), ("object size", self.object_size)):
            if value is not None and not 0 < value < math.inf:
                raise UserError(f"the {name} must be a positive number, not {value}")
        if self.view not in (None, *get_args(Camera)):
            raise UserError(f"the view must be clevrer, overhead, side or 3d, not {self.view!r}")
        if self.scenes_from not in (None, *get_args(Source)):
            raise UserError(f"scenes come from tracks, annotations or masks, not {self.scenes_from!r}")

    def require_default(self, source: str, holds: str = "exact states") -> None:
        """CLEVRER's own values may be spelled out."""
        usual = {"frame_time": FRAME_TIME, "view": "clevrer", "scenes_from": self.scenes_from}
        if given := [f.name for f in fields(self) if getattr(self, f.name) not in (None, usual.get(f.name))]:
            raise UserError(f"{source}: holds {holds}; --{given[0].replace('_', '-')} is for tracks")


class RecordingConfig(Config):
    """A `Recording` as a run keeps it. Zero and empty text are not given."""

    frame_time: NonNegativeFloat = 0.0
    object_size: NonNegativeFloat = 0.0
    view: Camera | Literal[""] = ""
    scene_file: str = ""
    columns: str = ""
    scenes_from: Source | Literal[""] = ""

    def recording(self) -> Recording:
        return Recording(**{name: value for name, value in self if value})
