"""The contact detector: from a pair's raw tracks, the frame at which the two first touched, or that they did not.

It is a temporal convolution that looks 16 frames each way. Distance alone will not do, since one object hides the
other just when they touch.

Shapes: B pairs, T frames, N objects.
"""

from typing import TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from physicsformer.core.config import Config
from physicsformer.data import camera, table
from physicsformer.data.scene import Scene
from physicsformer.model.layers import MASK_VALUE, mlp
from physicsformer.model.vectors import length

NEAR = 1.3  # pairs that never come this close, even as seen, cannot have touched
DILATIONS = (1, 2, 4, 8)

# What `track_features` says of an object at a frame.
PLACE, SEEN, HIDING, CROWDING, CUBE, SPHERE, OBLIQUE = slice(0, 2), *range(2, 8)
OBSERVATION_SIZE = 8
PAIR_FEATURES = 36

Array = TypeVar("Array", np.ndarray, Tensor)


class DetectorConfig(Config):
    width: PositiveInt = 48


def track_features(scene: Scene) -> np.ndarray:
    """[T, N, 8] from the raw tracks, with gaps bridged by straight lines. An object never seen is put far away."""
    frames, seen = np.arange(scene.frames), ~np.isnan(scene.tracks[..., 0])
    out = np.zeros((*seen.shape, OBSERVATION_SIZE), np.float32)
    for i, body in enumerate(scene.bodies):
        rows = scene.tracks[seen[:, i], i]
        out[:, i, PLACE] = (
            np.stack([np.interp(frames, frames[seen[:, i]], axis) for axis in rows.T], axis=-1)
            if len(rows)
            else -1e3 * (i + 1)
        )
        out[:, i, [CUBE, SPHERE]] = body.shape == "cube", body.shape == "sphere"
    out[..., SEEN], out[..., OBLIQUE] = seen, scene.view == "clevrer"
    if scene.view == "clevrer":
        out[..., HIDING] = 1 - camera.project(out[..., PLACE], scene.bodies).visible
    out[..., CROWDING] = _closeness(_distances(out)).sum(axis=-1)
    return out


def near_pairs(observed: np.ndarray) -> list[tuple[int, int]]:
    return [(i, j) for i, j in np.argwhere(_distances(observed).min(axis=0) < NEAR).tolist() if i < j]


def _distances(observed: np.ndarray) -> np.ndarray:
    place = observed[..., PLACE]
    return np.linalg.norm(place[:, :, None] - place[:, None], axis=-1) + np.diag(np.full(place.shape[1], np.inf))


def _closeness(distance: Array) -> Array:
    return 2 * (1 - distance / 0.9).clip(min=0)


def pair_features(first: Tensor, second: Tensor) -> Tensor:
    """[B, T, PAIR_FEATURES] from two objects' observations [B, T, 8]."""
    offset = second[..., PLACE] - first[..., PLACE]
    distance = length(offset)
    normal = offset / distance
    tangent = torch.stack([-normal[..., 1], normal[..., 0]], dim=-1)
    oblique = first[..., OBLIQUE, None]
    closeness = _closeness(distance)
    # Which way the pair lies, and where, matters only to an oblique camera: it says which one hides the other.
    features = [(distance - 0.6).tanh(), (8 * (distance - 0.45)).tanh(), (30 * (distance - 0.42)).tanh()]
    features += [_rate(distance, 1).tanh(), oblique, oblique * normal, oblique * (first[..., PLACE] / 3).tanh()]
    features += [(_rate(_rate(distance, 2), 2) / 15).tanh()]
    for body in (first, second):
        velocity = _rate(body[..., PLACE], 1)
        turn = _rate(_rate(body[..., PLACE], 2), 2) / 15
        for vector in (velocity, _rate(body[..., PLACE], 3), turn):
            features += [(vector * axis).sum(dim=-1, keepdim=True).asinh() for axis in (normal, tangent)]
        features += [length(velocity).asinh(), (8 * length(_rate(body[..., PLACE], 3))).tanh()]
        features += [body[..., [SEEN, HIDING, CUBE, SPHERE]], body[..., CROWDING, None] - closeness]
    return torch.cat(features, dim=-1)


def _rate(values: Tensor, span: int) -> Tensor:
    """The change over `span` frames each way, scaled so that the table's speeds come out near 1."""
    frames = torch.arange(values.shape[1], device=values.device)
    after, before = (frames + span).clamp(max=len(frames) - 1), (frames - span).clamp(min=0)
    return (values[:, after] - values[:, before]) * (32 / (after - before).clamp(min=1))[:, None]


class ContactDetector(nn.Module):
    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        width = config.width
        self.embed = nn.Linear(3 * PAIR_FEATURES, width)
        self.layers = nn.ModuleList(mlp(3 * width, width, width) for _ in DILATIONS)
        self.head = nn.Sequential(nn.SiLU(), nn.Linear(width, 1))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Logits [B, T + 1] for the frame of first contact; the last class is "none"."""
        x = self.embed(_taps(pair_features(first, second), 1))
        for layer, dilation in zip(self.layers, DILATIONS, strict=True):
            x = x + layer(_taps(x, dilation))
        far = length(second[..., PLACE] - first[..., PLACE])[..., 0] > NEAR
        return F.pad((self.head(x)[..., 0] - 4).masked_fill(far, MASK_VALUE), (0, 1))


def _taps(x: Tensor, dilation: int) -> Tensor:
    """Each frame beside its two neighbours at `dilation`, so that a linear layer is a convolution."""
    padded = F.pad(x, (0, 0, dilation, dilation))
    return torch.cat([padded[:, : -2 * dilation], x, padded[:, 2 * dilation :]], dim=-1)


def first_contact(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The chance of a contact [B], and its likeliest frame.

    Only the frames within a clip's length of that one count: in a long clip, thousands of faint doubts would add up.
    """
    frame = logits[:, :-1].argmax(dim=-1)
    far = (torch.arange(logits.shape[1] - 1, device=logits.device) - frame[:, None]).abs() >= table.CLIP_FRAMES
    return 1 - logits.masked_fill(F.pad(far, (0, 1)), MASK_VALUE).softmax(dim=-1)[:, -1], frame


def contact_loss(logits: Tensor, frame: Tensor) -> Tensor:
    """`frame` [B] is that of first contact, and T or more if there is none."""
    frames = logits.shape[1] - 1
    near = (-2 * (torch.arange(frames, device=logits.device) - frame[:, None]).abs().float()).exp()
    touched = (frame < frames)[:, None]
    target = torch.cat([near * touched * (logits[:, :-1] > MASK_VALUE / 2), ~touched + 1e-4], dim=-1)
    return F.cross_entropy(logits, target / target.sum(dim=-1, keepdim=True))
