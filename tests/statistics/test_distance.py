import numpy as np
import pytest

from xytopo.statistics.distance import squared_distance


def trials(n, m, shift, count=300):
    rng = np.random.default_rng(0)

    def side(size, shift):
        smooth = rng.normal(size=(size, 1)) + rng.normal(size=(size, 4)) + shift * np.sqrt(2)
        return smooth, np.column_stack([rng.random((size, 3)) < 0.01, np.ones(size)])

    pairs = (list(zip(side(n, 0), side(m, shift), strict=True)) for _ in range(count))
    return np.array([squared_distance(families, [3, 1]) for families in pairs]).T


@pytest.mark.parametrize(("n", "m"), [(30, 30), (400, 400), (1000, 100)])
@pytest.mark.parametrize("shift", [0, 0.5])
def test_the_distance_does_not_drift_with_the_sample_size(n, m, shift):
    values, variances = trials(n, m, shift)
    expected = 0.75 * shift**2 / (1 + shift**2 / 4)
    assert values.mean() == pytest.approx(expected, abs=3.5 * values.std() / np.sqrt(len(values)))
    assert 0.75 < variances.mean() / values.var() < (1.5 if shift else 3)


def test_too_few_samples_give_no_distance():
    assert np.isnan(trials(9, 100, 0, count=1)).all()
