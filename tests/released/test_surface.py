"""The first promise: a program written against a release keeps working."""

import json

import pytest

from tests.conftest import ROOT
from tests.support import surface

RELEASES = {path.stem: json.loads(path.read_text()) for path in (ROOT / "tests" / "released").glob("*.json")}


def require_no_new_demands(old, new, owner):
    assert old.keys() <= new.keys(), owner
    demanded = [name for name, now in new.items() if now["required"] and not old.get(name, {}).get("required")]
    assert demanded == [], owner


@pytest.mark.parametrize("release", RELEASES)
def test_every_released_command_and_flag_is_still_taken(release):
    today = surface.commands()
    for command, flags in RELEASES[release]["commands"].items():
        require_no_new_demands(flags, today[command], command)
        for flag, then in flags.items():
            now = today[command][flag]
            assert now["repeats"] >= then["repeats"], (command, flag)
            assert not now["choices"] or set(now["choices"]) >= set(then["choices"] or [None]), (command, flag)


@pytest.mark.parametrize("release", RELEASES)
def test_every_released_name_field_and_argument_is_still_there(release):
    today = surface.names()
    for name, parameters in RELEASES[release]["names"].items():
        require_no_new_demands(parameters, today[name], name)
        for parameter, then in parameters.items():
            assert then["place"] in (None, today[name][parameter]["place"]), (name, parameter)
