"""From a 3-D scene's imagined worlds, the chance of each fact in each. It reads no question.

The encoder's worlds err most where a margin is thin, or much has been hit on the way. This network learns how far to
trust them, which is what makes the answers' probabilities mean something.

Shapes: W worlds, P predicates, N objects, E entries of a table [W, P, N, N], T frames.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from physicsformer.adapter.scene.features import looks_of
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial import facts
from physicsformer.data.spatial.mentions import as_known
from physicsformer.inference.spatial.rollout import Run
from physicsformer.inference.spatial.worlds import SpatialWorlds

CUES = 8 + 2 * 3 + 2 * 7 + 2 + len(c.SPANS) + len(c.CHANGES) + len(c.PREDICATES)


class Cues(NamedTuple):
    looks: Tensor  # [N, 14]
    entries: Tensor  # [E, 4]: the world's place in `all_worlds`, the predicate, and the two objects
    values: Tensor  # [E, CUES]


def cues_of(imagined: SpatialWorlds) -> Cues:
    clip, worlds, count = imagined.clip, list(imagined.runs), len(imagined.clip.bodies) - 1
    spans = [(Run(*(part[None] for part in imagined.runs[world])), world.span) for world in c.REAL]
    if changed := [imagined.runs[world] for world in worlds if world.change]:
        spans.append((Run(*map(np.stack, zip(*changed, strict=True))), "whole"))
    parts = (_measured(imagined, run, facts.window(span, clip.frames)) for run, span in spans)
    margins, pairs, objects, busy = map(np.concatenate, zip(*parts, strict=True))
    w, p, a, b = np.nonzero(~np.isnan(margins))
    whole, touched = worlds.index(c.WHOLE), np.where(a == b, count, b)  # alone, an object's pair is with the floor
    thin = np.stack([margins[w, p, a, b], *margins[: len(c.REAL), p, a, b]], axis=1)
    kinds = np.array([(world.index(count), c.World(world.span, world.change).index(1)) for world in worlds])
    subject = np.array([world.changed if world.change else -1 for world in worlds])[w]
    sorts = np.array([(body.shape == "sphere", body.fixed) for body in clip.bodies])
    values = [
        *(thin / 2, np.tanh(3 * thin), pairs[w, a, touched], pairs[whole, a, touched]),
        *(np.c_[objects[w, k], sorts[k], subject == k] for k in (a, b)),
        np.c_[busy[w], np.full(len(w), imagined.guessed)],
        np.eye(len(c.SPANS) + len(c.CHANGES))[kinds[w, 1]],
        np.eye(len(c.PREDICATES))[np.where(np.isin(p, c.EXITS), c.EXITS[0], p)],
    ]
    entries = torch.from_numpy(np.c_[kinds[w, 0], p, a, b])
    return Cues(looks_of(as_known(clip.bodies[:-1])), entries, torch.from_numpy(np.hstack(values, dtype=np.float32)))


def _measured(imagined: SpatialWorlds, run: Run, frames: slice) -> tuple[np.ndarray, ...]:
    """With W in front: the margins; how near and how hard each pair met; what each object went through; and all did."""
    touching, movable = run.touching, ~np.array([body.fixed for body in imagined.clip.bodies])
    room, pushes, seen = run.room[:, frames], run.pushes[:, frames], touching[:, frames]
    pairs = [
        np.log1p(room.min(axis=1).clip(0) / 0.02),
        np.log1p(room[:, -1].clip(0) / 0.02),
        np.log1p(5 * pushes.max(axis=1)),
    ]
    onsets = (seen[:, 1:] & ~seen[:, :-1] & (pushes[:, 1:] > 0.1)).sum(axis=1)
    leaning = seen[..., movable].any(axis=-1).mean(axis=1)
    counts = [np.log1p(onsets[..., movable].sum(axis=-1)), np.log1p(onsets.sum(axis=-1))]
    objects = [*counts, 2 * leaning, run.driven[:, frames].mean(axis=1)]
    busy = np.log1p(onsets[:, movable][..., movable].sum(axis=(1, 2))) / 2
    margins = facts.margins(imagined.clip, run.motion, touching, frames)
    return margins, np.stack(pairs, axis=-1) / 2, np.stack(objects, axis=-1), busy


class FactNetwork(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(nn.Linear(CUES, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 1))

    def logits(self, cues: Cues) -> Tensor:
        """[W, P, N, N], over `all_worlds`. Where a changed world says nothing of a fact, the real one stands."""
        count, found = len(cues.looks), self(cues.values)[:, 0]
        table = found.new_full((len(c.all_worlds(count)), len(c.PREDICATES), count, count), torch.nan)
        table = table.index_put(tuple(cues.entries.T), found)
        table = table.where(~table.isnan(), table[c.WHOLE.index(count)])
        mirrored = (
            table.mT * table.new_tensor([-1 if p in c.CONTESTS else 1 for p in range(len(c.PREDICATES))])[:, None, None]
        )
        return ((table + mirrored) / 2).nan_to_num(-torch.inf, neginf=-torch.inf)
