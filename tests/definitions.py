"""Slow, direct definitions of the measures in `catalogue.py`, under the peers' names for them.

Each takes one series, one pair, one (channel, time) array or one image, with no gaps.
"""

import inspect
import itertools
import math
from collections import Counter, defaultdict

import numpy as np
from scipy import signal, special

E = math.e

# Shared pieces


def _vectors(x, m, delay=1, count=None):
    count = len(x) - (m - 1) * delay if count is None else count
    return np.stack([x[k * delay : k * delay + count] for k in range(m)], axis=1)


def _shares(keys, weights=None):
    totals = defaultdict(float)
    for i, key in enumerate(keys):
        totals[tuple(np.ravel(key).tolist())] += 1.0 if weights is None else weights[i]
    p = np.array(list(totals.values()))
    return p / p.sum()


def _shannon(mass, size=None, normalize=False, base=E):
    p = np.asarray(mass, float)
    p = p[p > 0] / p.sum()
    return float(-(p * np.log(p)).sum() / math.log(size if normalize else base))


def _renyi(p, alpha):
    p = p[p > 0]
    if alpha == 1:
        return _shannon(p)
    return -math.log(p.max()) if alpha == math.inf else math.log((p**alpha).sum()) / (1 - alpha)


def _log_q(v, q):
    return np.log(v) if q == 1 else (v ** (1.0 - q) - 1) / (1 - q)


def _tsallis(p, q):
    p = p[p > 0]
    return float((p * _log_q(1 / p, q)).sum())


def _radius(x, r, tolerance):
    return r * np.std(x) if tolerance is None else tolerance


def _gaps(v, w, metric="chebyshev"):
    """The matrix of distances between the rows of v and the rows of w."""
    out = np.empty((len(v), len(w)))
    for i, row in enumerate(v):
        d = np.abs(w - row)
        if metric == "chebyshev":
            out[i] = d.max(1)
        elif metric == "euclidean":
            out[i] = np.sqrt((d * d).sum(1))
        else:  # "range", which is NaN for two equal rows
            with np.errstate(invalid="ignore"):
                out[i] = (d.max(1) - d.min(1)) / (d.max(1) + d.min(1))
    return out


def _pairs(v, metric="chebyshev"):
    return _gaps(v, v, metric)[np.triu_indices(len(v), 1)]


def _centred(v):
    return v - v.mean(1, keepdims=True)


def _bin(v, bins, low=None, high=None):
    """Equal-width bins, closed on the left. The top edge belongs to the last."""
    low, high = (v.min() if low is None else low), (v.max() if high is None else high)
    return np.clip(np.floor((v - low) / (high - low) * bins), 0, bins - 1).astype(int)


def _normal_cdf(x, moments=None):
    mean, sigma = (x.mean(), x.std()) if moments is None else moments
    return special.ndtr((x - mean) / sigma)


def _classes(x, classes, mapping, moments=None):
    if mapping == "ncdf":
        return _bin(_normal_cdf(x, moments), classes, 0, 1)
    if mapping == "linear":
        return _bin(x, classes)
    if mapping == "quantile":
        cuts = [np.sort(x, None)[math.ceil(k * x.size / classes) - 1] for k in range(1, classes)]
        return sum((x >= cut).astype(int) for cut in cuts)
    assert mapping == "rank"
    rank = np.argsort(np.argsort(x, None, kind="stable")).reshape(x.shape)
    return sum((rank >= round(k * x.size / classes)).astype(int) for k in range(1, classes))


def _orders(v):
    return np.argsort(v, axis=1, kind="stable")


def _tied_orders(v):
    """For each sample, how many in its vector are smaller. Equal samples share a rank."""
    return (v[:, :, None] > v[:, None, :]).sum(2)


def _ordinal_shares(x, m, delay):
    """All m! shares, in dictionary order of the sorting permutation."""
    seen = Counter(map(tuple, _orders(_vectors(x, m, delay)).tolist()))
    p = np.array([seen[key] for key in itertools.permutations(range(m))], float)
    return p / p.sum()


def _similarity(d, t, membership="exponential", power=2, width=None):
    u = d / t
    if membership == "exponential":
        return np.exp(-(u**power))
    if membership == "triangular":
        return np.maximum(1 - u, 0)
    if membership == "trapezoidal":
        return np.clip(2 - u, 0, 1)
    if membership == "z_shaped":
        w = np.clip(u - 1, 0, 1)
        return np.where(w <= 0.5, 1 - 2 * w**2, 2 * (1 - w) ** 2)
    if membership == "bell":
        return 1 / (1 + u ** (2 * power))
    if membership == "constant_gaussian":
        return 2.0 ** -(np.maximum(u - 1, 0) ** 2)
    assert membership == "sigmoid"
    return special.expit((1 - u) / width)


