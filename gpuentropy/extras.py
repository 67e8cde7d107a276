"""Optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import an optional module, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {module}, which is not installed; "
            f'in the gpuentropy folder, run: pip install ".[{extra}]"',
            name=module,
        ) from error
