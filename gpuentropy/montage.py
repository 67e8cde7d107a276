"""Features of several channels in one row: of each channel, of pairs, and of all together."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from .core.arrays import Array, namespace
from .features import Feature, column_names, compute_features


class Montage(NamedTuple):
    """The channels of a row: what its columns call them, and the places of those to compare."""

    names: tuple[str, ...]
    pairs: tuple[tuple[int, int], ...] | None = None  # None is each with every later one

    @property
    def compared(self) -> Sequence[tuple[int, int]]:
        return self.pairs or list(combinations(range(len(self.names)), 2))

    def parts(self, features: Sequence[Feature]) -> list[tuple[str, Feature]]:
        """Each use of a feature, in the order of the columns, with what their names begin with."""
        single, paired, joint = _by_input(features)
        if paired and not self.compared:
            raise ValueError(f"{paired[0].label} compares two channels, and there is only one")
        names = [f"{name}_" for name in self.names]
        return [
            *((name, feature) for name in names for feature in single),
            *((names[x] + names[y], feature) for feature in paired for x, y in self.compared),
            *(("", feature) for feature in joint),
        ]

    def columns(self, features: Sequence[Feature]) -> list[str]:
        """
        >>> from gpuentropy.features import parse_features
        >>> features = parse_features(["rms", "cross_sample_entropy"], of_channels=True)
        >>> Montage(("x", "y")).columns(features)
        ['x_rms', 'y_rms', 'x_y_cross_sample_entropy']
        """
        prefixes, used = zip(*self.parts(features), strict=True)
        return column_names(used, prefixes)

    def compute(self, features: Sequence[Feature], windows: Array) -> Array:
        """(rows, channel, time) -> (rows, columns), on their device."""
        single, paired, joint = _by_input(features)
        xp, (rows, channels, length), values = namespace(windows), windows.shape, []
        if single:
            values.append(compute_features(single, windows.reshape(-1, length)))
        for feature in paired:
            # A few pairs at a time, since all of them would take memory as the channels' square.
            places = np.array(self.compared)
            for some in np.split(places, range(channels, len(places), channels)):
                values.append(feature(windows[:, xp.asarray(some)].reshape(-1, 2, length)))
        values += [feature(windows) for feature in joint]
        return xp.concatenate([each.reshape(rows, -1) for each in values], axis=1)


def interleaved(windows: Array) -> Array:
    """(..., channel, time) as one series in which the channels take turns, as in a sound file.

    In that form they are cut, batched and sent to a device just as a single channel is.
    """
    return windows.swapaxes(-1, -2).reshape(*windows.shape[:-2], -1)


def separated(windows: Array, channels: int) -> Array:
    """Interleaved rows as a new array of (rows, channel, time)."""
    return windows.reshape(len(windows), -1, channels).swapaxes(1, 2).copy()


def checked_pairs(pairs: Any, features: Sequence[Feature]) -> list[list[Any]] | None:
    if pairs is None:
        return None
    listed = np.array(pairs, dtype=object)
    if listed.ndim != 2 or listed.shape[1] != 2 or not len(listed):
        raise TypeError(f"pairs must be a list of (channel, channel), not {pairs!r}")
    if not any(feature.takes == "pair" for feature in features):
        raise ValueError("pairs needs a feature of two series, such as cross_sample_entropy")
    return listed.tolist()


def _by_input(features: Sequence[Feature]) -> list[list[Feature]]:
    kinds = ("series", "pair", "channels")
    return [[feature for feature in features if feature.takes == kind] for kind in kinds]
