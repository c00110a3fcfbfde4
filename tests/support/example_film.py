"""Renders `example-film`: `python -m tests.support.example_film` writes its video and scene file again."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from physicsformer.data.perspective import jacobian, project, rectifying
from physicsformer.video.film import write_film
from physicsformer.video.shapes import CIRCLE
from tests.support.films import rolled
from tests.support.painting import ball, frames

FOLDER = Path(__file__).parents[2] / "data" / "examples" / "film"
SIZE, FRAMES, RATE = (800, 450), 60, 30
TABLE, RADIUS, POCKET = (1.6, 0.8), 0.0286, 0.06  # metres
CORNERS = np.array([[150.0, 92], [650, 92], [735, 372], [65, 372]])
TO_PIXELS = np.linalg.inv(rectifying(CORNERS, TABLE))
POCKETS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * TABLE
BALLS = {
    "cue ball": ((248, 243, 225), ""),
    "red ball": ((215, 35, 40), "spot"),
    "yellow ball": ((250, 200, 35), "spot"),
}


def poses():
    """In metres. The cue ball pots the red one, and glances off it into the yellow one."""
    cue, red, yellow = np.array([0.3, 0.3]), np.array([1.08, 0.3]), np.array([1.235, 0.62])
    aim = (POCKETS[1] - red) / np.hypot(*(POCKETS[1] - red))
    heading = red - 2 * RADIUS * aim - cue
    velocities = [1.7 / RATE * heading / np.hypot(*heading), (0, 0), (0, 0)]
    pockets = [(*center, POCKET) for center in POCKETS]
    return rolled([cue, red, yellow], velocities, RADIUS, FRAMES + 1, (0, 0, *TABLE), pockets, drag=0.014)


def table():
    fine = 3
    picture = Image.new("RGB", (fine * SIZE[0], fine * SIZE[1]), (34, 33, 40))
    pen = ImageDraw.Draw(picture)

    def fill(points, color, drop=0):
        pen.polygon((fine * (project(TO_PIXELS, points) + np.array([0.5, 0.5 + drop]))).ravel().tolist(), color)

    outward = POCKETS * 2 / TABLE - 1
    fill(POCKETS + 0.1 * outward, (58, 32, 20), drop=16)
    for margin, color in [(0.1, (116, 66, 36)), (0.035, (20, 98, 68)), (0.004, (14, 74, 52)), (0, (30, 132, 90))]:
        fill(POCKETS + margin * outward, color)
    for center in POCKETS:
        fill(center + POCKET * CIRCLE, (10, 10, 12))
    sights = [(x, y) for x in np.arange(1, 8) * 0.2 for y in (-0.068, 0.868)]
    for center in sights + [(x, y) for y in (0.2, 0.4, 0.6) for x in (-0.068, 1.668)]:
        fill(center + 0.007 * CIRCLE, (235, 225, 200))
    y, x = np.mgrid[-1 : 1 : SIZE[1] * 1j, -1 : 1 : SIZE[0] * 1j]
    lit = np.asarray(picture.reduce(fine).filter(ImageFilter.GaussianBlur(0.4)))
    return lit * (1.12 - 0.28 * (x * x + y * y))[..., None]


def images():
    behind, paths = table(), poses()
    for t in range(FRAMES):
        things = []
        for (color, marking), pose in zip(BALLS.values(), paths, strict=True):
            if not np.isnan(pose(t)[0]):
                radius = RADIUS * jacobian(TO_PIXELS, np.array(pose(t)[:2]))[0, 0]
                things.append(ball(color, radius, _seen(pose), marking=marking, shadow=0.35))
        yield from frames(behind, things, [t], shutter=0.25, noise=1.5, seed=t)


def _seen(pose):
    return lambda t: (*project(TO_PIXELS, np.array(pose(t)[:2])), 0.0)


def scene_file():
    clicks = [project(TO_PIXELS, np.array(pose(0)[:2])).round().astype(int).tolist() for pose in poses()]
    sizes = POCKET * np.sqrt(np.linalg.det(jacobian(TO_PIXELS, POCKETS)))
    names = [
        f"{end} {side} pocket" for end, side in [("far", "left"), ("far", "right"), ("near", "right"), ("near", "left")]
    ]
    lines = [
        "# A shot on a small pool table, rendered by tests/support/example_film.py. Positions are the film's pixels.",
        "video: shot.mp4",
        f"scale: {{corners: {CORNERS.astype(int).tolist()}, size: {list(TABLE)}}}",
        "objects:",
        *(f"  - {{object: {name}, at: {at}}}" for name, at in zip(BALLS, clicks, strict=True)),
        "regions:",
        *(
            f"  - {{name: {name}, aliases: [pocket], center: {center}, radius: {size:.0f}, swallows: true}}"
            for name, center, size in zip(names, CORNERS.astype(int).tolist(), sizes, strict=True)
        ),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    write_film(FOLDER / "shot.mp4", images(), np.arange(FRAMES) / RATE, quality=21)
    (FOLDER / "scenes.yaml").write_text(scene_file())
