"""The signals that the targets are stated for: noise, and two public recordings."""

from functools import cache
from pathlib import Path

import numpy as np

from gpuentropy.benchmark.signals import choose_signal, from_recording

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"
RECORDINGS = ("bearing", "heartbeat")
ABSENT = None if FOLDER.is_dir() else "the recordings are not in ../shared/data"


@cache
def load_signal(name):
    if name == "bearing":  # the ten classes end to end, so that a batch has some of each
        return from_recording(np.load(FOLDER / "cwru_2hp.npz")["signals"].ravel(), name)
    if name == "heartbeat":
        return from_recording(np.loadtxt(FOLDER / "nsr040_rr_secs.txt"), name)
    return choose_signal(name)
