"""The three estimators of the motor paper, within scikit-learn and on real recordings."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.utils import estimator_checks
from test_cwru import save
from threadpoolctl import threadpool_limits

from gpuentropy.estimators import (
    EntropyFeatures,
    HierarchicalPrototypeClassifier,
    NeighborhoodPreservingEmbedding,
)

pytestmark = pytest.mark.slow

# The checks' rows have as few as two samples, which is too short for the default feature.
TRANSFORMERS = [EntropyFeatures({"slope_entropy": {"m": 2}}), NeighborhoodPreservingEmbedding()]
CLASSIFIERS = [HierarchicalPrototypeClassifier(search=s) for s in ("exhaustive", "top-down")]

narrow_data = pytest.mark.filterwarnings(
    "ignore:X has rank", "ignore::gpuentropy.estimators.UndefinedFeatureWarning"
)


@narrow_data
@estimator_checks.parametrize_with_checks(TRANSFORMERS + CLASSIFIERS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@narrow_data
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_global_output_transform_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_scikit_learn_checks_of_names(transformer, check):
    getattr(estimator_checks, check)(type(transformer).__name__, transformer)


def papers_pipeline(**options):
    return make_pipeline(
        EntropyFeatures({"cmwrsle": options}),
        NeighborhoodPreservingEmbedding(),
        HierarchicalPrototypeClassifier(),
    )


def recommended_pipeline():
    slopes = {"weighted": True, "reverse": True, "scales": 30, "coarse": "time_shift"}
    features = {"band_power": {}, "slope_entropy": {**slopes, "method": "refined"}}
    log_shares = make_pipeline(Normalizer("l1"), FunctionTransformer(np.log))
    columns = make_column_transformer((log_shares, slice(16)), remainder="passthrough")
    return make_pipeline(
        EntropyFeatures(features), columns, StandardScaler(), KNeighborsClassifier(1)
    )


def noise_and_walks(count, length, seed=0):
    windows = np.random.default_rng(seed).normal(size=(2 * count, length))
    windows[count:] = windows[count:].cumsum(axis=1)
    return windows, np.repeat(["noise", "walk"], count)


def test_grid_search_reaches_every_step():
    grid = {
        "entropyfeatures__features": [{"cmwrsle": {"scales": 6}}, {"rcmse": {"scales": 6}}],
        "neighborhoodpreservingembedding__n_components": [4, 5],
        "hierarchicalprototypeclassifier__search": ["exhaustive", "top-down"],
    }
    search = GridSearchCV(papers_pipeline(), grid, cv=2, error_score="raise")
    search.fit(*noise_and_walks(20, 500))
    assert search.score(*noise_and_walks(20, 500, seed=1)) >= 0.9


PREDICT_WITHOUT_CUPY = """
import pickle, sys
sys.modules["cupy"] = None  # so that importing it fails
model, windows = pickle.load(sys.stdin.buffer)
pickle.dump((model.predict(windows), model.decision_function(windows)), sys.stdout.buffer)
"""


def test_a_pipeline_fitted_on_a_gpu_predicts_without_cupy(cupy):
    windows, labels = noise_and_walks(4, 40)
    model = papers_pipeline(scales=2).set_params(neighborhoodpreservingembedding__n_components=2)
    scores = model.fit(cupy.asarray(windows), labels).decision_function(cupy.asarray(windows))
    command = [sys.executable, "-c", PREDICT_WITHOUT_CUPY]
    saved = pickle.dumps((model, windows))
    reply = subprocess.run(command, input=saved, stdout=subprocess.PIPE, check=True).stdout
    predicted, reloaded_scores = pickle.loads(reply)
    assert predicted.tolist() == labels.tolist()
    assert_allclose(reloaded_scores, scores, atol=1e-9)


def accuracies(pipeline, windows, labels, splits, training_rows=None):
    """By default with 10 training windows a class. A window's features depend on it alone, so
    they are computed once; everything that learns is fitted on a split's training rows."""
    features = pipeline[0].fit_transform(windows)
    size = training_rows or 10 * len(set(labels))
    cv = StratifiedShuffleSplit(splits, train_size=size, random_state=0)
    with threadpool_limits(1):  # fits this small only lose by threads on a busy machine
        return cross_val_score(pipeline[1:], features, labels, cv=cv, error_score="raise")


