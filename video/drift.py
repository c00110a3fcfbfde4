"""A hand-held camera's drift, from corners of the first frame that are found again in each later one."""

import numpy as np
from scipy import ndimage

from physicsformer.data.perspective import project
from physicsformer.video.pixels import compiled, interpolated

PATCH = 7  # pixels from a corner to the edge of its patch
GRID = 9  # cells along each side of the picture, with a corner in each
FEWEST = 6  # corners that must agree
STILL = 0.3  # pixels: a smaller drift is noise
AGREE = 1.2  # pixels
COARSE = 4  # pixels in one of the picture that finds large shifts


class Drift:
    """Gives each frame the homography from the first frame's pixels to its own."""

    def __init__(self, first: np.ndarray) -> None:
        self.first, self.size = first, np.array(first.shape[1::-1], float)
        self.corners = _corners(first)
        self.spectrum = _spectrum(first)

    def of(self, image: np.ndarray, before: np.ndarray) -> np.ndarray | None:
        """`before` is that of an earlier frame. None where the background cannot be found again."""
        if len(self.corners) < FEWEST:
            return np.eye(3)
        best, most = None, max(FEWEST, len(self.corners) / 4) - 1
        for reach in (0, 5, 7):
            guess = before if reach < 7 else self._shift(image)
            homography, agreeing = self._fitted(image, guess, reach)
            if agreeing > most:
                best, most = homography, agreeing
            if most > 0.6 * len(self.corners):
                break
        return best

    def _fitted(self, image: np.ndarray, guess: np.ndarray, reach: int) -> tuple[np.ndarray, int]:
        found, matched = np.ascontiguousarray(project(guess, self.corners)), np.zeros(len(self.corners), bool)
        _match(self.first, image, self.corners, reach, found, matched)
        old, new = self.corners[matched], found[matched]
        if len(old) < FEWEST:
            return guess, 0
        moved = np.linalg.norm(new - old, axis=1)
        if (moved < STILL).mean() > 0.5:
            return np.eye(3), int((moved < AGREE).sum())
        agree = _consensus(old, new)
        for _ in range(3):
            homography = _homography(old[agree], new[agree], self.size)
            agree = np.linalg.norm(project(homography, old) - new, axis=1) < AGREE
            if agree.sum() < FEWEST or np.ptp(old[agree], axis=0).max() < self.size.max() / 3:
                return guess, 0  # corners that lie together are one moving object's
        return homography, int(agree.sum())

    def _shift(self, image: np.ndarray) -> np.ndarray:
        """By phase correlation."""
        cross = _spectrum(image) * self.spectrum.conj()
        peaks = np.fft.fftshift(np.fft.irfft2(cross / (np.abs(cross) + 1e-6) ** 0.8))
        y, x = COARSE * (np.array(np.unravel_index(peaks.argmax(), peaks.shape)) - np.array(peaks.shape) // 2)
        return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def _spectrum(image: np.ndarray) -> np.ndarray:
    height, width = (side // COARSE // 2 * 2 for side in image.shape[:2])
    small = image[: height * COARSE, : width * COARSE, 1].reshape(height, COARSE, width, COARSE).mean(axis=(1, 3))
    return np.fft.rfft2((small - small.mean()) * np.outer(np.hanning(height), np.hanning(width)))


def _corners(image: np.ndarray) -> np.ndarray:
    """Shi and Tomasi's: the places where the picture changes in every direction."""
    dy, dx = np.gradient(ndimage.uniform_filter(image[..., 1].astype(np.float32), 3)[::2, ::2])
    xx, xy, yy = (ndimage.uniform_filter(product, PATCH - 2) for product in (dx * dx, dx * dy, dy * dy))
    strength = ((xx + yy) / 2 - np.hypot((xx - yy) / 2, xy))[PATCH:-PATCH, PATCH:-PATCH]
    height, width = np.maximum(np.array(strength.shape) // GRID, PATCH)
    corners = []
    for top in range(0, strength.shape[0] - height + 1, height):
        for left in range(0, strength.shape[1] - width + 1, width):
            cell = strength[top : top + height, left : left + width]
            if cell.max() > 6:
                corners.append(divmod(cell.argmax(), width)[::-1] + np.array([left, top]))
    return 2.0 * (np.reshape(corners, (-1, 2)) + PATCH)


def _consensus(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The most corners that one turn, zoom and shift explain. As complex numbers, two corners give those."""
    a, b = old @ [1, 1j], new @ [1, 1j]
    first = np.arange(2 * len(a)) % len(a)
    second = (first + np.repeat([len(a) // 2, len(a) // 3], len(a))) % len(a)
    factor = (b[first] - b[second]) / (a[first] - a[second])
    agree = np.abs(factor[:, None] * (a - a[first, None]) + b[first, None] - b) < 1.5 * AGREE
    return agree[agree.sum(axis=1).argmax()]


def _homography(old: np.ndarray, new: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Least squares, held lightly to a similarity where the corners leave the rest open."""
    to_unit = np.array([[2, 0, -size[0]], [0, 2, -size[1]], [0, 0, size.max()]]) / size.max()
    (x, y), (u, v) = project(to_unit, old).T, project(to_unit, new).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    across, down = [x, y, one, zero, zero, zero, -u * x, -u * y], [zero, zero, zero, x, y, one, -v * x, -v * y]
    unit = np.eye(8)
    held = 0.1 * np.array([unit[0] - unit[4], unit[1] + unit[3], unit[6], unit[7]])
    terms = np.linalg.lstsq(np.vstack([np.transpose(across), np.transpose(down), held]), np.r_[u, v, np.zeros(4)])[0]
    return np.linalg.inv(to_unit) @ np.append(terms, 1).reshape(3, 3) @ to_unit


@compiled
def _match(
    first: np.ndarray, image: np.ndarray, corners: np.ndarray, reach: int, found: np.ndarray, matched: np.ndarray
) -> None:
    """Move each of `found` to its corner's patch: by whole pixels within `reach`, then by Lucas and Kanade's steps."""
    area, margin = (2 * PATCH + 1) ** 2, PATCH + reach + 1
    for k in range(len(corners)):
        cx, cy, x, y = int(corners[k, 0]), int(corners[k, 1]), found[k, 0], found[k, 1]
        if not (margin <= x < image.shape[1] - margin and margin <= y < image.shape[0] - margin):
            continue
        if reach:
            x, y = _nearest(first, image, cx, cy, int(x), int(y), reach)
        for _ in range(6):
            gx = gy = xx = xy = yy = e = ee = ex = ey = 0.0
            for i in range(-PATCH, PATCH + 1):
                for j in range(-PATCH, PATCH + 1):
                    dx = (float(first[cy + i, cx + j + 1, 1]) - first[cy + i, cx + j - 1, 1]) / 2
                    dy = (float(first[cy + i + 1, cx + j, 1]) - first[cy + i - 1, cx + j, 1]) / 2
                    miss = interpolated(image, x + j, y + i, 1) - first[cy + i, cx + j, 1]
                    gx, gy, xx, xy, yy = gx + dx, gy + dy, xx + dx * dx, xy + dx * dy, yy + dy * dy
                    e, ee, ex, ey = e + miss, ee + miss * miss, ex + miss * dx, ey + miss * dy
            xx, xy, yy = xx - gx * gx / area, xy - gx * gy / area, yy - gy * gy / area  # brightness may change
            ex, ey, determinant = ex - e * gx / area, ey - e * gy / area, xx * yy - xy * xy + 1e-6
            across, down = (yy * ex - xy * ey) / determinant, (xx * ey - xy * ex) / determinant
            x, y = x - across, y - down
            if abs(across) + abs(down) < 0.08:
                found[k, 0], found[k, 1], matched[k] = x, y, ee - e * e / area < 0.8 * (xx + yy)
                break


@compiled
def _nearest(first: np.ndarray, image: np.ndarray, cx: int, cy: int, x: int, y: int, reach: int) -> tuple[float, float]:
    least, best = 1e18, (0.0, 0.0)
    for row in range(y - reach, y + reach + 1):
        for column in range(x - reach, x + reach + 1):
            total = squares = 0.0
            for i in range(-PATCH, PATCH + 1, 2):
                for j in range(-PATCH, PATCH + 1, 2):
                    error = float(image[row + i, column + j, 1]) - first[cy + i, cx + j, 1]
                    total += error
                    squares += error * error
            spread = squares - total * total / (PATCH + 1) ** 2
            if spread < least:
                least, best = spread, (float(column), float(row))
    return best
