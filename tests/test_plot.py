import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import gpuentropy as ge
from gpuentropy import plot


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(("band", "reach"), [("std", 2**0.5), ("sem", 1)])
def test_each_class_has_its_mean_and_band(ax, band, reach):
    values = [[1, 5], [10, 20], [3, 7], [12, 22], [np.inf, np.nan]]
    labels = pd.Series(["worn", "new", "worn", "new", "worn"], index=[4, 3, 2, 1, 0])
    assert plot.entropy_by_scale(values, labels, scales=[8, 2], band=band, ax=ax) is ax
    assert legend(ax) == ["worn", "new"]
    assert [line.get_xydata().tolist() for line in ax.lines] == [
        [[2, 6], [8, 2]],
        [[2, 21], [8, 11]],
    ]
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((2 - reach, 6 + reach))


@pytest.mark.parametrize(
    "name", ["mse_{}", "channel0_mse_{}", "r_15_{}", "statistics_{}_rms", "{}"]
)
def test_columns_are_drawn_at_the_scales_that_they_name(ax, name):
    table = pd.DataFrame([[3, 5, 7]], columns=[name.format(scale) for scale in (8, 1, 4)])
    plot.entropy_by_scale(table, ax=ax)
    plot.entropy_by_scale(table.iloc[0], ax=ax)
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 5], [4, 7], [8, 3]]] * 2


@pytest.mark.parametrize(
    ("columns", "scales", "drawn"),
    [
        ([2, 6], None, [2, 6]),
        (None, None, [1, 2]),
        (["fine", "coarse"], None, [1, 2]),
        (["mse_1", "rcmse_1"], [3, 5], [3, 5]),
    ],
)
def test_other_column_labels(ax, columns, scales, drawn):
    plot.entropy_by_scale(pd.DataFrame([[1, 2]], columns=columns), scales=scales, ax=ax)
    assert ax.lines[0].get_xdata().tolist() == drawn


@pytest.mark.parametrize("other", ["start", "rcmse_4", "channel1_mse_1"])
def test_columns_of_two_things_are_not_joined_into_one_curve(ax, other):
    with pytest.raises(ValueError, match=f"one feature at several scales.*{other}"):
        plot.entropy_by_scale(pd.DataFrame([[1, 2]], columns=["mse_1", other]), ax=ax)


def test_the_librarys_own_results_keep_their_scales(ax):
    xarray = pytest.importorskip("xarray")
    x, scales = np.random.default_rng(0).normal(size=(2, 1000)), [1, 4, 8]
    labelled = ge.mse(xarray.DataArray(x, dims=["series", "time"]), scales=scales)
    extracted = ge.extract(list(x), {"mse": {"scales": scales}}).filter(like="mse")
    for values in (labelled, labelled.T, extracted):
        line = plot.entropy_by_scale(values, ax=ax).lines[-1]
        assert line.get_xdata().tolist() == scales
        np.testing.assert_allclose(line.get_ydata(), ge.mse(x, scales=scales).mean(axis=0))


def test_one_series_needs_no_labels_or_axes():
    ax = plot.entropy_by_scale([3, 2, 1], band=None)
    assert ax.lines[0].get_xydata().tolist() == [[1, 3], [2, 2], [3, 1]]
    assert not ax.collections
    plt.close(ax.figure)


@pytest.mark.parametrize(
    "values",
    [np.ma.masked_equal([[1, 2], [3, 99]], 99), pd.DataFrame([[1, 2], [3, None]], dtype="Float64")],
)
def test_missing_values_are_left_out(ax, values):
    plot.entropy_by_scale(values, ax=ax)
    assert ax.lines[0].get_ydata().tolist() == [2, 2]


def test_arrays_on_a_device_are_fetched(ax, cupy):
    plot.entropy_by_scale(cupy.asarray([[1.0, 2.0], [3.0, 4.0]]), ax=ax)
    assert ax.lines[0].get_ydata().tolist() == [2, 3]


@pytest.mark.parametrize(
    "given", [([4, -1, 2], ["a", "b", "c"]), ({"a": 4, "b": -1, "c": 2},)], ids=["list", "dict"]
)
def test_the_most_important_bar_is_on_top(ax, given):
    assert plot.importances(*given, threshold=1, ax=ax) is ax
    assert [bar.get_width() for bar in ax.patches] == [-1, 2, 4]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "c", "a"]
    assert list(ax.lines[0].get_xdata()) == [1, 1]


def test_names_go_by_position_and_not_by_index(ax):
    plot.features_over_time([1], [[1, 2]], names=pd.Series(["a", "b"], index=[1, 0]), ax=ax)
    assert legend(ax) == ["a", "b"]


def test_alarms_are_shaded_where_they_are_on(ax):
    values = pd.DataFrame({"rms": [1, 2, 3, 4, 5], "wrcmse": [5, 4, 3, 2, 1]})
    alarms = [True, False, False, True, True]
    plot.features_over_time(
        [10, 20, 30, 40, 50], values, alarms=alarms, events={"stall": 45}, ax=ax
    )
    assert legend(ax) == ["rms", "wrcmse", "alarm", "stall"]
    assert ax.lines[1].get_ydata().tolist() == [5, 4, 3, 2, 1]
    assert [set(path.vertices[:, 0]) for path in ax.collections[0].get_paths()] == [{10}, {40, 50}]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda ax: plot.entropy_by_scale(np.ones((2, 3, 4)), ax=ax), r"\(series, scale\)"),
        (lambda ax: plot.entropy_by_scale(np.ones((2, 3)), "ab", ax=ax), "labels .* 2 rows"),
        (lambda ax: plot.entropy_by_scale(np.ones((2, 3)), scales=4, ax=ax), "scales .* 3 columns"),
        (lambda ax: plot.entropy_by_scale(np.ones((2, 3)), band="sd", ax=ax), "band must be"),
        (lambda ax: plot.importances([1, 2], ["rms"], ax=ax), "names .* 2 entries"),
        (lambda ax: plot.features_over_time([1], [1, 2], ax=ax), "time .* 2 rows"),
        (lambda ax: plot.features_over_time([1, 2], [1, 2], alarms=[2, 9], ax=ax), "True or False"),
    ],
)
def test_bad_input_is_refused(ax, draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw(ax)
