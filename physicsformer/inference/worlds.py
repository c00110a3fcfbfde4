"""From a scene to its worlds: all that PhysicsFormer tells the `grounded` adapter.

They hold physical quantities and no hidden vector, so an adapter that was aligned with one encoder can read another's.

Shapes: B scenes, N objects, S steps.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from accelerate.utils import recursively_apply, send_to_device
from torch import Tensor

from physicsformer.data import state
from physicsformer.data.scene import Scene
from physicsformer.inference.observation import Observed, Protocol, observe
from physicsformer.inference.rollout import roll_out
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.heads.frame import TIME_AFTER, FrameFeatures, as_pair_events, past_features
from physicsformer.model.pair_events import FUTURE_TIME, PairEvents
from physicsformer.model.trunk import STEP, is_present

T = TypeVar("T")

SCENES_PER_BATCH = 128  # a good number to give `imagine` at once
PAIRS_PER_ROLLOUT = 12_000  # on a CPU, more would leave the cache


@dataclass(frozen=True)
class Worlds:
    """On the CPU, whatever made them."""

    appearance: Tensor  # [N, 14], colour, material and shape
    motion: Tensor  # [N, 4], floor position and velocity at the last step observed; 0 if never seen
    clip: PairEvents  # [N, N]
    future: PairEvents  # [N, N], after the clip
    without: PairEvents  # [N, N, N], from start to finish with the first index's object removed
    positions: Tensor  # [1 + N, S, N, 3], in the real world and in each of those, from the first step observed
    times: Tensor  # [S]

    def apart(self) -> "Worlds":
        """With tensors of its own. As views of their batch, they would be sent to another process with all of it."""
        return Worlds(*(recursively_apply(Tensor.clone, part) for part in vars(self).values()))


@torch.no_grad()
def imagine(model: PhysicsFormer, scenes: Sequence[Scene], protocol: Protocol = "clip") -> list[Worlds]:
    return worlds_of(model, [observe(model, scene, protocol) for scene in scenes])


def worlds_of(model: PhysicsFormer, observed: Sequence[Observed]) -> list[Worlds]:
    def work(group: list[Observed]) -> list[Worlds]:
        return (_from_frames if len(group[0].states) == 1 else _from_clips)(model, group)

    return in_like_groups(work, observed, model.device)


def in_like_groups(
    work: Callable[[list[Observed]], list[T]], observed: Sequence[Observed], device: torch.device
) -> list[T]:
    """`work` on scenes of one protocol and object count at a time, so that nothing is padding."""
    groups: dict[tuple[int, bool], list[int]] = defaultdict(list)
    for k, scene in enumerate(observed):
        groups[scene.states.shape[1], len(scene.states) == 1].append(k)
    done: dict[int, T] = {}
    for (objects, _), members in groups.items():
        size = max(PAIRS_PER_ROLLOUT // objects**3, 1) if device.type == "cpu" else len(members)
        for start in range(0, len(members), size):
            part = members[start : start + size]
            done |= dict(zip(part, work([observed[k] for k in part]), strict=True))
    return [done[k] for k in range(len(observed))]


def _from_clips(model: PhysicsFormer, clips: list[Observed]) -> list[Worlds]:
    step, seen = float(clips[0].conditions[STEP]), max(len(clip.states) for clip in clips) - 1
    future_steps = math.ceil(FUTURE_TIME / step)
    rollout = roll_out(model, clips, future_steps)
    times = step * torch.arange(-seen, future_steps + 1, device=model.device)

    # The detector has the last word on the clip's contacts, and the cleaned paths on its exits.
    in_clip = rollout.pair_events(times, 0, slice(seen))
    chance, when = (
        torch.stack(part).to(model.device) for part in zip(*((c.chance, c.time) for c in clips), strict=True)
    )
    in_clip = in_clip._replace(
        chance=chance + in_clip.chance.diagonal(dim1=1, dim2=2).diag_embed(),
        time=torch.where(chance > 0.01, when, in_clip.time),
    )
    pair_events = in_clip, rollout.pair_events(times, 0, slice(seen, None)), rollout.pair_events(times, slice(1, None))
    return _split(clips, pair_events, rollout.positions, times, [seen + 1 - len(clip.states) for clip in clips])


def _from_frames(model: PhysicsFormer, frames: list[Observed]) -> list[Worlds]:
    features, positions, times = frame_features(model, frames)
    return _split(frames, as_pair_events(model.frame_head(features), features), positions, times, [0] * len(frames))


def frame_features(model: PhysicsFormer, frames: list[Observed]) -> tuple[FrameFeatures, Tensor, Tensor]:
    """What the `frame` head reads, with the positions and times of the rollouts behind it."""
    states = torch.stack([frame.states for frame in frames]).to(model.device)
    conditions = torch.stack([frame.conditions for frame in frames]).to(model.device)
    step = float(frames[0].conditions[STEP])
    steps, in_clip = math.ceil((TIME_AFTER + FUTURE_TIME) / step), round(TIME_AFTER / step)
    rollout = roll_out(model, frames, steps)
    times = step * torch.arange(steps + 1, device=model.device) - TIME_AFTER
    untouched = torch.zeros_like(rollout.touch[:, 0, :1], dtype=torch.bool)
    slowing = (model.step(states, conditions, untouched).states - states)[:, 0, :, state.VELOCITY] / step
    features = FrameFeatures(
        present=is_present(states[:, 0]),
        past=past_features(states[:, 0], slowing),
        clip=rollout.pair_events(times, 0, slice(in_clip)).stacked(),
        future=rollout.pair_events(times, 0, slice(in_clip, None)).stacked(),
        without=rollout.pair_events(times, slice(1, None)).stacked(),
    )
    return features, rollout.positions, times


def _split(
    observed: list[Observed],
    pair_events: tuple[PairEvents, PairEvents, PairEvents],
    positions: Tensor,
    times: Tensor,
    starts: list[int],
) -> list[Worlds]:
    """One `Worlds` for each scene of a batch. `starts` counts the steps of padding before each."""
    (clip, future, without), positions, times = send_to_device((pair_events, positions, times), "cpu")
    return [
        Worlds(
            appearance=scene.states[-1, :, state.APPEARANCE],
            motion=torch.cat(
                [scene.states[-1, :, part] for part in (state.FLOOR_POSITION, state.FLOOR_VELOCITY)], dim=-1
            ).nan_to_num(),
            clip=clip.at(b),
            future=future.at(b),
            without=without.at(b),
            positions=positions[b, :, start:],
            times=times[start:],
        )
        for b, (scene, start) in enumerate(zip(observed, starts, strict=True))
    ]
