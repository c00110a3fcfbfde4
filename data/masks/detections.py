"""One file of `derender_proposals.zip`: what a Mask R-CNN found in each frame. Its `ground_truth` is never read.

Shapes: D detections, W columns of the image.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from physicsformer.core.errors import UserError
from physicsformer.core.files import Readable, parse_json, validate
from physicsformer.data import state, table
from physicsformer.data.camera import IMAGE_SIZE
from physicsformer.data.limits import MAX_DETECTIONS, MAX_TABLETOP_FRAMES

WIDTH, HEIGHT = IMAGE_SIZE.tolist()
LOOKS = {"color": state.COLORS, "material": state.MATERIALS, "shape": table.SHAPES}


class _Mask(TypedDict):
    size: tuple[Literal[320], Literal[480]]
    counts: Annotated[str, Field(min_length=1, max_length=4000, pattern="^[0-o]*[0-O]$")]


class _Detection(TypedDict):
    mask: _Mask
    color: Literal["gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow"]
    material: Literal["rubber", "metal"]
    shape: Literal["sphere", "cube", "cylinder"]
    score: Annotated[float, Field(ge=0, le=1)]


class _Frame(TypedDict):
    frame_index: Annotated[int, Field(ge=0, lt=MAX_TABLETOP_FRAMES)]
    objects: list[_Detection]


class _Proposals(TypedDict):
    frames: Annotated[list[_Frame], Field(min_length=1)]


@dataclass(frozen=True, kw_only=True)
class Detections:
    """In the order of their frames. A mask is kept as the rows that it spans in each column, `tops` to `bottoms`."""

    length: int  # of the clip, in frames
    frames: np.ndarray  # [D]
    looks: np.ndarray  # [D, 3], as indices into `LOOKS`
    scores: np.ndarray  # [D]
    tops: np.ndarray  # [D, W]; HEIGHT in a column that the mask misses
    bottoms: np.ndarray  # [D, W], one past the last row; 0 in such a column

    @cached_property
    def heights(self) -> np.ndarray:
        return (self.bottoms - self.tops).clip(min=0)

    @cached_property
    def areas(self) -> np.ndarray:
        return self.heights.sum(axis=1)

    @cached_property
    def centroids(self) -> np.ndarray:
        """[D, 2], in pixels from the image's top left corner."""
        heights = self.heights.astype(np.float32)
        sums = heights @ (np.arange(WIDTH) + 0.5), (heights * (self.tops + self.bottoms)).sum(axis=1) / 2
        return np.stack(sums, axis=-1) / self.areas[:, None]

    @cached_property
    def at_border(self) -> np.ndarray:
        sides = self.heights[:, [0, 1, -2, -1]].any(axis=1)
        return sides | (self.tops.min(axis=1) <= 1) | (self.bottoms.max(axis=1) >= HEIGHT - 1)

    def shared_area(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (np.minimum(self.bottoms[a], self.bottoms[b]) - np.maximum(self.tops[a], self.tops[b])).clip(0).sum(-1)


def read_detections(path: Readable, content: bytes) -> Detections:
    frames = sorted(validate(path, parse_json(path, content), _Proposals)["frames"], key=lambda f: f["frame_index"])
    numbers = [frame["frame_index"] for frame in frames]
    if twice := np.flatnonzero(np.diff(numbers) == 0).tolist():
        raise UserError(f"{path}: frame {numbers[twice[0]]} is there twice")
    found = [each for frame in frames for each in frame["objects"]]
    if not 0 < len(found) <= MAX_DETECTIONS:
        raise UserError(f"{path}: {len(found)} detections, where a scene has from 1 to {MAX_DETECTIONS}")
    at = np.repeat(numbers, [len(frame["objects"]) for frame in frames])
    runs = _run_lengths([each["mask"]["counts"] for each in found])
    if (broken := (runs < 0).any(axis=1) | (runs.sum(axis=1) != WIDTH * HEIGHT)).any():
        raise UserError(f"{path}, frame {at[broken.argmax()]}: a mask's run lengths do not add up to the image")
    tops, bottoms = _spans(runs)
    if not (kept := bottoms.any(axis=1)).any():
        raise UserError(f"{path}: every mask is empty")
    looks = np.array([[values.index(each[look]) for look, values in LOOKS.items()] for each in found])  # type: ignore[literal-required]
    scores = np.array([each["score"] for each in found])
    return Detections(
        length=numbers[-1] + 1,
        frames=at[kept],
        looks=looks[kept],
        scores=scores[kept],
        tops=tops[kept],
        bottoms=bottoms[kept],
    )


def _run_lengths(texts: list[str]) -> np.ndarray:
    """[D, runs], padded with 0, from COCO's strings. Its own tools give only whole images, at many times the cost.

    A number is written 5 bits to a character, low bits first. From the fourth on, it is the change from two before.
    """
    characters = np.frombuffer("".join(texts).encode(), np.uint8).astype(np.int64) - ord("0")
    ends = np.flatnonzero(characters < 32)
    starts = np.r_[0, ends[:-1] + 1]
    shifts = 5 * (np.arange(len(characters)) - np.repeat(starts, ends + 1 - starts)).clip(max=8)
    bits = characters & 31
    bits[ends] -= (bits[ends] & 16) << 1  # the last one carries the sign
    owners = np.searchsorted(np.cumsum([len(text) for text in texts]), ends, side="right")
    counts = np.bincount(owners)
    used = np.arange(counts.max() + 2 - counts.max() % 2) < counts[:, None]
    runs = np.zeros(used.shape, np.int64)
    runs[used] = np.add.reduceat(bits << shifts, starts)
    for first in (1, 2):
        runs[:, first::2] = runs[:, first::2].cumsum(axis=1)
    return runs * used


def _spans(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Runs go down the columns, and alternate between background and mask."""
    owners, k = np.nonzero(runs[:, 1::2])
    columns, rows = np.divmod(runs.cumsum(axis=1)[owners, 2 * k], HEIGHT)
    tops, bottoms = np.full((len(runs), WIDTH), HEIGHT, np.int16), np.zeros((len(runs), WIDTH), np.int16)
    np.minimum.at(tops, (owners, columns), rows.astype(np.int16))
    np.maximum.at(bottoms, (owners, columns), (rows + runs[owners, 2 * k + 1]).clip(max=HEIGHT).astype(np.int16))
    return tops, bottoms
