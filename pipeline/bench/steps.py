"""Benchmarks inside one process: scoring, and a step of each kind of training."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

from physicsformer.adapter import saving
from physicsformer.adapter.grounded.model import GroundedLM
from physicsformer.adapter.grounded.training import VerdictObjective, draw_verdicts
from physicsformer.adapter.language.tree_mask import PADDING, visibility
from physicsformer.adapter.training_scenes import prepare_scenes
from physicsformer.core.config import override
from physicsformer.data.questions.question import Words
from physicsformer.inference.worlds import Worlds, imagine
from physicsformer.pipeline.bench.arithmetic import matrix_rate, operations
from physicsformer.pipeline.bench.plain import PlainLanguageModel
from physicsformer.pipeline.bench.timing import Ratio, interleaved
from physicsformer.pipeline.bench.workload import Workload
from physicsformer.pipeline.question_sets import heldout_episodes
from physicsformer.pipeline.train import stages
from physicsformer.pretrain.curriculum import WHAT_IF_LEVEL, LevelObjective
from physicsformer.pretrain.stages import LevelSampler
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.trainer import Optimization

SCENES = 24
PRETRAINING_STEPS, TABLE_EPISODES = 16, 100


def _both(work: Workload) -> tuple[Any, Any]:
    ours, plain = saving.load_model(work.model), saving.load_model(work.model)
    plain.language = PlainLanguageModel(ours.language)
    return ours, plain


def scoring(work: Workload) -> Iterator[Ratio]:
    ours, plain = _both(work)
    quizzes = list(work.question_set[:SCENES])
    worlds, asked = (
        imagine(ours.encoder, [q.scene for q in quizzes]),
        [[q.words() for q in z.questions] for z in quizzes],
    )

    def scores(model: GroundedLM, repeat: int) -> list[float]:
        return [choice.probability for scene in model.judge(worlds, asked) for question in scene for choice in question]

    ours.judge(worlds[:1], asked[:1]), plain.judge(worlds[:1], asked[:1])
    fast, slow, rates = list[float](), list[float](), []
    for _ in range(work.repeats):
        [own], [theirs] = interleaved(partial(scores, ours), partial(scores, plain), 1, tolerance=1e-3)
        rates.append(matrix_rate(ours.device, torch.float32))
        fast, slow = [*fast, own], [*slow, theirs]
    yield Ratio(f"scoring the choices of {len(quizzes)} scenes", "plain transformers", "s", fast, slow, least=4)
    total = sum(_operations(ours, w, words) for w, words in zip(worlds, asked, strict=True))
    achieved = [total / seconds / 1e9 for seconds in fast]
    yield Ratio(
        "arithmetic rate while scoring", "float32 matrix product", "GFLOP/s", achieved, rates, gain=False, least=0.6
    )


def _operations(model: GroundedLM, worlds: Worlds, asked: list[Words]) -> int:
    packing = model.collate([worlds], [asked]).packing
    visible = visibility(packing.question, packing.choice)[packing.question != PADDING]
    return operations(model.language, visible, places=2 * len(packing.cues))


def alignment(work: Workload) -> Iterator[Ratio]:
    config, models = work.config, _both(work)
    training_scenes, runs = prepare_scenes(models[0], heldout_episodes(config, count=SCENES), config.seed), []
    for model in models:
        seed_torch(stream(config.seed, "phase2 lora"))
        model.projector.requires_grad_(True)
        model.language.add_lora()
        draw = partial(draw_verdicts, model, config.align, training_scenes, "phase2")
        runs.append(
            Optimization(VerdictObjective(model, "phase2", 0), draw, config.align.phase2, config.seed, "phase2")
        )
    seconds = interleaved(runs[0].step, runs[1].step, work.repeats, tolerance=0.01, warm_up=1)
    yield Ratio("an alignment step in phase 2", "plain transformers with peft", "s", *seconds, least=3.5)


def pretraining(work: Workload) -> Iterator[Ratio]:
    few = {"episodes": 2, "questions": 800, "tabletop_episodes": TABLE_EPISODES, "crowded_episodes": 2}
    config = override(work.config, settings=[f"pretrain.{key}={value}" for key, value in few.items()])
    draw = LevelSampler(stages.pretraining_data(config), config.encoder, config.pretrain).draw(WHAT_IF_LEVEL)
    encoder, batches = saving.load_encoder(work.model).requires_grad_(True), {}

    def remembering(rng: Any, numbers: range) -> Any:
        batches[numbers] = draw(rng, numbers)
        return batches[numbers]

    ours, ready = (
        Optimization(LevelObjective(copy.deepcopy(encoder)), source, config.pretrain.last_level, config.seed, "level")
        for source in (remembering, lambda rng, numbers: batches[numbers])
    )
    steps = range((work.repeats * PRETRAINING_STEPS) + 1)
    for numbers in (part for step in steps for part in ours.schedule.micro_batches(step, 1)):
        seed_torch(rng := stream(config.seed, "level", numbers.start))
        remembering(rng, numbers)
    each = interleaved(ours.step, ready.step, len(steps) - 1, tolerance=0.01, warm_up=1)
    means = [torch.tensor(seconds).view(work.repeats, -1).mean(dim=1).tolist() for seconds in each]
    yield Ratio("a pretraining step", "on a batch already in memory", "s", means[0], means[1], gain=False, most=1.15)
