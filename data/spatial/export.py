"""3-D clips and their questions as a DATA folder. It holds no frame past a clip, no contact, and no schema's name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from physicsformer.core.files import write_json
from physicsformer.data.clevrer.export import question_entries
from physicsformer.data.questions.question import Quiz
from physicsformer.data.readers.columns import MOTION_COLUMNS
from physicsformer.data.scene import Body
from physicsformer.data.spatial.facts import FUTURE

FILES = TRACKS, SCENES, QUESTIONS = "tracks.csv.gz", "scenes.json", "questions.json"


def write_3d_folder(folder: Path, quizzes: Sequence[Quiz]) -> None:
    rows = pd.concat(map(_rows, quizzes))
    rows.to_csv(folder / TRACKS, index=False, compression={"method": "gzip", "mtime": 0})
    write_json(folder / SCENES, list(map(_description, quizzes)))
    write_json(folder / QUESTIONS, question_entries(quizzes))


def _rows(quiz: Quiz) -> pd.DataFrame:
    motion = quiz.scene.motion[:, :-1].astype(float).round(5)
    frames, objects = np.indices(motion.shape[:2]).reshape(2, -1)
    values = dict(zip(MOTION_COLUMNS, motion.reshape(len(frames), -1).T, strict=True))
    return pd.DataFrame({"scene": quiz.scene_index, "frame": frames, "object": objects, **values})


def _description(quiz: Quiz) -> dict[str, Any]:
    def surface(body: Body) -> dict[str, float]:
        return {"friction": round(body.friction, 4), "restitution": round(body.restitution, 4)}

    *bodies, floor = quiz.scene.bodies
    objects = [
        {"object": str(k), "color": body.color, "material": body.material, "shape": body.shape}
        | {"sides": [round(2 * half, 5) for half in body.extents], "mass": float(f"{body.mass:.5g}"), **surface(body)}
        | {key: True for key in ("fixed", "hinged") if getattr(body, key)}
        for k, body in enumerate(bodies)
    ]
    world = {"view": "3d", "scale": "m", "frame_time": quiz.scene.frame_time, "future": FUTURE, "floor": surface(floor)}
    return {"scene_index": quiz.scene_index, **world, "objects": objects}
