"""The examples in the docstrings, the manual and the notebooks all run."""

import ast
import doctest
import importlib
import os
import re
import shlex
import subprocess
from itertools import product, takewhile
from pathlib import Path

import nbformat
import pytest
from conftest import NO_CUPY, PYTHON_WITH_CUPY
from nbclient import NotebookClient
from signals import noise
from test_cwru import FILES, save

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
PUBLIC_PACKAGES = ["gpuentropy", "gpuentropy.estimators", "gpuentropy.datasets"]
BLOCK = re.compile(r"(?:<!-- needs: (\w+) -->\n+)?^```(python|sh)\n(.*?)^```", re.S | re.M)


SOURCES = [
    p for p in sorted(ROOT.glob("gpuentropy/**/*.py")) if re.search(rb"\n *>>> ", p.read_bytes())
]
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


@pytest.mark.parametrize("path", SOURCES, ids=lambda p: f"{p.parent.name}/{p.name}")
def test_docstrings(path, tmp_path, monkeypatch):
    """From the source, because doctest would not find the names that are published elsewhere."""
    monkeypatch.chdir(tmp_path)
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    names, runner = vars(importlib.import_module(name)), doctest.DocTestRunner()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, DOCUMENTED) and (text := ast.get_docstring(node)):
            runner.run(doctest.DocTestParser().get_doctest(text, names, name, str(path), 0))
    assert runner.tries and not runner.failures


def script_of(page, available):
    """The page's Python, and its gpuentropy commands as Python, in order."""
    parts = []
    for needs, language, code in BLOCK.findall(page.read_text("utf-8")):
        if needs and needs not in available:
            continue
        if language == "python":
            parts.append(code)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("gpuentropy "):
                arguments = shlex.split(line, comments=True)[1:]
                parts.append(f"assert __import__('gpuentropy.cli').cli.main({arguments}) == 0")
    return "\n".join(parts)


def run(script, folder, **environment):
    environment = os.environ | {"MPLBACKEND": "Agg"} | environment
    command = [*PYTHON_WITH_CUPY, "-c", script]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [p for p in PAGES if script_of(p, {"gpu"})], ids=lambda p: p.name)
def test_pages(page, tmp_path):
    if page.name == "motor.md":  # stand-ins for the files that its reader is told to download
        for (label, numbers), load in product(FILES.items(), (0, 2)):
            variable = {f"X{numbers[load]:03}_DE_time": noise(10_000, seed=numbers[load])}
            save(tmp_path / f"bearings/{label}_{load}.mat", **variable)
        save(tmp_path / "new.mat", X_DE_time=noise(10_000))
    run(script_of(page, set() if NO_CUPY else {"gpu"}), tmp_path)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "needs: recordings" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_pages_with_recordings(page, tmp_path, shared_data):
    run(script_of(page, {"recordings"}), tmp_path, GPUENTROPY_DATA=str(shared_data))


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_lists_every_public_name():
    reference = "".join(
        (ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("api", "measures")
    )
    modules = map(importlib.import_module, PUBLIC_PACKAGES)
    names = [name for module in modules for name in module.__all__]
    assert [name for name in names if f"`{name}" not in reference] == []


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.name)
def test_notebooks(path, tmp_path, request, monkeypatch):
    notebook = nbformat.read(path, as_version=4)

    def pictures():
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return sum("image/png" in output.get("data", {}) for output in outputs)

    if "GPUENTROPY_DATA" in path.read_text("utf-8"):
        try:
            monkeypatch.setenv("GPUENTROPY_DATA", str(request.getfixturevalue("shared_data")))
        except pytest.skip.Exception:  # what comes before the recordings can still run
            notebook.cells = list(
                takewhile(lambda cell: "GPUENTROPY_DATA" not in cell.source, notebook.cells)
            )
            if not pictures():
                raise

    committed = pictures()
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert pictures() == committed > 0
