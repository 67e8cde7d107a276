"""Estimators that an earlier version saved with joblib still load, and predict the same.

The files in tests/stored stand for what users have on their disks, and never change. They were
fitted on simulated signals, with scikit-learn 1.9. estimator_outputs.npz holds other signals, and
what each model made of them at the time.
"""

from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

STORED = Path(__file__).parent / "stored"

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
both_pipelines = pytest.mark.parametrize("name", ["motor", "compressor"])


@pytest.fixture(scope="module")
def stored():
    with np.load(STORED / "estimator_outputs.npz") as arrays:
        return dict(arrays)


@both_pipelines
def test_a_stored_pipeline_predicts_the_same(stored, name):
    pipeline, windows = joblib.load(STORED / f"{name}_pipeline.joblib"), stored["windows"]
    assert_allclose(pipeline[:-1].transform(windows), stored[f"{name}_features"], atol=1e-9)
    assert_allclose(pipeline.decision_function(windows), stored[f"{name}_scores"], atol=1e-9)
    assert_array_equal(pipeline.predict(windows), stored[f"{name}_labels"])


@both_pipelines
def test_a_stored_pipeline_has_every_option_that_cloning_needs(name):
    pipeline = joblib.load(STORED / f"{name}_pipeline.joblib")
    assert repr(clone(pipeline)) == repr(pipeline)


@both_pipelines
def test_a_stored_classifier_goes_on_learning(stored, name):
    classifier = joblib.load(STORED / f"{name}_pipeline.joblib")[-1]
    features = stored[f"{name}_features"]
    classifier.partial_fit(-features[:1], ["reversed"])
    assert classifier.predict(-features[:1]).tolist() == ["reversed"]
    assert_array_equal(classifier.predict(features), stored[f"{name}_labels"])


def test_a_stored_stall_warning_sounds_at_the_same_windows(stored):
    watch = joblib.load(STORED / "stall_warning.joblib").watch(stored["signal"])
    assert_array_equal(watch.ends, stored["stall_ends"])
    assert_allclose(watch.features, stored["stall_features"], rtol=1e-9)
    assert_array_equal(watch.alarms, stored["stall_alarms"])
