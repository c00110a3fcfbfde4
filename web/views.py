"""A workspace as the JSON that the page shows."""

import math
from typing import Any

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data.scene import Scene
from physicsformer.pipeline.suggestions import Unanswered
from physicsformer.query.explain.answer import Answer
from physicsformer.report.properties import HEADINGS, property_rows
from physicsformer.video.film import Film
from physicsformer.video.tracks import FilmTracks
from physicsformer.web.fit import Drawn, Fit
from physicsformer.web.workspace import Exchange, Workspace

Json = dict[str, Any]

MARGIN = 0.15  # around tracks, as a share of their extent, so that there is room to mark walls
SQUAREST = 0.45  # the least height of that sheet, as a share of its width, and the reverse


def state(workspace: Workspace) -> Json:
    work = workspace.work  # first, so that a state without work has all that the work left
    source, fit, film, home = workspace.source, workspace.fit, workspace.film, f"workspaces/{workspace.folder.name}"
    exchanges, version = list(workspace.exchanges), workspace.opened
    return {
        "id": workspace.folder.name,
        "work": work and work._asdict(),
        "is_suggesting": bool(fit and fit.is_suggesting),
        "is_changed": workspace.is_changed,
        "problems": workspace.problems,
        "revision": workspace.revision,
        "has_scene_file": bool(source.scene_file_content),
        "marks": source.marks,
        "options": source.options,
        "scene_file": source.scene_file_name,
        "film": film and _film_sheet(film, f"{home}/frames"),
        "tracks": f"{home}/tracks.json?{version}" if workspace.tracks or (fit and not fit.scene.is_3d) else None,
        "fit": fit and _fit(fit, f"{home}/pictures", version),
        "exchanges": [_exchange(each, fit, f"{home}/pictures/answer-{k}") for k, each in enumerate(exchanges)],
    }


def film_tracks(tracks: FilmTracks) -> Json:
    positions = np.stack([tracks.in_frame(k) for k in range(len(tracks.times))])
    return {"objects": _objects(list(tracks.names), positions.round(1), _usual(tracks.radii))}


def scene_tracks(scene: Scene) -> Json:
    """In the file's own coordinates, on a sheet that holds them and the scene's places."""
    positions = scene.in_pixels(scene.in_source_units(scene.tracks))
    edges = scene.in_pixels(scene.in_source_units(scene.tracks + [(body.extents[0], 0) for body in scene.bodies]))
    radii = _usual(np.linalg.norm(edges - positions, axis=-1))
    places = np.reshape([point for place in (*scene.fixed, *scene.regions) for point in place.points], (-1, 2))
    points = np.concatenate([positions.reshape(-1, 2), scene.in_pixels(scene.in_source_units(places))])
    low, high = np.nanmin(points, axis=0) - radii.max(), np.nanmax(points, axis=0) + radii.max()
    half = np.maximum(high - low, SQUAREST * (high - low).max()) * (0.5 + MARGIN)
    sheet = {
        "box": np.r_[(low + high) / 2 - half, (low + high) / 2 + half].tolist(),
        "y_down": bool(scene.y_down),
        "first_frame": int(scene.first_frame),
        "frames": scene.frames,
    }
    return {"sheet": sheet, "objects": _objects([body.name for body in scene.bodies], positions, radii)}


def _usual(radii: np.ndarray) -> np.ndarray:
    """[N] from [T, N]; 0 for an object that was never seen."""
    return np.ma.median(np.ma.masked_invalid(radii), axis=0).filled(0)


def _objects(names: list[str], positions: np.ndarray, radii: np.ndarray) -> list[Json]:
    return [
        {"name": name, "radius": radius, "positions": [None if math.isnan(x) else (x, y) for x, y in track]}
        for name, radius, track in zip(names, radii.tolist(), positions.swapaxes(0, 1).tolist(), strict=True)
    ]


def _film_sheet(film: Film, images: str) -> Json:
    box = [-0.5, -0.5, film.width - 0.5, film.height - 0.5]  # a pixel's centre has whole coordinates
    return {"box": box, "y_down": True, "first_frame": 0, "frames": film.frames, "images": images}


def _fit(fit: Fit, pictures: str, version: int) -> Json:
    return {
        "warnings": fit.warnings,
        "units": fit.units,
        "notes": fit.notes,
        "headings": HEADINGS,
        "properties": property_rows(fit.properties),
        "suggestions": [answer.question for answer in fit.suggested],
        "picture": _picture(fit.picture, f"{pictures}/clip-{version}"),
        "plot": fit.graphs and f"{pictures}/fit-{version}.png",
    }


def _exchange(exchange: Exchange, fit: Fit | None, picture: str) -> Json:
    answer = exchange.answer
    return {
        "question": exchange.question,
        "is_stale": exchange.fit not in (None, fit),
        "answers": answer and [_answer(each) for each in (answer, *answer.also)],
        "refusal": exchange.refusal and _refusal(exchange.refusal),
        "picture": exchange.picture and _picture(exchange.picture, picture),
    }


def _answer(answer: Answer) -> Json:
    return {
        "text": answer.text,
        "reading": answer.reading,
        "query": str(answer.query or ""),
        "warnings": answer.warnings,
    }


def _refusal(error: UserError) -> Json:
    if isinstance(error, Unanswered):
        return {"text": error.reason, "suggestions": error.suggestions}
    return {"text": str(error), "suggestions": []}


def _picture(picture: Drawn, address: str) -> Json:
    return {"address": address, "titles": [panel.title for panel in picture.panels]}
