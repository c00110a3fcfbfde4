"""Training steps at the `paper` preset's size, for a GPU. Random weights and batches need no network and no engine."""

import copy
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
import torch
import torch.nn.functional as F
import transformers
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from physicsformer.adapter.language.loading import quiet_hub
from physicsformer.adapter.language.model import LanguageConfig, LanguageModel
from physicsformer.adapter.pooled.model import PooledLM
from physicsformer.adapter.pooled.prompts import Prompt, stack_prompts
from physicsformer.adapter.pooled.training import TextObjective
from physicsformer.data import state
from physicsformer.data.scene import Forces
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.trunk import conditions
from physicsformer.pipeline.bench.timing import Ratio, interleaved, timed
from physicsformer.pipeline.train.presets import RunConfig
from physicsformer.pretrain.curriculum import WHAT_IF_LEVEL, LevelBatch, LevelObjective
from physicsformer.pretrain.transition_dataset import TransitionBatch
from physicsformer.training.distributed import accelerator
from physicsformer.training.schedule import Schedule
from physicsformer.training.trainer import Draw, Optimization

DISTILGPT2: dict[str, Any] = {"n_layer": 6}  # the rest of its shape is GPT-2's
OBJECTS = 12  # a micro-batch of the curriculum is padded to about this many
PROMPT_TOKENS, ANSWER_TOKENS = 60, 10
TRAINING_QUESTIONS = 19_380
MATRIX = 8192


def full_size(config: RunConfig, scratch: Path, repeats: int) -> Iterator[Ratio]:
    """bf16, fused attention and compiled blocks, against eager float32 with plain attention."""
    encoder, language = PhysicsFormer(config.encoder), _random_language_model(scratch)
    fast_encoder, fast_language = copy.deepcopy(encoder), copy.deepcopy(language)
    fast_encoder.trunk.speed_up("bf16", compiled=True)
    fast_language.precision = "bf16"
    pooled = [PooledLM(PhysicsFormer(config.encoder), config.adapter, each) for each in (fast_language, language)]
    pooled[0].projector.load_state_dict(pooled[1].projector.state_dict())
    aligning = [TextObjective(model, config.align.usage_weight) for model in pooled]
    for model in pooled:
        model.language.requires_grad_(True)

    phases = [
        phase.for_examples(TRAINING_QUESTIONS).steps
        for phase in (config.align.phase1, config.align.phase2, config.align.phase3)
    ]
    stages: list[tuple[str, list[Any], Draw, Schedule, int]] = [
        (
            "the encoder",
            [LevelObjective(fast_encoder), LevelObjective(encoder)],
            partial(_episodes, config),
            config.pretrain.last_level,
            (WHAT_IF_LEVEL - 1) * config.pretrain.level.steps + config.pretrain.last_level.steps,
        ),
        (
            "alignment",
            aligning,
            partial(_questions, config, len(language.embeddings)),
            config.align.phase3,
            sum(phases),
        ),
    ]
    hours: list[np.ndarray] = []
    for name, objectives, draw, schedule, steps in stages:
        fast, eager, operations = _time_steps(objectives, draw, schedule, repeats)
        yield Ratio(f"a step of {name} at `{config.preset}` size", "eager float32", "s", fast, eager, least=3)
        rates = [operations / seconds / 1e12 for seconds in fast]
        yield Ratio(
            "its share of peak", "this device's bf16 matrix product", "TFLOP/s", rates, _peak(repeats), gain=False
        )
        hours.append(np.array([fast, eager]) * steps / 3600)
    total = np.sum(hours, axis=0).tolist()
    yield Ratio("the whole recipe, if every stage runs to its cap", "eager float32", "hours", total[0], total[1])


def _time_steps(
    objectives: list[nn.Module], draw: Draw, schedule: Schedule, repeats: int
) -> tuple[list[float], list[float], int]:
    def stepper(objective: nn.Module, attention: Callable[[], Any]) -> Callable[[int], float]:
        run = Optimization(objective, draw, schedule, 0, "bench")

        def step(number: int) -> float:
            with attention():
                return sum(run.step(number).values())

        return step

    fast, eager = stepper(objectives[0], nullcontext), stepper(objectives[1], partial(sdpa_kernel, SDPBackend.MATH))
    seconds = interleaved(fast, eager, repeats, tolerance=0.1, warm_up=2)  # their dropout differs, as well as rounding
    with FlopCounterMode(display=False) as counter:
        eager(0)
    return *seconds, counter.get_total_flops()


def _peak(repeats: int) -> list[float]:
    matrix = torch.randn(MATRIX, MATRIX, device=accelerator().device, dtype=torch.bfloat16)
    return [
        8 * 2 * MATRIX**3 / timed(lambda: [matrix @ matrix for _ in range(8)])[0] / 1e12 for _ in range(repeats + 1)
    ][1:]


def _episodes(config: RunConfig, rng: np.random.Generator, numbers: range) -> LevelBatch:
    """Stepping through whole episodes, which is nearly all of a level's work."""
    states = torch.rand(len(numbers), config.encoder.context + 1, OBJECTS, state.STATE_SIZE)
    states[..., state.ORIENTATION], states[..., state.FIXED] = F.normalize(states[..., state.ORIENTATION], dim=-1), 0
    touching = (torch.rand(*states[:, 1:].shape[:3], OBJECTS) < 0.05).triu(1)
    settings = torch.tensor([conditions(config.encoder.step_time, Forces())] * len(numbers))
    return LevelBatch(TransitionBatch(states[:, :-1], settings, states[:, 1:], touching | touching.mT))


def _questions(config: RunConfig, vocabulary: int, rng: np.random.Generator, numbers: range) -> Any:
    prompts = [
        Prompt(
            rng.integers(vocabulary, size=PROMPT_TOKENS).tolist(),
            rng.integers(vocabulary, size=(1, ANSWER_TOKENS)).tolist(),
        )
        for _ in numbers
    ]
    return *torch.randn(2, len(numbers), config.encoder.trunk.width), stack_prompts([[each] for each in prompts])


def _random_language_model(folder: Path) -> LanguageModel:
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    with quiet_hub():
        transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder / "random")
        transformers.GPT2LMHeadModel(transformers.GPT2Config(**DISTILGPT2)).save_pretrained(folder / "random")
    return LanguageModel(LanguageConfig(name=str(folder / "random")))
