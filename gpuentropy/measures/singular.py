"""Measures of the singular values of a series' vectors."""

from typing import Any

from ..core.arrays import Array, namespace, quotient, ratio
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..counts.values import Value
from ..encodings.encoding import Encoding
from ..formulas.shares import Entropy
from ..loops.triangle import triangle


class MatrixRows(Encoding):
    least_m = 2


@measure(extends=Entropy)
def svd_entropy(m: int = 3, delay: int = 1, **options: Any) -> Recipe:
    """−Σ p log p over the shares of the K = m singular values of the matrix of vectors.

    The vectors are not centred, and the singular values are not squared.

    Source: Roberts, Penny and Rezek 1999.
    """
    rows = MatrixRows(m, delay)
    return Recipe(Value(_entropy, (rows, Entropy(**options)), least=rows.lags[-1] + 1))


@measure
def svd_fisher_information(m: int = 3, delay: int = 1) -> Recipe:
    """Σ (s[k + 1] − s[k])² / s[k], over the shares s of `svd_entropy` in falling order.

    Source: James and Lowe 2003.
    """
    rows = MatrixRows(m, delay)
    return Recipe(Value(_information, (rows,), least=rows.lags[-1] + 1))


def _entropy(coarse: Coarse, rows: MatrixRows, entropy: Entropy) -> Array:
    return entropy.of_counts(_singular_values(coarse, rows), rows.m)


def _information(coarse: Coarse, rows: MatrixRows) -> Array:
    values = _singular_values(coarse, rows)
    terms = quotient((values[..., 1:] - values[..., :-1]) ** 2, values[..., :-1])
    return ratio(terms.sum(axis=-1, keepdims=True), values.sum(axis=-1, keepdims=True))


def _singular_values(coarse: Coarse, rows: MatrixRows) -> Array:
    small = coarse.run(triangle, coarse.from_zero, rows.lags, rows.usable(coarse))
    return namespace(small).linalg.svd(small, compute_uv=False)
