import numpy as np
import pytest
from scipy import stats

from xytopo.statistics.permutation import PermutationTest
from xytopo.statistics.wide import standardised


def p_value(conditions, n, seed):
    test = PermutationTest({}, 0, 199, np.random.default_rng(seed))
    for block in conditions:
        test.add({}, {}, {"map": standardised([block], n, 1, 0)[0]})
    test.finish()
    return test.p_value


@pytest.mark.parametrize(("n", "m", "conditions"), [(100, 100, 1), (190, 10, 1), (40, 2, 8)])
@pytest.mark.parametrize("draw", ["normal", "rare", "rare, of both signs"])
def test_false_alarms_stay_under_alpha(draw, n, m, conditions):
    rng = np.random.default_rng(0)

    def blocks():
        values = rng.standard_normal((conditions, 300, n + m), np.float32)
        events = {"normal": values, "rare": values > 2.3}.get(draw, values * (abs(values) > 2.5))
        return events.astype(np.float32)

    assert np.mean([p_value(blocks(), n, seed) <= 0.05 for seed in range(100)]) <= 0.08


def test_one_column_in_thousands_is_found_with_its_moments():
    block = np.random.default_rng(1).normal(size=(5000, 300))
    block[1234, 200:] += 0.9
    welch = stats.ttest_ind(block[1234, 200:], block[1234, :200], equal_var=False)
    permuted, moments = standardised(np.split(block, 2), 200, 1, 0)
    assert ((moments.fake - moments.real) / moments.error)[1234] == pytest.approx(welch.statistic)
    test = PermutationTest({}, 0, 199, np.random.default_rng(0))
    assert test.add({}, {}, {"map": permuted})["map"].columns.tolist() == [1234]
    test.finish()
    assert test.p_value == 0.005
