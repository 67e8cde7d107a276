"""How much is left to learn from the next pattern, once the last is known."""

import math
from collections.abc import Sequence
from typing import Any

from ..core.arrays import Array, namespace, ratio
from ..core.checks import flag, one_of, whole
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..core.vectors import all_present, at_lags
from ..counts.distinct import occurrences
from ..counts.patterns import Patterns, numbered
from ..counts.values import Value, counts_of
from ..encodings.classes import Classes
from ..encodings.encoding import Encoding, joint_histogram
from ..encodings.orders import Orders
from ..formulas.shares import WITHOUT_K, Entropy


@measure(extends=Entropy, fixes=WITHOUT_K)
def conditional_permutation_entropy(m: int = 3, delay: int = 1, **options: Any) -> Recipe:
    """`permutation_entropy` at m + 1, less that at m. It is also called sorting entropy.

    Source: Bandt and Pompe 2002.
    """
    shorter, longer = (orders := Orders(m, delay)), Orders(orders.m + 1, delay)
    return Recipe(
        Value(entropy_gained, (shorter, longer, Entropy(**options)), longer.lags[-1] + 1, "relaxed")
    )


def entropy_gained(coarse: Coarse, shorter: Encoding, longer: Encoding, entropy: Entropy) -> Array:
    before, after = (
        entropy.of_counts(counts_of(Patterns(each), coarse)) for each in (shorter, longer)
    )
    return after - before


@measure(options={"weights": 'Whether a pattern counts as often as it is a "source" or "target".'})
def ordinal_transition_entropy(
    m: int = 3, delay: int = 1, weights: str = "source", base: float = math.e
) -> Recipe:
    """The mean over the orders of the entropy of the order that starts one sample later.

    The two weightings differ only at the series' ends, and have the gradient of "source".

    Source: Unakafov and Keller 2014; McCullough et al. 2017.
    """
    orders, by_target = (
        Orders(m, delay),
        one_of("weights", weights, ("source", "target")) == "target",
    )
    options = (orders, by_target, Entropy(base=base))
    return Recipe(Value(_of_transitions, options, orders.lags[-1] + 2, "relaxed"))


def _of_transitions(coarse: Coarse, orders: Orders, by_target: bool, entropy: Entropy) -> Array:
    xp, usable = namespace(coarse.points), all_present(orders.usable(coarse), (0, 1))
    if coarse.temperature is not None:
        whole("m, for a gradient,", orders.m, most=5)
        shares = orders.soft_shares(coarse, coarse.edges.steepness(coarse.sigma))
        both = joint_histogram(at_lags(shares, (0, 1)), usable.astype(shares.dtype))
        return entropy.of_counts(both) - entropy.of_counts(
            (shares[..., :-1] * usable[..., None, :]).sum(-1)
        )
    bins = min(orders.size, coarse.points.shape[-1])
    source, target = at_lags(numbered(orders.digits(coarse), orders.radices, bins), (0, 1))
    leaving, together = _followed(coarse, source, target, (bins, bins), usable)
    surprises = xp.where(usable, xp.log(leaving / together), 0)
    if by_target:
        surprises = surprises * occurrences(coarse, source, usable, bins, among=target) / leaving
    return ratio(
        surprises.sum(axis=-1, keepdims=True),
        usable.sum(axis=-1, keepdims=True).astype(leaving.dtype),
    ) / math.log(entropy.base)


def _followed(
    coarse: Coarse, first: Array, then: Array, sizes: Sequence[int], usable: Array
) -> list[Array]:
    """For each transition, how many start as it does, and how many also go on so; at least 1."""
    bins = min(math.prod(sizes), max(first.shape[-1], 1024))
    counted = [(first, sizes[0]), (numbered([first, then], sizes, bins), bins)]
    return [
        namespace(first).maximum(occurrences(coarse, codes, usable, n), 1) for codes, n in counted
    ]


@measure(
    options={"normalize": "Whether to divide by log classes^(m + 1). The value may still pass 1."}
)
def symbolic_dynamic_entropy(
    m: int = 2,
    delay: int = 1,
    classes: int = 3,
    mapping: str = "quantile",
    normalize: bool = False,
    base: float = math.e,
) -> Recipe:
    """−Σ p log p − Σ p log(p q), where p is a word's share, and q that of a class that follows it.

    The second sum is over the pairs of a word and a class that occur. As in EntropyHub and
    NeuroKit2, the last (m − 1) delay transitions are left out.

    Source: Li et al. 2017.
    """
    words, chosen = Encoding(m, delay), Classes.checked(classes, mapping)
    unit = (
        (words.m + 1) * math.log(chosen.count)
        if flag("normalize", normalize)
        else math.log(Entropy(base=base).base)
    )
    return Recipe(
        Value(_of_words, (words, chosen, unit), (2 * words.m - 1) * words.delay + 1, None)
    )


def _of_words(coarse: Coarse, words: Encoding, classes: Classes, unit: float) -> Array:
    xp, symbols, (m, delay) = (
        namespace(coarse.points),
        classes.of(coarse).astype(int),
        (words.m, words.delay),
    )
    bins, usable = min(classes.count**m, symbols.shape[-1]), words.usable(coarse)
    codes = numbered(at_lags(symbols, words.lags), (classes.count,) * m, bins)
    alike = xp.maximum(occurrences(coarse, codes, usable, bins), 1)
    p = ratio(alike, usable.sum(axis=-1, keepdims=True).astype(alike.dtype))
    total = xp.where(usable, p * xp.log(p) / alike, 0 * p).sum(axis=-1, keepdims=True)

    goes_on = all_present(coarse.mask, range(0, 2 * m * delay, delay))
    count = goes_on.shape[-1]
    first, then, p = codes[..., :count], symbols[..., m * delay :][..., :count], p[..., :count]
    leaving, together = _followed(coarse, first, then, (bins, classes.count), goes_on)
    terms = xp.where(goes_on, p * xp.log(p * together / leaving) / together, 0)
    return -(total + terms.sum(axis=-1, keepdims=True)) / unit
