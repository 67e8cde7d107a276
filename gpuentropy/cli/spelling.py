"""Features and lengths as the command line spells them: [LABEL=]NAME[:OPTION=VALUE,...], 0.5s."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from ..core.measure import MEASURES
from ..features import defaults

WORDS = {"true": True, "false": False, "none": None}
SCALES = re.compile(r"\d+(\.\.\d+)?(\+\d+(\.\.\d+)?)*")
MOST_SCALES = 10**6
LIST_MARK = re.compile(r"(?<=[\d.])\+")  # and not the sign in 1e+3


def add_feature_argument(add: Callable, default: str | None = None) -> None:
    add(
        "-f",
        "--feature",
        dest="features",
        action="append",
        required=default is None,
        metavar="FEATURE",
        help="[LABEL=]NAME[:OPTION=VALUE,...]; repeat for more"
        + (f" (default: {default})" if default else ""),
    )


def parse_length(text: str) -> int | str:
    """Samples, or a duration, which is checked later."""
    return int(text) if text.removeprefix("-").isdecimal() else text


def parse_rates(spellings: Sequence[str]) -> float | dict[str, float] | None:
    """The `fs` argument of `extract`. A bare rate is for the files that no glob fits.

    >>> parse_rates(["12000"]), parse_rates(["12000", "normal*=48e3"])
    (12000.0, {'normal*': 48000.0, '*': 12000.0})
    """
    rates = {}
    for spelling in spellings:
        glob, _, rate = spelling.rpartition("=")
        try:
            rates[glob] = float(rate)
        except ValueError:
            raise ValueError(f"--fs must be HZ or GLOB=HZ, not {spelling!r}") from None
    others = rates.pop("", None)
    return rates | ({} if others is None else {"*": others}) if rates else others


def parse_spelled(spellings: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The `features` argument of `extract`.

    >>> parse_spelled(["wide=wrcmse:r=0.3,scales=1+4..6,weights.rms=2"])
    {'wide': {'feature': 'wrcmse', 'r': 0.3, 'scales': [1, 4, 5, 6], 'weights': {'rms': 2}}}
    >>> parse_spelled(["spectral_entropy:band=0.1+0.5"])["spectral_entropy"]["band"]
    [0.1, 0.5]
    """
    features: dict[str, dict[str, Any]] = {}
    for spelling in spellings:
        head, _, tail = spelling.partition(":")
        label, _, name = (part.strip() for part in head.rpartition("="))
        if (label or name) in features:
            raise ValueError(
                f"two features are called {label or name!r}; label one, as in other={name}:m=3"
            )
        options = features[label or name] = {"feature": name}
        for setting in filter(str.strip, tail.split(",")):
            _set(options, setting, spelling)
    return features


def _set(options: dict[str, Any], setting: str, spelling: str) -> None:
    option, _, text = (part.strip() for part in setting.partition("="))
    if not text:
        raise ValueError(
            f"{setting!r} in {spelling!r} is not OPTION=VALUE; commas separate options, "
            "as in rcmse:r=0.15,scales=1+2+5"
        )
    if option == "weights" and not _names_its_weighting(options["feature"]):
        raise ValueError(f"give each weight in {spelling!r} by name, as in weights.rms=1")
    if option.startswith("weights."):
        options, option = options.setdefault("weights", {}), option.removeprefix("weights.")
        if not isinstance(options, dict):
            raise ValueError(f"weights is given twice in {spelling!r}")
    if option in options:
        raise ValueError(f"{option} is given twice in {spelling!r}")
    options[option] = _scales(text) if option == "scales" else _value(text)


def _names_its_weighting(feature: str) -> bool:
    """Whether its `weights` is a word, and not a number for each of several names."""
    known = MEASURES.get(feature)
    return known is not None and isinstance(defaults(known).get("weights"), str)


def _scales(text: str) -> Any:
    if text.isdecimal() or text.lower() == "none":
        return _value(text)
    runs = []
    if SCALES.fullmatch(text):
        ends = (part.split("..") for part in text.split("+"))
        runs = [range(int(pair[0]), int(pair[-1]) + 1) for pair in ends]
    if not runs or not all(runs) or sum(run.stop - run.start for run in runs) > MOST_SCALES:
        raise ValueError(f"scales must be a count, or a list such as 1+2+5..8, not {text!r}")
    return [scale for run in runs for scale in run]


def _value(text: str) -> Any:
    if len(parts := LIST_MARK.split(text)) > 1:
        return list(map(_value, parts))
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return WORDS.get(text.lower(), text)
