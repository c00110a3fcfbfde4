"""The compiled loops that compare a frame with an object's appearance."""

import math
from typing import NamedTuple

import numpy as np

from physicsformer.video.pixels import color_at, compiled, interpolated

ANGLE, SIZE = 2, 3  # of a pose, after its x and y; the size is 1 at the click
WEIGHT, COLOR = 0, 1  # of a pixel's evidence: how much it looks like the object, and which of its colours it has
STRANGE = 0.3  # the weight of a changed pixel that has none of them: a rolling ball shows new sides
LEAST = 0.04  # of a peak
TEMPLATE_SHARE = 0.65  # of the match, for an object that is not round
GROWTH = 0.8  # what a change of size costs


class View(NamedTuple):
    image: np.ndarray
    plate: np.ndarray
    evidence: np.ndarray  # [H, W, 2]


class Probes(NamedTuple):
    """Where an object is compared with a frame, in its own axes."""

    points: np.ndarray  # [P, 2]; those inside it come first
    weights: np.ndarray  # [P]; positive inside it
    template: np.ndarray  # [P inside, 3]: their colours at the click. Empty for a round object, which may roll
    rim: np.ndarray  # [R, 4]: points on its edge, and a short step outward from each
    contrast: float  # the change of colour that counts as half an edge
    radius: float

    def thinned(self, every: int) -> "Probes":
        """For a rough, quick comparison."""
        points, template = self.points[::every].copy(), self.template[::every].copy()
        return self._replace(points=points, weights=every * self.weights[::every], template=template)


