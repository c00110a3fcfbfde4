"""The `physicsformer` command. Each command imports what it needs, so that help and usage errors are instant."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout

from typer import Typer

from physicsformer.cli import adapt, benchmarks, datasets, evidence, physlang, scenes, scoring, show, track, training
from physicsformer.cli.options import grouped
from physicsformer.core.errors import UserError, printable, system_fault
from physicsformer.core.memory import keep_freed_memory
from physicsformer.core.progress import speaks

COMMANDS: dict[str, Callable[..., None]] = {
    "ask": scenes.ask,
    "show": show.show,
    "serve": show.serve,
    "track": track.track,
    "predict": scoring.predict,
    "eval": scoring.evaluate,
    "score": scoring.score,
    "adapt": adapt.adapt,
    "run": training.run,
    "simulate": training.simulate,
    "pretrain": training.pretrain,
    "align": training.align,
    "ablate": evidence.ablate,
    "report": evidence.report,
    "compare": evidence.compare,
    "physlang": physlang.physlang,
    "bench": benchmarks.bench,
    "download": datasets.download,
    "check-data": datasets.check_data,
    "schemas": scenes.schemas,
    "check-engine": scenes.check_engine,
}
INTERRUPTED = 130

app = Typer(
    help="Answer causal questions about physical scenes, from tracks or a film.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name, command in COMMANDS.items():
    app.command(name)(grouped(command))
log = logging.getLogger("physicsformer")


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO if speaks() else logging.ERROR)
    log.propagate = False
    keep_freed_memory()
    gc.set_threshold(100_000)  # collecting while torch and transformers are imported takes a quarter of a cold start
    atexit.register(gc.freeze)  # nor need their objects be searched on the way out
    try:
        with nullcontext() if speaks() else redirect_stdout(io.StringIO()):
            app(prog_name="physicsformer")
    except UserError as error:
        sys.exit(f"error: {printable(str(error))}")
    except OSError as error:  # such as a folder that may not be entered
        if error.filename is None:
            raise
        sys.exit(f"error: {system_fault(error, error.filename)}")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            log.warning("Stopped. Training and downloads are saved so far: run the same command again to go on.")
        raise
