"""Counting matches with bitsets. Best for wide bands, and it can count for each template.

In ranks, a template is a point, and the templates that match it fill a box. Points are taken in
blocks, in the order of their first rank. For each coordinate, a block has a table of prefix
sets, so the points in a range are the XOR of two sets, and those in a box the AND of its ranges.
"""

from typing import NamedTuple

import numpy as np

from ..coarse import Lags, signed, unsigned
from ..compiler import allocating, helper, inlined
from ..simd import add_ones, both, load, ones, sum_wide, xor
from .ranking import Ranking

WORDS = 8
BLOCK = 64 * WORDS

# Which pairs of templates to compare
PAIRS = 0  # each template with the later ones
CROSS = 1  # those before the split with those after it
WEIGHTED = 2  # each with all the others, keeping a count for each
NEIGHBOURS = 3  # the same, and at length m also the last ones, which cannot be extended


class Boxes(NamedTuple):
    points: np.ndarray  # (m, points): the ranks of every sample but the first
    boxes: np.ndarray  # (boxes, m + 1, 2): a range of points, then ranges of those ranks
    places: np.ndarray  # (boxes,): where each one's template starts


def new_boxes(length: int, m: int) -> Boxes:
    points, boxes = np.empty((m, length), np.uint32), np.empty((length, m + 1, 2), np.uint32)
    return Boxes(points, boxes, np.empty(length, np.uint32))


@inlined
def _is_whole(rank: np.ndarray, place: int, size: int, lags: Lags, gap: int) -> bool:
    whole = True
    for k in range(1, len(lags)):
        whole &= (rank[unsigned(place + lags[k])] < gap) | (k >= size)
    return whole


@helper
def find_boxes(
    ranking: Ranking, n: int, lags: Lags, pairing: int, split: int, found: Boxes
) -> tuple[int, int]:
    """Write the points and boxes of the templates among n ranked samples, and count them."""
    order, rank, reach = ranking.order, ranking.rank, ranking.reach
    lowest, before = ranking.bucket, ranking.starts  # reused, since the ranking is finished
    for p in range(n + 1):
        before[p] = 0
    for p in range(n):
        before[reach[p]] += 1
    out_of_reach = 0
    for p in range(n):
        out_of_reach += before[p]
        lowest[p] = out_of_reach

    m = len(lags) - 1
    size = m if pairing == NEIGHBOURS else m + 1
    points, count = found.points, 0
    for p in range(n):
        place, before[p] = order[p], count
        for k in range(m):
            points[k, count] = rank[unsigned(place + lags[k + 1])]
        count += _is_whole(rank, place, size, lags, n) & (place >= split)
    before[n] = count

    boxes, count = found.boxes, 0
    last_place = split - lags[m] if pairing == CROSS else len(rank)
    for p in range(n):
        place = found.places[count] = order[p]
        boxes[count, 0, 0] = before[p + 1 if pairing == PAIRS else signed(lowest[p])]
        boxes[count, 0, 1] = before[reach[p]]
        for k in range(1, m + 1):
            later = rank[unsigned(place + lags[k])]
            boxes[count, k, 0] = lowest[later] if later < n else 0
            boxes[count, k, 1] = reach[later]
        count += _is_whole(rank, place, size, lags, n) & (place < last_place)
    return signed(before[n]), count


@inlined
def _below(index: np.ndarray, k: int, rank: int) -> int:
    """The block's points below a rank. An index word holds 32 flags, and the count before them."""
    word = index[k, unsigned(rank) >> unsigned(5)]
    earlier = (unsigned(1) << (unsigned(rank) & unsigned(31))) - unsigned(1)
    return signed((word >> unsigned(32)) + ones(word & earlier))


@inlined
def _tabulate(
    points: np.ndarray, gap: int, start: int, size: int, index: np.ndarray, sets: np.ndarray
) -> None:
    """Set j of sets[k] becomes the j points of the block that rank lowest in coordinate k."""
    for k in range(len(points)):
        for w in range(index.shape[1]):
            index[k, w] = 0
        for j in range(size):
            rank = points[k, unsigned(start + j)]
            index[k, rank >> 5] |= unsigned(1) << unsigned(rank & 31)
        seen = unsigned(0)
        for w in range(index.shape[1]):
            flags = index[k, w]
            index[k, w], seen = flags | seen << unsigned(32), seen + ones(flags)

        table = sets[k + 1]
        for w in range((size + 1) * WORDS):
            table[w] = 0
        for j in range(size):
            rank = points[k, unsigned(start + j)]
            if rank < gap:
                slot = (_below(index, k, rank) + 1) * WORDS + (j >> 6)
                table[unsigned(slot)] = unsigned(1) << unsigned(j & 63)
        for w in range(size * WORDS):
            table[w + WORDS] |= table[w]


@inlined
def _between(sets: np.ndarray, k: int, low: int, high: int) -> object:
    first = k * (BLOCK + 1)
    return xor(load(sets, (first + low) * WORDS, WORDS), load(sets, (first + high) * WORDS, WORDS))


@inlined
def _inside(boxes: np.ndarray, box: int, k: int, index: np.ndarray, sets: np.ndarray) -> object:
    low, high = boxes[unsigned(box), k, 0], boxes[unsigned(box), k, 1]
    return _between(sets, k, _below(index, k - 1, low), _below(index, k - 1, high))


@allocating
def count_in_boxes(
    found: Boxes, gap: int, lags: Lags, first: int, stop: int, each: np.ndarray
) -> tuple[int, int]:
    """How often points first..stop lie in a box, without and with its last coordinate.

    `gap` is the rank of a missing sample. Unless `each` is empty, the counts are added to it
    instead, as (2, boxes).
    """
    (points, boxes, _), m = found, len(lags) - 1
    index = np.empty((m, gap // 32 + 1), np.uint64)
    sets = np.empty((m + 1, (BLOCK + 1) * WORDS), np.uint64)
    for j in range(BLOCK + 1):  # the first coordinate is in order already
        for w in range(WORDS):
            bits = min(max(j - 64 * w, 0), 64)
            sets[0, j * WORDS + w] = ~unsigned(0) >> unsigned(64 - bits) if bits else unsigned(0)

    empty = short_hits = long_hits = load(sets, 0, WORDS)
    first_box = 0
    for start in range(first, stop, BLOCK):
        size = min(BLOCK, stop - start)
        _tabulate(points, gap, start, size, index, sets)
        while first_box < len(boxes) and boxes[first_box, 0, 1] <= start:
            first_box += 1
        for box in range(first_box, len(boxes)):
            low, high = boxes[unsigned(box), 0, 0] - start, boxes[unsigned(box), 0, 1] - start
            if low >= size:
                break
            hit = _between(sets, 0, max(low, 0), min(high, size))
            for k in range(1, m):
                hit = both(hit, _inside(boxes, box, k, index, sets))
            extended = both(hit, _inside(boxes, box, m, index, sets))
            if each.size:
                each[0, unsigned(box)] += sum_wide(add_ones(empty, hit))
                each[1, unsigned(box)] += sum_wide(add_ones(empty, extended))
            else:
                short_hits, long_hits = add_ones(short_hits, hit), add_ones(long_hits, extended)
    return sum_wide(short_hits), sum_wide(long_hits)
