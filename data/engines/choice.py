"""Choosing an engine. One that is absent is an error, and never a switch to another."""

import subprocess
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from physicsformer.core.config import Config
from physicsformer.core.errors import UserError
from physicsformer.data.engines import physx
from physicsformer.data.engines.remote import RemoteEngine
from physicsformer.data.episode import Setup

Engine = Callable[[Setup], tuple[np.ndarray, np.ndarray]]  # to the motion [T, N, 13] and the contacts [C, 3]

HOW_TO_INSTALL = {
    "ovphysx": "run `pip install '.[ovphysx]'` in a checkout",
    "isaacsim": "on an RTX machine, run `pip install 'isaacsim[all,extscache]~=6.2'` in a Python 3.12 environment",
}


class EngineConfig(Config):
    name: Literal["sapien", "ovphysx", "isaacsim"] = "sapien"
    python: str = ""  # the Python that has ovphysx or Isaac Sim; by default, this one
    timeout: PositiveFloat = 600  # seconds for one episode, start-up included, before a worker counts as hung


@cache
def engine_version(config: EngineConfig) -> str:
    if config.name == "sapien":
        physx.load()
        return version("sapien")
    python = config.python or sys.executable
    script = f"from importlib.metadata import version; print(version({config.name!r}))"
    try:
        return subprocess.run([python, "-I", "-c", script], capture_output=True, text=True, check=True).stdout.strip()
    except OSError as error:
        raise UserError(f"--engine-python {python}: cannot be run: {error.strerror}") from error
    except subprocess.CalledProcessError as error:
        remedy = f"{HOW_TO_INSTALL[config.name]}, and name that environment's Python with --engine-python"
        raise UserError(f"{config.name} is not installed for {python}: {remedy}") from error


@cache
def start_engine(config: EngineConfig) -> Engine:
    engine_version(config)
    if config.name == "sapien":
        return physx.simulate
    return RemoteEngine(config.name, config.python or sys.executable, config.timeout)
