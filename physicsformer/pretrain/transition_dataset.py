"""Runs of a few steps, cut from episodes: what the dynamics head trains on.

Shapes: B runs, T steps, N objects.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from physicsformer.core.errors import UserError
from physicsformer.data import state
from physicsformer.data.episode import Episode
from physicsformer.data.scene import Scene
from physicsformer.model.encoder import EncoderConfig
from physicsformer.model.trunk import conditions
from physicsformer.model.vectors import multiply, rotate, turn_by


class TransitionBatch(NamedTuple):
    states: Tensor  # [B, T, N, 35]
    conditions: Tensor  # [B, 6]
    following: Tensor  # [B, T, N, 35]
    touching: Tensor  # [B, T, N, N]


def cut(scenes: Sequence[Scene], frames: Sequence[Sequence[int]] | np.ndarray) -> Tensor:
    """[B, T, N, 35]: each scene's states at its own T frames, padded with absent objects."""
    shape = len(scenes), len(frames[0]), max(len(scene.bodies) for scene in scenes), state.STATE_SIZE
    states = np.full(shape, np.nan, np.float32)
    for row, scene, moments in zip(states, scenes, frames, strict=True):
        row[:, : len(scene.bodies)] = scene.states(moments)
    return torch.from_numpy(states)


def stack_conditions(scenes: Sequence[Scene], strides: Sequence[int]) -> Tensor:
    return torch.tensor(
        [conditions(n * scene.frame_time, scene.forces) for scene, n in zip(scenes, strides, strict=True)]
    )


def turned(states: Tensor) -> Tensor:
    """Each scene turned about the vertical by a random angle."""
    turn, states = turn_by(F.pad(2 * torch.pi * torch.rand(len(states), 1, 1, 1), (2, 0))), states.clone()
    for part in (state.POSITION, state.VELOCITY, state.SPIN):
        states[..., part] = rotate(turn, states[..., part])
    states[..., state.ORIENTATION] = multiply(turn, states[..., state.ORIENTATION])
    return states


class TransitionDataset:
    """Nearly all runs are free flight or rest, so those that end in a hit or a near miss are drawn more often."""

    def __init__(self, episodes: Sequence[Episode], config: EncoderConfig) -> None:
        self.episodes, self.context = episodes, config.context
        self.strides = [config.stride(episode.scene.frame_time) for episode in episodes]
        self.odds = [self._interest(episode, n).cumsum() for episode, n in zip(episodes, self.strides, strict=True)]

    def draw(self, rng: np.random.Generator, picks: np.ndarray) -> TransitionBatch:
        """A run from each of the episodes numbered in `picks`."""
        scenes, strides = [self.episodes[e].scene for e in picks], [self.strides[e] for e in picks]
        ends = [np.searchsorted(self.odds[e], rng.random() * self.odds[e][-1], side="right") for e in picks]
        frames = np.array(ends)[:, None] - np.outer(strides, np.arange(self.context, -1, -1))
        states = turned(cut(scenes, frames))
        touching = np.zeros((len(picks), self.context, states.shape[2], states.shape[2]), bool)
        for row, e, moments in zip(touching, picks, frames, strict=True):
            contacts = self.episodes[e].contacts
            frame, i, j = contacts[slice(*np.searchsorted(contacts[:, 0], moments[[0, -1]], side="right"))].T
            row[(frame - moments[0] - 1) // self.strides[e], i, j] = True
        touching = touching | touching.swapaxes(-1, -2)
        return TransitionBatch(
            states[:, :-1], stack_conditions(scenes, strides), states[:, 1:], torch.from_numpy(touching)
        )

    def _interest(self, episode: Episode, stride: int) -> np.ndarray:
        """How often to draw the run that ends at each frame."""
        scene = episode.scene
        if scene.frames <= self.context * stride:
            raise UserError(f"encoder.context x encoder.step_time is longer than an episode of {scene.frames} frames")
        positions, sizes = (
            scene.motion[:, scene.movable, state.POSITION],
            [scene.bodies[i].extents[0] for i in scene.movable],
        )
        i, j = np.triu_indices(len(sizes), 1)
        room = np.linalg.norm(positions[:, i] - positions[:, j], axis=-1) - np.add.outer(sizes, sizes)[i, j]
        weights = 1 + 8.0 * ((room < 0.18) & (np.diff(room, axis=0, prepend=room[:1]) < -0.002)).any(axis=1)
        for frame in episode.collisions().values():
            weights[frame : frame + stride] += 25
        weights[: self.context * stride] = 0
        return weights


def as_tracked(batch: TransitionBatch) -> TransitionBatch:
    """Table-top runs as real inputs are: a little off, with mass always unknown, and orientation and spin mostly."""
    size = len(batch.states)
    hidden = torch.rand(size) < 0.8
    noise = 0.02 * torch.rand(size, 1, 1, 1) * torch.randn_like(batch.states[:, :1, :, state.FLOOR_POSITION])
    states, following = batch.states.clone(), batch.following.clone()
    for tensor in (states, following):  # both move, so the change to learn is the true one
        tensor[..., state.FLOOR_POSITION] += noise
        tensor[..., [state.MASS, state.FRICTION, state.RESTITUTION]] = torch.nan
        tensor[hidden, ..., state.ORIENTATION] = tensor[hidden, ..., state.SPIN] = torch.nan
    return batch._replace(states=states, following=following)
