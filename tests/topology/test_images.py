import numpy as np
import persim
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xytopo as xt
from tests.topology import naive


@pytest.fixture(scope="module")
def diagrams():
    return xt.persistence(naive.random_spins("hot", (16, 12), n=3))


@pytest.mark.parametrize("dim", [0, 1])
@pytest.mark.parametrize(("sigma", "tau_ref"), [(0.1, None), (0.1, "max"), (0.03, 0.5)])
def test_images_equal_persims(diagrams, dim, sigma, tau_ref):
    images = xt.persistence_images(diagrams, dim, sigma, tau_ref=tau_ref)
    longest = max(np.diff(bars).max() for bars in diagrams.finite(dim))
    end = {None: np.pi, "max": longest}.get(tau_ref, tau_ref)
    imager = persim.PersistenceImager(
        birth_range=(0, 51 / 16),
        pers_range=(0, 51 / 16),
        pixel_size=1 / 16,
        weight="linear_ramp",
        weight_params={"low": 0.0, "high": 1.0, "start": 0.0, "end": end},
        kernel_params={"sigma": sigma**2},
    )
    expected = np.array(imager.transform(diagrams.finite(dim)))
    assert images.extent == (0, 51 / 16, 0, 51 / 16)
    np.testing.assert_allclose(np.asarray(images), expected, rtol=0, atol=2e-7 * expected.max())


@given(st.floats(-4, 0.7), st.floats(-1.7, 0.7), st.integers(0, 30))
def test_any_width_and_pixel_equal_the_naive_twin(log_sigma, log_pixel, count):
    rng = np.random.default_rng(count)
    births = rng.uniform(-0.5, 4, count).round(1)  # shared births, and some off the grid
    bars = np.column_stack([births, births + rng.choice([0, 0.01, 0.7, 2.3, 5, np.inf], count)])
    sigma, pixel = 10**log_sigma, 10**log_pixel
    image = xt.persistence_images(bars, sigma=sigma, pixel=pixel, tau_ref=2)[0]
    expected = naive.image(bars, len(image), pixel, sigma, 2)
    np.testing.assert_allclose(image, expected, 0, 1e-11 + 2e-7 * expected.max())
    assert image.min() >= 0


@given(st.floats(-1.4, 0.7), st.floats(-1.7, 0.7), st.floats(0, np.pi), st.floats(0.01, 3.14))
def test_one_bar_on_the_mesh_equals_the_naive_twin(log_sigma, log_pixel, birth, lifetime):
    bars, sigma, pixel = np.array([[birth, birth + lifetime]]), 10**log_sigma, 10**log_pixel
    image = xt.persistence_images(bars, sigma=sigma, pixel=pixel, tau_ref=2)[0]
    expected = naive.image(bars, len(image), pixel, sigma, 2)
    np.testing.assert_allclose(image, expected, 0, 2e-7 * expected.max())
    assert image.min() >= 0


@pytest.mark.parametrize("sigma", [0.01, 0.1])
def test_short_bars_can_be_left_out(diagrams, sigma):
    long = [bars[np.diff(bars)[:, 0] > 0.3] for bars in diagrams.finite(1)]
    images = xt.persistence_images(diagrams, sigma=sigma, pixel=0.2, min_lifetime=0.3).values
    np.testing.assert_allclose(images, xt.persistence_images(long, 1, sigma, 0.2).values, 0, 1e-12)
    assert images.sum() < 0.99 * xt.persistence_images(diagrams, 1, sigma, 0.2).values.sum()


def test_one_bar_is_a_gaussian_at_its_birth_and_lifetime():
    image = xt.persistence_images([np.array([[0.2, 0.9]])], sigma=0.05, pixel=0.005)[0]
    centres = 0.005 * (np.arange(len(image)) + 0.5)
    assert image.min() >= 0
    assert image.sum() == pytest.approx(0.7 / np.pi, rel=1e-4)
    for axis, expected in [(1, 0.2), (0, 0.7)]:
        profile = image.sum(axis)
        assert centres[profile.argmax()] == pytest.approx(expected, abs=0.003)
        variance = np.average((centres - expected) ** 2, weights=profile)
        assert np.sqrt(variance) == pytest.approx(0.05, rel=2e-3)


@pytest.mark.parametrize("dim", [0, 1])
def test_a_small_torus_has_a_finite_image_despite_its_essential_bars(dim):
    images = np.asarray(xt.persistence_images(naive.random_spins("hot", (4, 4)), dim))
    assert np.isfinite(images).all()
    assert np.all(images.sum(axis=(1, 2)) > 0.1)


@pytest.mark.parametrize("function", [xt.persistence_images, xt.mean_image])
@pytest.mark.parametrize("periodic", [False, True])
def test_a_constant_field_has_a_zero_image(function, periodic):
    images = function(xt.Spins(np.ones((2, 4, 4)), periodic=(periodic, periodic)), tau_ref="max")
    assert images.tau_ref == np.pi
    assert not images.values.any()


@pytest.mark.parametrize(
    ("kind", "shape", "pixel", "size"),
    [
        ("cold", (5, 16), None, 51),
        ("nematic", (16, 16), None, 26),
        ("hot", (3, 100), None, 202),
        ("hot", (4, 4), np.pi / 61, 61),
    ],
)
def test_the_grid_follows_the_lattice_and_the_symmetry(kind, shape, pixel, size):
    images = xt.persistence_images(naive.random_spins(kind, shape), pixel=pixel)
    assert np.shape(images) == (2, size, size)


def test_chunks_workers_and_the_mean():
    spins = naive.random_spins("hot", (16, 16), n=2000)
    diagrams = xt.persistence(spins)
    images = xt.persistence_images(diagrams, workers=1).values
    np.testing.assert_array_equal(xt.persistence_images(diagrams, workers=4).values, images)
    np.testing.assert_array_equal(xt.persistence_images(diagrams[399])[0], images[399])
    mean = xt.mean_image(diagrams, workers=1).values
    np.testing.assert_allclose(mean[0], images.mean(axis=0), rtol=0, atol=1e-14)
    np.testing.assert_array_equal(xt.mean_image(diagrams, workers=4).values, mean)
    np.testing.assert_allclose(xt.mean_image(spins).values, mean, rtol=0, atol=1e-14)


@pytest.mark.parametrize(
    "options",
    [
        {"dim": 3},
        {"sigma": 0},
        {"sigma": np.nan},
        {"sigma": "0.1"},
        {"pixel": 1e-6},
        {"tau_ref": "longest"},
        {"tau_ref": -1},
        {"min_lifetime": -1},
    ],
    ids=str,
)
def test_a_bad_option_is_named(diagrams, options):
    with pytest.raises(xt.InputError, match=next(iter(options))):
        xt.persistence_images(diagrams, **options)


def test_bars_that_run_backwards_and_images_beyond_any_memory_are_refused():
    with pytest.raises(xt.InputError, match="birth"):
        xt.persistence_images([np.array([[1.0, 0.5]])])
    with pytest.raises(xt.InputError, match="larger pixel"):
        xt.persistence_images([np.empty((0, 2))] * 200_000, pixel=0.001)
