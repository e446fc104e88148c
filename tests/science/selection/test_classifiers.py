import numpy as np
import pytest
from safetensors.numpy import load, save
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from app.science.selection.classifiers import Classifier, fit

REFERENCES = {
    "forest": RandomForestClassifier(random_state=3),
    "tree": DecisionTreeClassifier(random_state=3),
    "boosting": HistGradientBoostingClassifier(random_state=3),
    "svm": make_pipeline(StandardScaler(), CalibratedClassifierCV(SVC(), ensemble=False)),
    "network": make_pipeline(StandardScaler(), MLPClassifier(random_state=3)),
}


def rows(seed):
    random = np.random.default_rng(seed)
    x = random.normal(5, [1, 10, 100, 1], (200, 4)).astype(np.float32)
    return x, x[:, 0] + x[:, 1] / 10 + random.normal(0, 0.3, 200) > 6


@pytest.mark.parametrize("kind", REFERENCES)
def test_stored_arrays_answer_as_scikit_learn_does(kind):
    (x, y), (new, _) = rows(0), rows(1)
    if kind in ("forest", "tree", "boosting"):
        x[::7, 0] = new[::5, :2] = np.nan
    stored = Classifier(kind, load(save(fit(kind, x, y, seed=3).arrays)))
    expected = REFERENCES[kind].fit(x.astype(float), y).predict_proba(new.astype(float))[:, 1]
    tolerance = 5e-3 if kind == "svm" else 1e-5  # libsvm stops within 0.001 of the optimum
    assert stored.probability(new) == pytest.approx(expected, abs=tolerance)
    assert stored.probability(new[:0]).shape == (0,)


@pytest.mark.parametrize("kind", REFERENCES)
def test_unmeasured_and_constant_features_do_no_harm(kind):
    (x, y), (new, truth) = rows(0), rows(1)
    x[:, 2], x[:, 3], new[:, 2], new[:, 3] = np.nan, 1, np.nan, 1
    assert np.mean((fit(kind, x, y).probability(new) > 0.5) == truth) > 0.8