def _analytic(x):
    n = len(x)
    gain = np.zeros(n)
    gain[: n // 2 + 1] = 1
    gain[1 : (n + 1) // 2] = 2
    return np.fft.ifft(np.fft.fft(x) * gain)


# Spectra and singular values


def _power(x, segment, n_fft, center, fold):
    if segment is None:
        pieces, window = [x], 1
    else:
        hop = segment - segment // 2
        pieces = [x[i : i + segment] for i in range(0, len(x) - segment + 1, hop)]
        window = np.sin(np.pi * np.arange(segment) / segment) ** 2
    n = n_fft or len(pieces[0])
    power = sum(np.abs(np.fft.rfft((p - center * p.mean()) * window, n)) ** 2 for p in pieces)
    if fold:
        power[1 : (n + 1) // 2] *= 2
    return power, 2 * np.arange(len(power)) / n


def spectral_entropy(
    x, *, segment=None, n_fft=None, center=True, fold=True, band=(0, 1), normalize=False, base=E
):
    power, frequency = _power(x, segment, n_fft, center, fold)
    power = power[(band[0] <= frequency) & (frequency <= band[1])]
    return _shannon(power, len(power), normalize, base)


def cross_spectral_entropy(x, y, *, n_fft=None, center=True, fold=True, normalize=False, base=E):
    n = n_fft or max(len(x), len(y))
    power = np.sqrt(_power(x, None, n, center, fold)[0] * _power(y, None, n, center, fold)[0])
    return _shannon(power, len(power), normalize, base)


def svd_entropy(x, *, m=3, delay=1, normalize=False, base=E):
    return _shannon(np.linalg.svd(_vectors(x, m, delay), compute_uv=False), m, normalize, base)


def svd_fisher_information(x, *, m=3, delay=1):
    s = np.linalg.svd(_vectors(x, m, delay), compute_uv=False)
    s = s / s.sum()
    return float((np.diff(s) ** 2 / s[:-1]).sum())


# Lempel-Ziv


def _phrases(symbols):
    text = "".join(chr(48 + int(s)) for s in symbols)
    start = count = 0
    while start < len(text):
        stop = start + 1
        while stop <= len(text) and text[start:stop] in text[: stop - 1]:
            stop += 1
        start, count = stop, count + 1
    return count


def lempel_ziv_complexity(x, *, mapping="median", classes=2, normalize=False):
    if mapping in ("median", "mean"):
        symbols = x > getattr(np, mapping)(x)
    else:
        symbols = _classes(x, classes, mapping)
    count = _phrases(symbols)
    return count * math.log(len(x), classes) / len(x) if normalize else count


def permutation_lempel_ziv_complexity(x, *, m=3, delay=1, normalize=False):
    label = {key: i for i, key in enumerate(itertools.permutations(range(m)))}
    symbols = [label[tuple(row)] for row in _orders(_vectors(x, m, delay)).tolist()]
    count, n = _phrases(symbols), len(symbols)
    return count * math.log(n, math.factorial(m)) / n if normalize else count


# The amplitude distribution


def _value_shares(x, bins):
    return _shares(x if bins is None else _bin(x, bins))


def shannon_entropy(x, *, bins=10, normalize=False, base=E):
    p = _value_shares(x, bins)
    return _shannon(p, bins or len(p), normalize, base)


def renyi_entropy(x, *, alpha=2, bins=10, base=E):
    return _renyi(_value_shares(x, bins), alpha) / math.log(base)


def tsallis_entropy(x, *, q=2, bins=10):
    return _tsallis(_value_shares(x, bins), q)


def differential_entropy(x, *, spacing=None, base=E):
    n, s = len(x), np.sort(x)
    w = math.floor(math.sqrt(n) + 0.5) if spacing is None else spacing
    i = np.arange(n)
    with np.errstate(divide="ignore"):
        logs = np.log(n / (2 * w) * (s[np.minimum(i + w, n - 1)] - s[np.maximum(i - w, 0)]))
    return float(logs.mean() / math.log(base))


def nearest_neighbor_entropy(x, *, m=1, delay=1, k=1, metric="chebyshev"):
    v = _vectors(x, m, delay)
    reach = np.sort(_gaps(v, v, metric), axis=1)[:, k]
    ball = 2.0**m if metric == "chebyshev" else np.pi ** (m / 2) / math.gamma(m / 2 + 1)
    with np.errstate(divide="ignore"):
        spread = m * np.log(reach).mean()
    return float(special.digamma(len(v)) - special.digamma(k) + math.log(ball) + spread)


def cumulative_residual_entropy(x, *, base=E):
    above = 1 - np.arange(1, len(x)) / len(x)
    return float(-(np.diff(np.sort(x)) * above * np.log(above)).sum() / math.log(base))


def entropy_of_entropy(x, *, window=10, bins=10, base=E):
    blocks = _bin(x, bins)[: len(x) // window * window].reshape(-1, window)
    # Two windows have the same entropy exactly when their products of count**count are equal.
    levels = Counter(math.prod(c**c for c in Counter(b.tolist()).values()) for b in blocks)
    return _shannon(list(levels.values()), base=base)


# Template matching


def _sample_sums(x, m=2, r=0.2, tolerance=None, delay=1, metric="chebyshev"):
    t, n = _radius(x, r, tolerance), len(x) - m * delay
    return [(_pairs(_vectors(x, k, delay, n), metric) <= t).mean() for k in (m, m + 1)]


def _log_ratio(sums):
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.log(np.float64(sums[0]) / sums[1]))


def sample_entropy(x, *, m=2, r=0.2, tolerance=None, delay=1, metric="chebyshev"):
    return _log_ratio(_sample_sums(x, m, r, tolerance, delay, metric))


def quadratic_sample_entropy(x, *, m=2, r=0.2, tolerance=None, delay=1):
    t = _radius(x, r, tolerance)
    return sample_entropy(x, m=m, tolerance=t, delay=delay) + math.log(2 * t)


def corrected_approximate_entropy(x, *, m=2, r=0.2, tolerance=None, delay=1):
    t, n = _radius(x, r, tolerance), len(x) - m * delay
    short, long = (_vectors(x, k, delay, n) for k in (m, m + 1))
    b, a = (_gaps(short, short) <= t).sum(1), (_gaps(long, long) <= t).sum(1)
    return float(-np.log(np.where(a == 1, 1 / n, a / b)).mean())


def _fuzzy_sums(x, m=2, r=0.2, tolerance=None, delay=1, **shape):
    t, n = _radius(x, r, tolerance), len(x) - m * delay
    return [
        _similarity(_pairs(_centred(_vectors(x, k, delay, n))), t, **shape).mean()
        for k in (m, m + 1)
    ]


def fuzzy_entropy(x, *, m=2, r=0.2, tolerance=None, delay=1, **shape):
    return _log_ratio(_fuzzy_sums(x, m, r, tolerance, delay, **shape))


def range_entropy(x, *, m=2, tolerance=0.2, delay=1, form="sample"):
    if form == "approximate":
        phi = []
        for k in (m, m + 1):
            v = _vectors(x, k, delay)
            with np.errstate(divide="ignore"):
                phi.append(np.log((_gaps(v, v, "range") <= tolerance).mean(1)).mean())
        return float(phi[0] - phi[1])
    n = len(x) - m * delay
    b, a = (_pairs(_vectors(x, k, delay, n), "range") <= tolerance for k in (m, m + 1))
    return _log_ratio([b.sum(), a.sum()])


def k2_entropy(x, *, m=2, r=0.2, tolerance=None, delay=1):
    t = _radius(x, r, tolerance)
    sums = [(_pairs(_vectors(x, k, delay), "euclidean") < t).mean() for k in (m, m + 1)]
    return _log_ratio(sums) / delay


def _distance_entropy(d, bins, normalize, base):
    if isinstance(bins, str):
        n = d.size
        bins = math.ceil(
            {"sturges": math.log2(n) + 1, "rice": 2 * n ** (1 / 3), "sqrt": math.sqrt(n)}[bins]
        )
    return _shannon(np.bincount(_bin(d.ravel(), bins)), bins, normalize, base)


def distribution_entropy(x, *, m=2, delay=1, bins=512, normalize=False, base=E):
    return _distance_entropy(_pairs(_vectors(x, m, delay)), bins, normalize, base)


def _angle_entropy(v, tolerance, base):
    with np.errstate(invalid="ignore"):
        unit = v / np.sqrt((v * v).sum(1, keepdims=True))
    cosine = (unit @ unit.T)[np.triu_indices(len(v), 1)]
    share = (cosine >= math.cos(math.pi * tolerance)).mean()
    return _shannon([share, 1 - share], base=base)


def _offset(x, center):
    return x if center is None else x - getattr(np, center)(x, axis=-1, keepdims=True)


def cosine_similarity_entropy(x, *, m=2, delay=1, tolerance=0.1, center=None, base=E):
    return _angle_entropy(_vectors(_offset(x, center), m, delay), tolerance, base)


# Ordinal patterns


def permutation_entropy(x, *, m=3, delay=1, normalize=False, base=E):
    return _shannon(_ordinal_shares(x, m, delay), math.factorial(m), normalize, base)


def amplitude_aware_permutation_entropy(x, *, m=3, delay=1, mix=0.5, normalize=False, base=E):
    v = _vectors(x, m, delay)
    w = mix * np.abs(v).mean(1) + (1 - mix) * np.abs(np.diff(v)).mean(1)
    return _shannon(_shares(_orders(v), w), math.factorial(m), normalize, base)


def edge_permutation_entropy(x, *, m=3, delay=1, power=1, normalize=False, base=E):
    v = _vectors(x, m, delay)
    w = np.sqrt(1 + np.diff(v) ** 2).mean(1) ** power
    return _shannon(_shares(_orders(v), w), math.factorial(m), normalize, base)


def modified_permutation_entropy(x, *, m=3, delay=1, ties="bian", base=E):
    v = _vectors(x, m, delay)
    if ties == "weak":
        return _shannon(_shares(_tied_orders(v)), base=base)
    keys = [[row.index(value) for value in sorted(row)] for row in v.tolist()]
    return _shannon(_shares(keys), base=base)


def fine_grained_permutation_entropy(x, *, m=3, delay=1, precision=1, base=E):
    v = _vectors(x, m, delay)
    size = np.floor(np.abs(np.diff(v)).max(1) / (precision * np.abs(np.diff(x)).std()))
    return _shannon(_shares(np.column_stack([_orders(v), size])), base=base)


def improved_permutation_entropy(x, *, m=3, delay=1, classes=4, sort=False, base=E):
    v = _vectors(x, m, delay)
    v = np.sort(v, axis=1) if sort else v
    first = _bin(v[:, :1], classes, x.min(), x.max())
    return _shannon(_shares(first + np.floor((v - v[:, :1]) / (np.ptp(x) / classes))), base=base)


def phase_permutation_entropy(x, *, m=3, delay=1, unwrap=False, normalize=False, base=E):
    phase = np.angle(_analytic(x))
    phase = np.unwrap(phase) if unwrap else phase
    return permutation_entropy(phase, m=m, delay=delay, normalize=normalize, base=base)


def conditional_permutation_entropy(x, *, m=3, delay=1, base=E):
    short, long = (permutation_entropy(x, m=k, delay=delay, base=base) for k in (m, m + 1))
    return long - short


def renyi_permutation_entropy(x, *, m=3, delay=1, alpha=2, normalize=False, base=E):
    unit = math.log(math.factorial(m) if normalize else base)
    return _renyi(_ordinal_shares(x, m, delay), alpha) / unit


def tsallis_permutation_entropy(x, *, m=3, delay=1, q=2, normalize=False):
    unit = _log_q(float(math.factorial(m)), q) if normalize else 1
    return float(_tsallis(_ordinal_shares(x, m, delay), q) / unit)


def _complexity(p, q=1, alpha=1):
    size = len(p)
    flat, spike = np.full(size, 1 / size), np.eye(1, size)[0]

    def divergence(a, b):
        a, b = a[a > 0], b[a > 0]
        if alpha != 1:
            return math.log((a**alpha * b ** (1 - alpha)).sum()) / (alpha - 1)
        return -(a * _log_q(b / a, q)).sum()

    def from_flat(a):
        return divergence(a, (a + flat) / 2) + divergence(flat, (a + flat) / 2)

    h = _renyi(p, alpha) / math.log(size) if alpha != 1 else _tsallis(p, q) / _tsallis(flat, q)
    return float(h * from_flat(p) / from_flat(spike))


def statistical_complexity(x, *, m=3, delay=1, q=1, alpha=1):
    return _complexity(_ordinal_shares(x, m, delay), q, alpha)


def permutation_fisher_information(x, *, m=3, delay=1):
    p = _ordinal_shares(x, m, delay)
    return float((np.diff(np.sqrt(p)) ** 2).sum() * (1 if 1 in (p[0], p[-1]) else 0.5))


def missing_patterns(x, *, m=3, delay=1):
    return float((_ordinal_shares(x, m, delay) == 0).mean())


def ordinal_transition_entropy(x, *, m=3, delay=1, weights="source", base=E):
    keys = list(map(tuple, _orders(_vectors(x, m, delay)).tolist()))
    following = defaultdict(Counter)
    for a, b in itertools.pairwise(keys):
        following[a][b] += 1
    visits = Counter(keys[:-1] if weights == "source" else keys[1:])
    total = sum(visits[a] * _shannon(list(row.values()), base=base) for a, row in following.items())
    return total / (len(keys) - 1)


def permutation_js_distance(x, y, *, m=3, delay=1, normalize=False):
    p, q = _ordinal_shares(x, m, delay), _ordinal_shares(y, m, delay)
    divergence = max(_shannon(p + q) - (_shannon(p) + _shannon(q)) / 2, 0)
    return math.sqrt(divergence / (math.log(2) if normalize else 1))


def bubble_entropy(x, *, m=10, delay=1):
    def collision(k):
        v = _vectors(x, k, delay)
        swaps = sum((v[:, i] > v[:, j]).astype(int) for j in range(k) for i in range(j))
        return _renyi(_shares(swaps), 2)

    return (collision(m + 1) - collision(m)) / math.log((m + 1) / (m - 1))


# Other patterns


def dispersion_entropy(
    x, *, m=3, delay=1, classes=6, mapping="ncdf", normalize=False, base=E, moments=None
):
    v = _vectors(_classes(x, classes, mapping, moments), m, delay)
    return _shannon(_shares(v), classes**m, normalize, base)


def fluctuation_dispersion_entropy(
    x, *, m=3, delay=1, classes=6, mapping="ncdf", normalize=False, base=E, moments=None
):
    v = np.diff(_vectors(_classes(x, classes, mapping, moments), m, delay))
    return _shannon(_shares(v), (2 * classes - 1) ** (m - 1), normalize, base)


def fine_sorted_dispersion_entropy(x, *, m=3, delay=1, classes=6, precision=1, base=E):
    steps = np.abs(np.diff(_vectors(_normal_cdf(x), m, delay))).max(1)
    size = np.floor(steps / (precision * np.abs(np.diff(x)).std()))
    v = _vectors(_classes(x, classes, "ncdf"), m, delay)
    return _shannon(_shares(np.column_stack([v, size])), base=base)


def fuzzy_dispersion_entropy(x, *, m=3, delay=1, classes=6, normalize=False, base=E, moments=None):
    z = np.clip(classes * _normal_cdf(x, moments) - 0.5, 0, classes - 1)
    degree = np.maximum(1 - np.abs(z[:, None] - np.arange(classes)), 0)
    v = _vectors(degree, m, delay)  # (vector, position, class)
    mass = [
        np.prod([v[:, k, c] for k, c in enumerate(key)], axis=0).sum()
        for key in itertools.product(range(classes), repeat=m)
    ]
    return _shannon(mass, classes**m, normalize, base)


def diversity_entropy(x, *, m=4, delay=1, bins=30, normalize=False, base=E):
    v = _vectors(x, m, delay)
    length = np.sqrt((v * v).sum(1))
    keep = length[:-1] * length[1:] > 0
    cosine = (v[:-1] * v[1:]).sum(1)[keep] / (length[:-1] * length[1:])[keep]
    return _shannon(np.bincount(_bin(cosine, bins, -1, 1)), bins, normalize, base)


def attention_entropy(x, *, base=E):
    runs = [
        (value, [i for i, _ in group])
        for value, group in itertools.groupby(enumerate(x), key=lambda item: item[1])
    ]
    turns = [
        ((at[0] + at[-1]) // 2, value > left)
        for (left, _), (value, at), (right, _) in zip(runs, runs[1:], runs[2:], strict=False)
        if (value > left) == (value > right)
    ]
    intervals = defaultdict(list)
    for step in (1, 2):
        for (a, from_peak), (b, to_peak) in zip(turns, turns[step:], strict=False):
            intervals[from_peak, to_peak].append(b - a)
    if len(intervals) < 4:
        return math.nan
    return sum(_shannon(_shares(v), base=base) for v in intervals.values()) / 4


def increment_entropy(x, *, m=2, delay=1, resolution=4, base=E):
    v = _vectors(np.diff(x), m, delay)
    spread = v.std(1, ddof=1, keepdims=True)
    size = np.minimum(
        np.floor(np.abs(v) * resolution / np.where(spread > 0, spread, np.inf)), resolution
    )
    return _shannon(_shares((np.sign(v) * size).astype(int)), base=base)


def phase_entropy(x, *, sectors=16, delay=1, normalize=False, base=E):
    first, second = np.diff(_vectors(x, 3, delay)).T
    angle = np.arctan2(second, first) % (2 * np.pi)
    sector = np.floor(angle / (2 * np.pi) * sectors + 1e-12).astype(int) % sectors
    return _shannon(np.bincount(sector, angle), sectors, normalize, base)


def gridded_distribution_entropy(x, *, bins=3, delay=1, normalize=False, base=E):
    return _shannon(_shares(_vectors(_bin(x, bins), 2, delay)), bins**2, normalize, base)


def _once(keys):
    return sum(c == 1 for c in Counter(map(tuple, keys.tolist())).values()) / len(keys)


def conditional_entropy(x, *, m=2, delay=1, classes=6, corrected=True, normalize=False, base=E):
    s = _bin(x, classes)
    one, short, long = (_shannon(_shares(_vectors(s, k, delay)), base=base) for k in (1, m - 1, m))
    value = long - short + corrected * _once(_vectors(s, m, delay)) * one
    return value / one if normalize else value


def block_entropy_rate(x, *, m=10, base=E):
    s = (x > x.mean()).astype(int)
    lengths = np.arange(1, m + 1)
    h = np.array([_shannon(_shares(_vectors(s, k)), base=base) for k in lengths])
    lengths = lengths - lengths.mean()
    return float((lengths * h).sum() / (lengths * lengths).sum())


def symbolic_dynamic_entropy(
    x, *, m=2, delay=1, classes=3, mapping="quantile", normalize=False, base=E
):
    s = _classes(x, classes, mapping)
    words = list(map(tuple, _vectors(s, m, delay).tolist()))
    following = defaultdict(Counter)
    for i in range(len(words) - m * delay):
        following[words[i]][s[i + m * delay]] += 1
    total = 0.0
    for word, count in Counter(words).items():
        p, row = count / len(words), following[word]
        total -= p * math.log(p) + sum(p * math.log(p * c / row.total()) for c in row.values())
    return total / math.log(classes ** (m + 1) if normalize else base)


# Plain features


def band_power(x, *, bands=16):
    power, frequency = _power(x, None, None, True, True)
    band = [min(2 * k * bands // len(x), bands - 1) for k in range(len(frequency))]
    return np.bincount(band, power) / len(x) ** 2


def hjorth_parameters(x):
    a, b, c = (np.diff(x, k).std() for k in range(3))
    return [a * a, b / a, c / b / (b / a)]


def zero_crossings(x, *, normalize=False):
    return np.diff(x < 0).sum() / (len(x) if normalize else 1)


def katz_dimension(x):
    steps = abs(np.diff(x))
    return math.log(len(steps)) / math.log(abs(x - x[0]).max() / steps.mean())


def petrosian_dimension(x):
    n = len(x)
    return math.log(n) / (math.log(n) + math.log(n / (n + 0.4 * zero_crossings(np.diff(x)))))


def higuchi_dimension(x, *, kmax=10):
    strides = np.arange(1, kmax + 1)
    lengths = [np.mean([abs(np.diff(x[j::k])).mean() for j in range(k)]) / k**2 for k in strides]
    return np.polyfit(-np.log(strides), np.log(lengths), 1)[0]


def detrended_fluctuation(x):
    walk, sizes = (
        np.cumsum(x - x.mean()),
        {int(4 * 1.2**k) for k in range(99) if 40 * 1.2**k <= len(x)},
    )

    def fluctuation(n):
        boxes = walk[: len(x) // n * n].reshape(-1, n)
        lines = [np.polyval(np.polyfit(range(n), box, 1), range(n)) for box in boxes]
        return np.sqrt(np.mean((boxes - lines) ** 2))

    return np.polyfit(np.log(list(sizes)), np.log(list(map(fluctuation, sizes))), 1)[0]


# Two series


def _cross_sample_sums(x, y, m=2, r=0.2, tolerance=None, delay=1):
    t = _radius(np.concatenate([x, y]), r, tolerance)
    return [
        (_gaps(*(_vectors(s, k, delay, len(s) - m * delay) for s in (x, y))) <= t).mean()
        for k in (m, m + 1)
    ]


def cross_sample_entropy(x, y, *, m=2, r=0.2, tolerance=None, delay=1):
    return _log_ratio(_cross_sample_sums(x, y, m, r, tolerance, delay))


def cross_approximate_entropy(x, y, *, m=2, r=0.2, tolerance=None, delay=1):
    t, phi = _radius(np.concatenate([x, y]), r, tolerance), []
    for k in (m, m + 1):
        share = (_gaps(_vectors(x, k, delay), _vectors(y, k, delay)) <= t).mean(1)
        phi.append(np.log(np.where(share > 0, share, 1)).mean())
    return float(phi[0] - phi[1])


def _cross_fuzzy_sums(x, y, m=2, r=0.2, tolerance=None, delay=1, **shape):
    t, sums = _radius(np.concatenate([x, y]), r, tolerance), []
    for k in (m, m + 1):
        v, w = (_centred(_vectors(s, k, delay, len(s) - m * delay)) for s in (x, y))
        sums.append(_similarity(_gaps(v, w), t, **shape).mean())
    return sums


def cross_fuzzy_entropy(x, y, *, m=2, r=0.2, tolerance=None, delay=1, **shape):
    return _log_ratio(_cross_fuzzy_sums(x, y, m, r, tolerance, delay, **shape))


def cross_distribution_entropy(x, y, *, m=2, delay=1, bins=512, normalize=False, base=E):
    d = _gaps(_vectors(x, m, delay), _vectors(y, m, delay))
    return _distance_entropy(d, bins, normalize, base)


def cross_k2_entropy(x, y, *, m=2, r=0.2, tolerance=None, delay=1):
    t = _radius(np.concatenate([x, y]), r, tolerance)
    sums = [
        (_gaps(_vectors(x, k, delay), _vectors(y, k, delay), "euclidean") < t).mean()
        for k in (m, m + 1)
    ]
    return _log_ratio(sums) / delay


def cross_permutation_entropy(x, y, *, m=3, delay=1, base=E):
    g = np.take_along_axis(_vectors(y, m, delay), _orders(_vectors(x, m, delay)), axis=1)
    crossings = sum(
        ((g[:, j] - g[:, i]) * (g[:, j + 1] - g[:, i]) < 0).astype(int)
        for j in range(1, m - 1)
        for i in range(j)
    )
    return _shannon(_shares(crossings), base=base)


def cross_conditional_entropy(x, y, *, m=2, delay=1, classes=6, normalize=False, base=E):
    past, target = _vectors(_bin(x, classes), m - 1, delay), _bin(y, classes)
    mixed = np.column_stack([past, target[(m - 2) * delay :]])
    both, given, one = (_shannon(_shares(v), base=base) for v in (mixed, past, target))
    value = both - given + _once(mixed) * one
    return value / one if normalize else value


def joint_entropy(x, y, *, bins=10, base=E):
    return _shannon(_shares(np.column_stack([_bin(x, bins), _bin(y, bins)])), base=base)


# Several channels, as (channel, time)


def _standard(x):
    return (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)


def _each(x, value):
    return np.broadcast_to(value, len(x)).astype(int)


def _joined(x, m, delay, count=None):
    m, delay = _each(x, m), _each(x, delay)
    count = x.shape[1] - ((m - 1) * delay).max() if count is None else count
    return np.hstack([_vectors(row, a, b, count) for row, a, b in zip(x, m, delay, strict=False)])


def _multivariate_sums(x, score, m, r, tolerance, delay, templates, extension):
    x, t = (_standard(x), r) if tolerance is None else (x, tolerance)
    m, delay = _each(x, m), _each(x, delay)
    n = x.shape[1] - (m * delay).max()
    short = _joined(x, m, delay, n if templates == "equal" else None)
    long = [_joined(x, m + step, delay, n) for step in np.eye(len(x), dtype=int)]
    long = [np.vstack(long)] if extension == "pooled" else long
    return [score(short, t), np.mean([score(v, t) for v in long])]


def _multivariate_sample_sums(
    x, m=2, r=0.2, tolerance=None, delay=1, templates="equal", extension="pooled"
):
    def score(v, t):
        return (_pairs(v) <= t).mean()

    return _multivariate_sums(x, score, m, r, tolerance, delay, templates, extension)


def multivariate_sample_entropy(x, *, r=0.2, tolerance=None, **options):
    return _log_ratio(_multivariate_sample_sums(x, r=r, tolerance=tolerance, **options))


def _multivariate_fuzzy_sums(
    x, m=2, r=0.2, tolerance=None, delay=1, templates="equal", extension="pooled", **shape
):
    def score(v, t):
        return _similarity(_pairs(_centred(v)), t, **shape).mean()

    return _multivariate_sums(x, score, m, r, tolerance, delay, templates, extension)


def multivariate_fuzzy_entropy(x, *, r=0.2, tolerance=None, **options):
    return _log_ratio(_multivariate_fuzzy_sums(x, r=r, tolerance=tolerance, **options))


def multivariate_dispersion_entropy(
    x,
    *,
    m=2,
    delay=1,
    classes=6,
    mapping="ncdf",
    patterns="subsets",
    normalize=False,
    base=E,
    moments=None,
):
    moments = [None] * len(x) if moments is None else np.transpose(moments)
    v = _joined(
        np.array([_classes(row, classes, mapping, s) for row, s in zip(x, moments, strict=False)]),
        m,
        delay,
    )
    if patterns == "subsets":
        v = np.vstack([v[:, list(c)] for c in itertools.combinations(range(v.shape[1]), np.max(m))])
    return _shannon(_shares(v), classes ** v.shape[1], normalize, base)


def multivariate_permutation_entropy(
    x, *, m=3, delay=1, patterns="pooled", normalize=False, base=E
):
    if patterns == "pooled":
        v = np.vstack([_vectors(row, m, delay) for row in x])
    else:
        v = _joined(x, m, delay)
    return _shannon(_shares(_orders(v)), math.factorial(v.shape[1]), normalize, base)


def multivariate_cosine_similarity_entropy(x, *, m=2, delay=1, tolerance=0.1, center=None, base=E):
    return _angle_entropy(_joined(_offset(x, center), m, delay), tolerance, base)


# Images


def _patches(x, m, delay, grow=0, room=0):
    """Flat patches of (m + grow), from the corners that leave space for (m + room)."""
    high, wide = np.broadcast_to(m, 2)
    return np.array(
        [
            x[i::delay, j::delay][: high + grow, : wide + grow].ravel()
            for i in range(x.shape[0] - (high + room - 1) * delay)
            for j in range(x.shape[1] - (wide + room - 1) * delay)
        ]
    )


def sample_entropy_2d(x, *, m=2, r=0.2, tolerance=None, delay=1, strict=False):
    t, within = _radius(x, r, tolerance), np.less if strict else np.less_equal
    return _log_ratio([within(_pairs(_patches(x, m, delay, g, 1)), t).sum() for g in (0, 1)])


def fuzzy_entropy_2d(x, *, m=2, r=0.2, tolerance=None, delay=1, **shape):
    t = _radius(x, r, tolerance)
    return _log_ratio(
        [
            _similarity(_pairs(_centred(_patches(x, m, delay, g, 1))), t, **shape).sum()
            for g in (0, 1)
        ]
    )


def distribution_entropy_2d(x, *, m=2, delay=1, bins=512, normalize=False, base=E):
    return _distance_entropy(_pairs(_patches(x, m, delay)), bins, normalize, base)


def dispersion_entropy_2d(
    x, *, m=2, delay=1, classes=6, mapping="ncdf", normalize=False, base=E, moments=None
):
    v = _patches(_classes(x, classes, mapping, moments), m, delay)
    return _shannon(_shares(v), classes ** v.shape[1], normalize, base)


def permutation_entropy_2d(x, *, m=2, delay=1, normalize=False, base=E):
    v = _patches(x, m, delay)
    return _shannon(_shares(_orders(v)), math.factorial(v.shape[1]), normalize, base)


def statistical_complexity_2d(x, *, m=2, delay=1):
    v = _patches(x, m, delay)
    p = _shares(_orders(v))
    return _complexity(np.pad(p, (0, math.factorial(v.shape[1]) - len(p))))


def espinosa_entropy_2d(x, *, m=3, tolerance=20, share=0.7, delay=1, base=E):
    v = _patches(x, m, delay)
    alike = [(np.abs(v[i + 1 :] - v[i]) <= tolerance).mean(1) >= share for i in range(len(v) - 1)]
    return _log_ratio([1, np.concatenate(alike).mean()]) / math.log(base)


# Scales

_SUMS = {
    "sample_entropy": _sample_sums,
    "fuzzy_entropy": _fuzzy_sums,
    "cross_sample_entropy": _cross_sample_sums,
    "cross_fuzzy_entropy": _cross_fuzzy_sums,
    "multivariate_sample_entropy": _multivariate_sample_sums,
    "multivariate_fuzzy_entropy": _multivariate_fuzzy_sums,
}


def _held(measure, x, rescale, options, axis=None):
    """The options, with the mean and sigma fixed at the original's unless `rescale`."""
    options, takes = dict(options), inspect.signature(globals()[measure]).parameters
    if not rescale and "r" in takes and "tolerance" not in options:
        options["tolerance"] = options.pop("r", 0.2) * np.std(x)
    if not rescale and "moments" in takes:
        options["moments"] = (x.mean(axis), x.std(axis))
    return options


def _scales(scales):
    return range(1, scales + 1) if isinstance(scales, int) else scales


def _grains(x, s, method, statistic="mean"):
    """Each offset's block statistics, along the last axis."""
    n = x.shape[-1]
    count, offsets = (n // s, 1) if method == "plain" else ((n - s + 1) // s, s)
    reduce = {"mean": np.mean, "variance": np.var, "std": np.std}[statistic]
    return [
        reduce(x[..., k : k + count * s].reshape(*x.shape[:-1], count, s), axis=-1)
        for k in range(offsets)
    ]


def _combine(measure, inputs, method, options):
    if method == "refined":
        return _log_ratio(np.sum([_SUMS[measure](*a, **options) for a in inputs], axis=0))
    return float(np.mean([globals()[measure](*a, **options) for a in inputs]))


def time_shift_multiscale(x, *, measure, scales=20, offsets="equal", rescale=False, **options):
    options, out = _held(measure, x, rescale, options), []
    for s in _scales(scales):
        stop = len(x) // s * s if offsets == "equal" else len(x)
        out.append(_combine(measure, [(x[k:stop:s],) for k in range(s)], "composite", options))
    return out


def moving_average_multiscale(x, *, measure, scales=20, stretch=True, rescale=False, **options):
    options = _held(measure, x, rescale, options)
    delay = options.pop("delay", 1)
    return [
        globals()[measure](_vectors(x, s).mean(1), delay=delay * (s if stretch else 1), **options)
        for s in _scales(scales)
    ]


def generalized_multiscale(
    x,
    *,
    measure,
    scales=range(2, 21),
    statistic="variance",
    method="plain",
    rescale=False,
    **options,
):
    options = _held(measure, x, rescale, options)
    return [
        _combine(measure, [(g,) for g in _grains(x, s, method, statistic)], method, options)
        for s in scales
    ]


def filtered_multiscale(x, *, measure, scales=20, order=6, cutoff=1.0, rescale=True, **options):
    options, out = _held(measure, x, rescale, options), []
    for s in _scales(scales):
        y = signal.filtfilt(*signal.butter(order, cutoff / s), x) if cutoff < s else x
        out.append(globals()[measure](y[::s], **options))
    return out


def hierarchical_entropy(x, *, measure, levels=3, rescale=False, **options):
    options = _held(measure, x, rescale, options)
    x = x[: 1 << (len(x).bit_length() - 1)]
    layer, nodes = [x], [x]
    for _ in range(levels - 1):
        layer = [(v[0::2] + sign * v[1::2]) / 2 for v in layer for sign in (1, -1)]
        nodes += layer
    return [globals()[measure](v, **options) for v in nodes]


def cross_multiscale(x, y, *, measure, scales=20, method="composite", rescale=False, **options):
    options = _held(measure, np.concatenate([x, y]), rescale, options)
    return [
        _combine(
            measure,
            zip(_grains(x, s, method), _grains(y, s, method), strict=False),
            method,
            options,
        )
        for s in _scales(scales)
    ]


def multivariate_multiscale(x, *, measure, scales=20, method="composite", rescale=False, **options):
    if not rescale and measure in _SUMS and "tolerance" not in options:
        x, options["tolerance"] = _standard(x), options.pop("r", 0.2)
    options = _held(measure, x, rescale, options, axis=-1)
    return [
        _combine(measure, [(g,) for g in _grains(x, s, method)], method, options)
        for s in _scales(scales)
    ]


def multiscale_2d(x, *, measure, scales=3, overlap=False, rescale=False, **options):
    options, out = _held(measure, x, rescale, options), []
    for s in _scales(scales):
        means = np.lib.stride_tricks.sliding_window_view(x, (s, s)).mean((2, 3))
        out.append(globals()[measure](means if overlap else means[::s, ::s], **options))
    return out
