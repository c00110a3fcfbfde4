"""The package's shape: its layers, its wheel, and a command line that starts at once."""

import ast
import re
import shutil
import subprocess
import sys
import zipfile
from functools import cache

import pytest
import yaml

from tests.conftest import ROOT

LAYERS = [
    "core",
    "data",
    "video",
    "physicsformer",
    "mechanics",
    "query",
    "adapter",
    "eval",
    "report",
    "physlang",
    "pipeline",
    "web",
    "cli",
]
NO_TORCH = ["core", "mechanics"]


def layer_of(module):
    name = [*module.split("."), ""][1]
    return LAYERS.index(name if name in LAYERS else "physicsformer")


@cache
def imports():
    return [
        (path, f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name, rank)
        for rank, folder in enumerate(LAYERS)
        for path in (ROOT / folder).rglob("*.py")
        if path != ROOT / "physicsformer" / "__init__.py"
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]


def test_a_folder_imports_only_from_those_above_it():
    assert len(imports()) > 100
    assert [
        (p, name) for p, name, rank in imports() if name.startswith("physicsformer.") and layer_of(name) > rank
    ] == []


def test_the_engine_and_all_that_it_stands_on_import_no_torch(tmp_path):
    """Neither in a function, nor by way of another module."""
    assert [(p, name) for p, name, rank in imports() if LAYERS[rank] in NO_TORCH and name.startswith("torch")] == []
    files = [path.relative_to(ROOT) for folder in NO_TORCH for path in (ROOT / folder).rglob("[!_]*.py")]
    modules = ", ".join(".".join(("physicsformer", *file.with_suffix("").parts)) for file in files)
    assert "physicsformer.mechanics.worlds.world_model" in modules
    check = f"import sys; sys.modules['torch'] = None; import {modules}"
    done = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr[-1500:]


def test_the_wheel_holds_every_source_file_under_one_name(tmp_path):
    shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__")
    )
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, tmp_path / "source"]
    subprocess.run(build, check=True, capture_output=True, cwd=tmp_path)
    packed = {name for name in zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist() if ".dist-info/" not in name}
    files = [path for folder in [*LAYERS, "checkpoints"] for path in (tmp_path / "source" / folder).rglob("*.*")]
    names = [path.relative_to(tmp_path / "source").as_posix().removeprefix("physicsformer/") for path in files]
    assert packed == {f"physicsformer/{name}" for name in names}
    assert "physicsformer/checkpoints/base/model.safetensors" in packed


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [("predict --help", "--out FILE"), ("align --adapter polled", "'pooled'"), ("benhc", "bench")],
)
def test_help_and_usage_errors_import_no_torch(tmp_path, arguments, printed):
    command = [sys.executable, "-X", "importtime", "-m", "physicsformer.cli", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert printed in done.stdout + done.stderr.rpartition("import time")[2]
    assert "typer" in done.stderr
    assert "torch" not in done.stderr


def test_the_docs_name_only_files_and_headings_that_exist():
    pages = [ROOT / "README.md", ROOT / "checkpoints" / "base" / "README.md", *(ROOT / "docs").glob("*.md")]
    sources = [path.as_posix() for folder in [*LAYERS, "tests"] for path in (ROOT / folder).rglob("*.py")]

    def has(target, heading):
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.M) if heading and target.exists() else []
        return target.exists() and heading in [
            "",
            *(re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles),
        ]

    for page in pages:
        text = page.read_text()
        links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text)
        assert [link for link in links if not has(page.parent / (link[0] or page.name), link[1])] == [], page
        named = re.findall(r"`(\w+/[\w/]+\.py)`", text)
        assert [name for name in named if not any(source.endswith(f"/{name}") for source in sources)] == [], page


def test_the_citation_names_this_version():
    assert (
        f"version = {yaml.safe_load((ROOT / 'CITATION.cff').read_text())['version']}\n"
        in (ROOT / "setup.cfg").read_text()
    )
