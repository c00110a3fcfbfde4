"""Simulated episodes as an adapter meets them: filmed, tracked and encoded, with their truth kept for questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

import torch

from physicsformer.adapter.prefix_lm import Encoding, PrefixLM
from physicsformer.core.progress import in_batches
from physicsformer.data import camera, table
from physicsformer.data.episode import Episode
from physicsformer.data.questions.generate import QuestionGenerator
from physicsformer.inference.observation import Protocol
from physicsformer.inference.worlds import SCENES_PER_BATCH
from physicsformer.training.distributed import shared
from physicsformer.training.seeding import stream

SHORTEST_CLIP = 48
FRAME_EVERY = 2  # every episode is seen as a clip, and one in so many also at frame 64


@dataclass(frozen=True)
class TrainingScene(Generic[Encoding]):
    encoding: Encoding
    generator: QuestionGenerator


@torch.no_grad()
def prepare_scenes(model: PrefixLM[Encoding], episodes: Sequence[Episode], seed: int) -> list[TrainingScene[Encoding]]:
    """The adapter sees what the encoder makes of noisy tracks, never true events, and so learns how far to trust it."""
    clips = []
    for index in range(len(episodes)):
        rng = stream(seed, "length", index)
        frames = table.CLIP_FRAMES if rng.random() < 0.7 else int(rng.integers(SHORTEST_CLIP, table.CLIP_FRAMES))
        clips.append((index, frames))
    plans = {"clip": clips, "frame": [(index, table.CLIP_FRAMES) for index in range(0, len(episodes), FRAME_EVERY)]}

    def prepare(protocol: Protocol) -> list[TrainingScene[Encoding]]:
        def encode(part: Sequence[tuple[int, int]]) -> list[Encoding]:
            scenes = []
            for index, frames in part:
                rng = stream(seed, f"{protocol} lesson", index)
                scenes.append(camera.film(episodes[index].clip(frames), camera.draw_view(rng), rng))
            return model.encode_scenes(scenes, protocol)

        encodings = shared(lambda share: list(in_batches(encode, share, SCENES_PER_BATCH, protocol)), plans[protocol])
        return [
            TrainingScene(encoding, QuestionGenerator(episodes[index], frames))
            for encoding, (index, frames) in zip(encodings, plans[protocol], strict=True)
        ]

    return [scene for protocol in model.protocols for scene in prepare(protocol)]
