"""Measures as a user would write them: one for each kind of thing that can be added."""

from dataclasses import dataclass

from gpuentropy import extend as ex


@ex.measure
def sign_entropy(m=3):
    """A known encoding, with cut points of its own."""
    signs = ex.Slopes(m, 1, cuts=2, closed=1)
    return ex.Recipe(ex.Patterns(signs), ex.entropy_of_shares(signs.size), ex.cuts_at(0, 0))


@dataclass(frozen=True)
class Bends(ex.ByCuts):
    least_m = 3

    def compared(self, vector):
        return [a - 2 * b + c for a, b, c in zip(vector, vector[1:], vector[2:], strict=False)]


def collision(shares, patterns):
    return -ex.namespace(shares).log((shares**2).sum(axis=-1))


@ex.measure
def bend_entropy(m=4, size=0.5):
    """A new encoding, a new formula, and a threshold that may be an array."""
    bends = Bends(m, 1, cuts=1)
    cut = ex.Thresholds(ex.in_sigmas, (ex.threshold("size", size),))
    return ex.Recipe(ex.Patterns(bends), ex.OfShares(collision, bends.size), cut)


@dataclass(frozen=True)
class CityBlockMatches(ex.Templates):
    relaxes = True

    def score(self, differences, tolerance, coarse):
        return coarse.within(sum(map(abs, differences)), tolerance)


@ex.measure
def city_block_entropy(m=2, r=1.5):
    """A new way to score a pair."""
    return ex.Recipe(CityBlockMatches(m, 1), ex.log_ratio, ex.tolerance_from(r, None))


@dataclass(frozen=True)
class CalmSteps(ex.Tally):
    width = least_length = 2
    relaxes = True

    def count(self, coarse):
        earlier, later = ex.lagged(coarse.points, 2, 1)
        valid = ex.unbroken(coarse.present, 2, 1)
        calm = valid * coarse.within(abs(later - earlier), coarse.thresholds)
        return ex.namespace(calm).stack([valid.sum(axis=-1), calm.sum(axis=-1)], axis=-1)


@ex.measure
def calm_share(r=1.0):
    """A new thing to count."""
    return ex.Recipe(
        CalmSteps(), lambda counts: counts[:, 1] / counts[:, 0], ex.tolerance_from(r, None)
    )


def _ends(y):
    return ex.namespace(y).stack([y[..., 0], y[..., -1] * y.shape[-1]], axis=-1)


@ex.measure
def ends():
    """A function that counts nothing, and gives several values."""
    return ex.Recipe(ex.Direct(_ends, outputs=2), fields=ex.Fields("end", ("first", "last")))


@ex.measure
def order_gain(m=3):
    """Two recipes in one."""
    longer, shorter = (ex.Patterns(ex.Orders(size, 1)) for size in (m + 1, m))
    parts = tuple(
        ex.Recipe(tally, ex.entropy_of_shares(tally.width)) for tally in (longer, shorter)
    )
    return ex.Combined(lambda longer, shorter: longer - shorter, parts)


@ex.measure(takes="channels")
def pooled_orders(m=3, weighted=False):
    orders = ex.Orders(m, 1)
    return ex.Recipe(ex.Patterns(orders, weighted), ex.entropy_of_shares(orders.size))


@ex.measure(takes="channels")
def agreement():
    return ex.Recipe(ex.JointDirect(lambda y: y.prod(axis=-2).mean(axis=-1)))


def time_shifts(x, scale):
    points = x.shape[-1] // scale
    return x[..., : points * scale].reshape(*x.shape[:-1], points, scale).swapaxes(-1, -2)
