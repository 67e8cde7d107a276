"""Sphinx's settings for the manual:  sphinx-build -W docs build/site"""

import inspect
from importlib import import_module
from typing import Any

import gpuentropy

project, release = "gpuentropy", gpuentropy.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
html_theme, html_show_copyright = "furo", False
myst_heading_anchors = 3
default_role = "code"  # docstrings write `name`, as Markdown does
autodoc_typehints = "none"
autodoc_default_options = {"exclude-members": "set_score_request,set_partial_fit_request"}
napoleon_use_param = napoleon_use_ivar = True


def _home(_: Any, module: str, name: str) -> str:
    """Where a published name is defined, which its `__module__` no longer says."""
    found = inspect.unwrap(getattr(import_module(module), name.partition(".")[0]))
    if inspect.isclass(found):
        found = next((x for x in vars(found).values() if inspect.isfunction(x)), found)
    return getattr(found, "__globals__", {}).get("__name__", module)


def setup(app: Any) -> None:
    app.connect("viewcode-follow-imported", _home)
