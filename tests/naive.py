"""The oracle: every definition, written to be obvious, for one float64 series.

A series may hold NaN for gaps, which are treated as nan_policy="omit" says.
"""

import math
from collections import Counter
from statistics import NormalDist

import numpy as np


def spread(x):
    x = x[np.isfinite(x)]
    return 0.0 if len(x) == 0 or x.min() == x.max() else x.std()


def vectors(x, size, delay):
    """Every vector of `size` samples that touches no gap, as rows."""
    rows = [x[i : i + (size - 1) * delay + 1 : delay] for i in range(len(x) - (size - 1) * delay)]
    return np.array([row for row in rows if np.isfinite(row).all()]).reshape(-1, size)


def distances(a, b):
    """Between each row of a and each row of b."""
    return np.abs(a[:, None] - b[None]).max(axis=-1)


def within(distance, tolerance, strict):
    return distance < tolerance if strict else distance <= tolerance


def log_ratio(counts):
    with np.errstate(all="ignore"):
        return np.log(np.float64(counts[0]) / counts[1])


def match_counts(x, tolerance, m=2, delay=1, strict=False, weighted=False):
    templates = vectors(x, m + 1, delay)
    variances = templates.var(axis=1)
    weights = (variances[:, None] + variances) / 2 if weighted else 1
    hits = (within(distances(t, t), tolerance, strict) for t in (templates[:, :m], templates))
    return np.array([np.triu(hit * weights, 1).sum() for hit in hits])


def cross_match_counts(x, y, tolerance, m=2, delay=1, strict=False):
    a, b = vectors(x, m + 1, delay), vectors(y, m + 1, delay)
    return np.array(
        [within(distances(a[:, :k], b[:, :k]), tolerance, strict).sum() for k in (m, m + 1)]
    )


def approximate_entropy(x, tolerance, m=2, delay=1):
    def phi(templates):
        if not len(templates):
            return np.nan
        return np.log((distances(templates, templates) <= tolerance).mean(axis=1)).mean()

    return phi(vectors(x, m, delay)) - phi(vectors(x, m + 1, delay))


def similarity_sums(x, tolerance, m=2, delay=1, power=2):
    def total(templates):
        templates = templates - templates[:, :1]
        centred = templates - templates.mean(axis=1, keepdims=True)
        d = distances(centred, centred)
        return np.triu(np.exp(-((d / tolerance) ** power)) if tolerance else d == 0, 1).sum()

    templates = vectors(x, m + 1, delay)
    return np.array([total(templates[:, :m]), total(templates)])


def histogram(x, pattern, m, delay, weighted):
    counts = Counter()
    for vector in vectors(x, m, delay):
        counts[pattern(vector)] += np.var(vector - vector[0]) if weighted else 1
    return counts


def slope_histogram(x, delta, gamma, m=3, delay=1, weighted=False):
    def symbol(d):
        if abs(d) <= delta:
            return 0
        return int(np.sign(d)) * (2 if abs(d) > gamma else 1)

    return histogram(x, lambda v: tuple(map(symbol, np.diff(v))), m, delay, weighted)


def permutation_histogram(x, m=3, delay=1, weighted=False):
    return histogram(x, lambda v: tuple(np.argsort(v, kind="stable")), m, delay, weighted)


def dispersion_histogram(x, mean, sigma, m=3, classes=6, delay=1, weighted=False):
    def level(sample):
        share = NormalDist().cdf((sample - mean) / sigma) if sigma else 0.5
        return min(math.floor(classes * share), classes - 1)

    return histogram(x, lambda v: tuple(map(level, v)), m, delay, weighted)


def pattern_entropy(counts, size, reverse=False, normalize=False, base=math.e):
    total = sum(counts.values())
    if total == 0:
        return np.nan
    shares = [count / total for count in counts.values() if count > 0]
    if reverse:
        distance = sum((p - 1 / size) ** 2 for p in shares) + (size - len(shares)) / size**2
        return distance / (1 - 1 / size) if normalize else distance
    return -sum(p * math.log(p) for p in shares) / math.log(size if normalize else base)


def statistics(y):
    y = y[np.isfinite(y)]
    c, rms, size = y - y.mean(), np.sqrt(np.mean(y**2)), np.abs(y)
    return np.array(
        [
            np.mean(c**3) / np.mean(c**2) ** 1.5,
            rms,
            np.mean(c**4) / np.mean(c**2) ** 2,
            rms / size.mean(),
            size.max() / rms,
            size.max() / np.mean(np.sqrt(size)) ** 2,
        ]
    )


def block_sums(x, scale, method="composite", offsets="equal"):
    """Each offset's coarse series, as sums added left to right. Padding at the end is no data."""
    length = np.flatnonzero(np.isfinite(x)).max(initial=-1) + 1
    series = []
    for k in range(1 if method == "plain" else scale):
        cut = scale - 1 if method != "plain" and offsets == "equal" else k
        total = np.zeros(max(length - cut, 0) // scale)
        for i in range(scale):
            total = total + x[k + i :: scale][: len(total)]
        series.append(total)
    return series


def multiscale(count, formula, x, scales, method="composite", offsets="equal", rescale=False):
    """count(sums, scale, mean, sigma) counts in one coarse series; mean and σ are per sample."""
    values = []
    for scale in scales:
        counts = []
        for sums in block_sums(x, scale, method, offsets):
            source = sums[np.isfinite(sums)] if rescale else x[np.isfinite(x)]
            divisor = scale if rescale else 1
            mean = source.mean() if len(source) else 0
            counts.append(count(sums, scale, mean / divisor, spread(source) / divisor))
        if method == "refined":
            values.append(formula(sum(counts[1:], counts[0])))
        else:
            values.append(np.mean([formula(each) for each in counts], axis=0))
    return np.array(values)
