"""A frame of the film that a scene was tracked in, to lie behind its worlds."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from physicsformer.data.scene import Scene
from physicsformer.report.worlds import palette as p
from physicsformer.report.worlds.stage import Stage, reaches
from physicsformer.video.film import Film

WASH = 0.4  # how far it is faded, so that paths and names stand out
PATCH = 2.0  # how far an object and its shadow reach, in its own radii
ROUND = np.linspace(0, 2 * np.pi, 24, endpoint=False)


def empty_frame(scene: Scene) -> Image.Image | None:
    """The first frame, without the objects that move: each world has its own. None where there is no film."""
    if scene.video is None or not scene.video.is_file():
        return None
    film = Film.open(scene.video)
    frame = Image.fromarray(film.image(0))
    tracks = scene.in_source_units(scene.tracks)  # [T, N, 2]
    for i, reach in enumerate(PATCH * reaches(scene)):
        start = tracks[np.isnan(tracks[:, i, 0]).argmin(), i]
        gaps = np.linalg.norm(tracks - start, axis=-1) - reaches(scene) - reach
        if len(clear := np.flatnonzero((gaps[:, i] > reach / 2) & ~(gaps < 0).any(axis=1))):
            circle = start + reach * np.c_[np.cos(ROUND), np.sin(ROUND)]
            ImageDraw.Draw(mask := Image.new("L", frame.size)).polygon(scene.in_pixels(circle).ravel().tolist(), 255)
            later = Image.fromarray(film.image(min(scene.first_frame + int(clear[0]), film.frames - 1)))
            frame.paste(later, mask=mask.filter(ImageFilter.BoxBlur(2)))
    return Image.blend(frame, Image.new("RGB", frame.size, p.GROUND), WASH)


def on_stage(frame: Image.Image, scene: Scene, stage: Stage, zoom: float) -> Image.Image:
    """Cut to the stage, with its perspective undone as the scene's was."""
    size = np.round(np.multiply(stage.box.size, zoom)).astype(int)
    step = np.array([1, 1 if stage.y_down else -1]) / (stage.scale * zoom)
    to_source = np.vstack([np.c_[np.diag(step), stage.centre - step * size / 2], (0, 0, 1)])
    to_frame = np.array([(1, 0, 0.5), (0, 1, 0.5), (0, 0, 1)])  # Pillow's pixels have their corners at whole numbers
    to_frame = to_frame @ (np.eye(3) if scene.homography is None else scene.homography) @ to_source
    (x0, y0), (x1, y1) = scene.in_pixels(stage.centre + np.outer((0, 1), step))
    shrink = max(int(np.hypot(x1 - x0, y1 - y0) / np.sqrt(2)), 1)  # or a large frame would be jagged
    to_frame[:2] /= shrink
    data = (to_frame / to_frame[2, 2]).ravel()[:8].tolist()
    return frame.reduce(shrink).transform(
        tuple(size.tolist()), Image.Transform.PERSPECTIVE, data, Image.Resampling.BICUBIC, fillcolor=p.GROUND
    )
