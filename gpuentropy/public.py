"""The names under which pickle stores the library's functions and classes."""

import sys


def publish(package: str) -> None:
    """Pickle a package's exports under its own name, so that its files are free to move."""
    module = sys.modules[package]
    for name in module.__all__:
        if callable(exported := getattr(module, name)):
            exported.__module__ = package


def open_older_pickles() -> None:
    """Models that were saved with 0.1.0 name the modules that then held these functions."""
    for name in ("gradients", "multiscale", "windows"):
        sys.modules[f"gpuentropy.measures.{name}"] = sys.modules["gpuentropy"]
