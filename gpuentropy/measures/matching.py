"""Sample entropy's kin, which match templates in other ways."""

from dataclasses import dataclass, replace
from typing import Any

from ..core.arrays import Array, logarithm, namespace
from ..core.checks import one_of, whole
from ..core.measure import measure, recipe_of
from ..core.recipe import Combined, Recipe
from ..core.series import Coarse
from ..core.tally import Tally
from ..core.thresholds import pure_number, tolerance_from
from ..counts.embeddings import Embedding, Sides
from ..counts.likenesses import WithinAngle, WithinBall, WithinRange
from ..counts.scored import AtOneLength, AtTwoLengths, ScoredPairs
from ..counts.values import mean_of
from ..encodings.classes import middle_of
from ..formulas.shares import entropy_of_shares
from ..formulas.totals import LogRatioOfShares
from .sample import sample_entropy


@measure(extends=sample_entropy)
def quadratic_sample_entropy(**options: Any) -> Combined:
    """`sample_entropy` plus ln(2 tolerance), which makes it depend little on the tolerance.

    A gain of g adds ln g.

    Source: Lake 2006.
    """
    entropy = recipe_of(sample_entropy, **options)
    return Combined(_added, (entropy, Recipe(LogWidths(), _mean, entropy.thresholds)))


@dataclass(frozen=True)
class LogWidths(Tally):
    """ln(2 tolerance), and 1 to count the series by."""

    smooth, uses_loops, width = True, True, 2

    def count(self, coarse: Coarse) -> Array:
        xp = namespace(coarse.points)
        width = logarithm(2 * coarse.thresholds) + xp.log(coarse.unit)
        return xp.concatenate([width, xp.ones_like(width)], axis=-1) + 0 * coarse.points[..., :1]


def _mean(counts: Array) -> Array:
    return counts[:, 0] / counts[:, 1]


def _added(entropy: Array, width: Array) -> Array:
    return entropy + width


@measure
def k2_entropy(m: int = 2, r: Any = None, tolerance: Any = None, delay: int = 1) -> Recipe:
    """ln(C(m) / C(m + 1)) / delay, where C is the share of all pairs of vectors that are close.

    They are close if their Euclidean distance is below the tolerance.

    Source: Grassberger and Procaccia 1983.
    """
    tally = AtTwoLengths(Embedding(m, delay), WithinBall(strict=True), takes_every=True)
    return Recipe(tally, LogRatioOfShares(tally.embedding.delay), tolerance_from(r, tolerance))


@measure(
    options={
        "tolerance": "The largest distance that matches, from 0 to 1. It has no unit.",
        "form": 'Whose formula: "sample" or "approximate" entropy\'s, which is not finite if a '
        "template matches no other.",
    }
)
def range_entropy(m: int = 2, tolerance: Any = 0.2, delay: int = 1, form: str = "sample") -> Recipe:
    """`sample_entropy` with the distance (max − min) / (max + min) of the absolute differences.

    Equal templates do not match.

    Source: Omidvarnia et al. 2018.
    """
    vectors, limit = Embedding(whole("m", m, least=2), delay), pure_number("tolerance", tolerance)
    if one_of("form", form, ("sample", "approximate")) == "sample":
        return Recipe(AtTwoLengths(vectors, WithinRange()), LogRatioOfShares(), limit)
    return Recipe(LogShares(vectors, WithinRange()), None, limit)


@dataclass(frozen=True)
class LogShares(ScoredPairs):
    """Φ(m) − Φ(m + 1), where Φ is the mean log share of the partners that match each template."""

    skips_unmatched: bool = False  # whether a template that matches none adds 0, not −inf
    additive = False

    def count(self, coarse: Coarse) -> Array:
        shorter, longer = (self.embedding.sides(coarse, longer=each) for each in (False, True))
        return self._phi(coarse, shorter) - self._phi(coarse, longer)

    def _phi(self, coarse: Coarse, sides: Sides) -> Array:
        xp, (matches,) = namespace(coarse.points), self.by_template(coarse, sides)
        partners = xp.maximum((sides[1] or sides[0]).number, 1)
        if self.skips_unmatched:
            return mean_of(
                xp.minimum(matches, 1) * xp.log(xp.maximum(matches, 1) / partners), sides[0].usable
            )
        return mean_of(logarithm(matches / partners), sides[0].usable)


@measure(
    extends=entropy_of_shares,
    options={
        "tolerance": "The largest angle that matches, as a fraction of π.",
        "center": 'None, or "median" or "mean" to take that off the series first.',
    },
)
def cosine_similarity_entropy(
    m: int = 2, delay: int = 1, tolerance: Any = 0.1, center: str | None = None, **options: Any
) -> Recipe:
    """−Σ p log p over K = 2 shares: the pairs of vectors that point alike, and the others.

    A zero vector matches nothing.

    Source: Chanwimalueang and Mandic 2017.
    """
    tally = Angles(Embedding(m, delay), WithinAngle(), center)
    return Recipe(tally, entropy_of_shares(2, **options), pure_number("tolerance", tolerance))


@dataclass(frozen=True)
class Angles(AtOneLength):
    center: str | None = None

    def __post_init__(self) -> None:
        if self.center is not None:
            one_of("center, unless None,", self.center, ("median", "mean"))

    def count(self, coarse: Coarse) -> Array:
        points = coarse.points - middle_of(coarse, self.center) if self.center else coarse.from_zero
        return super().count(replace(coarse, points=points))
