"""Work that is shared among forks comes back as if one process had done it."""

import os
import subprocess
import sys

import psutil
import pytest

from physicsformer.core.errors import UserError
from physicsformer.pipeline.forks import in_forks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

HANGING = """
import os, time
from physicsformer.pipeline.forks import in_forks
list(in_forks(lambda _: [os.write(1, b"working\\n"), time.sleep(600)], range(2), 2))
"""


def test_results_keep_their_order_and_come_from_each_fork():
    found = list(in_forks(lambda batch: [(k, os.getpid()) for k in batch], [[0, 1], [], [2], [3, 4]], 2))
    assert [k for k, _ in found] == [0, 1, 2, 3, 4]
    assert len({process for _, process in found} - {os.getpid()}) == 2


def test_a_refusal_is_raised_as_it_was_after_all_that_came_before_it():
    def work(batch):
        for k in batch:
            if k == 3:
                raise UserError("scene 3: no tracks")
            yield k

    found = []
    with pytest.raises(UserError, match=r"^scene 3: no tracks$"):
        found.extend(in_forks(work, [[0, 1], [2, 3], [4, 5]], 2))
    assert found == [0, 1, 2]


@pytest.mark.verify
def test_busy_forks_end_with_a_killed_parent():
    """They hold its lock on the output, which would refuse the next run."""
    with subprocess.Popen([sys.executable, "-c", HANGING], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline(), parent.stdout.readline()
        forks = psutil.Process(parent.pid).children()
        parent.kill()
        assert (len(forks), parent.stdout.read()) == (2, b"")  # the pipe closes when the last of them has ended
