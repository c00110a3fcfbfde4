"""Compiled loops over an image's pixels. A point is x then y, and a pixel's centre is at whole numbers."""

from functools import partial

import numpy as np

from physicsformer.core.compiled import compile_cached

# For functions that make no array. No pixel is NaN, so every shortcut in arithmetic is allowed.
compiled = partial(compile_cached, fastmath=True, _nrt=False)
inlined = partial(compiled, forceinline=True)


@inlined
def interpolated(image: np.ndarray, x: float, y: float, channel: int) -> float:
    """Past the image's edge, the value at its edge."""
    x, y = min(max(x, 0.0), image.shape[1] - 1.001), min(max(y, 0.0), image.shape[0] - 1.001)
    i, j, one = np.uint32(y), np.uint32(x), np.uint32(1)  # an index that cannot be negative is faster
    right, down = x - j, y - i
    top = (1 - right) * image[i, j, channel] + right * image[i, j + one, channel]
    bottom = (1 - right) * image[i + one, j, channel] + right * image[i + one, j + one, channel]
    return (1 - down) * top + down * bottom


@inlined
def color_at(image: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    return interpolated(image, x, y, 0), interpolated(image, x, y, 1), interpolated(image, x, y, 2)


def colors_at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[..., 3] at `points` [..., 2]."""
    flat = np.ascontiguousarray(points, np.float64).reshape(-1, 2)
    _sample(image, flat, colors := np.empty((len(flat), 3)))
    return colors.reshape(*points.shape[:-1], 3)


@compiled
def _sample(image: np.ndarray, points: np.ndarray, colors: np.ndarray) -> None:
    for k in range(len(points)):
        colors[k, 0], colors[k, 1], colors[k, 2] = color_at(image, points[k, 0], points[k, 1])


@compiled
def warp(image: np.ndarray, homography: np.ndarray, out: np.ndarray) -> None:
    """Give each pixel of `out` the colour at its image under `homography`, if that is in view."""
    h, (height, width, _) = homography, image.shape
    for i in range(height):
        for j in range(width):
            w = 1 / (h[2, 0] * j + h[2, 1] * i + h[2, 2])
            x, y = (h[0, 0] * j + h[0, 1] * i + h[0, 2]) * w, (h[1, 0] * j + h[1, 1] * i + h[1, 2]) * w
            if 0 <= x < width - 1 and 0 <= y < height - 1:
                a, b = np.uint64(y), np.uint64(x)
                c, d, right, down = a + np.uint64(1), b + np.uint64(1), int((x - b) * 256), int((y - a) * 256)
                for k in range(3):
                    top = (256 - right) * image[a, b, k] + right * image[a, d, k]
                    bottom = (256 - right) * image[c, b, k] + right * image[c, d, k]
                    out[i, j, k] = ((256 - down) * top + down * bottom + 32768) >> 16


@compiled
def differing(image: np.ndarray, other: np.ndarray, tolerance: np.ndarray, found: np.ndarray) -> int:
    """Put in `found` the row and column of each pixel whose two colours are over `tolerance` apart, and count them."""
    count = 0
    for i in range(image.shape[0]):
        for j in range(image.shape[1]):
            red = np.int32(image[i, j, 0]) - np.int32(other[i, j, 0])
            green = np.int32(image[i, j, 1]) - np.int32(other[i, j, 1])
            blue = np.int32(image[i, j, 2]) - np.int32(other[i, j, 2])
            if red * red + green * green + blue * blue > np.int32(tolerance[i, j]) ** 2:
                found[count, 0], found[count, 1] = i, j
                count += 1
    return count


def changed_pixels(image: np.ndarray, other: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """[P, 2] rows and columns."""
    found = np.empty((tolerance.size, 2), np.int16)
    return found[: differing(image, other, tolerance, found)]


def distance(colors: np.ndarray, others: np.ndarray) -> np.ndarray:
    difference = np.subtract(colors, others, dtype=np.float32)
    return np.sqrt(np.einsum("...c,...c->...", difference, difference))


def median(images: np.ndarray) -> np.ndarray:
    """Of bytes, along the first axis. Settling one bit at a time is ten times as fast as sorting."""
    middle = np.zeros(images.shape[1:], np.uint8)
    for bit in 128 >> np.arange(8, dtype=np.uint8):
        reach = (images >= (middle | bit)).view(np.uint8).sum(axis=0, dtype=np.uint8)
        middle |= (reach > len(images) // 2) * bit
    return middle
