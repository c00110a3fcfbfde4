"""The shipped model's query route on whole benchmarks: its floors, and the documented figures."""

import pytest

from physicsformer import Model
from tests.conftest import ROOT, documented

pytestmark = pytest.mark.verify

CLEVRER = {"explanatory": 97, "predictive": 88, "counterfactual": 89}
FLOORS = {
    "worlds/lab": {"measured": 90, "predicted": 82, "counterfactual": 86, "unanswerable": 88},
    "worlds/videos": {"overall": 78},
    "worlds/tables": {"observed": 93, "predictive": 85, "counterfactual": 88, "unanswerable": 95},
    "worlds/craft": {"descriptive": 93, "counterfactual": 88, "causal": 90},
    "clevrer/dev": CLEVRER,
    "clevrer/masks": {"descriptive": 93, **CLEVRER},
}
SURE_AND_WRONG = {"worlds/lab": 1.5, "worlds/videos": 100 * 2 / 52}


@pytest.mark.parametrize("benchmark", FLOORS)
def test_a_benchmark_meets_its_floors_and_the_documented_figures(benchmark):
    if not (folder := ROOT.parent / "shared" / benchmark).is_dir():
        pytest.skip(f"the benchmarks are not part of the project, and ../shared/{benchmark} is absent")
    results, card = Model.from_pretrained().evaluate(folder), documented("docs/results.md", "## The query route")
    figures = {kind: row["per_question"] for kind, row in results.accuracy.items()}
    figures |= {kind: row["right"] for kind, row in results.open_accuracy.items()}
    print(figures, results.calibration)
    for kind, floor in FLOORS[benchmark].items():
        assert figures[kind].percent >= floor
        stated = card[f"`{folder.name}`, {kind}"][0]
        assert stated == pytest.approx(figures[kind].percent, abs=1)  # another processor may flip a close call
    assert results.calibration.error < 0.05 or "videos" in benchmark  # 52 answers cannot fill ten bins
    assert results.calibration.sure_and_wrong.percent <= SURE_AND_WRONG.get(benchmark, 2)
