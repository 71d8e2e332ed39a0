import numpy as np
import pytest

import xytopo as xt
import xytopo_gan as xg
from xytopo.hamiltonians import XY
from xytopo.physics.defects import torus_windings
from xytopo.statistics.weights import effective_share, log_mean
from xytopo_gan.generation.free_energy import bridge


def log_weights(spins):
    return -XY().energy(spins) / spins.temperature - spins.log_q


@pytest.fixture(scope="module")
def scattered():
    """The charges and energies of the untwisted states among uniformly random ones of 3×4."""
    spins = xt.Spins(np.random.default_rng(0).uniform(0, 2 * np.pi, (1_200_000, 3, 4)))
    kept = spins[np.count_nonzero(xt.winding_numbers(spins), axis=(1, 2)) <= 2]
    kept = kept[~torus_windings(kept).any(1)]
    return xt.winding_numbers(kept), XY().energy(kept), len(spins)


def integrated(scattered, pattern, temperature):
    """ln Z by plain Monte Carlo integration, over all shifts of the pattern."""
    charges, energies, count = scattered
    shifted = [np.roll(pattern, shift, (0, 1)) for shift in np.ndindex(pattern.shape)]
    share = np.mean([(charges == each).all((1, 2)) for each in shifted], axis=0)
    weights = np.pad(share * np.exp(-energies / temperature), (0, count - len(share)))
    value = np.log(weights.mean()) + pattern.size * np.log(2 * np.pi)
    return value, weights.std() / weights.mean() / np.sqrt(count)


def test_log_q_is_normalised_with_an_odd_side_and_tied_sectors(generator, scattered):
    pattern = xg.vortex_pair((3, 4), (1, 2))
    assert len(xg.sectors(pattern)) == 2
    found = log_mean(log_weights(generator.generate(pattern, 1.2, 8000, refine=0, seed=0)))
    expected, error = integrated(scattered, pattern, 1.2)
    assert abs(found.value - expected) < 4 * np.hypot(error, found.error) < 0.3


def test_cooling_or_heating_in_steps_reaches_other_temperatures(scattered):
    pattern = xg.vortex_pair((3, 4), (1, 2))
    (empty, a), (pair, b) = (integrated(scattered, each, 3.0) for each in (0 * pattern, pattern))
    found = xg.free_energy(pattern, 3.0, seed=0, n=2000)
    assert abs(found.value / 3 - (empty - pair)) < 4 * np.linalg.norm([a, b, found.error / 3]) < 0.3


def test_a_pair_costs_what_counting_in_the_free_model_gives():
    patterns = [np.zeros((8, 8)), xg.vortex_pair(8, (0, 1)), xg.vortex_pair(8, (1, 2))]
    nothing, *pairs = xg.free_energy(patterns, 0.9, seed=0, n=1000)
    assert nothing == xt.Estimate(0, 0)
    for found, (counted, error) in zip(pairs, [(7.432, 0.003), (11.388, 0.015)], strict=True):
        assert abs(found.value / 0.9 - counted) < 3 * np.hypot(error, found.error / 0.9) < 0.06


def test_the_weights_are_worth_most_of_the_samples(generator):
    raw = generator.generate(xg.vortex_pair(16, (0, 3)), 0.8, 1000, refine=0, seed=0)
    assert effective_share(log_weights(raw)) > 0.9


def test_a_bridges_error_is_its_scatter_and_it_needs_overlap():
    rng = np.random.default_rng(0)

    def between_gaussians(gap):  # of equal mass, so the true value is 0
        start, end = rng.normal([[0], [gap]], size=(2, 200))
        return bridge(gap * start - gap**2 / 2, gap * end - gap**2 / 2)

    found = [between_gaussians(2.5) for _ in range(300)]
    assert np.sqrt(np.mean([(f.value / f.error) ** 2 for f in found])) == pytest.approx(1, abs=0.12)
    assert between_gaussians(6) is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"temperature": 0}, "positive"), ({"n": 5}, "64 or more"), ({"sector": (2, 0)}, "no state")],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(xt.InputError, match=message):
        xg.free_energy(**{"defects": xg.vortex_pair(4, (0, 1)), "temperature": 0.5} | arguments)
