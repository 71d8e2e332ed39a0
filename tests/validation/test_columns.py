import numpy as np
import pytest

import xytopo as xt
from tests.fields import found, waves


def differences(real, fake, **options):
    return xt.compare(real, fake, thresholds=4, **options).conditions[0].differences


@pytest.mark.parametrize(("n", "m"), [(2, 3), (30, 150), (150, 100)])
def test_a_variance_is_that_of_its_own_side(n, m):
    def first(spins):
        return spins.angles[:, 0, 0]

    real, fake = waves(n, 2), waves(m, 3) + 50
    row = differences(real, fake, features={"first": first})["first_variance"]
    assert (row.real, row.fake) == pytest.approx([a[:, 0, 0].var(ddof=1) for a in (real, fake)])
    assert not row.differs


def test_one_sample_a_side_has_no_variance_but_conditions_add_up():
    scan = np.linspace(0.1, 0.6, 30)
    real, fake = (
        xt.as_spins(waves(30, seed, factor * scan), temperature=scan)
        for seed, factor in [(1, 1), (2, 1.5)]
    )
    result = xt.compare(real, fake, thresholds=4)
    assert "energy" in found(result)
    assert "energy_variance" not in set(result.table["measure"])


def test_the_right_mean_and_variance_with_a_wrong_shape():
    rng = np.random.default_rng(0)
    two_peaks = rng.choice([0.3, 0.7], 300)
    real, fake = waves(300, 2, 0.5 + 0.2 * rng.normal(size=300).clip(-2)), waves(300, 3, two_peaks)
    rows = differences(real, fake)
    assert rows["energy_distribution"].differs
    assert not rows["energy"].differs
    assert not rows["energy_variance"].differs


@pytest.mark.parametrize("states", [None, 6])
def test_rounding_for_storage_is_no_difference(states):
    if states:
        real, fake = np.random.default_rng(0).integers(states, size=(2, 300, 8, 8)) * np.pi / 3
    else:
        real, fake = waves(600, 2, 0.01), waves(600, 3, 0.01)
    result = xt.compare(xt.Spins(real), xt.Spins(fake.round(4)), diameter_samples=0)
    assert not {*found(result)} - {"vortex_density"}  # bonds of π are ties only to 1e-6


def test_detectable_is_in_standard_deviations_of_the_real_side():
    rng = np.random.default_rng(0)
    values = {200: rng.normal(size=200), 201: rng.normal(0, 10, 201)}
    row = differences(waves(200, 2), waves(201, 3), features={"x": lambda s: values[len(s)]})["x"]
    assert 3.5 < row.detectable / (row.error / values[200].std()) < 5.5
