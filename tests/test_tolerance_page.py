"""The figures of docs/tolerance.md. Run as a script, this file redraws the page's picture."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

import gpuentropy as ge

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "tolerance.md").read_text(encoding="utf-8")
PROSE = " ".join(PAGE.split())


def run_page():
    defined = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), defined)
    return SimpleNamespace(**defined)


@pytest.fixture(scope="module")
def page(shared_data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GPUENTROPY_DATA", str(shared_data))
        return run_page()


def row(label):
    return re.search(rf"^\| {re.escape(label)} \| (.+) \|$", PAGE, re.MULTILINE)[1].split(" | ")


def entropy(x, **options):
    return ge.sample_entropy(x, nan_policy="omit", **options)


def test_the_record(page):
    assert np.array_equal(page.seconds * 128, page.ticks)
    assert f"The {len(page.ticks):,} intervals take only {len(set(page.ticks))} values" in PROSE
    assert f"marks {page.outliers.sum()} intervals" in PROSE
    assert f"the longest is {page.seconds[page.outliers].max():.1f} s" in PROSE


@pytest.mark.parametrize(("label", "strict"), [("Entropy", False), ("With `strict=True`", True)])
def test_the_staircase(page, label, strict):
    tolerances = map(float, row("`tolerance`, in ticks"))
    found = [entropy(page.ticks, tolerance=each, strict=strict) for each in tolerances]
    assert [f"{value:.3f}" for value in found] == row(label)


def test_rounding_matters_only_at_the_edge_of_a_step(page):
    rounded = page.seconds.round(3)
    assert f"0.008 s, gives {entropy(rounded, tolerance=0.008):.3f}:" in PROSE
    assert f"still gives {entropy(rounded, tolerance=1.5 / 128):.3f}." in PROSE


def test_each_window_picks_its_own_step(page):
    step = np.floor(0.2 * np.nanstd(page.masked_windows, axis=1))
    by_r = entropy(page.masked_windows)
    first, second = (np.median(by_r[step == each]) for each in (0, 1))
    first_fixed, second_fixed = (np.median(page.entropies[step == each]) for each in (0, 1))
    assert f"In {(step == 0).sum()} of the {len(step)} masked windows" in PROSE
    assert f"median entropy is {first:.2f}, against {second:.2f}" in PROSE
    assert f"the first group's median is {first_fixed:.2f}." in PROSE
    assert first_fixed < second_fixed


def test_outliers(page):
    worst = page.windows.max(axis=1).argmax()
    for label, x in {
        "The record": page.ticks,
        "The record, masked": page.masked,
        "The worst window": page.windows[worst],
        "The worst window, masked": page.masked_windows[worst],
    }.items():
        found = f"{np.nanstd(x):.1f} {entropy(x):.3f} {entropy(x, tolerance=1.5):.3f}"
        assert found.split() == row(label)

    by_r = abs(entropy(page.windows) - entropy(page.masked_windows)).max()
    fixed = abs(entropy(page.windows, tolerance=1.5) - page.entropies).max()
    assert f"by up to {by_r:.2f} with `r=0.2`, and by at most {fixed:.2f} with" in PROSE


def draw(page):
    figure = Figure(figsize=(10, 3), layout="constrained")
    whole, by_r, fixed = figure.subplots(1, 3, sharey=True)
    tolerances = np.arange(7)
    whole.step(tolerances, [entropy(page.ticks, tolerance=t) for t in tolerances], where="post")
    whole.set(title="The record", xlabel="tolerance, in ticks", ylabel="sample entropy")

    has_outlier = np.isnan(page.masked_windows).any(axis=1)
    for ax, name, size in [(by_r, "r", 0.2), (fixed, "tolerance", 1.5)]:
        for label, chosen in {"clean": ~has_outlier, "with an outlier": has_outlier}.items():
            windows = page.windows[chosen]
            values = entropy(windows, **{name: size})
            ax.semilogx(0.2 * windows.std(axis=1), values, ".", markersize=4, label=label)
        ax.axvline(1, color="k", linestyle=":", linewidth=1)
        ax.set(title=f"Unmasked windows, {name}={size}", xlabel="0.2 σ, in ticks")
    fixed.legend()
    return figure


if __name__ == "__main__":
    draw(run_page()).savefig(DOCS / "images" / "tolerance.png", dpi=90)
