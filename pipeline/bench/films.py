"""Tracking the example film's three balls: beside OpenCV's CSRT and beside decoding, and at ten times the length."""

import os
from collections.abc import Iterator
from importlib import import_module, resources
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data.readers.recording import Recording
from physicsformer.pipeline.bench.commands import COMMAND, SCALE, scaled
from physicsformer.pipeline.bench.timing import Ratio, Spent, interleaved, spend, timed
from physicsformer.pipeline.bench.workload import Workload
from physicsformer.pipeline.films import describe
from physicsformer.video.film import Film, write_film
from physicsformer.video.tracking import track

EXAMPLE = Path(str(resources.files("physicsformer.data"))) / "examples" / "film"
FRAMES, RATE = 240, 30


def tracking(work: Workload) -> Iterator[Ratio]:
    """Both decode the film. CSRT is given each ball's box, where ours has to find it from a click."""
    try:
        csrt = import_module("cv2").TrackerCSRT  # which the plain build lacks
    except (ModuleNotFoundError, AttributeError) as error:
        raise UserError("this benchmark needs OpenCV: run `pip install opencv-contrib-python-headless`") from error
    film = Film.open(_to_and_fro(work.scratch, FRAMES))
    objects = describe(film.path, Recording(scene_file=EXAMPLE / "scenes.yaml"), None).objects
    found = track(film, objects)
    radii = found.radii[0, :, None]
    boxes = np.c_[found.positions[0] - radii, 2 * radii, 2 * radii].round().astype(int).tolist()

    def ours(_: int) -> None:
        track(film, objects)

    def theirs(_: int) -> None:
        images, trackers = film.images(), [csrt.create() for _ in boxes]
        first = next(images)
        for tracker, box in zip(trackers, boxes, strict=True):
            tracker.init(first, box)
        for image in images:
            for tracker in trackers:
                tracker.update(image)

    seconds, name = interleaved(ours, theirs, work.repeats), f"tracking {len(boxes)} balls over {FRAMES} frames"
    yield Ratio(name, "OpenCV's CSRT", "s", *seconds, least=5)
    decoding = [timed(lambda: sum(1 for _ in film.images()))[0] for _ in seconds[0]]
    yield Ratio("the same", "decoding the film", "s", seconds[0], decoding, gain=False)


def film_scale(work: Workload) -> Iterator[Ratio]:
    films = [_to_and_fro(work.scratch, times * FRAMES) for times in (1, SCALE)]

    def run(film: Path, repeat: int) -> Spent:
        flags = "--scene-file", EXAMPLE / "scenes.yaml", "--out", work.scratch / "tracks.csv"
        uncached = os.environ | {"PHYSICSFORMER_CACHE": str(work.scratch / f"films-{repeat}")}
        return spend([*COMMAND, "track", film, *flags], uncached)

    runs = [tuple(run(film, k) for film in films) for k in range(work.repeats)]
    yield from scaled("`track`", f"{FRAMES} frames", runs)


def _to_and_fro(folder: Path, frames: int) -> Path:
    """The example, played forward and backward for so many frames."""
    images, path = list(Film.open(EXAMPLE / "shot.mp4").images()), folder / f"{frames}.mp4"
    write_film(path, islice(cycle(chain(images, images[-2:0:-1])), frames), np.arange(frames) / RATE)
    return path
