import numpy as np
import pytest
from scipy import stats

from tests.fields import ar1
from xytopo.statistics.permutation import PermutationTest


def run(conditions, tolerance=0.0, permutations=199, seed=0):
    test = PermutationTest({}, tolerance, permutations, np.random.default_rng(seed))
    for real, fake in conditions:
        test.add(real, fake)
    test.finish()
    return test


def rejections(make, trials=200, **options):
    rng = np.random.default_rng(7)
    return np.mean([run(make(rng), seed=i, **options).p_value <= 0.05 for i in range(trials)])


def families(rng, n, shift=0.0):
    return {
        "scalar": rng.normal(shift, size=(n, 1)),
        "pixels": rng.normal(size=(n, 60)),
        "rare": rng.poisson(0.02, (n, 10)).astype(float),
        "constant": np.ones((n, 2)),
    }


def test_one_column_gives_the_p_value_of_scipys_exact_test():
    real, fake = np.random.default_rng(3).exponential([[1], [2.5]], (2, 8))
    exact = stats.permutation_test(
        (real, fake), lambda a, b: abs(a.mean() - b.mean()), alternative="greater", n_resamples=1e5
    )
    test = run([({"x": real[:, None]}, {"x": fake[:, None]})], permutations=40_000)
    assert 0.005 < exact.pvalue < 0.5
    assert test.p_value == pytest.approx(exact.pvalue, rel=0.1)


@pytest.mark.parametrize(("n", "m", "conditions"), [(40, 40, 1), (150, 12, 1), (3, 2, 6)])
def test_false_alarms_are_near_alpha(n, m, conditions):
    rate = rejections(lambda rng: [(families(rng, n), families(rng, m)) for _ in range(conditions)])
    assert 0.01 <= rate <= 0.08


def test_many_pixels_do_not_drown_a_scalar():
    def make(rng):
        real, fake = families(rng, 50), families(rng, 50, shift=0.75)
        for side in real, fake:
            side["pixels"] = rng.normal(size=(50, 1000))
        return [(real, fake)]

    assert rejections(make, trials=60) > 0.75  # one largest z of all columns would give 0.35


def test_the_detectable_difference_is_found_nine_times_out_of_ten():
    rng = np.random.default_rng(0)
    test = run([(families(rng, 200), families(rng, 200))], permutations=999)
    size = test.detectable(test.evidence[0]["scalar"], 0.05)
    assert 0.82 < rejections(lambda rng: [(families(rng, 200), families(rng, 200, size))]) < 0.96


def test_a_shift_that_conditions_share_is_found_where_none_shows_it():
    rng = np.random.default_rng(1)
    test = run([(families(rng, 3), families(rng, 3, shift=1)) for _ in range(40)])
    assert test.adjusted(test.common["scalar"])[0] == 0.005
    assert min(test.adjusted(each["scalar"])[0] for each in test.evidence) > 0.5


def test_conditions_made_with_one_seed_raise_no_alarm():
    def make(rng):
        noise = rng.normal(size=(30, 1))
        return [({"x": rng.normal(size=(30, 1))}, {"x": noise}) for _ in range(12)]

    assert rejections(make, trials=100) <= 0.09


def test_slight_autocorrelation_raises_no_alarm():
    def make(rng):
        return [({"x": ar1(rng, 0.4, (200, 1))}, {"x": ar1(rng, 0.4, (200, 1))})]

    assert rejections(make) <= 0.08


@pytest.mark.parametrize(("shift", "low", "high"), [(0.5, 0, 0.05), (1.0, 0.9, 1)])
def test_only_differences_beyond_the_tolerance_count(shift, low, high):
    def make(rng):
        return [(families(rng, 200), families(rng, 200, shift))]

    assert low <= rejections(make, trials=40, tolerance=0.5) <= high
