"""Our end of the worker protocol: an engine that runs in another process, under the Python that has it installed."""

import json
import queue
import subprocess
import tempfile
import threading
import weakref
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data.engines import jobs, usd, worker
from physicsformer.data.episode import Setup


class RemoteEngine:
    """One worker serves every episode, each on a stage of its own, so that none depends on its neighbours."""

    def __init__(self, name: str, python: str, timeout: float) -> None:
        self.name, self.timeout = name, timeout
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the worker
        self.process = subprocess.Popen(
            [python, "-I", worker.__file__, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            bufsize=0,
        )
        weakref.finalize(self, self.process.kill)
        # A thread reads, because on Windows nothing else can wait for a pipe with a time limit.
        self.replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_relay, args=(self.process.stdout, self.replies), daemon=True).start()

    def __call__(self, setup: Setup) -> tuple[np.ndarray, np.ndarray]:
        with tempfile.TemporaryDirectory(prefix="physicsformer-") as name:
            folder = Path(name)
            (folder / "stage.usda").write_text(usd.stage_text(setup))
            (folder / "job.json").write_text(json.dumps(asdict(jobs.make_job(setup, usd.substeps(setup)))))
            self._request(name)
            with np.load(folder / "result.npz", allow_pickle=False) as result:
                return jobs.read_result(setup, dict(result))

    def _request(self, folder: str) -> None:
        assert self.process.stdin
        with suppress(OSError):  # a dead worker is reported below, with its last words
            self.process.stdin.write(f"{folder}\n".encode())
        try:
            reply = self.replies.get(timeout=self.timeout)
        except queue.Empty:
            self.process.kill()
            raise UserError(f"the {self.name} worker gave no answer in {self.timeout:g} s (engine.timeout)") from None
        if reply.decode().strip() != worker.DONE:
            self.replies.put(reply)  # for any later request
            self.log.seek(0)
            last = self.log.read().decode(errors="replace").strip().splitlines()[-1:] or ["it printed nothing"]
            raise UserError(f"the {self.name} worker died: {last[0]}")


def _relay(pipe: IO[bytes], lines: queue.SimpleQueue[bytes]) -> None:
    """An empty line says that the pipe has closed."""
    for line in pipe:
        lines.put(line)
    lines.put(b"")
