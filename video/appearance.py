"""What an object looks like: its colours, and points in and around it at which a frame is compared with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.cluster.vq import vq

from physicsformer.video.matching import Probes
from physicsformer.video.pixels import colors_at, distance
from physicsformer.video.shapes import Shape, rotation

COLORS = 6
POINTS = 170  # inside the object, at most
SURROUND = 0.7  # how much its colours count against it when they lie just outside it


@dataclass(frozen=True, kw_only=True, eq=False)
class Appearance:
    shape: Shape
    palette: np.ndarray  # [C, 3]
    inside: np.ndarray  # [P, 2] points in its own axes
    probes: Probes

    @classmethod
    def of(cls, views: Sequence[tuple[Shape, np.ndarray]], plate: np.ndarray, noise: float) -> Self:
        """From the shape and the image at each click; the first gives all but further colours."""
        shape, image = views[0]
        margin = max(2.0, 0.45 * shape.inner_radius)
        spacing = max(0.8, shape.radius * np.sqrt(np.pi / POINTS))
        count = int((shape.outer_radius + margin) / spacing) + 1
        # A lattice that is askew to the pixels favours no position among them.
        points = (spacing * np.mgrid[-count : count + 1, -count : count + 1].reshape(2, -1).T) @ rotation(0.55)
        depths = shape.depths(shape.placed(points))
        order = np.argsort(-depths)[: (depths > -margin).sum()]
        points, depths = points[order], depths[order]
        inside = np.clip(depths / (0.35 * shape.inner_radius) + 0.3, 0, 1) * (depths > 0)
        outside = np.clip(1.3 + depths / margin, 0, 1) * np.clip(-depths / (0.4 * margin), 0, 1)
        core = points[depths > min(1.0, 0.3 * shape.inner_radius)]
        colors = np.vstack([colors_at(seen, own.placed(core)) for own, seen in views])
        behind = np.vstack([colors_at(plate, own.placed(core)) for own, _ in views])
        stands_out = distance(colors, behind) > 1.5 * noise
        own = replace(shape, center=np.zeros(2), angle=0.0)
        rim, steps = own.rim[0], own.rim[1] * max(1.0, 0.06 * shape.radius)
        contrasts = distance(colors_at(image, shape.placed(rim + steps)), colors_at(image, shape.placed(rim - steps)))
        probes = Probes(
            points=points,
            weights=inside / inside.sum() - SURROUND * outside / outside.sum(),
            template=colors_at(image, shape.placed(points[(depths > 0) & (not shape.round)])),
            rim=np.ascontiguousarray(np.c_[rim, steps][:: 2 if shape.radius < 12 else 1]),
            contrast=max(noise, 0.7 * float(np.median(contrasts))),
            radius=shape.radius,
        )
        palette = palette_of(colors[stands_out] if stands_out.mean() > 0.2 else colors)
        return cls(shape=shape, palette=palette, inside=points[depths > 0], probes=probes)


def palette_of(colors: np.ndarray) -> np.ndarray:
    """By k-means, from the colours that lie furthest apart."""
    palette = np.median(colors, axis=0)[None]
    while len(palette) < COLORS and (misses := vq(colors, palette)[1]).max() > 25:
        palette = np.vstack([palette, colors[misses.argmax()]])
    for _ in range(4):
        nearest = vq(colors, palette)[0]
        palette = np.array([colors[nearest == k].mean(axis=0) for k in np.unique(nearest)])
    return palette
