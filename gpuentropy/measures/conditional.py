"""How the entropy of words grows with their length."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..core.arrays import Array, ratio
from ..core.checks import flag, whole
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..counts.patterns import Patterns
from ..counts.values import Value, counts_of, fitted_slope
from ..counts.views import encoded
from ..encodings.arithmetic import between
from ..encodings.classes import Classes, Words
from ..formulas.shares import WITHOUT_K, Entropy

CONDITIONAL_OPTIONS = {
    "corrected": "Whether to add f H(1), without which the value falls to 0 as m grows.",
    "normalize": "Whether to divide by H(1).",
}


@measure(extends=Entropy, fixes=WITHOUT_K, options=CONDITIONAL_OPTIONS)
def conditional_entropy(
    m: int = 2,
    delay: int = 1,
    classes: int = 6,
    corrected: bool = True,
    normalize: bool = False,
    **options: Any,
) -> Recipe:
    """H(m) − H(m − 1) + f H(1), where H(k) is the entropy of words of k samples in equal bins.

    f is the share of the vectors whose word occurs once. Porta takes the least value over m.

    Source: Porta et al. 1998.
    """
    words = Words(whole("m", m, least=2), delay, Classes.checked(classes, "linear"), are_given=True)
    chosen = (words, flag("corrected", corrected), flag("normalize", normalize), Entropy(**options))
    return Recipe(Value(_conditional, chosen, words.lags[-1] + 1, "relaxed"))


def _conditional(coarse: Coarse, words: Words, *options: Any) -> Array:
    counts = _of_lengths(coarse, words, {1, words.m - 1, words.m})
    return given_the_past(counts[words.m], counts[words.m - 1], counts[1], *options)


def given_the_past(
    whole_words: Array,
    pasts: Array,
    singles: Array,
    corrected: bool,
    normalize: bool,
    entropy: Entropy,
) -> Array:
    """From the three histograms."""
    value, one = (
        entropy.of_counts(whole_words) - entropy.of_counts(pasts),
        entropy.of_counts(singles),
    )
    if corrected:
        once = between(whole_words, 1).sum(axis=-1, keepdims=True)
        value = value + one * ratio(once, whole_words.sum(axis=-1, keepdims=True))
    return ratio(value, one) if normalize else value


@measure(extends=Entropy, fixes=WITHOUT_K, options={"m": "The length of the longest words."})
def block_entropy_rate(m: int = 10, **options: Any) -> Recipe:
    """The least-squares slope of the entropy of words of k symbols against k, from 1 to m.

    A sample's symbol says whether it is above the mean.

    Source: Crutchfield and Feldman 2003.
    """
    words = Words(whole("m", m, least=2), 1, Classes(2, "mean"), are_given=True)
    return Recipe(Value(_rate, (words, Entropy(**options)), words.m, "relaxed"))


def _rate(coarse: Coarse, words: Words, entropy: Entropy) -> Array:
    counts = _of_lengths(coarse, words, range(1, words.m + 1))
    return fitted_slope(list(counts), [entropy.of_counts(each) for each in counts.values()])


def _of_lengths(coarse: Coarse, words: Words, lengths: Iterable[int]) -> dict[int, Array]:
    symbols = encoded(coarse, words)
    return {k: counts_of(Patterns(replace(words, m=k)), symbols) for k in lengths}
