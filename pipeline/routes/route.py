"""What a route is. Its callers never ask which one they hold: what a route cannot do, it refuses."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from torch import Tensor

from physicsformer.core.errors import UserError
from physicsformer.data.limits import MAX_CHOICES
from physicsformer.data.questions.question import Quiz
from physicsformer.data.scene import Scene
from physicsformer.eval.results import JudgedScene
from physicsformer.inference.observation import Protocol
from physicsformer.mechanics.worlds.edits import Edit, Laws
from physicsformer.mechanics.worlds.trajectories import Trajectories
from physicsformer.pipeline.routes.parts import Parts
from physicsformer.query.explain.answer import Answer
from physicsformer.query.language.syntax import Means, Query
from physicsformer.query.plan.search import Plan

RouteName = Literal["prefix", "query"]


@dataclass(frozen=True)
class Request:
    """The arguments of `Model.ask`."""

    scene: Scene
    question: str | Query
    choices: Sequence[str] = ()
    after: Answer | None = None  # the answer that the question follows up
    prefix: Tensor | None = None  # in place of the scene's own

    def __post_init__(self) -> None:
        if isinstance(self.choices, str) or len(self.choices) > MAX_CHOICES:
            raise UserError(f"choices must be a list of at most {MAX_CHOICES} texts")


class Method(NamedTuple):
    """What a results file says of how the answers were reached."""

    scorer: str = "yes/no"
    precision: str = "float32"
    labelled_scenes: Sequence[int] = ()  # the real scenes whose labels went into training


@dataclass(frozen=True)
class Route(ABC):
    parts: Parts

    name: ClassVar[RouteName]
    answers_open_questions: ClassVar[bool]  # in a DATA folder; they are those without choices
    scenes_per_batch: ClassVar[int]

    @property
    def method(self) -> Method:
        return Method(labelled_scenes=self.parts.record.labelled_scenes)

    @abstractmethod
    def load(self) -> None:
        """Load the parts that answering takes now, and not at the first question."""

    @abstractmethod
    def ask(self, request: Request) -> Answer:
        """One answer with its reasons and its picture, or a `UserError`."""

    @abstractmethod
    def judge(self, quizzes: Sequence[Quiz], protocol: Protocol) -> Iterable[JudgedScene]:
        """What `ask` would conclude, without the reasons, and with a best guess where a benchmark takes no refusal.

        It reads each scene and the words of its questions, and nothing else.
        """

    @abstractmethod
    def roll_out(self, scene: Scene, edits: Sequence[Edit | Laws], seconds: float | None) -> Trajectories:
        """The likeliest world, with its picture."""

    def prepare(self, texts: Sequence[tuple[Scene, str | Query]]) -> None:  # noqa: B027
        """Do what is faster for many questions and choices at once, before each is asked."""

    def plan(
        self,
        scene: Scene,
        goal: str | Query,
        means: Means,
        subject: str | None,
        max_speed: float | None,
        seconds: float | None,
    ) -> Plan:
        raise UserError(f"plans are made on the query route, in flat scenes, and this one is on the {self.name} route")

    def prefix(self, scene: Scene) -> Tensor:
        raise UserError("only the `scene` adapter makes a prefix before the question; load the model `scene`")
