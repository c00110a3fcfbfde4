"""The command of the second benchmark."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from physicsformer.cli import options as o

log = logging.getLogger(__name__)


def physlang(
    flags: o.RunFlags,
    model_file: Annotated[Path | None, Option(metavar="FILE", help="A Python file with more models.")] = None,
    processes: Annotated[
        int | None, Option(min=1, help="How many models train at once.  [default: one for each core; 1 on a GPU]")
    ] = None,
) -> None:
    """Test whether words steer world models: simulate, train them all, and report. Running it again resumes it."""
    from physicsformer.physlang import benchmark

    changes = flags.changes({"model_file": model_file and model_file.resolve()})
    run, config = benchmark.resolve(flags.preset, flags.folder, flags.file, changes)
    tables, page = benchmark.benchmark(run, config, processes)
    print(benchmark.describe(config), *(f"{table.text()}\n{table.note}" for table in tables), sep="\n\n")
    log.info("The report is in %s", page)
