"""Estimators that an earlier version saved with joblib still load, and predict the same.

The files in tests/stored stand for what users have on their disks, and never change. They were
fitted on simulated signals, with scikit-learn 1.9. estimator_outputs.npz holds other signals, and
what each model made of them at the time. monitor_outputs.npz does the same for the monitor.
"""

from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from gpuentropy.monitor import Monitor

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


def test_a_stored_stall_warning_can_follow_a_live_signal(stored):
    warning = joblib.load(STORED / "stall_warning.joblib")
    alarms = [warning.push(chunk).alarms for chunk in np.array_split(stored["signal"], 7)]
    assert_array_equal(np.concatenate(alarms), stored["stall_alarms"])
    assert warning.push(np.zeros(2 * warning.window)).states[-1] == "unknown"


@pytest.mark.parametrize(
    ("name", "load", "pushed"),
    [("monitor_1.json", Monitor.load, 0), ("monitor_1.joblib", joblib.load, 630)],
)
def test_a_stored_monitor_goes_on_with_the_same_verdicts(name, load, pushed):
    with np.load(STORED / "monitor_outputs.npz") as then:
        watch, later = load(STORED / name).push(then["signal"][:, pushed:]), then["ends"] >= pushed
        assert_array_equal(watch.ends, then["ends"][later])
        assert_allclose(watch.scores, then["scores"][later], rtol=1e-9)
        assert_array_equal(watch.states, then["states"][later])
