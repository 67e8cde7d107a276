"""Any likeness, summed over the pairs of any embedding's templates."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.arrays import Array, namespace
from ..core.series import Coarse
from ..core.tally import Tally
from ..loops.pairs import pair_totals, pairs_among, template_totals
from .embeddings import Embedding, Sides
from .likenesses import Likeness

PAIR_SECONDS = 2e-10  # for each place


def pair_seconds(length: int, scales: Sequence[int], places: int) -> float:
    return sum(1e-7 * length + PAIR_SECONDS * places * length**2 / 2 / scale for scale in scales)


@dataclass(frozen=True)
class ScoredPairs(Tally):
    """Its threshold is the likeness's tolerance."""

    embedding: Embedding
    likeness: Likeness
    relaxes = uses_loops = True
    threshold_count = 1

    @property
    def smooth(self) -> bool:  # type: ignore[override]
        return self.likeness.smooth

    @property
    def joint(self) -> bool:  # type: ignore[override]
        return self.embedding.joint

    @property
    def strict(self) -> bool:
        return getattr(self.likeness, "strict", False)

    @property
    def least_length(self) -> int:
        return self.embedding.least_length(longer=True)

    @property
    def copies(self) -> int:
        return 4 + 3 * self.embedding.places

    def seconds(self, length: int, scales: Sequence[int]) -> float:
        return pair_seconds(length, scales, self.embedding.places)

    def total(self, coarse: Coarse, sides: Sides) -> list[Array]:
        """The sum of the likenesses, and the number of pairs."""
        return [*coarse.run(pair_totals, self.likeness.pairing(coarse, sides)), pairs_among(*sides)]

    def by_template(
        self, coarse: Coarse, sides: Sides, *, at_both_lengths: bool = False
    ) -> list[Array]:
        pairing = self.likeness.pairing(coarse, sides, at_both_lengths=at_both_lengths)
        return [each.astype(coarse.points.dtype) for each in coarse.run(template_totals, pairing)]


@dataclass(frozen=True)
class AtTwoLengths(ScoredPairs):
    """The sum and the number of pairs for the shorter templates, and then for the longer."""

    takes_every: bool = False  # whether the shorter ones include those that cannot be extended
    width = 4

    def count(self, coarse: Coarse) -> Array:
        longer = self.embedding.extensions(coarse)
        if self.embedding.nests and self.likeness.nests and not self.takes_every:
            pairing = self.likeness.pairing(coarse, longer[0], at_both_lengths=True)
            (b, a), pairs = coarse.run(pair_totals, pairing), pairs_among(*longer[0])
            found = [b, pairs, a, pairs]
        else:
            shorter = self.embedding.sides(coarse, extendable=not self.takes_every)
            totals = zip(*(self.total(coarse, group) for group in longer), strict=True)
            found = [*self.total(coarse, shorter), *map(sum, totals)]
        return namespace(coarse.points).concatenate(found, axis=-1)


@dataclass(frozen=True)
class AtOneLength(ScoredPairs):
    """The pairs that are alike, and those that are not."""

    width = 2

    @property
    def least_length(self) -> int:
        return self.embedding.least_length(longer=False)

    def count(self, coarse: Coarse) -> Array:
        alike, pairs = self.total(coarse, self.embedding.sides(coarse))
        return namespace(alike).concatenate([alike, pairs - alike], axis=-1)
