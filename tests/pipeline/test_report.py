"""`ablate` and `report`, as a user meets them."""

import json
import shutil

import pandas as pd
import pytest
import torch
from playwright.sync_api import sync_playwright

from physicsformer.adapter import saving
from physicsformer.eval.metrics import accuracies
from physicsformer.pipeline.study.study import Study
from physicsformer.pipeline.train.presets import smoke
from physicsformer.report.sheets import Estimate, Table
from tests.conftest import stored_log

HOSTILE = "<img src=x onerror=alert(1)><script>document.title='run'</script> $x^ & \\input{a}"


def test_a_model_that_ignores_its_prefix_shows_no_effect(cli, tiny_pooled, tracks_folder, tmp_path):
    flags = tracks_folder, "--scorer", "likelihood", "--only", "ablations", "--only", "controls", "--out", "found"

    def scores(name):
        return [c.score for q in stored_log(tmp_path / "found", f"conditions/{name}") for c in q.choices]

    controls = ("zero-physics", "zero-prefix", "other-prefix", "other-motion", "swapped-tracks", "no-velocity")
    saving.save_model(tiny_pooled, tmp_path / "model", smoke("pooled"))
    cli("ablate", *flags, "--model", "model")
    assert all(scores(name) != scores("full") for name in controls)
    torch.nn.init.zeros_(tiny_pooled.scale)
    saving.save_model(tiny_pooled, tmp_path / "model", smoke("pooled"))
    printed = cli("ablate", *flags, "--model", "model")  # into the same folder, whose findings are now another model's
    assert all(scores(name) == scores("full") for name in controls)
    assert printed.partition("Points lost\n")[2].partition("\n\n")[0].count("0.0 [0.0, 0.0]") == 3 * len(controls)


def test_each_part_of_the_shipped_model_is_replaced_in_turn(cli, tracks_folder, tmp_path):
    cli("ablate", tracks_folder, "--only", "parts", "--out", "found")
    names = ("full", "adapter-alone", "same-scene-tokens", "rules", "disc-physics")
    logs = [stored_log(tmp_path / "found", f"conditions/{name}") for name in names]
    assert min(accuracies(log)["overall"]["per_option"].percent for log in logs) > 85
    first, second = ([[c.score for q in log if q.scene_index == k for c in q.choices] for log in logs] for k in (0, 1))
    assert first[2] == pytest.approx(first[0], abs=2e-6)  # the tokens that every scene gets are the first one's
    assert second[2] != pytest.approx(second[0], abs=2e-6)


def test_the_page_opens_in_chromium_fetches_nothing_and_keeps_text_as_text(
    cli, tiny_saved, tracks_folder, tmp_path, monkeypatch
):
    content = json.loads((tracks_folder / "questions.json").read_text())
    for question in content[0]["questions"]:
        question.update(question=HOSTILE, question_type="=1+1 $x^")
    (tracks_folder / "questions.json").write_text(json.dumps(content))
    cli("ablate", tracks_folder, "--model", tiny_saved, "--out", "found")
    monkeypatch.setattr(Study, "answers", None)  # nothing is computed twice
    cli("report", tracks_folder, "--model", tiny_saved, "--out", "found")
    assert "'=1+1 $x^" in pd.read_csv(tmp_path / "found/tables/per_option.csv").columns

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        page, fetched = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto((tmp_path / "found" / "report.html").as_uri())
        assert {"The paper's Table I", "Saliency", "Linear probes by layer", "Errors by kind"} < set(
            page.locator("h2").all_inner_texts()
        )
        wrong = page.locator("details", has_text=HOSTILE).first
        wrong.locator("summary").click()
        assert wrong.locator("img").is_visible()
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0) && !document.scripts.length")
        assert [url for url in fetched if not url.startswith("data:")] == [page.url]


@pytest.mark.parametrize("protocol", ["clip", "frame"])
def test_a_pooled_model_is_reported_on_simulated_scenes(cli, pooled_saved, tmp_path, protocol):
    cli("report", "--model", pooled_saved, "--protocol", protocol, "--set", "heldout_episodes=1")
    page = (tmp_path / "runs" / "study" / f"simulated-{protocol}" / "report.html").read_text()
    assert all(
        words in page for words in ("Data: simulated", "The model wrote", "held out wording", "matches no choice")
    )


@pytest.mark.verify
@pytest.mark.parametrize("variant", ["physics-bias", "curriculum"])
def test_a_training_ablation_is_the_same_recipe_without_one_thing(cli, tiny_model, tiny_lm, tmp_path, variant):
    config = smoke().model_copy(update={"language": tiny_model.language.config, "heldout_episodes": 2})
    saving.save_model(tiny_model, tmp_path / "model", config)
    printed = cli("ablate", "--model", "model", "--without", variant, "--only", "stages", "--out", "found")
    run = tmp_path / "found" / f"without-{variant}"
    biased, taught = (
        "bias.weight" in " ".join(saving.load_encoder(run / "encoder").state_dict()),
        "schema" in (run / "pretraining" / "level13" / "losses.jsonl").read_text(),
    )
    assert (biased, taught) == (variant == "curriculum", variant == "physics-bias")
    assert "\ntrained " in printed
    assert "Errors by stage" in printed


def test_a_table_as_csv_and_latex():
    table = Table("t", "Title", "", ["name", "50% & up"], [["=cmd()", Estimate(-1.25, -2, 3)], ["[a]_b", None]])
    assert table.csv().splitlines() == ["name,50% & up,50% & up low,50% & up high", "'=cmd(),-1.25,-2,3", "[a]_b,,,"]
    assert "name & 50\\% \\& up \\\\" in table.latex()
    assert "{[a]\\_b} & {-} \\\\" in table.latex()


def test_an_analysis_that_cannot_run_is_refused(refusal, tiny_saved, tracks_folder):
    assert "the nearest is 'probes'" in refusal("ablate", tracks_folder, "--model", tiny_saved, "--only", "probe")
    assert "needs simulated scenes" in refusal("ablate", tracks_folder, "--model", tiny_saved, "--only", "uses")
