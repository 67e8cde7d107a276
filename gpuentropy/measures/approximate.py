"""Approximate entropy, and its corrected form."""

from dataclasses import dataclass
from typing import Any

from ..core.arrays import Array, namespace
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..core.thresholds import tolerance_from
from ..counts.embeddings import Embedding
from ..counts.likenesses import Within
from ..counts.scored import ScoredPairs
from ..counts.templates import Neighbours
from ..counts.values import mean_of
from ..formulas.totals import difference


@measure
def approximate_entropy(m: int = 2, r: Any = None, tolerance: Any = None, delay: int = 1) -> Recipe:
    """Φ(m) − Φ(m + 1), where Φ is the mean log share of the templates that match each one.

    A template matches itself, so the value is always defined, but it is biased on short series and
    can be slightly negative.

    Source: Pincus 1991.

    >>> import gpuentropy as ge
    >>> print(ge.approximate_entropy([85, 80, 89] * 17, tolerance=3).round(6))
    -1.1e-05
    """
    return Recipe(Neighbours(m, delay), difference, tolerance_from(r, tolerance))


@measure
def corrected_approximate_entropy(
    m: int = 2, r: Any = None, tolerance: Any = None, delay: int = 1
) -> Recipe:
    """The mean of ln(b / a) over the n templates, which have b matches at length m and a at m + 1.

    A template matches itself. If it matches no other at length m + 1, it counts ln n.

    Source: Porta et al. 2007.
    """
    return Recipe(Surprises(Embedding(m, delay), Within()), None, tolerance_from(r, tolerance))


@dataclass(frozen=True)
class Surprises(ScoredPairs):
    additive = False

    def count(self, coarse: Coarse) -> Array:
        xp, sides = namespace(coarse.points), self.embedding.sides(coarse, longer=True)
        b, a = (
            xp.maximum(each, 1) for each in self.by_template(coarse, sides, at_both_lengths=True)
        )
        is_alone = xp.maximum(2 - a, 0)
        surprises = is_alone * xp.log(xp.maximum(sides[0].number, 1)) + (1 - is_alone) * xp.log(
            b / a
        )
        return mean_of(surprises, sides[0].usable)
