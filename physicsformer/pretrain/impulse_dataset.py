"""Runs of several frames around contacts: what the impulse head trains on. It drives each run from its first state.

Shapes: W runs, T frames, N bodies.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from physicsformer.data import state
from physicsformer.data.engines.jobs import LONGEST_SUBSTEP
from physicsformer.data.episode import Episode
from physicsformer.inference.spatial.bodies import Bodies, motion_errors
from physicsformer.model.heads.impulses import ImpulseHead
from physicsformer.pretrain.transition_dataset import cut
from physicsformer.training.schedule import Schedule

LENGTHS = {0.15: 1, 0.5: 3, 0.8: 5, 1.0: 8}  # the frames in a run, until each share of the stage
JOLT = 0.3  # m/s in a frame; a larger change in a touched body's velocity is a hit
NOISE, NOISY = 7e-4, 0.3  # m, on the first positions of this share of runs, so that the head learns to mend a drift
TYPICAL_ERROR = 0.3  # m/s; errors beyond this count by their logarithm, since a tumble cannot be foreseen
MENDING = 0.05  # s
STEEPEST = 2 / TYPICAL_ERROR  # a body's gradient is clipped at each step, or one chaotic run would drown the batch


@dataclass(frozen=True)
class Runs:
    states: np.ndarray  # [W, 1 + T, N, 35]
    gravity: float
    frame_time: float


class ImpulseDataset:
    """Of episodes that have one frame time and one gravity."""

    def __init__(self, episodes: Sequence[Episode], schedule: Schedule) -> None:
        self.episodes, self.examples = episodes, schedule.steps * schedule.batch
        interest = np.stack([_interest(episode) for episode in episodes])
        self.odds = (interest / np.sqrt(interest.sum(axis=1, keepdims=True) + 1)).cumsum()

    def draw(self, rng: np.random.Generator, numbers: range) -> Runs:
        length = next(frames for share, frames in LENGTHS.items() if numbers.start < share * self.examples)
        first = self.episodes[0].scene
        picks, frames = np.divmod(np.searchsorted(self.odds, rng.random(len(numbers)) * self.odds[-1]), first.frames)
        starts = (frames - 1 - rng.integers(length, size=len(frames))).clip(0, first.frames - 1 - length)
        states = cut([self.episodes[k].scene for k in picks], starts[:, None] + np.arange(1 + length)).numpy()
        noisy = (rng.random((len(picks), 1)) < NOISY) & (states[:, 0, :, state.FIXED] == 0)
        states[:, 0, :, state.POSITION] += rng.normal(0, NOISE, (*noisy.shape, 3)) * noisy[..., None]
        return Runs(states, -first.forces.gravity[2], first.frame_time)


def _interest(episode: Episode) -> np.ndarray:
    """How often each frame is drawn: most for a hit, less for a slide, little for rest, and never for free flight."""
    velocity = episode.scene.motion[..., state.VELOCITY]
    touched = np.zeros(velocity.shape[:2], bool)
    touched[episode.contacts[:, :1], episode.contacts[:, 1:]] = True
    jolts = np.linalg.norm(np.diff(velocity, axis=0, prepend=velocity[:1]), axis=-1) * touched
    weights = 0.3 * touched.any(axis=1) + (jolts > 0.01).any(axis=1) + 5 * (jolts > JOLT).any(axis=1)
    for (i, j), frame in episode.collisions().items():
        weights[frame] += 12 * (frame > 1) * (not (episode.scene.bodies[i].fixed or episode.scene.bodies[j].fixed))
    return weights


class ImpulseObjective(nn.Module):
    def __init__(self, head: ImpulseHead) -> None:
        super().__init__()
        self.impulses = head

    def forward(self, runs: Runs) -> dict[str, Tensor]:
        steps = int(np.ceil(runs.frame_time / LONGEST_SUBSTEP - 1e-9))
        bodies, losses = Bodies(self.impulses, runs.states[:, 0], runs.gravity, runs.frame_time / steps), []
        steepest = STEEPEST / (~bodies.fixed).sum()
        for truth in runs.states.swapaxes(0, 1)[1:]:
            for _ in range(steps):
                bodies.advance(1)
                _clip_gradient(bodies.motion, steepest)
            losses.append((motion_errors(bodies, truth[..., state.MOTION], MENDING) / TYPICAL_ERROR).log1p())
        return {"motion": torch.stack(losses).mean(dim=0).sum() / (~bodies.fixed).sum()}


def _clip_gradient(rows: Tensor, most: float) -> None:
    rows.register_hook(lambda gradient: gradient * (most / (gradient.norm(dim=1, keepdim=True) + 1e-12)).clamp(max=1))
