"""List the features, or describe one with its options and their defaults.

examples:
  gpuentropy features
  gpuentropy features rcmse
"""

import argparse
import inspect
import textwrap
from collections.abc import Mapping
from typing import Any

from ..core.measure import Measure
from ..features import MULTISCALE, channel_features, defaults, named_features, parse_features

WIDTH = 94
HEADINGS = {
    "series": "Of one channel",
    "pair": "Of two channels: every pair, or those given with --pair",
    "channels": "Of all the chosen channels together",
}
# Many features have these, so the list names them once.
SHARED = ("reverse", "normalize", "base", "renyi", "tsallis", "nan_policy")

SPELLING = """\
Options follow the name:     --feature rcmse:m=3,r=0.15
Scales, counted or listed:   --feature rcmse:scales=10     --feature rcmse:scales=1+2+5..8
Any measure at many scales:  --feature permutation_entropy:scales=10,coarse=butterworth
A hierarchy of bands:        --feature sample_entropy:levels=3
A list of numbers:           --feature spectral_entropy:band=0.1+0.5
Weights:                     --feature wrcmse:weights.rms=2,weights.kurtosis=1
A label for the columns:     --feature wide=rcmse:r=0.3

Give r (a fraction of the standard deviation) or tolerance (in the signal's units); with
neither, r is 0.2. Most entropies of a histogram also take reverse, normalize, base, renyi and
tsallis. `gpuentropy features NAME` describes one feature, with all its options."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="a feature to describe in full")


def run(arguments: argparse.Namespace) -> int:
    if arguments.name:
        (feature,) = parse_features(arguments.name, of_channels=True)
        known = feature.function.measure
        print(_entry(known, _description(known).partition("Examples\n")[0], defaults(known)))
        return 0
    everything = sorted((named_features() | channel_features()).items())
    for takes, heading in HEADINGS.items():
        if entries := [_brief_entry(known) for _, known in everything if known.takes == takes]:
            print(heading, "-" * len(heading), *entries, "", sep="\n")
    print(SPELLING)
    return 0


def _description(known: Measure) -> str:
    return inspect.getdoc(known.function) or ""


def _brief_entry(known: Measure) -> str:
    shared = {*SHARED, *(MULTISCALE if known.takes_scales else ())}
    own = {name: value for name, value in defaults(known).items() if name not in shared}
    return _entry(known, _description(known).partition("\n")[0], own)


def _entry(known: Measure, description: str, options: Mapping[str, Any]) -> str:
    text = " ".join(f"{name}={_spelled(value)}" for name, value in options.items())
    listed = textwrap.wrap(text, WIDTH, initial_indent="options: ", subsequent_indent=" " * 9)
    return f"{known.name}\n" + textwrap.indent("\n".join([description.strip(), *listed]), "    ")


def _spelled(value: Any) -> str:
    return "+".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
