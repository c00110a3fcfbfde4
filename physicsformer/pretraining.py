"""Pretraining: what the stepping head and the contact detector are shown, and their objectives."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from physicsformer import seeing
from physicsformer.core.config import Config
from physicsformer.core.progress import progress
from physicsformer.data import camera, state
from physicsformer.data.episode import Episode
from physicsformer.geometry import gaps, multiply, rotate, turn_by
from physicsformer.model import EncoderConfig, PhysicsFormer
from physicsformer.stepping import real_pairs, stepping_losses
from physicsformer.training import Schedule, seed_torch, stream, train
from physicsformer.trunk import conditions, is_present

WINDOW = 48  # frames of a pair's tracks that the detector trains on at once


class PretrainConfig(Config):
    episodes: PositiveInt
    stepping: Schedule
    seeing: Schedule


def pretrain(
    encoder: EncoderConfig, config: PretrainConfig, episodes: Sequence[Episode], folder: Path, seed: int
) -> PhysicsFormer:
    seed_torch(stream(seed, "encoder"))
    model = PhysicsFormer(encoder)
    train(SteppingObjective(model), Steps(episodes, encoder).draw, config.stepping, folder / "stepping", seed)
    train(SeeingObjective(model.seeing), Sightings(episodes, seed).draw, config.seeing, folder / "seeing", seed)
    return model


class StepBatch(NamedTuple):
    states: Tensor  # [B, T, N, 35]
    conditions: Tensor  # [B, 6]
    following: Tensor  # [B, T, N, 35]
    touching: Tensor  # [B, T, N, N]


class SteppingObjective(nn.Module):
    def __init__(self, model: PhysicsFormer) -> None:
        super().__init__()
        self.trunk, self.head = model.trunk, model.stepping

    def forward(self, batch: StepBatch) -> dict[str, Tensor]:
        step = self.head(batch.states, batch.conditions, self.trunk(batch.states, batch.conditions), batch.touching)
        return stepping_losses(step, batch.following, batch.touching, is_present(batch.states), batch.conditions)


class Steps:
    """Runs of a few steps. Nearly all are free flight, so hits and near misses are drawn more often."""

    def __init__(self, episodes: Sequence[Episode], config: EncoderConfig) -> None:
        self.context = config.context
        frames, objects = np.max([episode.scene.motion.shape[:2] for episode in episodes], axis=0)
        self.motion = torch.full((len(episodes), frames, objects, state.MOTION_SIZE), torch.nan)
        self.static = torch.full((len(episodes), objects, state.STATE_SIZE), torch.nan)
        self.touches = torch.zeros((len(episodes), frames, objects, objects), dtype=torch.uint8)  # running counts
        self.strides = torch.tensor([config.stride(episode.scene.frame_time) for episode in episodes])
        self.conditions = torch.stack(
            [
                conditions(e.scene.frame_time * int(n), e.scene.forces)
                for e, n in zip(episodes, self.strides, strict=True)
            ]
        )
        weights = np.zeros((len(episodes), frames))
        for e, episode in enumerate(progress(episodes, "index steps", unit="episode")):
            scene, count = episode.scene, len(episode.scene.bodies)
            self.motion[e, : scene.frames, :count] = torch.tensor(scene.motion)
            self.static[e, :count] = torch.tensor(np.stack([body.as_seen().state() for body in scene.bodies]))
            frame, i, j = torch.tensor(episode.contacts).T
            self.touches[e, frame, i, j] = self.touches[e, frame, j, i] = 1
            weights[e, : scene.frames] = self._interest(episode, int(self.strides[e]))
        self.touches = self.touches.cumsum(dim=1, dtype=torch.uint8)
        self.cumulative = weights.cumsum().reshape(-1) / weights.sum()

    def _interest(self, episode: Episode, stride: int) -> np.ndarray:
        """How often to draw the run that ends at each frame."""
        states = torch.tensor(episode.scene.states())
        room = gaps(states).masked_fill(~real_pairs(is_present(states)), torch.inf).flatten(1)
        approaching = (room < 0.15) & (room.diff(dim=0, prepend=room[:1]) < -0.002)
        weights = 1 + 8.0 * approaching.any(dim=1).numpy()
        for frame in episode.collisions().values():
            weights[frame : frame + stride] += 25
        weights[: self.context * stride] = 0
        return weights

    def draw(self, rng: np.random.Generator, size: int) -> StepBatch:
        picks = torch.tensor(np.searchsorted(self.cumulative, rng.random(size), side="right"))
        episode, end = picks[:, None] // self.motion.shape[1], picks[:, None] % self.motion.shape[1]
        frames = end - self.strides[episode] * torch.arange(self.context, -1, -1)
        states = self.static[episode].repeat(1, self.context + 1, 1, 1)
        states[..., state.MOTION] = self.motion[episode, frames]
        states = _disguise(states)
        # Inputs are a little off, as cleaned tracks and rollouts are; the change to learn is the true one.
        noise = 0.02 * torch.rand(size, 1, 1, 1) * torch.randn_like(states[:, :1, :, state.FLOOR_POSITION])
        states[..., state.FLOOR_POSITION] += noise
        return StepBatch(
            states[:, :-1],
            self.conditions[episode[:, 0]],
            states[:, 1:],
            self.touches[episode, frames].diff(dim=1) != 0,
        )


def _disguise(states: Tensor) -> Tensor:
    """Turn each run about the vertical, and mostly hide orientation and spin, as tracks do."""
    turn = turn_by(F.pad(2 * torch.pi * torch.rand(len(states), 1, 1, 1), (2, 0)))
    for part in (state.POSITION, state.VELOCITY, state.SPIN):
        states[..., part] = rotate(turn, states[..., part])
    turned = multiply(turn, states[..., state.ORIENTATION])
    states[..., state.ORIENTATION] = torch.where(
        states[..., state.IS_CUBE, None] == 1, turned, states[..., state.ORIENTATION]
    )
    hidden = torch.rand(len(states)) < 0.8
    states[hidden, ..., state.ORIENTATION] = states[hidden, ..., state.SPIN] = torch.nan
    return states


class SightingBatch(NamedTuple):
    first: Tensor  # [B, WINDOW, 8]
    second: Tensor
    frame: Tensor  # [B], of first contact within the window


class SeeingObjective(nn.Module):
    def __init__(self, detector: seeing.ContactDetector) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, batch: SightingBatch) -> dict[str, Tensor]:
        return {"seeing": seeing.seeing_loss(self.detector(batch.first, batch.second), batch.frame)}


class Sightings:
    """Filmed tracks of pairs that come near each other, cut around their first contact or their closest approach."""

    def __init__(self, episodes: Sequence[Episode], seed: int) -> None:
        tracks: list[np.ndarray] = []
        pairs = []
        for index, episode in enumerate(progress(episodes, "film", unit="episode")):
            rng = stream(seed, "film", index)
            observed = seeing.observe(camera.film(episode.scene, camera.draw_view(rng), rng))
            collisions = episode.collisions()
            for i, j in seeing.near_pairs(observed):
                distance = np.linalg.norm((observed[:, i] - observed[:, j])[:, seeing.PLACE], axis=-1)
                touched = (i, j) in collisions
                if touched or distance.min() < 0.8 or rng.random() < 0.25:  # the wide misses are easy
                    pairs.append((len(tracks) + i, len(tracks) + j, collisions.get((i, j), distance.argmin()), touched))
            tracks += list(observed.swapaxes(0, 1))
        self.tracks = torch.tensor(np.stack(tracks))
        self.table = torch.tensor(np.array(pairs, np.int64).reshape(-1, 4))

    def draw(self, rng: np.random.Generator, size: int) -> SightingBatch:
        i, j, frame, touched = self.table[rng.integers(len(self.table), size=size)].T
        # Mostly near the middle; but a clip may start or end at any moment, even just short of a contact.
        lead = np.where(rng.random(size) < 0.7, rng.integers(14, WINDOW - 14, size), rng.integers(2, WINDOW + 6, size))
        start = (frame - torch.tensor(lead)).clamp(0, self.tracks.shape[1] - WINDOW)
        order = torch.where(torch.rand(size) < 0.5, torch.stack([i, j]), torch.stack([j, i]))
        windows = self.tracks[order[..., None], start[:, None] + torch.arange(WINDOW)]
        windows[:, torch.rand(size) < 0.5, :, seeing.PLACE.start + 1] *= -1  # the camera sees left and right alike
        return SightingBatch(windows[0], windows[1], torch.where(touched == 1, frame - start, WINDOW))
