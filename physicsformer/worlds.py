"""From a scene to its worlds: all that PhysicsFormer tells the adapter.

Shapes: N objects, S steps, D the trunk's width.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from physicsformer import seeing
from physicsformer.cleaning import clean, resample
from physicsformer.data import state, table
from physicsformer.data.scene import Scene
from physicsformer.model import PhysicsFormer
from physicsformer.rollout import Observed, Rollout, roll_out
from physicsformer.trunk import conditions, is_present

FUTURE_TIME = table.FUTURE_FRAMES * table.FRAME_TIME  # how far past a clip its questions reach
SCENES_PER_BATCH = 64  # a good number to give `imagine` at once


class Meetings(NamedTuple):
    """How each pair meets in a world. Every field is [..., N, N] and symmetric."""

    chance: Tensor  # that the two touch
    time: Tensor  # of their first contact, or else of their closest approach; 0 is the clip's last frame
    gap: Tensor  # between them at their closest, at most 2
    predicted: Tensor  # 1 if the model drove either of them by then, 0 if both followed their tracks


@dataclass(frozen=True)
class Worlds:
    appearance: Tensor  # [N, 14], colour, material and shape
    tokens: Tensor  # [N, D], the trunk's, at the end of the clip
    clip: Meetings  # [N, N], as the detector saw them
    future: Meetings  # [N, N], after the clip
    without: Meetings  # [N, N, N], from start to finish with the first index's object removed
    positions: Tensor  # [1 + N, S, N, 3], in the real world and in each of those
    times: Tensor  # [S]

    def meetings_without(self, removed: int) -> Meetings:
        return Meetings(*(part[removed] for part in self.without))


@torch.no_grad()
def imagine(model: PhysicsFormer, scenes: Sequence[Scene]) -> list[Worlds]:
    """The `clip` protocol: see the contacts, clean the tracks between them, and roll out."""
    device = next(model.parameters()).device
    # The detector counts in frames, so it is given the frame time that it was trained on.
    scenes = [resample(scene, table.FRAME_TIME) for scene in scenes]
    seen = [_see(model, scene, device) for scene in scenes]
    clips = [_observed(model, scene, *found, device) for scene, found in zip(scenes, seen, strict=True)]
    step = model.config.stride(table.FRAME_TIME) * table.FRAME_TIME
    future_steps = int(np.ceil(FUTURE_TIME / step))

    worlds = []
    for scene, (chance, frame), clip, rollout in zip(
        scenes, seen, clips, roll_out(model, clips, future_steps), strict=True
    ):
        times = step * torch.arange(1 - len(clip.states), future_steps + 1, device=device)
        in_clip = _meetings(rollout, times, slice(1), slice(len(clip.states) - 1))
        when = (frame - (scene.frames - 1)) * scene.frame_time
        tokens = model.trunk(clip.states[None, -model.config.context :], clip.conditions[None]).objects[0, -1]
        worlds.append(
            Worlds(
                appearance=clip.states[-1, :, state.APPEARANCE],
                tokens=tokens * is_present(clip.states[-1])[:, None],
                clip=Meetings(
                    chance, torch.where(chance > 0.01, when, in_clip.time[0]), in_clip.gap[0], in_clip.predicted[0]
                ),
                future=Meetings(*(part[0] for part in _meetings(rollout, times, slice(1), slice(-future_steps, None)))),
                without=_meetings(rollout, times, slice(1, None), slice(None)),
                positions=rollout.positions,
                times=times,
            )
        )
    return worlds


def _see(model: PhysicsFormer, scene: Scene, device: torch.device) -> tuple[Tensor, Tensor]:
    """For each pair [N, N], the chance that it touched, and the likeliest frame."""
    observed = seeing.observe(scene)
    chance = torch.zeros(len(scene.bodies), len(scene.bodies), device=device)
    frame = torch.zeros_like(chance, dtype=torch.long)
    if pairs := seeing.near_pairs(observed):
        i, j = torch.tensor(pairs, device=device).T
        tracks = torch.tensor(observed, device=device).transpose(0, 1)
        both_ways = model.seeing(tracks[torch.cat([i, j])], tracks[torch.cat([j, i])]).unflatten(0, (2, -1))
        chance[i, j], frame[i, j] = chance[j, i], frame[j, i] = seeing.first_contact(both_ways.mean(dim=0))
    return chance, frame


def _observed(model: PhysicsFormer, scene: Scene, chance: Tensor, frame: Tensor, device: torch.device) -> Observed:
    touched = chance > 0.5
    cleaned = clean(scene, bends=[frames[hits].tolist() for frames, hits in zip(frame, touched, strict=True)])
    stride = model.config.stride(scene.frame_time)
    frames = torch.arange(scene.frames - 1, -1, -stride).flip(0)
    frames = frames.repeat(2) if len(frames) == 1 else frames  # even the briefest clip has one step
    states = torch.tensor(cleaned.states(frames.tolist()), device=device)
    ends = frames.to(device)[1:, None, None]
    contacts = touched & (frame.clamp(min=int(frames[0]) + 1) > ends - stride) & (frame <= ends)
    return Observed(states, contacts, torch.tensor(conditions(stride * scene.frame_time, scene.forces), device=device))


def _meetings(rollout: Rollout, times: Tensor, worlds: slice, steps: slice) -> Meetings:
    touch, gaps, driven = (part[worlds, steps] for part in (rollout.touch, rollout.gaps, rollout.driven))
    chance, (gap, nearest) = touch.amax(dim=1), gaps.min(dim=1)
    step = torch.where(chance > 0.5, (touch > 0.5).byte().argmax(dim=1), nearest)
    either = driven[..., :, None] | driven[..., None, :]
    middles = ((times[1:] + times[:-1]) / 2)[steps]
    return Meetings(chance, middles[step], gap.clamp(max=2), either.gather(1, step[:, None])[:, 0].float())
