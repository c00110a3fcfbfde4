"""The paper's Tables 2 to 5 for one variant, and obedience. Rows marked "paper" are quoted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from physicsformer.physlang import paper
from physicsformer.physlang.metrics import APART, over_seeds, paired_test
from physicsformer.physlang.scores import Scores
from physicsformer.physlang.splits import SPLITS, Variant
from physicsformer.report.sheets import Cell, Estimate, Table

QUOTED = "{}, paper"
TOLD_OTHERWISE = ("heldout, shuffled", "heldout, wrong")


@dataclass(frozen=True)
class Standings:
    variant: Variant
    epochs: int
    scores: Mapping[str, Sequence[Scores]]  # of each model, by seed

    @property
    def unit(self) -> str:
        return "mean squared error" if self.variant == "published" else "mean squared error of motion, x 1000"

    @property
    def scale(self) -> int:
        return 1 if self.variant == "published" else 1000

    @property
    def trained(self) -> list[str]:
        return [model for model, seeds in self.scores.items() if seeds[0].curves["train"]]

    def errors(self, model: str, split: str) -> np.ndarray:
        """One for each seed."""
        return self.scale * np.array([np.mean(seed.marks[split].errors) for seed in self.scores[model]])

    def rise(self, model: str, split: str, since: str) -> Cell:
        return over_seeds(100 * (self.errors(model, split) / self.errors(model, since) - 1), 1)

    def tables(self) -> Iterator[Table]:
        if self.variant == "repaired":
            yield self._obedience()
        yield from (self._main(), self._language())
        if "mlp" in self.scores and len(self.scores) > 1:
            yield self._significance()
        if self.trained:
            yield self._cost()

    def _main(self) -> Table:
        splits = [name for name, split in SPLITS[self.variant].items() if split.telling == "true"]
        shifted = splits[2:]
        ours = {
            model: [
                *(over_seeds(self.errors(model, split)) for split in splits),
                *(self.rise(model, split, "train") for split in shifted),
            ]
            for model in self.scores
        }
        theirs = {m: [*(_quoted(e.get(s), 3) for s in splits), *paper.GAPS[m]] for m, e in paper.ERRORS.items()}
        counts = ", ".join(f"{split} {len(self._any.marks[split].errors):,}" for split in splits)
        header = [*splits, *(f"train to {split}, %" for split in shifted)]
        return self._table("errors", f"Table 2: {self.unit}", f"Episodes: {counts}.", header, ours, theirs)

    def _language(self) -> Table:
        as_published = ["train", "shuffled", "wrong"] if self.variant == "published" else []
        ours = {
            model: [
                *(over_seeds(self.errors(model, split)) for split in as_published),
                *([self.rise(model, "shuffled", "train")] if as_published else []),
                *(self.rise(model, told, "heldout") for told in TOLD_OTHERWISE),
            ]
            for model in self.scores
        }
        theirs = {
            m: [*(_quoted(paper.ERRORS[m][s], 3) for s in as_published), _quoted(rise, 1), None, None]
            for m, rise in paper.SENSITIVITY.items()
        }
        header = [*as_published, *["sensitivity, %"] * bool(as_published), "words shuffled, %", "wrong rule, %"]
        note = "The last two columns are the rise in error on the same held-out windows when only the sentence changes."
        if as_published:
            note += " The paper's sensitivity is the rise from train to shuffled, which are different episodes."
        return self._table("language", "Table 3: what other words cost", note, header, ours, theirs)

    def _significance(self) -> Table:
        baseline = self.errors("mlp", "compositional")
        others = {model: self.errors(model, "compositional") for model in self.scores if model != "mlp"}
        ours = {m: [100 * (1 - e.mean() / baseline.mean()), *paired_test(baseline, e)] for m, e in others.items()}
        title, note = "Table 4: against the MLP, on the compositional split", "The t-test and d pair models by seed."
        return self._table("significance", title, note, ["less error, %", "Cohen's d", "p"], ours, paper.AGAINST_MLP)

    def _cost(self) -> Table:
        ours = {}
        for model in self.trained:
            first, seconds = self.scores[model][0], float(np.mean([seed.seconds for seed in self.scores[model]]))
            ours[model] = [first.parameters, seconds / 60, seconds / self.epochs, first.memory / 1e6]
        note = (
            "Ours: processor time on one thread for this run's epochs, and the weights, gradients, moments and "
            "activations of a step. The paper's: 100 epochs on a GPU, and its peak memory."
        )
        header = ["parameters", "minutes", "seconds an epoch", "MB"]
        return self._table("cost", "Table 5: the cost of training", note, header, ours, paper.COSTS)

    def _obedience(self) -> Table:
        splits = [split for split in ("heldout", "compositional") if self._any.marks[split].obedience]
        ours = {
            model: [
                over_seeds([100 * np.mean(getattr(seed.marks[split], kind)) for seed in seeds], 1)
                for kind in ("obedience", "obedience_alone")
                for split in splits
            ]
            for model, seeds in self.scores.items()
        }
        counts = ", ".join(f"{split} {len(self._any.marks[split].obedience)}" for split in splits)
        note = (
            "How often the predictions for two twins lie closer to their own futures than to each other's: together, "
            f"and each alone. Ignoring the words gives 50. Pairs that end over {APART} m apart: {counts}."
        )
        return self._table("obedience", "Obedience, %", note, [*splits, *(f"{s}, alone" for s in splits)], ours, {})

    @property
    def _any(self) -> Scores:
        return next(iter(self.scores.values()))[0]

    def _table(
        self,
        name: str,
        title: str,
        note: str,
        header: Sequence[str],
        ours: Mapping[str, Sequence[Cell]],
        theirs: Mapping[str, Sequence[Cell]],
    ) -> Table:
        """The paper has figures for the published variant only."""
        rows: list[list[Cell]] = []
        for model, cells in ours.items():
            rows.append([model, *cells])
            if model in theirs and self.variant == "published":
                rows.append([QUOTED.format(model), *theirs[model]])
        return Table(f"{self.variant}_{name}", f"As {self.variant}. {title}", note, ["model", *header], rows)


def _quoted(figure: tuple[float, float] | None, digits: int) -> Estimate | None:
    return None if figure is None else Estimate(figure[0], figure[0] - figure[1], figure[0] + figure[1], digits)
