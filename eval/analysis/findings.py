"""The analyses of one model on one set of questions, each in a file of its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from physicsformer.core.files import Format, validate
from physicsformer.eval.metrics import MarkedQuestion

T = TypeVar("T")

ANALYSIS = Format("physicsformer-analysis", 3)

Log = list[MarkedQuestion]


@dataclass(frozen=True)
class About:
    """What every part was measured on."""

    model: str
    weights: str  # a digest, as is `inputs`
    adapter: str
    scorer: str
    precision: str
    data: str
    source: str
    inputs: str
    split: str
    protocol: str
    scenes: int
    scenes_trained_on: int
    seed: int
    route: str = "prefix"
    is_3d: bool = False


@dataclass(frozen=True)
class Findings:
    """A part counts only while the model and the data are those that it was computed for."""

    folder: Path
    about: About
    former_inputs: str = ""  # the digest that versions 1 and 2 had for `about.inputs`

    def get(self, name: str, shape: type[T]) -> T | None:
        file = self.folder / f"{name}.json"
        stored = ANALYSIS.read(file) if file.exists() else {}
        former = replace(self.about, inputs=self.former_inputs)
        current = stored and validate(file, stored.get("about"), About, at="about") in (self.about, former)
        return validate(file, stored.get("found"), shape, at="found") if current else None

    def ensure(self, name: str, shape: type[T], compute: Callable[[], T], more: dict[str, Any]) -> T:
        """`more` is stored beside it, such as the commit that computed it."""
        if (found := self.get(name, shape)) is None:
            found = compute()
            content = {"about": vars(self.about), **more, "found": TypeAdapter(shape).dump_python(found, mode="json")}
            ANALYSIS.write(self.folder / f"{name}.json", content)
        return found

    def all(self, group: str, shape: type[T]) -> dict[str, T]:
        """The parts in the subfolder `group`, by name."""
        found = {
            file.stem: self.get(f"{group}/{file.stem}", shape)
            for file in sorted((self.folder / group).glob("[!.]*.json"))
        }
        return {name: part for name, part in found.items() if part is not None}


@dataclass(frozen=True)
class Baseline:
    model: str
    pool: str
    log: Log
