"""CLEVRER's official files: fetching, checking, and the paper's split."""

import http.server
import json
import threading
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from physicsformer.data.readers.recording import Recording
from physicsformer.pipeline.bench.timing import spend
from physicsformer.pipeline.question_sets import folder_questions
from tests.conftest import COMMAND, annotation_json, questions_json

ZIP, QUESTIONS = "annotations/validation/annotation_validation.zip", "questions/validation.json"


def write_official(folder, indices, episodes, quizzes):
    """Scenes go round `episodes`, which `quizzes` are about."""
    texts = [
        json.dumps(json.loads(json.dumps(annotation_json(e.clip(128))), parse_float=lambda x: round(float(x), 4)))
        for e in episodes
    ]
    for name in (ZIP, QUESTIONS):
        (folder / name).parent.mkdir(parents=True)
    with zipfile.ZipFile(folder / ZIP, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for k, index in enumerate(indices):
            start = index // 1000 * 1000
            archive.writestr(f"annotation_{start}-{start + 1000}/annotation_{index}.json", texts[k % len(texts)])
    (folder / QUESTIONS).write_text(
        json.dumps(questions_json([replace(quizzes[k % len(quizzes)], scene_index=i) for k, i in enumerate(indices)]))
    )
    return folder


@pytest.fixture
def official(tmp_path, episodes, quizzes):
    return write_official(tmp_path / "official", [10000, 14498, 14499, 14999], episodes[:4], quizzes[:4])


@pytest.fixture
def server(official):
    """Serves `official`. Its `plan` says how it treats each request in turn."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            fault, file = served.plan.pop(0) if served.plan else None, official / self.path.lstrip("/")
            if not file.is_file():
                return self.send_error(404)
            start = 0 if fault == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
            content = b"<html>Sign in</html>" if fault == "page" else file.read_bytes()[start:]
            served.starts.append(start)
            self.send_response(416 if not content else 206 if start else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) * 3 // 4] if fault == "cut" else content)

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.plan, served.starts, served.url = [], [], f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield served
        served.shutdown()


@pytest.mark.parametrize("then", [None, "no ranges"])
def test_a_download_that_is_cut_goes_on_from_there(cli, refusal, server, official, tmp_path, then, monkeypatch):
    monkeypatch.setattr("physicsformer.data.clevrer.download.CHUNK", 1024)
    server.plan = [None, "cut", then]
    assert "run the command again" in refusal("download", "got", "--url", server.url)
    assert not (tmp_path / "got" / ZIP).exists()
    cli("download", "got", "--url", server.url)
    cli("download", "got", "--url", server.url)
    assert [start > 0 for start in server.starts] == [False, False, then is None]
    assert all((tmp_path / "got" / name).read_bytes() == (official / name).read_bytes() for name in (ZIP, QUESTIONS))


def test_masks_come_with_the_test_questions_and_no_annotations(cli, server, official, tmp_path):
    (official / ZIP).rename(official / "derender_proposals.zip")
    (official / "questions/test.json").write_text("[]")
    cli("download", "got", "--url", server.url, "--masks")
    names = sorted(path.name for path in (tmp_path / "got").rglob("[!.]*.*"))
    assert names == ["derender_proposals.zip", "test.json", "validation.json"]


def test_a_download_keeps_no_wrong_file(refusal, server, tmp_path):
    server.plan = ["page"]
    assert "not a whole .json file" in refusal("download", "got", "--url", server.url)
    assert not list((tmp_path / "got" / "questions").iterdir())
    assert "train.json: the server says 404" in refusal("download", "got", "--url", server.url, "--train")


def test_check_data_says_what_is_there_and_what_is_not(cli, refusal, official):
    printed = cli("check-data", official)
    assert "annotations of 4 scenes, from 10000 to 14999" in printed
    assert "held-out scenes, 14499-14999: 2 of 501" in printed
    (official / "annotation_14498.json").write_text("{")
    assert "annotation_14498.json, line 1" in refusal("check-data", official)
    (official / "annotation_14498.json").unlink()
    (official / ZIP).write_bytes((official / ZIP).read_bytes()[:-30])
    assert "not a whole zip" in refusal("check-data", official)
    (official / ZIP).unlink()
    assert "no scenes" in refusal("check-data", official)


def test_a_zip_reads_as_its_unpacked_folders(official):
    zipped = [quiz.scene.motion for quiz in folder_questions(official, Recording(), "all", "clip")]
    zipfile.ZipFile(official / ZIP).extractall(official / "anywhere")
    (official / ZIP).unlink()
    for motion, quiz in zip(zipped, folder_questions(official, Recording(), "all", "clip"), strict=True):
        assert np.array_equal(motion, quiz.scene.motion)


@pytest.mark.parametrize("adapter", ["pooled", "grounded"])
def test_align_and_eval_follow_the_papers_split(cli, official, tiny_saved, tiny_lm, tmp_path, adapter):
    cli("align", official, "--preset", "smoke", "--adapter", adapter, "--encoder", tiny_saved, "--lm", tiny_lm)
    assert json.loads((tmp_path / "runs/smoke/model/config.json").read_text())["labelled_scenes"] == [10000, 14498]
    held_out = cli("eval", official, "--preset", "smoke", "--split", "heldout")
    assert "split heldout, 2 scenes" in held_out
    assert "NOT HELD OUT" not in held_out
    assert "the labels of 2 of these scenes" in cli("eval", official, "--preset", "smoke", "--split", "all")


@pytest.mark.verify
def test_a_folder_of_the_official_size_loads_and_splits(tmp_path, episodes, quizzes):
    """Its time and memory are printed, and not judged."""
    five = [
        replace(q, questions=tuple(replace(q.questions[n % len(q.questions)], id=n) for n in range(5))) for q in quizzes
    ]
    sized = [replace(five[k % 24], questions=five[k % 24].questions[: 4 + (k < 1378)]) for k in range(5000)]
    folder = write_official(tmp_path, range(10000, 15000), episodes, sized)
    spent = spend([*COMMAND, "check-data", folder])
    print(f"check-data read every frame of it in {spent.seconds:.0f} s and {spent.gigabytes:.2f} GB")
    assert "21,378 questions on 5,000 scenes" in spent.output
    assert folder_questions(folder, Recording(), "train", "frame").indices == list(range(10000, 14499))
    assert folder_questions(folder, Recording(), None, "frame").indices == list(range(14499, 15000))
