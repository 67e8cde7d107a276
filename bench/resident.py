"""The memory that Linux has given this process, whichever library asked for it."""

import re
from pathlib import Path


def _megabytes(field):
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+) kB", status)[1]) * 1024 / 1e6


def extra_megabytes(call):
    """The call's answer, and how far its peak rose above what the process held before."""
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = _megabytes("VmRSS")
    answer = call()
    return answer, _megabytes("VmHWM") - before