@pytest.fixture
def bearings(shared_data):
    """As `load_cwru` gives them: float64, and every class at the paper's 12 kHz."""
    data = np.load(shared_data / "cwru_2hp.npz")
    signals = data["signals"].astype(np.float64)
    signals[0] = data["normal_12k"]
    return signals.reshape(500, 2048), np.repeat(data["labels"], 50)


def test_the_papers_pipeline_on_bearings(bearings):
    scores = accuracies(papers_pipeline(), *bearings, 200)
    assert scores.reshape(10, 20).mean(axis=1).min() >= 0.99  # the paper's 20 splits, ten times


@pytest.mark.parametrize("training_rows", [20, 30, 40, 60, 200])
@pytest.mark.parametrize(
    "features",
    ["cmwrsle", {"cmwrsle": {}, "rescaled": {"feature": "cmwrsle", "rescale": True}}],
    ids=["30 features", "60 features"],
)
def test_the_papers_pipeline_at_any_training_size(bearings, features, training_rows):
    pipeline = papers_pipeline().set_params(entropyfeatures__features=features)
    assert accuracies(pipeline, *bearings, 20, training_rows).mean() >= 0.98


@pytest.mark.parametrize(("training_rows", "components"), [(20, 10), (60, 10), (100, 5), (200, 5)])
def test_60_scales_need_more_components_on_few_rows(bearings, training_rows, components):
    pipeline = papers_pipeline(scales=60)
    pipeline.set_params(neighborhoodpreservingembedding__n_components=components)
    assert accuracies(pipeline, *bearings, 20, training_rows).mean() >= 0.98


def test_the_papers_pipeline_with_the_normal_bearing_left_at_48_khz(shared_data):
    data = np.load(shared_data / "cwru_2hp.npz")
    windows, labels = data["signals"].reshape(500, 2048), np.repeat(data["labels"], 50)
    scores = accuracies(papers_pipeline(), windows, labels, 200)
    assert scores.reshape(10, 20).mean(axis=1).min() >= 0.99
    assert accuracies(recommended_pipeline(), windows, labels, 20).min() == 1


def test_the_recommended_pipeline_on_bearings(bearings):
    assert accuracies(recommended_pipeline(), *bearings, 20).min() == 1


def test_the_pages_first_example_holds_at_another_load(shared_data, tmp_path, monkeypatch):
    """From files, with the normal bearing at the 48 kHz that it was recorded at."""
    monkeypatch.chdir(tmp_path)
    for load in (0, 2):
        data = np.load(shared_data / f"cwru_{load}hp.npz")
        for label, signal in zip(data["labels"], data["signals"], strict=True):
            save(tmp_path / f"bearings/{label}_{load}.mat", X_DE_time=signal)
    save(tmp_path / "new.mat", X_DE_time=3 * data["signals"][0] + 1)  # another gain and offset
    page, names = Path(__file__).parents[1] / "docs/motor.md", {}
    exec(page.read_text("utf-8").partition("```python")[2].partition("```")[0], names)
    y, predicted = names["y"], names["predicted"]
    assert (predicted == y).groupby(names["table"]["load"]).mean().mean() >= 0.96
    assert set(predicted[y == "normal"]) == {"normal"}
    assert set(names["model"].predict(names["new"][names["X"].columns])) == {"normal"}


def test_the_recommended_pipeline_on_rotors(shared_data):
    data = np.load(shared_data / "wuhan_rotor_1024.npz")
    windows, labels = data["signals"].reshape(180, 1024), np.repeat(data["labels"], 45)
    assert accuracies(recommended_pipeline(), windows, labels, 100).mean() >= 0.995
