"""What a notebook shows of the API's values, and the notebook in the docs."""

import dataclasses
import io
import pickle

import nbformat
import pytest
from nbclient import NotebookClient
from PIL import Image

from physicsformer import Model, Query, read_scene
from tests.conftest import ROOT


def test_each_value_has_a_short_repr_and_a_picture_that_copies_go_without():
    model, scene = Model.from_pretrained(), read_scene("example-pool")
    answer = model.ask(scene, Query.parse("whether [red ball] cause [blue ball] start"))
    plan = model.plan(scene, Query.parse("whether [blue ball] never enter [bottom pocket]"), remove=True, seconds=0.5)
    widths = []
    for value in (scene, model.roll_out(scene, without="red ball"), answer, plan):
        assert len(repr(value)) < 200
        assert pickle.loads(pickle.dumps(value))._repr_html_() is None
        widths.append(Image.open(io.BytesIO(value._repr_png_())).width)
    assert [width / widths[0] for width in widths] == [1, 1, 2, 2]

    odd = dataclasses.replace(answer, text="<script>").pictured(answer._repr_png_)
    assert odd._repr_html_().startswith("<p>&lt;script&gt;</p><img")


@pytest.mark.verify
def test_the_notebook_runs_from_a_trackers_file_to_a_counterfactual():
    folder = ROOT / "docs" / "notebook"
    notebook = nbformat.read(folder / "counterfactual.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    _, real, imagined, _ = (data["text/plain"] for data in shown if "image/png" in data)
    assert "No (" in real
    assert "Yes (" in imagined
