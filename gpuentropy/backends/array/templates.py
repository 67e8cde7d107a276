"""Matches and similarities between templates."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from ..arrays import Array, magnitude, namespace, ratio
from ..tallies import CrossMatches, Matches, Neighbours, Similarities, Templates, WeightedMatches
from .coarse import Coarse, deviations, lagged, variances, whole
from .diagonals import Side, sum_over_all, sum_over_later

Closeness = Callable[[Array, Array], Array]  # (differences, tolerance) -> how well samples match


def count_matches(tally: Templates, coarse: Coarse, closeness: Closeness | None = None) -> Array:
    xp, m, delay = namespace(coarse.points), tally.m, tally.delay
    closeness = closeness or partial(_within, strict=getattr(tally, "strict", False))
    # Only Neighbours takes the last templates of m samples, which cannot be extended.
    extra = delay if isinstance(tally, Neighbours) else 0

    def scores(differences: Array) -> list[Array]:
        close = closeness(differences, coarse.thresholds[..., None])
        count = close.shape[-1] - tally.span
        both = operator.and_ if close.dtype == bool else operator.mul
        shorter = reduce(both, lagged(close, m, delay, count + extra))
        return [shorter, both(shorter[..., :count], close[..., tally.span :])]

    def side(part: slice = slice(None)) -> Side:
        present = coarse.present[..., part]
        longer = whole(present, m + 1, delay)
        shorter = whole(present, m, delay) if extra else longer
        return Side(coarse.points[..., part], [shorter, longer])

    match tally:
        case CrossMatches():
            first, second = side(slice(coarse.split)), side(slice(coarse.split, None))
            totals = sum_over_all(scores, first, second)
            return _total(totals, most=first.valid[1].shape[-1] * second.valid[1].shape[-1])
        case WeightedMatches():
            # Each pair gives half of each template's variance, and no template pairs with itself.
            weights = variances(lagged(coarse.points, m + 1, delay)) / 2
            totals = sum_over_all(scores, side(), side(), skip=1)
            return xp.stack([(n.astype(weights.dtype) * weights).sum(axis=-1) for n in totals], -1)
        case Matches():
            _, columns, length = coarse.points.shape  # columns may be added up later
            most = columns * math.comb(length - tally.span, 2)
            return _total(sum_over_later(scores, side()), most)
        case Neighbours():
            totals = sum_over_all(scores, side(), side())
            return xp.stack(list(map(_mean_log_share, totals, side().valid)), axis=-1)
    raise NotImplementedError(tally)


def sum_similarities(tally: Similarities, coarse: Coarse) -> Array:
    xp = namespace(coarse.points)
    inverse = sharpness(coarse.thresholds[..., None])
    farthest = 1000 ** (1 / max(tally.power, 0.1))  # similarity is 0 by here; powers stay finite

    def similarity(differences: list[Array]) -> Array:
        distance = reduce(xp.maximum, map(magnitude, deviations(differences))) * inverse
        if tally.power == 2:
            return xp.exp(-(xp.minimum(distance, farthest) ** 2))
        apart = xp.where(distance > 0, xp.minimum(distance, farthest), 1)
        return xp.where(distance > 0, xp.exp(-(apart**tally.power)), 1)

    def scores(differences: Array) -> list[Array]:
        samples = lagged(differences, tally.m + 1, tally.delay)
        return [similarity(samples[:-1]), similarity(samples)]

    valid = whole(coarse.present, tally.m + 1, tally.delay)
    totals = sum_over_later(scores, Side(coarse.points, [valid, valid]))
    return xp.stack([total.sum(axis=-1) for total in totals], axis=-1)


def sharpness(width: Array) -> Array:
    """1 / width. For 0 it is huge, so that only equal values are close, yet safe to square."""
    xp, info = namespace(width), np.finfo(width.dtype)
    return 1 / xp.where(width >= float(info.tiny), width, float(info.tiny) ** 0.4)


def _within(differences: Array, tolerance: Array, strict: bool) -> Array:
    distances = abs(differences)
    return distances < tolerance if strict else distances <= tolerance


def _total(totals: list[Array], most: int) -> Array:
    """Templates' counts added up. JAX may have only int32: past its range, floats must serve."""
    xp = namespace(totals[0])
    if totals[0].dtype == np.int32 and most >= 2**31:
        totals = [total.astype(np.float32) for total in totals]
    return xp.stack([total.sum(axis=-1) for total in totals], axis=-1)


def _mean_log_share(matches: Array, valid: Array) -> Array:
    xp = namespace(matches)
    templates = valid.sum(axis=-1)
    shares = xp.where(valid, matches / xp.maximum(templates, 1)[..., None], 1)
    return ratio(xp.log(shares).sum(axis=-1), templates)
