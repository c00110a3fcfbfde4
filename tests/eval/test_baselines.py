"""Language models that are told the scene, locally and behind an endpoint."""

import http.server
import json
import threading

import pytest

from physicsformer import UserError
from physicsformer.eval.baselines.chat_models import hosted
from physicsformer.eval.baselines.prompted import parse

KEY = "sk-planted-secret"


@pytest.mark.parametrize(
    ("reply", "picked"),
    [
        *(("B", 1), (" (A) ", 0), ("Answer: B.", 1), ("The answer is A", 0), ("**B**", 1), ("B) The ball exits", 1)),
        *(("the ball exits", 1), ("A collision is likely", None), ("C", None), ("", None), ("I cannot say", None)),
        *(("<think>\nA? No.\n</think>\n\nB", 1), ("A) seems wrong</think>B", 1), ("<think>The ball exits", None)),
    ],
)
def test_a_reply_is_read_by_its_letter_or_its_words(reply, picked):
    assert parse(reply, ["The cube hits the ball", "The ball exits"]) == picked


@pytest.fixture
def endpoint(monkeypatch):
    """Replies "A", once its `plan` of statuses and contents is used up."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            served.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            status, content = served.plan.pop(0) if served.plan else (200, "A")
            body = (
                {"choices": [{"message": {"content": content}}]}
                if status == 200
                else {"error": content + self.headers["Authorization"]}
            )
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.plan, served.requests, served.url = [], [], f"http://127.0.0.1:{served.server_port}/v1"
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield served
        served.shutdown()


def test_an_endpoint_is_retried_cached_and_never_shown_its_key(
    cli, refusal, endpoint, tiny_saved, tracks_folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("PHYSICSFORMER_CACHE", str(tmp_path / "cache"))
    command = (
        "ablate",
        tracks_folder,
        "--model",
        tiny_saved,
        "--baseline",
        "far",
        "--endpoint",
        endpoint.url,
        "--pool-size",
        6,
    )
    endpoint.plan = [(429, ""), (429, ""), (200, None), (200, ""), (200, f"My key is {KEY}"), (401, "")]
    line = refusal(*command)
    assert "status 401" in line
    printed = cli(*command)
    assert len(endpoint.requests) == 6 + 3  # the first three replies were kept
    assert endpoint.requests[0]["temperature"] == 0
    assert " at speed " in endpoint.requests[0]["messages"][0]["content"]
    [row] = [line.split() for line in printed.splitlines() if line.startswith("far ")]
    assert row[-2:] == ["6", "3"]
    assert "GPT-4o (quoted)" in printed
    assert KEY not in line + printed + "".join(path.read_text() for path in tmp_path.rglob("*.json"))


def test_a_model_that_takes_no_temperature_is_asked_without_one(endpoint):
    reply = hosted("reasoner", endpoint.url)
    endpoint.plan = [(400, "Unsupported value: 'temperature' does not support 0")]
    assert [reply("first"), reply("second")] == ["A", "A"]
    assert [request.get("temperature") for request in endpoint.requests] == [0, None, None]
    endpoint.plan = [(400, "The prompt is too long")]
    with pytest.raises(UserError, match="status 400"):
        hosted("other", endpoint.url)("third")


@pytest.mark.parametrize("pool", ["predictive", "crowded"])
def test_a_local_model_answers_a_pool(cli, tiny_saved, tiny_lm, tracks_folder, tmp_path, pool):
    cli(
        "ablate",
        tracks_folder,
        "--model",
        tiny_saved,
        "--baseline",
        tiny_lm,
        "--pool",
        pool,
        "--pool-size",
        1,
        "--out",
        "found",
    )
    [file] = (tmp_path / "found" / "baselines").iterdir()
    [question] = json.loads(file.read_text())["found"]["log"]
    assert question["generated"]
    assert pool != "predictive" or question["question_type"] == "predictive"
