"""The compiled loops that compare a frame with an object's appearance."""

import math

import numpy as np

from physicsformer.video.pixels import compiled, interpolated

# The channels of a map of evidence: how much a pixel looks like the object, and which of its colours it has.
WEIGHT, COLOR = 0, 1
STRANGE = 0.25  # the weight of a changed pixel that has none of them: a rolling ball shows new sides
TEMPLATE_SHARE = 0.65  # of the match, for an object that is not round


@compiled
def weigh(
    image: np.ndarray,
    plate: np.ndarray,
    tolerance: np.ndarray,
    changed: np.ndarray,
    palette: np.ndarray,
    evidence: np.ndarray,
    cells: np.ndarray,
    cell: int,
) -> None:
    """Fill in `evidence` at the `changed` pixels, and sum it in `cells`.

    Blur mixes a colour of the palette with the plate's, so a pixel's weight is the root of that colour's share in it.
    """
    for p in range(len(changed)):
        i, j = changed[p, 0], changed[p, 1]
        r, g, b = float(plate[i, j, 0]), float(plate[i, j, 1]), float(plate[i, j, 2])
        dr, dg, db = image[i, j, 0] - r, image[i, j, 1] - g, image[i, j, 2] - b
        change, noise = dr * dr + dg * dg + db * db, float(tolerance[i, j])
        slack, best, color, fitting = 0.8 * noise * noise + 0.07 * change, 0.0, len(palette), 0.0
        for k in range(len(palette)):
            cr, cg, cb = palette[k, 0] - r, palette[k, 1] - g, palette[k, 2] - b
            full, along = cr * cr + cg * cg + cb * cb + 1e-3, dr * cr + dg * cg + db * cb
            if along > 0:
                share = min(along / full, 1.3)
                fit = 1 / (1 + ((change - 2 * share * along + share * share * full) / (1.5 * slack)) ** 2)
                weight = fit * math.sqrt(min(share, 1 / share))
                if weight > best:
                    best, color, fitting = weight, k, fit
        shade = -(dr * r + dg * g + db * b) / (r * r + g * g + b * b + 1e-3)
        is_shadow = 0 < shade < 0.55 and change - shade * shade * (r * r + g * g + b * b) < slack
        weight = max(best, 0.0 if is_shadow else STRANGE) * min(1.5 * (math.sqrt(change) / noise - 1), 1.0)
        evidence[i, j, WEIGHT], evidence[i, j, COLOR] = weight, 1 + (color if fitting > 0.4 else len(palette))
        cells[i // cell + 2, j // cell + 2] += weight / (cell * cell)


@compiled
def peaks(cells: np.ndarray, least: float, found: np.ndarray) -> int:
    """Put in `found` each block of 3 by 3 cells that has more weight than the cells around it, with that excess."""
    count = 0
    for i in range(2, cells.shape[0] - 2):
        for j in range(2, cells.shape[1] - 2):
            if cells[i, j] > least:
                excess = 0.0
                for a in range(-2, 3):
                    for b in range(-2, 3):
                        excess += cells[i + a, j + b] * (1 / 9 if abs(a) < 2 and abs(b) < 2 else -0.7 / 16)
                if excess > least:
                    found[count, 0], found[count, 1], found[count, 2] = j - 2, i - 2, excess
                    count += 1
    return count


@compiled
def match(
    image: np.ndarray,
    evidence: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    template: np.ndarray,
    x: float,
    y: float,
    angle: float,
) -> float:
    """About 1 where the object is at this pose. An empty `template` is not compared."""
    cos, sin, total = math.cos(angle), math.sin(angle), 0.0
    for p in range(len(points)):
        u, v = x + cos * points[p, 0] - sin * points[p, 1], y + sin * points[p, 0] + cos * points[p, 1]
        if 0 <= u <= image.shape[1] - 1 and 0 <= v <= image.shape[0] - 1:
            value = interpolated(evidence, u, v, WEIGHT)
            if p < len(template):
                miss = 0.0
                for channel in range(3):
                    miss += (interpolated(image, u, v, channel) - template[p, channel]) ** 2
                value += TEMPLATE_SHARE * (1 / (1 + miss / 45**2) - value)
            total += weights[p] * value
    return total


@compiled
def climb(
    image: np.ndarray,
    evidence: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    template: np.ndarray,
    radius: float,
    pose: np.ndarray,
) -> float:
    """Move `pose` to the best match near it, and return that. It turns only where there is a template."""
    best, step = match(image, evidence, points, weights, template, pose[0], pose[1], pose[2]), 0.3 * radius
    for _ in range(60):
        before = best
        for axis in range(3 if len(template) else 2):
            for sign in (-1.0, 1.0):
                move = sign * step / (1.5 * radius if axis == 2 else 1.0)
                pose[axis] += move
                tried = match(image, evidence, points, weights, template, pose[0], pose[1], pose[2])
                if tried > best:
                    best = tried
                    break
                pose[axis] -= move
        if best == before:
            step /= 2
            if step < (0.04 if best > 0.2 else 0.1 * radius):
                break
    return best


@compiled
def tally(evidence: np.ndarray, points: np.ndarray, pose: np.ndarray, counts: np.ndarray) -> None:
    """Count the points that show no change, each colour of the palette, and another colour."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    for p in range(len(points)):
        j = int(pose[0] + cos * points[p, 0] - sin * points[p, 1] + 0.5)
        i = int(pose[1] + sin * points[p, 0] + cos * points[p, 1] + 0.5)
        counts[int(evidence[i, j, COLOR]) if 0 <= i < evidence.shape[0] and 0 <= j < evidence.shape[1] else 0] += 1
