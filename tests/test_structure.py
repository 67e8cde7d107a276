"""What a newcomer may rely on: the direction of imports, and what each public name shows."""

import ast
import importlib
import inspect
import pickle
from collections import Counter
from functools import partial
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest
import write_stub

import gpuentropy as ge
from gpuentropy.core.measure import MEASURES

PACKAGE = Path(ge.__file__).parent
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
}
BUILT_IN = [name for name, known in MEASURES.items() if known.is_built_in]
# Each folder may import only from those in the rows above it.
LAYERS = [
    {"core"},
    {"loops"},
    {"coarse", "encodings", "formulas"},
    {"counts"},
    {"kernels", "measures"},
    {"backends"},
    {"executors"},
    {"bulk", "datasets"},
    {"benchmark", "estimators", "monitor"},
    {"cli"},
]


def imported_by(module):
    """The package's modules that it names, inside functions too."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            for alias in node.names:
                guesses = [f"{base}.{alias.name}", base]
                found = (g + end for g in guesses for end in ("", ".__init__"))
                if alias.name != "__version__":
                    yield next(name for name in found if name in TREES)


def test_no_import_goes_round_in_a_circle():
    TopologicalSorter({module: set(imported_by(module)) for module in TREES}).prepare()


def test_imports_point_one_way():
    height = {folder: k for k, layer in enumerate(LAYERS) for folder in layer}
    assert set(height) == {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    pairs = {(a.split(".")[1], b.split(".")[1]) for a in TREES for b in imported_by(a)}
    folders = [(a, b) for a, b in pairs if a != b and a in height and b in height]
    assert [(a, b) for a, b in folders if height[a] <= height[b]] == []


def test_no_two_classes_share_a_name():
    classes = [
        node for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    ]
    names = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_measures_folder_holds_the_measures_and_nothing_else():
    homes = {MEASURES[name].make_recipe.__module__ for name in BUILT_IN}
    assert homes == {m for m in TREES if m.startswith("gpuentropy.measures.") and "__" not in m}
    assert set(BUILT_IN) <= set(ge.__all__)


@pytest.mark.parametrize("name", BUILT_IN)
def test_help_shows_every_keyword_and_the_source(name):
    function = getattr(ge, name)
    parameters, text = inspect.signature(function).parameters.values(), function.__doc__
    assert {p.kind for p in parameters} == {
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        inspect.Parameter.KEYWORD_ONLY,
    }
    assert [p.name for p in parameters if f"\n{p.name}\n    " not in text] == []
    assert "\nSource: " in text


def test_type_checkers_see_the_same_keywords():
    stored, fresh = map(ast.parse, (write_stub.STUB.read_text("utf-8"), write_stub.stub()))
    assert ast.dump(stored) == ast.dump(fresh), "run python tests/write_stub.py"
    assert "r" in inspect.signature(ge.rcmse).parameters


@pytest.mark.parametrize("package", ["", ".estimators", ".datasets", ".benchmark", ".monitor"])
def test_pickles_hold_public_names(package):
    module = importlib.import_module(f"gpuentropy{package}")
    for name in module.__all__:
        if callable(exported := getattr(module, name)):
            assert pickle.dumps(exported, 0).startswith(f"c{module.__name__}\n{name}\n".encode())


OLD_HOMES = {
    "bulk.api": "extract",
    "measures.approximate": "approximate_entropy",
    "measures.cross": "cross_match_counts cross_sample_entropy",
    "measures.dispersion": "dispersion_entropy",
    "measures.fuzzy": "fuzzy_entropy",
    "measures.gradients": "differentiable",
    "measures.multiscale": "multiscale",
    "measures.permutation": "permutation_entropy",
    "measures.sample": "MatchCounts cmse match_counts mse rcmse sample_entropy",
    "measures.slope": "cmwrsle slope_counts slope_entropy",
    "measures.statistics": "multiscale_statistics",
    "measures.weighted": "wmse wrcmse",
    "measures.windows": "coarse_grain sliding_windows",
}


@pytest.mark.parametrize("home", OLD_HOMES)
def test_functions_in_older_pickles_load(home):
    """A saved model may hold any of them, as a StallWarning's feature or in a pipeline."""
    for name in OLD_HOMES[home].split():
        assert pickle.loads(f"cgpuentropy.{home}\n{name}\n.".encode()) is getattr(ge, name)


@pytest.mark.gpu
def test_a_differentiable_measure_pickles():
    measure = pickle.loads(pickle.dumps(ge.differentiable(partial(ge.sample_entropy, m=1))))
    assert measure([1.0, 2, 1, 2, 1]) == 0
