"""What `help` shows for a measure: its real keywords, and what each one means."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any

OPTIONS = {
    "x": "Series in an array of any shape. The result is in its library, without the time axis.",
    "y": "The other series. Its length may differ, and its batch broadcasts against that of x.",
    "m": "How many samples a template or a vector has.",
    "delay": "How far apart those samples are.",
    "r": "The tolerance as a fraction of each series' σ, by default 0.2. It may be an array that "
    "broadcasts against the batch.",
    "tolerance": "In place of r, the tolerance in the signal's units.",
    "strict": "Whether a difference must be below the tolerance, rather than at most that.",
    "weighted": "Whether a vector counts its variance rather than 1. A constant then gives NaN.",
    "reverse": "Whether to give Σ (p − 1/K)², the distance from even shares, not −Σ p log p.",
    "normalize": "Whether to divide by the largest possible value.",
    "base": "The base of the logarithm.",
    "renyi": "An order α from 0 to inf, for Rényi's log(Σ p^α) / (1 − α) in place of Shannon's.",
    "tsallis": "An order q, for Tsallis's (1 − Σ p^q) / (q − 1) in place of Shannon's entropy.",
    "classes": "Into how many classes of amplitude the samples are sorted.",
    "mapping": 'How: "ncdf" by the normal distribution function of (x − mean) / σ, "linear" in '
    'equal bins, "quantile" at the sorted samples\' even places, or "rank", which may part ties.',
    "bins": "How many equal bins there are.",
    "metric": 'A pair\'s distance: "chebyshev", its largest difference, or "euclidean".',
    "scales": "A count, meaning 1 to that count, or a sequence. The result gains an axis of them.",
    "offsets": '"equal" cuts every offset of scale s to (N − s + 1) // s points, and "full" leaves '
    "offset k its (N − k) // s.",
    "rescale": "Whether σ is each coarse series' own, rather than the original series'.",
    "nan_policy": 'For a series with NaN, an infinity or a masked value: "propagate" gives NaN, '
    '"omit" skips whatever touches a gap, and "raise" refuses it.',
    "axis": "The time axis or, for xarray, its name.",
}
INPUTS = {
    "channels": {
        "x": "(..., channel, time). The result is in its library, without those two axes.",
        "m": "How many samples each channel gives to a vector: one number, or one for each.",
        "delay": "How far apart those samples are, likewise.",
        "standardize": "Whether each channel first loses its mean and is divided by its σ.",
    },
    "image": {
        "x": "(..., row, column). The result is in its library, without those two axes.",
        "m": "The side of a patch, or its (rows, columns).",
        "delay": "How far apart its pixels are, on both axes.",
        "axis": "The axis of the columns. The rows' is the last of the others.",
    },
}


def signature_of(inputs: Iterable[str], keywords: Iterable[inspect.Parameter]) -> inspect.Signature:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    series = [inspect.Parameter(name, kind, annotation=Any) for name in inputs]
    return inspect.Signature([*series, *keywords], return_annotation=Any)


def documented(function: Callable, names: Iterable[str], meanings: Mapping[str, str]) -> str:
    """The function's docstring, with a section on these parameters before its example."""
    text, prompt, example = (inspect.getdoc(function) or "").partition("\n>>> ")
    lines = [text.rstrip(), "", "Parameters", "----------"]
    for name in names:
        meaning = meanings.get(name, "")
        lines += [
            name,
            *textwrap.wrap(meaning, 96, initial_indent="    ", subsequent_indent="    "),
        ]
    return "\n".join(lines) + (f"\n\nExamples\n--------{prompt}{example}" if prompt else "")
