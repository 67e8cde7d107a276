"""The JSON file that holds a monitor. docs/monitoring.md describes it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from .. import __version__
from .normal import NormalState

FORMAT = 1
OPTIONS = ("features", "window", "hop", "fs", "ignore_gain", "memory")


class SavedMonitor(NamedTuple):
    options: dict[str, Any]
    columns: list[str]
    channels: list[tuple[str, float, float, NormalState]]  # name, stuck run, threshold, state

    def write(self, path: Path) -> None:
        channels = [
            {"name": name, "stuck_run": stuck, "threshold": threshold, **asdict(normal)}
            for name, stuck, threshold, normal in self.channels
        ]
        content = {"format": FORMAT, "version": __version__, **self._asdict(), "channels": channels}
        path.write_text(json.dumps(content, default=_plain) + "\n", "utf-8")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = json.loads(path.read_bytes())
            if content["format"] != FORMAT:
                raise ValueError(f"its format is {content['format']}, and this version's {FORMAT}")
            options = {name: content["options"][name] for name in OPTIONS}
            channels = [_channel(each, len(content["columns"])) for each in content["channels"]]
            if not channels:
                raise ValueError("it has no channel")
            return cls(options, content["columns"], channels)
        except (ValueError, TypeError, KeyError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{path} cannot be read as a saved monitor: {cause}") from None


def _channel(entry: dict[str, Any], width: int) -> tuple[str, float, float, NormalState]:
    normal = NormalState(*(np.array(entry[each.name], float) for each in fields(NormalState)))
    stuck, threshold = float(entry["stuck_run"]), float(entry["threshold"])
    arrays = list(vars(normal).values())
    is_whole = [each.shape for each in arrays] == [(width,)] * 3 + [(width, width)]
    if not (
        is_whole and all(np.isfinite(each).all() for each in arrays) and 0 < threshold < np.inf
    ):
        raise ValueError(f"the numbers of channel {entry['name']!r} are damaged")
    return str(entry["name"]), stuck, threshold, normal


def _plain(value: Any) -> Any:
    if callable(value):
        raise TypeError(
            "JSON cannot hold a function as a feature; give features by name, or pickle the monitor"
        )
    return dict(value) if isinstance(value, Mapping) else np.asarray(value).tolist()
