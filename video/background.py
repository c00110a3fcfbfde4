"""What the film shows where nothing moves: the median of a few frames, once the camera's drift is taken out."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage

from physicsformer.video.drift import Drift
from physicsformer.video.pixels import changed_pixels, distance, median, warp

SAMPLES = 19
LEAST_TOLERANCE = 9.0  # between colours, whose channels run to 255
EDGE_SHARE = 0.2  # of the contrast around a pixel: edges shimmer


class Steadier:
    """Redraws frames as the first frame's camera would have seen them, with its exposure."""

    def __init__(self, first: np.ndarray) -> None:
        self.drift, self.homography, self.behind = Drift(first), np.eye(3), first
        self.found = True  # whether the last frame's background was recognised

    def steadied(self, image: np.ndarray) -> np.ndarray:
        homography = self.drift.of(image, self.homography)
        self.found, self.homography = homography is not None, self.homography if homography is None else homography
        if (self.homography == np.eye(3)).all():
            return self._exposed(image, image)
        warp(image, self.homography, steady := self.behind.copy())
        if (exposed := self._exposed(image, steady)) is not image:
            warp(exposed, self.homography, steady)
        return steady

    def _exposed(self, image: np.ndarray, aligned: np.ndarray) -> np.ndarray:
        ratios = (self.behind[::24, ::24] + 4.0) / (aligned[::24, ::24] + 4.0)
        gains = np.median(ratios.reshape(-1, 3), axis=0)
        if np.abs(gains - 1).max() < 0.015:
            return image
        tables = np.clip((np.arange(256) + 4) * gains[:, None] - 3.5, 0, 255).astype(np.uint8)
        return np.stack([table.take(image[..., channel]) for channel, table in enumerate(tables)], axis=-1)


@dataclass(frozen=True, kw_only=True, eq=False)
class Background:
    samples: dict[int, np.ndarray]  # steadied frames, by number
    drift: dict[int, np.ndarray]  # of each
    plate: np.ndarray  # [H, W, 3]; objects that rest for long are in it until `cleaning` takes them out
    noise: float
    tolerance: np.ndarray  # [H, W]: how far a colour may stray from the plate's
    steadier: Steadier

    @classmethod
    def of(cls, images: Iterable[tuple[int, np.ndarray]], voters: set[int]) -> Self:
        """Only `voters` count towards the median."""
        samples, drift, steadier = {}, {}, None
        for number, image in images:
            steadier = steadier or Steadier(image)
            samples[number] = steadier.steadied(image)
            drift[number] = steadier.homography
        assert steadier
        stack = np.stack([image for number, image in samples.items() if number in voters])
        steadier.behind, steadier.homography = (plate := median(stack)), np.eye(3)
        strays = np.quantile(distance(stack[:, ::8, ::8], plate[::8, ::8]), 0.7)
        noise = max(LEAST_TOLERANCE, 2.5 * float(strays))
        tolerance = tolerance_of(plate, noise)
        return cls(samples=samples, drift=drift, plate=plate, noise=noise, tolerance=tolerance, steadier=steadier)

    @cached_property
    def evidence(self) -> np.ndarray:
        """[H, W, 2] zeros, on which each detector works in turn."""
        return np.zeros((*self.tolerance.shape, 2), np.float32)

    def changed(self, image: np.ndarray) -> np.ndarray:
        return changed_pixels(image, self.plate, self.tolerance)


def sampled_frames(frames: int) -> set[int]:
    return set(np.linspace(0, frames - 1, SAMPLES).round().astype(int).tolist())


def tolerance_of(plate: np.ndarray, noise: float) -> np.ndarray:
    across, down = distance(plate[:, 2:], plate[:, :-2]), distance(plate[2:], plate[:-2])
    contrast = np.maximum(np.pad(across, ((0, 0), (1, 1))), np.pad(down, ((1, 1), (0, 0))))
    return np.hypot(noise, EDGE_SHARE * ndimage.uniform_filter(contrast, 3)).round().astype(np.uint8)
