import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import xytopo as xt
from xytopo.estimators import DescriptorCurves, PersistenceImages

LABELS = np.arange(40) % 2
ANGLES = np.random.default_rng(0).normal(size=(40, 8, 8)) * (0.3 + 0.4 * LABELS[:, None, None])
TRANSFORMERS = [PersistenceImages(pixel=0.4), DescriptorCurves(8, ["area", "radius"])]
each_transformer = pytest.mark.parametrize("transformer", TRANSFORMERS, ids=["images", "curves"])


def test_images_equal_the_function_s():
    expected = xt.persistence_images(xt.persistence(ANGLES), tau_ref="max").values
    np.testing.assert_array_equal(
        PersistenceImages().fit_transform(ANGLES), expected.reshape(40, -1)
    )


def test_tau_ref_is_learnt_in_fit_only():
    cold, hot = ANGLES[::2], ANGLES[1::2]
    longest = max(np.diff(bars).max() for bars in xt.persistence(cold).finite(1))
    fitted = PersistenceImages().fit(cold)
    expected = xt.persistence_images(xt.persistence(hot), tau_ref=longest).values
    np.testing.assert_array_equal(fitted.transform(hot), expected.reshape(20, -1))
    assert fitted.tau_ref_ == longest


def test_feature_names_say_what_the_columns_hold():
    table = clone(TRANSFORMERS[1]).set_output(transform="pandas").fit_transform(ANGLES)
    threshold = np.pi / 7
    expected = xt.descriptors(ANGLES, [threshold])["radius"][:, 0]
    np.testing.assert_array_equal(table[f"radius_at={threshold:g}"], expected)

    vortex = np.pi * np.array([[0, 0.5], [1.5, 1]])  # one bar, born at π/2 and dead at π
    images = PersistenceImages(pixel=1.0, periodic=False).set_output(transform="pandas")
    assert images.fit_transform(vortex).iloc[0].idxmax() == "H1_birth=1.5_lifetime=1.5"


@each_transformer
@pytest.mark.parametrize("wrap", [np.asarray, xt.as_spins], ids=["array", "Spins"])
def test_a_grid_search_tells_cold_from_hot(transformer, wrap):
    pipeline = make_pipeline(transformer, StandardScaler(), LogisticRegression())
    grid = {f"{pipeline.steps[0][0]}__plaquette": ["corners", "edges"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(wrap(ANGLES), LABELS)
    assert search.best_score_ > 0.9


@each_transformer
def test_cloning_forgets_and_pickling_remembers(transformer):
    fitted = clone(transformer).fit(ANGLES)
    restored = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(restored.transform(ANGLES), fitted.transform(ANGLES))
    with pytest.raises(NotFittedError):
        clone(fitted).transform(ANGLES)


@each_transformer
def test_flat_rows_in_degrees_and_other_lattices(transformer):
    fitted = clone(transformer).fit(ANGLES)
    flat = clone(transformer).set_params(shape=(8, 8), units="degrees")
    rows = flat.fit_transform(np.degrees(ANGLES).reshape(40, 64))
    np.testing.assert_allclose(rows, fitted.transform(ANGLES), atol=1e-12)
    assert fitted.transform(np.tile(ANGLES, (1, 2, 2))).shape == rows.shape
