import numpy as np
import pytest

import xytopo as xt
from tests.comparison.fields import found, waves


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
