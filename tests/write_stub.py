"""Writes gpuentropy/__init__.pyi, from which type checkers learn each measure's keywords.

They cannot work those out from the decorator. Run this after adding a measure or an option.
"""

import inspect
import re
import subprocess
from pathlib import Path

import gpuentropy as ge
from gpuentropy.core.measure import measure_of

STUB = Path(ge.__file__).with_suffix(".pyi")
HEAD = """\
# Written by tests/write_stub.py.
from collections.abc import Mapping, Sequence
from typing import Any

"""


def stub():
    imports, functions = [], []
    source = Path(ge.__file__).read_text("utf-8")
    for module, names in re.findall(r"^from (\S+) import (\([^)]*\)|.*)", source, re.M):
        for name in [name for name in re.findall(r"\w+", names) if name in ge.__all__]:
            if not (known := measure_of(function := getattr(ge, name))):
                imports.append(f"from {module} import {name} as {name}\n")
                continue
            signature = re.sub(r"collections\.abc\.|typing\.", "", str(inspect.signature(function)))
            unpacked = getattr(known.plan({}).fields, "unpacked", None)
            result = unpacked.__name__ if unpacked else "Any"
            functions.append(f"def {name}{signature.removesuffix('Any')}{result}: ...\n")
    return "".join([HEAD, *imports, "\n__version__: str\n\n", *functions])


if __name__ == "__main__":
    STUB.write_text(stub(), "utf-8")
    subprocess.run(["ruff", "format", STUB], check=True)
