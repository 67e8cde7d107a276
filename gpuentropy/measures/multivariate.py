"""Measures of several channels together."""

import math
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any

from ..core.arrays import Array, namespace
from ..core.checks import flag, one_of, whole
from ..core.measure import measure, recipe_of
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..core.tally import Tally
from ..core.thresholds import DEFAULT_R, pure_number, tolerance_from
from ..counts.embeddings import Joined
from ..counts.likenesses import Membership, Within, WithinAngle
from ..counts.patterns import MOST_SHARED_BINS
from ..counts.scored import AtTwoLengths
from ..counts.values import Value, patterns_among
from ..counts.views import encoded, in_sigmas_each
from ..encodings.classes import Classes, Words
from ..encodings.encoding import Encoding
from ..encodings.orders import Orders
from ..formulas.shares import Entropy, entropy_of_shares
from ..formulas.totals import LogRatioOfShares
from ..loops.pairs import Stretches
from .fuzzy import fuzzy_entropy
from .matching import Angles, cosine_similarity_entropy
from .permutation import permutation_entropy

MATCHING = {
    "r": "The tolerance, by default 0.2, once each channel has a mean of 0 and a σ of 1.",
    "tolerance": "In place of r, the tolerance in the channels' own units, which they then keep.",
    "templates": 'Whether B takes only the vectors that A does, "equal", or all, "full".',
    "extension": 'Whether vectors that lengthen different channels are "pooled" or "separate".',
}
MOST_SUBSETS = 2**14
SUBSETS_AT_ONCE = 16


@measure(takes="channels", options=MATCHING)
def multivariate_sample_entropy(
    m: Any = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: Any = 1,
    templates: str = "equal",
    extension: str = "pooled",
) -> Recipe:
    """ln(B / A), for the shares of pairs that match among the channels' vectors joined end to end.

    For A, each channel's part is lengthened in turn.

    Source: Ahmed and Mandic 2011.

    >>> import numpy as np, gpuentropy as ge
    >>> x = np.random.default_rng(0).normal(size=(8, 3, 500))
    >>> ge.multiscale(ge.multivariate_sample_entropy, x, scales=4, method="refined", r=0.5).shape
    (8, 4)
    """
    is_pooled = one_of("extension", extension, ("pooled", "separate")) == "pooled"
    takes_every = one_of("templates", templates, ("equal", "full")) == "full"
    vectors, thresholds = Joined(m, delay, is_pooled), tolerance_from(r, tolerance)
    if tolerance is not None:
        return Recipe(
            AtTwoLengths(vectors, Within(), takes_every),
            LogRatioOfShares(),
            thresholds,
            standardize=False,
        )
    in_sigmas = pure_number("r", DEFAULT_R if r is None else r)
    return Recipe(InSigmas(vectors, Within(), takes_every), LogRatioOfShares(), in_sigmas)


@dataclass(frozen=True)
class InSigmas(AtTwoLengths):
    def count(self, coarse: Coarse) -> Array:
        return super().count(in_sigmas_each(coarse))


@measure(takes="channels", extends=fuzzy_entropy, options=MATCHING)
def multivariate_fuzzy_entropy(
    m: Any = 2,
    r: Any = None,
    tolerance: Any = None,
    delay: Any = 1,
    templates: str = "equal",
    extension: str = "pooled",
    **options: Any,
) -> Recipe:
    """`multivariate_sample_entropy` with graded matches, once each joined vector has lost its mean.

    Source: Ahmed et al. 2017.
    """
    given = {"m": m, "r": r, "tolerance": tolerance, "delay": delay}
    recipe = recipe_of(
        multivariate_sample_entropy, **given, templates=templates, extension=extension
    )
    return recipe._replace(tally=replace(recipe.tally, likeness=Membership(**options)))


@dataclass(frozen=True)
class AnglesInSigmas(Angles):
    def count(self, coarse: Coarse) -> Array:
        return super().count(in_sigmas_each(coarse))


