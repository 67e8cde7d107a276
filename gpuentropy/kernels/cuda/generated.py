"""Device functions whose lines are written by a program."""

import hashlib
import linecache
from collections.abc import Iterable, Mapping
from typing import Any

import cupy as cp

from .launch import device_rawkernel

FUNCTIONS = ("absolute", "minimum", "maximum", "sqrt", "floor", "exp", "log", "arctan2")


def device_function(parameters: str, body: Iterable[str], names: Mapping[str, Any]) -> Any:
    """The body may use these names, and the functions that a program may."""
    text = f"def generated({parameters}):\n" + "".join(f"    {line}\n" for line in body)
    # The transpiler reads a function's source, which it looks for here.
    file = f"<generated {hashlib.sha256(text.encode()).hexdigest()[:16]}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    scope = {"__name__": __name__, **{each: getattr(cp, each) for each in FUNCTIONS}, **names}
    exec(compile(text, file, "exec"), scope)
    return device_rawkernel(scope["generated"])
