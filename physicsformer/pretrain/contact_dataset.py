"""What the contact detector trains on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from physicsformer.core.progress import progress
from physicsformer.data import camera
from physicsformer.data.episode import Episode
from physicsformer.model import contact_detector
from physicsformer.training.seeding import stream

WINDOW = 48  # frames of a pair's tracks that the detector trains on at once


class ContactBatch(NamedTuple):
    first: Tensor  # [B, WINDOW, 8]
    second: Tensor
    frame: Tensor  # [B], of first contact within the window


class ContactObjective(nn.Module):
    def __init__(self, detector: contact_detector.ContactDetector) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, batch: ContactBatch) -> dict[str, Tensor]:
        return {"detector": contact_detector.contact_loss(self.detector(batch.first, batch.second), batch.frame)}


class ContactDataset:
    """Filmed tracks of pairs that come near each other, cut around their first contact or their closest approach."""

    def __init__(self, episodes: Sequence[Episode], seed: int) -> None:
        tracks: list[np.ndarray] = []
        pairs = []
        for index, episode in enumerate(progress(episodes, "film", unit="episode")):
            rng = stream(seed, "film", index)
            observed = contact_detector.track_features(camera.film(episode.scene, camera.draw_view(rng), rng))
            collisions = episode.collisions()
            for i, j in contact_detector.near_pairs(observed):
                distance = np.linalg.norm((observed[:, i] - observed[:, j])[:, contact_detector.PLACE], axis=-1)
                touched = (i, j) in collisions
                if touched or distance.min() < 0.8 or rng.random() < 0.25:  # the wide misses are easy
                    pairs.append((len(tracks) + i, len(tracks) + j, collisions.get((i, j), distance.argmin()), touched))
            tracks += list(observed.swapaxes(0, 1))
        self.tracks = torch.tensor(np.stack(tracks))
        self.table = torch.tensor(np.array(pairs, np.int64).reshape(-1, 4))

    def draw(self, rng: np.random.Generator, numbers: range) -> ContactBatch:
        size = len(numbers)
        i, j, frame, touched = self.table[rng.integers(len(self.table), size=size)].T
        # Mostly near the middle; but a clip may start or end at any moment, even just short of a contact.
        lead = np.where(rng.random(size) < 0.7, rng.integers(14, WINDOW - 14, size), rng.integers(2, WINDOW + 6, size))
        start = (frame - torch.tensor(lead)).clamp(0, self.tracks.shape[1] - WINDOW)
        order = torch.where(torch.rand(size) < 0.5, torch.stack([i, j]), torch.stack([j, i]))
        windows = self.tracks[order[..., None], start[:, None] + torch.arange(WINDOW)]
        windows[
            :, torch.rand(size) < 0.5, :, contact_detector.PLACE.start + 1
        ] *= -1  # the camera sees left and right alike
        return ContactBatch(windows[0], windows[1], torch.where(touched == 1, frame - start, WINDOW))