@compiled
def weigh(
    view: View, tolerance: np.ndarray, changed: np.ndarray, palette: np.ndarray, cells: np.ndarray, cell: int
) -> None:
    """Fill in the evidence at the `changed` pixels, and sum it in `cells`.

    Blur mixes a colour of the palette with the plate's, so a pixel's weight is the root of that colour's share in it.
    """
    image, plate, evidence = view
    for p in range(len(changed)):
        i, j = changed[p, 0], changed[p, 1]
        r, g, b = float(plate[i, j, 0]), float(plate[i, j, 1]), float(plate[i, j, 2])
        dr, dg, db = image[i, j, 0] - r, image[i, j, 1] - g, image[i, j, 2] - b
        change, noise = dr * dr + dg * dg + db * db, float(tolerance[i, j])
        slack, best, color, misfit = 0.8 * noise * noise + 0.07 * change, 0.0, len(palette), 9.0
        strictness = 1 / (1.5 * slack)
        for k in range(len(palette)):
            cr, cg, cb = palette[k, 0] - r, palette[k, 1] - g, palette[k, 2] - b
            full, along = cr * cr + cg * cg + cb * cb + 1e-3, dr * cr + dg * cg + db * cb
            share = min(max(along / full, 0.0), 1.3)
            miss = 1 + ((change - 2 * share * along + share * share * full) * strictness) ** 2
            square = min(share, 2 - share) / (miss * miss)
            color, misfit = k if square > best else color, miss if square > best else misfit
            best = max(best, square)
        shade = -(dr * r + dg * g + db * b) / (r * r + g * g + b * b + 1e-3)
        is_shadow = 0 < shade < 0.55 and change - shade * shade * (r * r + g * g + b * b) < slack
        weight = max(math.sqrt(best), 0.0 if is_shadow else STRANGE) * min(1.5 * (math.sqrt(change) / noise - 1), 1.0)
        evidence[i, j, WEIGHT], evidence[i, j, COLOR] = weight, 1 + (color if misfit < 2.5 else len(palette))
        cells[i // cell + 2, j // cell + 2] += weight / (cell * cell)


@compiled
def clear(evidence: np.ndarray, changed: np.ndarray) -> None:
    for p in range(len(changed)):
        evidence[changed[p, 0], changed[p, 1], WEIGHT] = evidence[changed[p, 0], changed[p, 1], COLOR] = 0


@compiled
def peaks(cells: np.ndarray, excess: np.ndarray, found: np.ndarray) -> int:
    """Put in `found` the blocks of 3 by 3 cells that most outweigh the cells around them, and count them.

    Each is a column, a row and by how much.
    """
    count = 0
    for i in range(2, cells.shape[0] - 2):
        for j in range(2, cells.shape[1] - 2):
            if cells[i, j] > LEAST:
                total = 0.0
                for a in range(-2, 3):
                    for b in range(-2, 3):
                        total += cells[i + a, j + b] * (1 / 9 if abs(a) < 2 and abs(b) < 2 else -0.7 / 16)
                if total > LEAST:
                    excess[count, 0], excess[count, 1], excess[count, 2] = j - 2, i - 2, total
                    count += 1
    for k in range(len(found)):
        best = 0
        for p in range(count):
            best = p if excess[p, 2] > excess[best, 2] else best
        if not count or excess[best, 2] <= 0:
            return k
        found[k, 0], found[k, 1], found[k, 2] = excess[best, 0], excess[best, 1], excess[best, 2]
        for p in range(count):
            if abs(excess[p, 0] - found[k, 0]) < 3 and abs(excess[p, 1] - found[k, 1]) < 3:
                excess[p, 2] = 0
    return len(found)


@compiled
def cover(view: View, probes: Probes, pose: np.ndarray) -> float:
    """About 1 where the object's colours fill this pose, and stop at its edge."""
    cos, sin, total = pose[SIZE] * math.cos(pose[ANGLE]), pose[SIZE] * math.sin(pose[ANGLE]), 0.0
    image, points, template = view.image, probes.points, probes.template
    for p in range(len(points)):
        x, y = pose[0] + cos * points[p, 0] - sin * points[p, 1], pose[1] + sin * points[p, 0] + cos * points[p, 1]
        if 0 <= x <= image.shape[1] - 1 and 0 <= y <= image.shape[0] - 1:
            value = interpolated(view.evidence, x, y, WEIGHT)
            if p < len(template):
                r, g, b = color_at(image, x, y)
                miss = (r - template[p, 0]) ** 2 + (g - template[p, 1]) ** 2 + (b - template[p, 2]) ** 2
                value += TEMPLATE_SHARE * (1 / (1 + miss / 45**2) - value)
            total += probes.weights[p] * value
    return total


@compiled
def edge(view: View, probes: Probes, pose: np.ndarray) -> float:
    """From 0 to 1: how much of the rim at this pose has an edge that the plate does not have."""
    cos, sin, rim, total = math.cos(pose[ANGLE]), math.sin(pose[ANGLE]), probes.rim, 0.0
    for p in range(len(rim)):
        x = pose[0] + pose[SIZE] * (cos * rim[p, 0] - sin * rim[p, 1])
        y = pose[1] + pose[SIZE] * (sin * rim[p, 0] + cos * rim[p, 1])
        across, down = cos * rim[p, 2] - sin * rim[p, 3], sin * rim[p, 2] + cos * rim[p, 3]
        outer, inner = color_at(view.image, x + across, y + down), color_at(view.image, x - across, y - down)
        far, near = color_at(view.plate, x + across, y + down), color_at(view.plate, x - across, y - down)
        seen = new = 0.0
        for c in range(3):
            seen += (outer[c] - inner[c]) ** 2
            new += (outer[c] - inner[c] - far[c] + near[c]) ** 2
        step = math.sqrt(min(seen, new))
        total += step / (step + probes.contrast)
    return total / len(rim)


@compiled
def sweep(view: View, probes: Probes, pose: np.ndarray, half: np.ndarray) -> float:
    """Move `pose` to the best cover on a grid about it. One end of a cart matches the other, so climbing may stick."""
    x, y, cos, sin = pose[0], pose[1], math.cos(pose[ANGLE]), math.sin(pose[ANGLE])
    best, best_x, best_y = -1.0, x, y
    along, across = (7, 3) if half[0] > half[1] else (3, 7)
    for i in range(-along, along + 1):
        for j in range(-across, across + 1):
            u, v = 1.1 * half[0] * i / along, 1.1 * half[1] * j / across
            pose[0], pose[1] = x + cos * u - sin * v, y + sin * u + cos * v
            tried = cover(view, probes, pose)
            if tried > best:
                best, best_x, best_y = tried, pose[0], pose[1]
    pose[0], pose[1] = best_x, best_y
    return best


@compiled
def climb(view: View, probes: Probes, pose: np.ndarray, edge_share: float, step: float, finest: float) -> float:
    """Move `pose` to the best match near it, by steps in pixels. A round object grows, and any other turns."""
    best, third = _match(view, probes, pose, edge_share), ANGLE if len(probes.template) else SIZE
    for _ in range(40):
        before = best
        for trial in range(6 if edge_share or third == ANGLE else 4):
            axis = third if trial > 3 else trial // 2
            move = (step if trial % 2 else -step) / (1.5 * probes.radius if trial > 3 else 1.0)
            pose[axis] += move
            tried = _match(view, probes, pose, edge_share)
            if tried > best:
                best = tried
            else:
                pose[axis] -= move
        if best == before:
            step /= 2
            if step < finest:
                break
    return best


@compiled
def _match(view: View, probes: Probes, pose: np.ndarray, edge_share: float) -> float:
    edges = edge(view, probes, pose) if edge_share else 0.0
    return (1 - edge_share) * cover(view, probes, pose) + edge_share * edges - GROWTH * math.log(pose[SIZE]) ** 2


@compiled
def tally(evidence: np.ndarray, points: np.ndarray, pose: np.ndarray, counts: np.ndarray) -> float:
    """Count the points that show no change, each colour of the palette, or another. Returns their mean share of it."""
    cos, sin, total = pose[SIZE] * math.cos(pose[ANGLE]), pose[SIZE] * math.sin(pose[ANGLE]), 0.0
    for p in range(len(points)):
        j = int(pose[0] + cos * points[p, 0] - sin * points[p, 1] + 0.5)
        i = int(pose[1] + sin * points[p, 0] + cos * points[p, 1] + 0.5)
        if 0 <= i < evidence.shape[0] and 0 <= j < evidence.shape[1]:
            counts[int(evidence[i, j, COLOR])] += 1
            total += evidence[i, j, WEIGHT] ** 2
    return total / len(points)
