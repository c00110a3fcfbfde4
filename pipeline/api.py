"""The Python API. `physicsformer` re-exports these names, and only they are public."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self, get_args

from physicsformer.adapter import saving
from physicsformer.adapter.prefix_lm import Judging, Scorer
from physicsformer.core.errors import UserError
from physicsformer.data import table
from physicsformer.data.questions.mentions import find_object
from physicsformer.data.readers.tracks import Recording
from physicsformer.data.scene import Scene
from physicsformer.eval.results import Results
from physicsformer.inference.trajectories import Trajectories, trajectories
from physicsformer.inference.worlds import imagine
from physicsformer.pipeline import asking, scoring
from physicsformer.pipeline.question_sets import folder_questions


class Model:
    """A trained model. Get one with `from_pretrained`."""

    def __init__(self, folder: Path) -> None:
        self._record, self._network = saving.read_record(folder), saving.load_model(folder)

    @classmethod
    def from_pretrained(cls, source: str | Path | None = None) -> Self:
        """From a saved model's folder, a run folder or a name on the Hugging Face Hub; by default, the shipped one."""
        return cls(saving.find_model(source))

    def ask(self, scene: Scene, question: str, choices: Sequence[str] = ()) -> asking.Answer:
        """Judge each choice. Without any, answer yes or no, or judge every event that the question could be about."""
        return asking.ask(self._network, asking.screen(scene, question, choices))

    def roll_out(self, scene: Scene, *, without: str | None = None) -> Trajectories:
        """The clip and its future, or the world in which the object named `without` was never there."""
        if not self._network.encoder.knows_table:
            raise UserError("this model's encoder was not trained on the table, so it cannot roll a scene out")
        removed = None if without is None else find_object(without, scene.bodies)
        return trajectories(scene, imagine(self._network.encoder, [scene])[0], removed)

    def evaluate(
        self,
        data: str | Path,
        *,
        split: Literal["heldout", "all"] | None = None,
        protocol: Literal["clip", "frame"] | None = None,
        scorer: Literal["generate", "likelihood"] = "generate",
        frame_time: float = table.FRAME_TIME,
        object_size: float | None = None,
        view: Literal["clevrer", "overhead"] = "clevrer",
    ) -> Results:
        """Score the labelled questions of a DATA folder. The defaults are `eval`'s, and `scorer` is for `pooled`."""
        if (
            split not in (None, "heldout", "all")
            or protocol not in (None, "clip", "frame")
            or scorer not in get_args(Scorer)
        ):
            raise UserError("split is heldout or all, protocol is clip or frame, and scorer is generate or likelihood")
        recording = Recording(frame_time=frame_time, object_size=object_size, view=view)
        question_set = folder_questions(
            Path(data), recording, split, protocol or self._record.run["protocol"], labelled=True
        )
        return scoring.evaluate(self._network, self._record, question_set, Judging(scorer))
