"""What the page fetches of a workspace: frames, pictures, and the files that a visitor takes away."""

import io
import json
import threading
from functools import lru_cache
from typing import TypeVar

from PIL import Image
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, JSONResponse, Response

from physicsformer.data.readers.scene_file import scene_file_text
from physicsformer.pipeline.films import write_tracks
from physicsformer.report.answers import answer_record
from physicsformer.web import views
from physicsformer.web.fit import Drawn
from physicsformer.web.workspace import Workspace

T = TypeVar("T")

LARGEST_FRAME = (1600, 1600)
ZOOMS = {"png": 2.0, "gif": 1.25}
KEEP = {"cache-control": "private, max-age=86400, immutable"}  # what is at one address never changes

_painting = threading.Lock()  # so that the panels of one picture, which are fetched together, draw it once


def frame(workspace: Workspace, frame: int) -> Response:
    film = _found(workspace.film)
    image = Image.fromarray(film.image(min(frame, film.frames - 1)))
    image.thumbnail(LARGEST_FRAME)
    image.save(stream := io.BytesIO(), "JPEG", quality=88)
    return Response(stream.getvalue(), headers=KEEP, media_type="image/jpeg")


def picture(workspace: Workspace, kind: str, number: int, suffix: str) -> Response:
    drawn: Drawn | None = None
    if kind == "answer" and number < len(workspace.exchanges):
        drawn = workspace.exchanges[number].picture
    elif (fit := workspace.fit) and number == workspace.opened:
        drawn = {"clip": fit.picture, "fit": fit.graphs}.get(kind)
    with _painting:
        return Response(_painted(_found(drawn), suffix), headers=KEEP, media_type=f"image/{suffix}")


def drawn_tracks(workspace: Workspace) -> Response:
    tracks = workspace.tracks
    return JSONResponse(views.film_tracks(tracks) if tracks else views.scene_tracks(_found(workspace.fit).scene))


def tracks(workspace: Workspace) -> Response:
    """A film's are in its pixels. A tracks file comes back as it was given."""
    path = workspace.source.path
    if workspace.source.is_film:
        write_tracks(_found(workspace.tracks), path := workspace.folder / "tracks.csv")
    return FileResponse(path, filename=path.name)


def scene_file(workspace: Workspace) -> Response:
    return Response(scene_file_text(workspace.source.scene_file_content), media_type="application/yaml")


def answers(workspace: Workspace) -> Response:
    """A list of what `ask --json` prints."""
    records = [answer_record(each.answer) for each in workspace.exchanges if each.answer]
    return Response(json.dumps(records, indent=1, ensure_ascii=False), media_type="application/json")


@lru_cache(maxsize=16)
def _painted(drawn: Drawn, suffix: str) -> bytes:
    paint = {"png": drawn.png, "gif": drawn.gif if drawn.panels else None}.get(suffix)
    return _found(paint)(ZOOMS[suffix])


def _found(thing: T | None) -> T:
    if thing is None:
        raise HTTPException(404)
    return thing
