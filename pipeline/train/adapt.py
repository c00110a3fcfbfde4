"""What `adapt` does: tune a model's physics to unlabelled tracks, and measure it on scenes that were held out."""

import hashlib
import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from physicsformer.adapter.folders import CARD, CONFIG, FILES, find_model
from physicsformer.adapter.publishing import copy_model
from physicsformer.core.errors import UserError
from physicsformer.core.files import read_json, write_json, write_text
from physicsformer.core.outputs import is_unfinished, only_writer, whole_folder
from physicsformer.core.progress import progress
from physicsformer.data.readers.folder import DataFolder
from physicsformer.data.readers.recording import Recording
from physicsformer.data.scene import Scene
from physicsformer.eval import forecasts
from physicsformer.mechanics.identify.adaptation import Fitted, fitted, pooled
from physicsformer.mechanics.identify.physics import Physics, has_physics, load_physics
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.pipeline.films import read_film

ROUNDS = 3
FIRST_CLIPS = 24  # the first round tries every kind of world, and is slow
HELD_OUT_EVERY = 5  # scenes; with fewer than that, each is cut into so many parts
MOST_SCENES = 200  # more would add time and no knowledge
WORK = "adapting"  # the folder of the fits so far, from which a stopped run goes on
TITLE = "# A PhysicsFormer model, with its physics tuned to one world"


@dataclass(frozen=True)
class Adapted:
    """Errors are mean distances in the tracks' units."""

    tuned_on: int
    held_out: int
    forecasts: int
    seconds: float
    errors: dict[str, float]

    def __str__(self) -> str:
        about = f"{self.forecasts} forecasts, up to {self.seconds:.2g} s ahead, in {self.held_out} held-out clips"
        rows = "".join(f"\n  {name:<16}{error:.3g}" for name, error in self.errors.items())
        return f"Tuned on {self.tuned_on} clips. Mean error of {about}, in the tracks' units:{rows}"


def adapt(data: Path, out: Path, source: str | None, recording: Recording) -> Adapted:
    if not has_physics(folder := find_model(source)):
        raise UserError(f"{folder}: this model has no physics of flat worlds to tune; the shipped one has")
    with only_writer(out):
        work = out / WORK if out.exists() else out.with_name(f".{out.name}.{WORK}")  # so that `out` appears whole
        if not (work.exists() or is_unfinished(out)) and (taken := [name for name in FILES if (out / name).exists()]):
            raise UserError(f"{out / taken[0]}: would be replaced; give --out a new folder")
        physics, result = _tuned(load_physics(folder), data, recording, work)
        with whole_folder(out, CONFIG, FILES) as model:
            copy_model(folder, model)
            physics.save(model)
            write_text(model / CARD, f"{TITLE}\n\n```\n{result}\n```\n")
        shutil.rmtree(work)
    return result


def _tuned(before: Physics, data: Path, recording: Recording, work: Path) -> tuple[Physics, Adapted]:
    clips = _clips(data, recording)
    held_out = clips[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    tuning, after = [clip for clip in clips if clip not in held_out], before
    if not (baseline := [miss for clip in held_out for miss in forecasts.misses(clip, forecasts.straight_on)]):
        raise UserError(f"{data}: nothing moves in the clips that are held out, so no forecast can be measured")
    for k in range(1, ROUNDS + 1):
        used = tuning[:: 1 if k > 1 else math.ceil(len(tuning) / FIRST_CLIPS)]
        fits = [_fit(after, clip, work) for clip in progress(used, f"round {k} of {ROUNDS}", unit="clip")]
        after = replace(after, priors=pooled(after.priors, fits))
    errors = {
        "straight lines": float(np.mean(baseline)),
        "before": _error(before, held_out),
        "after": _error(after, held_out),
    }
    seconds = max(map(forecasts.seconds_ahead, held_out))
    return after, Adapted(len(tuning), len(held_out), len(baseline), seconds, errors)


def _clips(data: Path, recording: Recording) -> list[Scene]:
    folder = DataFolder(data, recording, read_film)
    indices = folder.scene_indices()
    scenes = [folder.scene(i) for i in indices[:: math.ceil(len(indices) / MOST_SCENES) or 1]]
    if any(scene.view not in ("overhead", "side") for scene in scenes):
        raise UserError(f"{data}: these scenes are of CLEVRER's table, which the model knows; for another, pass --view")
    if len(scenes) >= HELD_OUT_EVERY:
        return scenes
    edges = [(scene, np.linspace(0, scene.frames, HELD_OUT_EVERY + 1).astype(int).tolist()) for scene in scenes]
    parts = [forecasts.part_of(scene, *span) for scene, own in edges for span in pairwise(own) if span[1] > span[0]]
    return [part for part in parts if not np.isnan(part.tracks).all()]


def _fit(physics: Physics, clip: Scene, work: Path) -> Fitted:
    """Kept under a name that changes with all that it depends on."""
    about = repr((physics.priors, clip.bodies, clip.fixed, clip.links, clip.view, clip.metres, clip.gravity)).encode()
    arrays = (clip.motion, clip.frame_times)
    path = work / f"{hashlib.sha256(about + b''.join(array.tobytes() for array in arrays)).hexdigest()[:24]}.json"
    if not path.exists():
        write_json(path, fitted(WorldModel(physics, clip)).model_dump())
    return read_json(path, Fitted)


def _error(physics: Physics, clips: Sequence[Scene]) -> float:
    def forecast(clip: Scene, seconds: float) -> np.ndarray:
        return WorldModel(physics, clip).imagine({}, seconds).positions[-1]

    return float(
        np.mean(
            [miss for clip in progress(clips, "forecast", unit="clip") for miss in forecasts.misses(clip, forecast)]
        )
    )
