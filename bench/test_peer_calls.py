"""Runs the rows of docs/peers.md against the packages that it names."""

import re
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gpuentropy as ge

PAGE = (Path(__file__).parents[1] / "docs" / "peers.md").read_text(encoding="utf-8")
INTRODUCTION, *_rest = re.split(r"^## (.+)$", PAGE, flags=re.MULTILINE)
SECTIONS = dict(zip(_rest[::2], _rest[1::2], strict=True))
PEERS = ["EntropyHub", "NeuroKit2", "antropy", "ordpy", "nolds"]
MATCHING = "| Measure | Theirs | Ours |"
DIFFERING = "| Theirs | Gives | Ours | Gives | Why |"


def rows(header):
    """The rows of every peer's table with this header, each led by the peer's name."""
    for peer in (peer for peer in PEERS if header in SECTIONS[peer]):
        table = SECTIONS[peer].split(header)[1].strip().split("\n\n")[0]
        for line in table.splitlines()[1:]:
            cells = [cell.strip(" `") for cell in line.split("|")[1:-1]]
            yield pytest.param(peer, cells, id=re.search("`(.+?)`", line)[1])


def names(peer, seed=0):
    """What the page's code defines for a peer's rows, with the signals drawn from `seed`."""
    if peer == "nolds" and sys.version_info < (3, 12):
        pytest.skip("nolds 0.6.3 fails to import before Python 3.12")
    code = "\n".join(re.findall(r"```python\n(.*?)```", INTRODUCTION + SECTIONS[peer], re.DOTALL))
    assert "default_rng(0)" in code
    defined = {}
    exec(code.replace("default_rng(0)", f"default_rng({seed})"), defined)
    return defined


def printed_like(value, stated):
    decimals = len(stated.partition(".")[2])
    return f"{value:.{decimals}f}".replace("-", "−").replace("nan", "NaN")


@pytest.mark.parametrize(("peer", "row"), list(rows(MATCHING)))
def test_matching_calls_agree(peer, row):
    _, theirs, ours = row
    for seed in range(4):  # counts are steps, so a wrong row could agree on one signal by luck
        defined = names(peer, seed)
        expected, found = eval(theirs, defined), eval(ours, defined)
        assert np.isfinite(expected).all()
        assert np.shape(found) == np.shape(expected)
        assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize(("peer", "row"), list(rows(DIFFERING)))
def test_differing_calls_give_the_stated_values(peer, row):
    theirs, their_value, ours, our_value, _ = row
    defined = names(peer)
    assert their_value != our_value
    assert printed_like(eval(theirs, defined), their_value) == their_value
    assert printed_like(eval(ours, defined), our_value) == our_value


@pytest.mark.parametrize("m", [3, 4, 5])
@pytest.mark.parametrize(
    ("peer", "theirs"),
    [
        ("EntropyHub", "eh.PermEn(ints, m=m)[0][-1]"),
        ("NeuroKit2", "nk.entropy_permutation(ints, dimension=m, corrected=False)[0]"),
    ],
)
def test_ties_differ_only_by_numpys_sort(peer, theirs, m):
    defined = names(peer) | {"m": m}
    vectors = ge.sliding_windows(defined["ints"], m, hop=1)

    def bits(sort):
        shares = np.unique(sort(vectors), axis=0, return_counts=True)[1] / len(vectors)
        return -shares @ np.log2(shares)

    assert_allclose(eval(theirs, defined), bits(np.argsort))
    assert_allclose(
        ge.permutation_entropy(defined["ints"], m=m, base=2), bits(partial(np.argsort, stable=True))
    )
