import pytest
from scipy.stats import binomtest

from physicsformer.eval.metrics import Figure, MarkedChoice, MarkedQuestion, accuracies, figure


def question(kind, *choices):
    marked = tuple(MarkedChoice(i, "", label, score > 0.5, score) for i, (label, score) in enumerate(choices))
    return MarkedQuestion(0, 0, kind, "", marked)


def test_wilson_gives_the_papers_interval():
    assert figure(1383, 1998) == Figure(69.2, 67.2, 71.2, 1998)


@pytest.mark.parametrize(("hits", "n"), [(0, 7), (1, 1), (229, 361), (24, 24)])
def test_wilson_agrees_with_scipy(hits, n):
    ours, theirs = figure(hits, n), binomtest(hits, n).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx((100 * theirs.low, 100 * theirs.high), abs=0.051)


def test_the_three_metrics_on_a_worked_example():
    table = accuracies(
        [
            question("predictive", (True, 0.4), (False, 0.1)),  # the pick is right, though its verdict is wrong
            question("predictive", (True, 0.9), (False, 0.9)),  # a tie shares the pick
            question("explanatory", (False, 0.2), (False, 0.3)),  # nothing to pick
        ]
    )
    found = {group: {metric: (f.percent, f.n) for metric, f in row.items()} for group, row in table.items()}
    assert found == {
        "explanatory": {"per_option": (100, 2), "per_question": (100, 1)},
        "predictive": {"per_option": (50, 4), "per_question": (0, 2), "pick_one": (75, 2)},
        "overall": {"per_option": (66.7, 6), "per_question": (33.3, 3), "pick_one": (75, 2)},
    }
