"""What programs can rely on, as plain data. Run under a release, this prints that release's file in `released/`."""

import dataclasses
import inspect
import json
from typing import get_args

import typer.main

import physicsformer
from physicsformer.cli.app import app


def choices(parameter):
    return [value for value in get_args(parameter.type_descriptor.annotation) if isinstance(value, str)]


def commands():
    """Each flag by its spellings, and each argument by its place."""
    found = {}
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p.param_type_name == "option"]
        found[name] = {
            key: {"required": p.required, "repeats": p.multiple, "choices": choices(p)}
            for key, p in [*enumerate(arguments), *((spelling, p) for p in options for spelling in p.opts)]
        }
    return json.loads(json.dumps(found))


def parameters(function):
    return {
        p.name: {"place": None if p.kind == p.KEYWORD_ONLY else place, "required": p.default is p.empty}
        for place, p in enumerate(inspect.signature(function).parameters.values())
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }


def names():
    """Each public name and member, with the parameters of those that can be called."""
    found = {}
    for name in physicsformer.__all__:
        value = getattr(physicsformer, name)
        is_error = inspect.isclass(value) and issubclass(value, Exception)
        found[name] = {} if is_error else parameters(value)
        fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        for member in sorted({*fields, *dir(value)}) if inspect.isclass(value) and not is_error else ():
            if not member.startswith("_"):
                method = getattr(value, member, None)
                found[f"{name}.{member}"] = parameters(method) if callable(method) else {}
    return found


if __name__ == "__main__":
    print(json.dumps({"commands": commands(), "names": names()}, separators=(",", ":")).replace("}},", "}},\n"))
