"""What `bench` does: run the benchmarks, and keep and show their figures."""

import logging
import platform
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import median

import torch

from physicsformer.core.errors import UserError, nearest
from physicsformer.core.files import Format, require_writable
from physicsformer.core.outputs import only_writer
from physicsformer.core.provenance import provenance
from physicsformer.pipeline.bench import commands, films, flat, steps
from physicsformer.pipeline.bench.full_size import full_size
from physicsformer.pipeline.bench.scene_step import scene_step
from physicsformer.pipeline.bench.timing import Ratio
from physicsformer.pipeline.bench.workload import Workload
from physicsformer.pipeline.evaluation import Subject
from physicsformer.pipeline.train.presets import paper
from physicsformer.report.text import aligned
from physicsformer.training.distributed import accelerator

log = logging.getLogger(__name__)

BENCH = Format("physicsformer-bench", 1)
BENCHMARKS: dict[str, Callable[[Workload], Iterator[Ratio]]] = {
    "gpu": lambda work: full_size(paper(), work.scratch, work.repeats),
    "scoring": steps.scoring,
    "alignment": steps.alignment,
    "scene-step": scene_step,
    "pretraining": steps.pretraining,
    "rollouts": flat.rollouts,
    "identify": flat.identification,
    "walls": flat.many_walls,
    "track": films.tracking,
    "film-scale": films.film_scale,
    "clip-scale": flat.clip_scale,
    "plan": flat.planning,
    "ask": commands.ask,
    "cores": commands.cores,
    "predict": commands.predict,
    "prefix-predict": commands.prefix_predict,
    "predict-scale": commands.predict_scale,
    "simulate-scale": commands.simulate_scale,
}


def bench(
    subject: Subject,
    data: Path | None,
    names: Sequence[str],
    repeats: int,
    scenes: int,
    out: Path,
    release: Path | None,
) -> Iterator[str]:
    """Yields the table so far after each benchmark, and writes `out` as often."""
    has_gpu = torch.accelerator.is_available()
    for name in names:
        if name not in BENCHMARKS:
            raise UserError(f"--only {name}: not one of {', '.join(BENCHMARKS)}; {nearest(name, BENCHMARKS)}")
    if "gpu" in names and not has_gpu:
        raise UserError("--only gpu: torch finds no GPU on this machine")
    if subject.config.adapter.kind != "grounded":
        raise UserError(f"{subject.folder}: the benchmarks take a `grounded` model")
    if release and not (release / "physicsformer" / "cli").is_dir():
        raise UserError(f"{release}: no physicsformer is installed there; `pip install --no-deps --target` does that")
    require_writable(out)
    machine = {"platform": platform.platform(), "threads": torch.get_num_threads(), "device": str(accelerator().device)}
    ratios: list[Ratio] = []
    with only_writer(out), tempfile.TemporaryDirectory() as scratch:
        work = Workload(subject.folder, subject.config, data, Path(scratch), repeats, scenes, release)
        for name in names or [name for name in BENCHMARKS if has_gpu or name != "gpu"]:
            log.info("Timing %s", name)
            ratios += BENCHMARKS[name](work)
            about = {"data": str(data or "simulated"), "machine": machine, **asdict(provenance())}
            BENCH.write(out, about | {"ratios": list(map(asdict, ratios))})
            yield table(ratios)


def table(ratios: Sequence[Ratio]) -> str:
    rows = [["work", "takes", "baseline", "takes", "ratio [least, most]", "target", ""]]
    for r in ratios:
        target = f">= {r.least}" if r.least else f"<= {r.most}" if r.most else ""
        spread = f"{median(r.ratios):.2f} [{min(r.ratios):.2f}, {max(r.ratios):.2f}]"
        ours, theirs = (f"{median(values):.3g} {r.unit}" for values in (r.ours, r.theirs))
        rows.append(
            [r.work, ours, r.baseline, theirs, spread, target, "" if not target else "ok" if r.holds else "MISS"]
        )
    return aligned(rows)
