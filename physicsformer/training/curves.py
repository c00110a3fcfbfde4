"""A run's training curves, thinned and kept beside its model, so that a report can show them anywhere."""

from pathlib import Path

import numpy as np

from physicsformer.core.files import Format, validate
from physicsformer.core.migrations import renamed
from physicsformer.core.runs import Run
from physicsformer.training.checkpoint import read_log

CURVES = Format("physicsformer-curves", 2)
FILE = "curves.json"
POINTS = 40


def save_curves(run: Run) -> None:
    """Each stage's total loss by step, in the order of training. The levels make one curve."""
    stages = {"levels 1-13": sorted(run.pretraining.glob("level*"))}
    stages |= {name: [run.pretraining / name] for name in ("detector", "frame_head", "impulses")}
    stages |= {name: [run.alignment / name] for name in ("warmup", "phase1", "phase2", "phase3", "facts", "reading")}
    curves = {}
    for name, folders in stages.items():
        points: list[tuple[int, float]] = []
        for folder in filter(Path.exists, folders):
            before = points[-1][0] if points else 0
            points += [(before + line["step"], sum(line["losses"].values())) for line in read_log(folder)]
        if points:
            parts = np.array_split(np.array(points), min(len(points), POINTS))
            curves[name] = {int(part[-1, 0]): round(float(part[:, 1].mean()), 4) for part in parts}
    CURVES.write(run.model / FILE, {"curves": curves})


def read_curves(model: Path) -> dict[str, dict[int, float]]:
    file = model / FILE
    curves = validate(file, CURVES.read(file).get("curves"), dict[str, dict[int, float]]) if file.exists() else {}
    return {renamed(stage): points for stage, points in curves.items()}