@measure(takes="channels", extends=cosine_similarity_entropy)
def multivariate_cosine_similarity_entropy(
    m: Any = 2,
    delay: Any = 1,
    tolerance: Any = 0.1,
    center: str | None = None,
    standardize: bool = True,
    **options: Any,
) -> Recipe:
    """`cosine_similarity_entropy` of the channels' vectors joined end to end.

    Source: Xiao, Chanwimalueang and Mandic 2022.
    """
    kind = AnglesInSigmas if flag("standardize", standardize) else Angles
    tally, limit = (
        kind(Joined(m, delay), WithinAngle(), center),
        pure_number("tolerance", tolerance),
    )
    return Recipe(tally, entropy_of_shares(2, **options), limit, standardize=bool(standardize))


@measure(
    takes="channels",
    extends=Entropy,
    options={
        "patterns": '"pooled" adds up the channels\' histograms, so K = m!. "joint" takes the '
        "order of all their vectors joined end to end."
    },
)
def multivariate_permutation_entropy(
    m: Any = 3, delay: Any = 1, patterns: str = "pooled", standardize: bool = True, **options: Any
) -> Recipe:
    """−Σ p log p over the orders of the samples in all the channels' vectors.

    Source: Morabito et al. 2012.
    """
    if one_of("patterns", patterns, ("pooled", "joint")) == "pooled":
        recipe = recipe_of(permutation_entropy, m=m, delay=delay, **options)
    else:
        recipe = _of_whole_vectors(Joined(m, delay), Orders(2, 1), Entropy(**options), standardize)
    return recipe._replace(standardize=flag("standardize", standardize))


@measure(
    takes="channels",
    extends=Entropy,
    options={
        "patterns": 'With "subsets", every choice of m places in the joined vector, kept in order, '
        'is a word, so K = classes^m. With "joint", the whole vector is.'
    },
)
def multivariate_dispersion_entropy(
    m: Any = 2,
    delay: Any = 1,
    classes: int = 6,
    mapping: str = "ncdf",
    patterns: str = "subsets",
    **options: Any,
) -> Recipe:
    """−Σ p log p over words of the channels' vectors joined end to end. Each has its own classes.

    Source: Azami, Fernández and Escudero 2019.
    """
    vectors = Joined(m, delay)
    words = Words(max(vectors.m), 1, Classes.checked(classes, mapping), are_given=True)
    if one_of("patterns", patterns, ("subsets", "joint")) == "joint":
        return _of_whole_vectors(vectors, words, Entropy(**options), False)
    whole("classes^m", words.size, most=MOST_SHARED_BINS)
    return Recipe(Subsets(vectors, words), entropy_of_shares(words.size, **options))


@dataclass(frozen=True)
class Subsets(Tally):
    vectors: Joined
    words: Words
    joint = relaxes = uses_loops = True
    copies = 4 * SUBSETS_AT_ONCE

    @property
    def width(self) -> int:
        return self.words.size

    @property
    def least_length(self) -> int:
        return self.vectors.least_length(longer=False) - 1

    def count(self, coarse: Coarse) -> Array:
        xp, ((places, usable), _) = (
            namespace(coarse.points),
            self.vectors.sides(encoded(coarse, self.words)),
        )
        whole("the number of subsets", math.comb(len(places), self.words.m), most=MOST_SUBSETS)
        subsets, counts = combinations(places, self.words.m), 0
        while some := list(islice(subsets, SUBSETS_AT_ONCE)):
            joined = [xp.concatenate(alike, axis=-1) for alike in zip(*some, strict=True)]
            vectors = Stretches(joined, xp.concatenate([usable] * len(some), axis=-1))
            counts = counts + patterns_among(coarse, vectors, self.words, dense=True)
        return counts


def _of_whole_vectors(
    vectors: Joined, encoding: Encoding, entropy: Entropy, standardize: bool
) -> Recipe:
    least = vectors.least_length(longer=False) - 1
    return Recipe(
        Value(
            _joint_entropy,
            (vectors, encoding, entropy, standardize),
            least,
            "relaxed",
            is_joint=True,
        )
    )


def _joint_entropy(
    coarse: Coarse, joined: Joined, encoding: Encoding, entropy: Entropy, standardize: bool
) -> Array:
    if standardize:  # in the units of the σ that orders are blurred by
        coarse = replace(coarse, points=coarse.standard * coarse.sigma.max(axis=2, keepdims=True))
    vectors, _ = joined.sides(encoded(coarse, encoding))
    patterns = replace(encoding, m=len(vectors.places)).size
    return entropy.of_counts(patterns_among(coarse, vectors, encoding), patterns)
