"""A training step of the shipped `scene` model's recipe, against plain transformers and peft."""

from collections.abc import Iterator
from typing import Any

import torch

from physicsformer.adapter import saving
from physicsformer.adapter.folders import find_model
from physicsformer.adapter.language.tree_mask import PADDING
from physicsformer.adapter.phases import Aids
from physicsformer.adapter.scene.batch import Batch
from physicsformer.adapter.scene.training import VerdictObjective, draw_lessons
from physicsformer.adapter.training_scenes import prepare_scenes
from physicsformer.pipeline.bench.arithmetic import matrix_rate, operations
from physicsformer.pipeline.bench.plain import PlainLanguageModel
from physicsformer.pipeline.bench.timing import Ratio, interleaved
from physicsformer.pipeline.bench.workload import Workload
from physicsformer.pipeline.question_sets import heldout_episodes
from physicsformer.pipeline.train.presets import scene
from physicsformer.training.precision import is_bf16
from physicsformer.training.trainer import Optimization

SCENES = 16
STILL = 1e-9  # a rate at which the two models stay alike, though only ours has the aids' losses


def scene_step(work: Workload) -> Iterator[Ratio]:
    """Both get the same lessons, precision and optimisers. The baseline is spared the aids."""
    config, recipe = scene(), scene().align
    ours: Any = saving.load_model(find_model("scene"))
    plain: Any = saving.load_model(find_model("scene"))
    plain.language = PlainLanguageModel(ours.language)
    draw = draw_lessons(ours, recipe, prepare_scenes(ours, heldout_episodes(config, count=SCENES), 0), contrast=False)
    batches: dict[range, Batch] = {}

    def noted(rng: Any, numbers: range) -> tuple[Batch, int]:
        batches[numbers], repeated = draw(rng, numbers)
        return batches[numbers], repeated

    def optimization(model: Any, aids: Aids) -> Optimization:
        model.language.precision = recipe.precision
        model.projector.requires_grad_(True).events.requires_grad_(False)
        model.language.add_lora()
        objective = VerdictObjective(model, recipe.model_copy(update={"aids": aids}))
        return Optimization(objective, noted, recipe.phase2.model_copy(update={"rate": STILL}), config.seed, "phase2")

    fast, slow = optimization(ours, recipe.aids), optimization(plain, Aids(roles=0, attention=0, holds=0))
    seconds = interleaved(
        lambda k: fast.step(k)["verdict"], lambda k: slow.step(k)["verdict"], work.repeats, tolerance=0.03, warm_up=1
    )
    packings = [batch.packing for batch in batches.values()][-work.repeats :]
    choices = [[len(p.cues) / taken for p, taken in zip(packings, side, strict=True)] for side in seconds]
    yield Ratio(
        "training `scene`", "plain transformers with peft", "choices/s", choices[0], choices[1], gain=False, least=4
    )

    counts = [operations(ours.language, p.visible()[p.question != PADDING], len(p.cues), True) for p in packings]
    achieved = [count / taken / 1e9 for count, taken in zip(counts, seconds[0], strict=True)]
    dtype = torch.bfloat16 if is_bf16(ours.device, recipe.precision) else torch.float32
    peak, name = [matrix_rate(ours.device, dtype) for _ in achieved], str(dtype).removeprefix("torch.")
    yield Ratio("arithmetic rate in that step", f"{name} matrix product", "GFLOP/s", achieved, peak, gain=False)
