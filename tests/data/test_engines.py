"""The engines against closed forms and each other, and the protocol that reaches those in another process."""

import ast
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from physicsformer import UserError
from physicsformer.data import state
from physicsformer.data.engines import choice, physx, usd, worker
from physicsformer.data.engines.remote import RemoteEngine
from physicsformer.data.schemas.catalog import TABLETOP, curriculum
from physicsformer.data.simulation import make_episode
from physicsformer.data.store import EpisodeStore
from tests.conftest import ROOT
from tests.data.test_schemas import Story, happened


def test_sapien_passes_its_checks(cli):
    assert [line.split()[0] for line in cli("check-engine").splitlines()[1:]] == ["ok"] * 8


def test_an_engine_with_the_wrong_gravity_fails_them(refusal, monkeypatch):
    def weak(setup):
        return physx.simulate(replace(setup, forces=replace(setup.forces, gravity=(0, 0, -9.3))))

    monkeypatch.setattr(choice, "start_engine", lambda config: weak)
    assert "missed: free fall, projectile, slide, ramp" in refusal("check-engine")


@pytest.mark.parametrize(
    "command", [["check-engine"], ["simulate", "--preset", "smoke"], ["show", "tall", "--out", "a.png"]]
)
def test_an_absent_engine_is_an_error_that_says_how_to_install_it(refusal, command):
    line = refusal(*command, "--engine", "isaacsim")
    assert "isaacsim is not installed" in line
    assert "pip install" in line
    assert "cannot be run" in refusal(*command, "--engine", "ovphysx", "--engine-python", "no/such/python")


@pytest.mark.parametrize(
    ("script", "message"),
    [("echo out of memory >&2", "worker died: out of memory"), ("exec sleep 600", "gave no answer in 1 s")],
)
def test_a_remote_worker_that_dies_or_hangs_is_reported(tmp_path, script, message):
    (tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "python").chmod(0o755)
    with pytest.raises(UserError, match=message):
        make_episode(0, "pretrain", 0, engine=RemoteEngine("ovphysx", str(tmp_path / "python"), timeout=1))


def test_the_worker_needs_only_numpy_and_its_engine():
    nodes = list(ast.walk(ast.parse(Path(worker.__file__).read_text())))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    outside = {module.split(".")[0] for module in modules} - sys.stdlib_module_names
    assert outside == {"numpy", "ovphysx", "ovstage", "isaacsim", "warp"}


@pytest.mark.parametrize("schema", [TABLETOP, *curriculum()], ids=lambda schema: schema.name)
def test_usd_reads_each_bodys_place_mass_and_material_from_the_stage(schema):
    from pxr import Sdf, Usd, UsdGeom, UsdPhysics, UsdShade

    setup, layer = schema.build(np.random.default_rng(0)), Sdf.Layer.CreateAnonymous(".usda")
    assert layer.ImportFromString(usd.stage_text(setup))
    stage = Usd.Stage.Open(layer)
    for prim in stage.Traverse():
        assert prim.IsA(Usd.Typed), prim.GetTypeName()
        own = [name for name in prim.GetAuthoredPropertyNames() if name.startswith("physics:")]
        assert set(own) <= set(prim.GetPrimDefinition().GetPropertyNames())
    physics = UsdPhysics.Scene(stage.GetPrimAtPath("/World/physics"))
    gravity = np.array(physics.GetGravityDirectionAttr().Get()) * physics.GetGravityMagnitudeAttr().Get()
    assert gravity == pytest.approx(setup.forces.gravity)
    for index, (body, start) in enumerate(zip(setup.bodies, setup.start, strict=True)):
        prim = stage.GetPrimAtPath(f"/World/body{index}")
        bound, _ = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("physics")
        material = UsdPhysics.MaterialAPI(bound.GetPrim())
        assert material.GetDynamicFrictionAttr().Get() == pytest.approx(body.friction)
        assert material.GetRestitutionAttr().Get() == pytest.approx(body.restitution)
        place = UsdGeom.Xformable(prim).GetLocalTransformation().ExtractTranslation()
        assert np.array(place) == pytest.approx(start[state.POSITION])
        assert prim.HasAPI(UsdPhysics.RigidBodyAPI) != body.fixed
        assert body.fixed or UsdPhysics.MassAPI(prim).GetMassAttr().Get() == pytest.approx(body.mass)
        assert bool(UsdPhysics.RevoluteJoint(stage.GetPrimAtPath(f"/World/hinge{index}"))) == body.hinged


@pytest.fixture(scope="module")
def ovphysx():
    """It is proprietary, so accepting its licence is left to whoever names a Python that has it."""
    if not (python := os.environ.get("OVPHYSX_PYTHON")):
        pytest.skip("set OVPHYSX_PYTHON to a Python that has ovphysx; see docs/simulation.md")
    return choice.EngineConfig(name="ovphysx", python=python)


@pytest.mark.verify
def test_ovphysx_passes_its_checks(ovphysx):
    command = [sys.executable, "-m", "physicsformer.cli", "check-engine", "--engine", "ovphysx"]
    done = subprocess.run([*command, "--engine-python", ovphysx.python], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("\nok ")) == (0, 8)


@pytest.mark.verify
@pytest.mark.parametrize("schema", [TABLETOP, *curriculum()], ids=lambda schema: schema.name)
def test_every_schema_runs_on_ovphysx(ovphysx, schema):
    ours, theirs = (make_episode(0, "pretrain", 1, schema, e) for e in (physx.simulate, choice.start_engine(ovphysx)))
    assert theirs.scene.motion[:8, :, :7] == pytest.approx(ours.scene.motion[:8, :, :7], abs=0.25)
    if schema is TABLETOP:
        assert next(iter(theirs.collisions())) == next(iter(ours.collisions()))
        assert theirs.scene.motion[..., 2] == pytest.approx(0.2, abs=1e-4)
    else:
        assert happened(schema.name, Story(theirs))


@pytest.mark.verify
def test_an_ovphysx_episode_does_not_depend_on_its_neighbours(ovphysx, tmp_path):
    schema = curriculum()[-1]
    batch = EpisodeStore(cache=tmp_path, seed=0, split="pretrain", count=3, schema=schema.name, engine=ovphysx).load()
    alone = make_episode(0, "pretrain", 2, schema, choice.start_engine(ovphysx))
    assert np.array_equal(batch[2].scene.motion, alone.scene.motion)
