"""What the encoder has learned, on the curriculum's held-out episodes."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor

from physicsformer.core.progress import progress
from physicsformer.data import state
from physicsformer.data.questions.facts import TYPES
from physicsformer.data.scene import Scene
from physicsformer.eval.metrics import Figure, figure
from physicsformer.inference.extrapolation import extrapolate
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.trunk import GRAVITY, STEP
from physicsformer.pretrain.curriculum import OPENING, CurriculumDataset
from physicsformer.pretrain.transition_dataset import cut, stack_conditions

log = logging.getLogger(__name__)

BATCH = 32
MOST_WEIGHTS_ON_A_CPU = 10_000_000  # at the paper's size, one rollout would take minutes


@dataclass(frozen=True)
class LevelError:
    """The mean distance of movable objects from their true places, over a rollout to the episode's end, in metres."""

    model: float
    ballistic: float  # gravity, but no contacts
    frozen: float  # nothing moves; harder to beat than falling through the floor
    episodes: int


@dataclass(frozen=True)
class TypeScore:
    model: Figure
    majority: Figure  # always giving the commonest answer of the training split


@dataclass(frozen=True)
class PretrainReport:
    rollouts: dict[int, LevelError]
    schema: Figure
    questions: dict[str, TypeScore]


@torch.no_grad()
def assess(model: PhysicsFormer, dataset: CurriculumDataset) -> PretrainReport:
    device, held_out = model.device, np.flatnonzero(dataset.held_out)
    errors, named, answered = [], 0, defaultdict(list)
    rolling = device.type != "cpu" or sum(weight.numel() for weight in model.parameters()) <= MOST_WEIGHTS_ON_A_CPU
    if not rolling:
        log.warning("warning: this encoder is too large to roll out on a CPU, so its report has no rollouts")
    for picks in progress(np.split(held_out, range(BATCH, len(held_out), BATCH)), "assess", unit="batch"):
        errors += rollout_errors(model, [dataset.episodes[e].scene for e in picks]).tolist() if rolling else []
        states, conditions, schemas, queries = send_to_device(dataset.openings(picks), device)
        tokens = model.trunk(states, conditions)
        named += int((model.schema(tokens).argmax(dim=1) == schemas).sum())
        guesses = model.qa(tokens, queries).argmax(dim=1)
        for kind, guess, answer in torch.stack([queries.type, guesses, queries.answer], dim=1).tolist():
            answered[kind].append((guess, answer))

    taught: dict[int, Counter[int]] = defaultdict(Counter)
    for sample in (s for e, samples in dataset.samples.items() if not dataset.held_out[e] for s in samples):
        taught[sample.type][sample.answer] += 1
    questions = {}
    for kind, rows in sorted(answered.items()):
        guessed, true = np.array(rows).T
        commonest = max(taught[kind], key=taught[kind].__getitem__, default=0)
        questions[list(TYPES)[kind]] = TypeScore(
            *(figure(int((g == true).sum()), len(true)) for g in (guessed, commonest))
        )

    rollouts = {}
    for level in np.unique(dataset.levels).tolist() if rolling else ():
        own = np.array(errors)[dataset.levels[held_out] == level]
        ours, ballistic, frozen = own.mean(axis=0).tolist()
        rollouts[level] = LevelError(ours, ballistic, frozen, len(own))
    return PretrainReport(rollouts, figure(named, len(held_out)), questions)


def rollout_errors(model: PhysicsFormer, scenes: list[Scene]) -> Tensor:
    """[B, 3], for the model and the two baselines. All three are given the episode's opening, and nothing after it."""
    stride, device = model.config.stride(scenes[0].frame_time), model.device
    frames = range(OPENING[-1] % stride, scenes[0].frames, stride)
    given = frames.index(OPENING[-1]) + 1
    truth = cut(scenes, [frames] * len(scenes)).to(device)
    conditions = stack_conditions(scenes, [stride] * len(scenes)).to(device)

    states = extrapolate(model, truth[:, :given], conditions, len(frames) - given)
    start = truth[:, given - 1, None]
    time = conditions[:, None, None, STEP] * torch.arange(1, len(frames) - given + 1, device=device)[:, None, None]
    frozen = start[..., state.POSITION].expand(-1, time.shape[1], -1, -1)
    ballistic = frozen + start[..., state.VELOCITY] * time + conditions[:, None, None, GRAVITY] * time**2 / 2

    guesses = torch.stack([states[:, given:, :, state.POSITION], ballistic, frozen], dim=1)
    misses = (guesses - truth[:, None, given:, :, state.POSITION]).norm(dim=-1).mean(dim=2)
    movable = start[..., state.FIXED] == 0
    return misses.where(movable, 0).sum(dim=-1) / movable.sum(dim=-1)
