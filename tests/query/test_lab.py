"""The floors on school experiments, given each question's query. The test prints the documented figures."""

import pytest

from tests.support import lab

pytestmark = pytest.mark.verify


def test_the_lab_by_rule():
    if not lab.LAB.is_dir():
        pytest.skip("this benchmark is not part of the project, and ../shared/worlds is absent")
    found = lab.figures(lab.marks(lab.with_shipped_physics))
    assert found["measured"] >= 95
    assert found["predicted"] >= 88
    assert found["counterfactual"] >= 92
    assert found["unanswerable"] >= 95
    assert found["sure and wrong"] < 1
    assert 70 <= found["covered"] <= 92
