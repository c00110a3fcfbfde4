"""What the `frame` head trains on: frame 64 of filmed episodes, as the encoder estimates it, with their true events."""

from collections.abc import Sequence

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn

from physicsformer.core.progress import in_batches
from physicsformer.data import camera, table
from physicsformer.data.episode import Episode
from physicsformer.data.questions.truth import history
from physicsformer.inference.observation import Observed, observe
from physicsformer.inference.worlds import SCENES_PER_BATCH, frame_features, in_like_groups
from physicsformer.model.batching import stack_padded
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.heads.frame import EventLogits, FrameFeatures, FrameHead, frame_losses
from physicsformer.training.distributed import shared
from physicsformer.training.seeding import stream


class FrameObjective(nn.Module):
    def __init__(self, head: FrameHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, batch: tuple[FrameFeatures, EventLogits]) -> dict[str, Tensor]:
        return frame_losses(self.head(batch[0]), batch[1])


def true_events(episode: Episode, clip_frames: int = table.CLIP_FRAMES) -> EventLogits:
    """Of one scene, without the batch's axis."""
    count = len(episode.scene.bodies)
    frames = np.full((1 + count, count, count), np.inf, np.float32)
    for world, events in zip(frames, history(episode).values(), strict=True):
        for (i, j), frame in events.items():
            world[i, j] = world[j, i] = frame
    first = torch.from_numpy(frames)
    in_clip, ever = first[0] < clip_frames, first < clip_frames + table.FUTURE_FRAMES
    time = ((first[0] + 1 - clip_frames) * table.FRAME_TIME).where(ever[0], 0)
    return EventLogits(in_clip.float(), time, (ever[0] & ~in_clip).float(), ever[1:].float())


class FrameDataset:
    def __init__(self, model: PhysicsFormer, episodes: Sequence[Episode], seed: int) -> None:
        @torch.no_grad()
        def each_features(group: list[Observed]) -> list[FrameFeatures]:
            return [
                FrameFeatures(*row) for row in zip(*send_to_device(frame_features(model, group)[0], "cpu"), strict=True)
            ]

        def featurize(indices: Sequence[int]) -> list[FrameFeatures]:
            rngs = {index: stream(seed, "glimpse", index) for index in indices}
            films = [camera.film(episodes[i].clip(table.CLIP_FRAMES), camera.draw_view(r), r) for i, r in rngs.items()]
            return in_like_groups(each_features, [observe(model, film, "frame") for film in films], model.device)

        def prepare(indices: Sequence[int]) -> list[FrameFeatures]:
            features = in_batches(featurize, indices, SCENES_PER_BATCH, "roll out")
            return [FrameFeatures(*(part.clone() for part in each)) for each in features]

        self.rows = list(zip(shared(prepare, range(len(episodes))), map(true_events, episodes), strict=True))

    def draw(self, rng: np.random.Generator, numbers: range) -> tuple[FrameFeatures, EventLogits]:
        features, events = zip(*(self.rows[k] for k in rng.integers(len(self.rows), size=len(numbers))), strict=True)
        return FrameFeatures(*map(stack_padded, zip(*features, strict=True))), EventLogits(
            *map(stack_padded, zip(*events, strict=True))
        )
