"""A block's normalised state. This is the only place that knows its layout.

As published it is position, velocity, mass, friction and size: 9 numbers for each of 6 slots, or 54. As repaired, a
one-hot colour takes the place of mass and friction. An empty slot is all zeros.

Shapes: B batch, T frames, N slots, F numbers of a block.
"""

import numpy as np
import torch
from torch import Tensor

from physicsformer.physlang.rules import COLORS, mass_and_friction
from physicsformer.physlang.splits import Variant
from physicsformer.physlang.world import FRAME_TIME, MOST_BLOCKS, RuledEpisode

POSITION, VELOCITY, MOTION, LOOKS, SIZE = slice(0, 3), slice(3, 6), slice(0, 6), slice(6, None), slice(-1, None)
FEATURES: dict[Variant, int] = {"published": 9, "repaired": 10}

# What 1 stands for.
METRES, SPEED, MASS, FRICTION, EDGE = 5.0, 10.0, 15.0, 2.0, 0.35


def normalised(episode: RuledEpisode, variant: Variant) -> Tensor:
    """[T, N, F]. Masses, frictions and sizes already lie in the ranges to which the paper clips them."""
    frames, blocks, _ = episode.motion.shape
    states = np.zeros((frames, MOST_BLOCKS, FEATURES[variant]), np.float32)
    states[:, :blocks, POSITION] = episode.motion[..., POSITION] / METRES
    states[:, :blocks, VELOCITY] = (episode.motion[..., VELOCITY] / SPEED).clip(-1, 1)
    states[:, :blocks, SIZE] = episode.edges[:, None] / EDGE
    for slot, color in enumerate(episode.colors):
        looks = states[:, slot, LOOKS.start : SIZE.start]
        if variant == "repaired":
            looks[:] = [color == each for each in COLORS]
        else:
            looks[:] = np.divide(mass_and_friction(color, None), (MASS, FRICTION))
            looks[episode.onset + 1 :] = np.divide(mass_and_friction(color, episode.rule), (MASS, FRICTION))
    return torch.from_numpy(states)


def is_present(states: Tensor) -> Tensor:
    """[..., N, 1]."""
    return states[..., SIZE] > 0


def colors_and_traits(states: Tensor) -> tuple[Tensor, Tensor]:
    """The one-hot colour [..., 3], and mass and friction [..., 2]. Whichever the variant hides is zero."""
    shown = states[..., LOOKS.start : SIZE.start]
    hidden = shown.new_zeros(*shown.shape[:-1], len(COLORS) + 2 - shown.shape[-1])
    return (shown, hidden) if states.shape[-1] == FEATURES["repaired"] else (hidden, shown)


def errors(predicted: Tensor, future: Tensor, variant: Variant) -> Tensor:
    """[B] mean squared errors: over every number as published, and over the motion of real blocks as repaired."""
    squares = (predicted - future).square()
    if variant == "published":
        return squares.mean(dim=(1, 2, 3))
    present = is_present(future)
    return (squares[..., MOTION] * present).mean(dim=(1, 2, 3)) / present.float().mean(dim=(1, 2, 3))


def velocities(states: Tensor) -> Tensor:
    """[B, T - 1, N, 3] in m/s, from the second frame on. Where one was clipped, the positions tell it."""
    stored, moved = states[:, 1:, :, VELOCITY], states[..., POSITION].diff(dim=1) * METRES / FRAME_TIME
    return torch.where(stored.abs() < 1, stored * SPEED, moved)


def carried_on(context: Tensor, shift: Tensor, velocity: Tensor) -> Tensor:
    """[B, H, N, F]: the last state, moved by `shift` [B, H, N, 3] in metres and given `velocity` in m/s."""
    last = context[:, -1:].expand(-1, shift.shape[1], -1, -1)
    moved = [last[..., POSITION] + shift / METRES, (velocity / SPEED).clamp(-1, 1), last[..., LOOKS]]
    return torch.cat(moved, dim=-1) * is_present(last)
