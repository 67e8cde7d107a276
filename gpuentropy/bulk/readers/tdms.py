"""National Instruments' TDMS files, scaled as they say."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...extras import require
from .contents import Entry
from .matrices import Sliced
from .options import ReadOptions
from .variables import Variable, variable_entries


def tdms_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    tdms = require("nptdms", extra="files")
    file = resources.enter_context(tdms.TdmsFile.open(resources.enter_context(path.open("rb"))))
    if file.file_status.incomplete_final_segment:
        raise ValueError("truncated: its last segment is incomplete")
    channels = (channel for group in file.groups() for channel in group.channels())
    return variable_entries(map(_variable, channels), None, "/")


def _variable(channel: Any) -> Variable:
    path, about = (channel.group_name, channel.name), channel.properties
    if not len(channel) or channel.dtype.kind == "O":
        return Variable(path, "text" if len(channel) else "empty")
    samples = Sliced((len(channel),), channel.dtype, lambda box: channel[box[0]])
    step = about.get("wf_increment", 0) if about.get("wf_xunit_string", "s") in ("s", "") else 0
    return Variable(
        path,
        samples,
        float(f"{1 / step:.12g}") if step > 0 else None,
        str(about.get("unit_string", "")),
    )
