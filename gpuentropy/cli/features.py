"""List the features, their options and the defaults.

examples:
  gpuentropy features
  gpuentropy features rcmse
"""

import argparse
import inspect
import textwrap

from ..features import defaults, named_features, parse_features

SPELLING = """\
Options follow the name:     --feature rcmse:m=3,r=0.15
Scales, counted or listed:   --feature rcmse:scales=10     --feature rcmse:scales=1+2+5..8
Any measure at many scales:  --feature permutation_entropy:scales=10
Weights:                     --feature wrcmse:weights.rms=2,weights.kurtosis=1
A label for the columns:     --feature wide=rcmse:r=0.3

Give r (a fraction of the standard deviation) or tolerance (in the signal's units); with
neither, r is 0.2. `gpuentropy features NAME` describes one feature."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="a feature to describe in full")


def run(arguments: argparse.Namespace) -> int:
    if arguments.name:
        (feature,) = parse_features(arguments.name)
        print(_entry(feature.name, _description(feature.name).partition("Examples\n")[0].strip()))
    else:
        for name in named_features():
            print(_entry(name, _description(name).partition("\n")[0]))
        print(SPELLING)
    return 0


def _description(name: str) -> str:
    return inspect.getdoc(named_features()[name].function) or ""


def _entry(name: str, description: str) -> str:
    usual = defaults(named_features()[name])
    options = " ".join(f"{option}={value}" for option, value in usual.items())
    listed = textwrap.fill(f"options: {options}", 94, subsequent_indent=" " * len("options: "))
    return f"{name}\n" + textwrap.indent(f"{description}\n{listed}\n", "    ")
