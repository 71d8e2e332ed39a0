from dataclasses import replace

import numpy as np
import pytest

import xytopo as xt
import xytopo_gan as xg
from tests.fields import labelled, waves


def pinned(offset, seed):
    return xg.simulate(8, 0.4, n=64, defects=xg.vortex_pair(8, offset), seed=seed)


def test_a_side_without_labels_takes_the_only_condition():
    result = xt.compare(waves(40, 1), labelled([0.5] * 40, 2))
    assert [each.label.name for each in result.conditions] == ["T = 0.5"]
    assert "helicity" in result.conditions[0].differences
    assert "real samples have no temperature" in result.notes[0]


def test_a_side_without_labels_is_refused_against_several_conditions():
    with pytest.raises(xt.InputError, match=r"2 temperatures.*temperature="):
        xt.compare(labelled([0.4, 0.5] * 5, 1), waves(10, 2))
    real = xt.concatenate([pinned((0, 2), 1), pinned((0, 3), 2)])
    with pytest.raises(xt.InputError, match=r"2 defect patterns.*defects="):
        xt.compare(real, real.angles)


@pytest.mark.parametrize("shift", [0, 3])
def test_unlabelled_defects_may_lie_anywhere(shift):
    result = xt.compare(pinned((0, 3), 1), np.roll(pinned((0, 3), 2).angles, shift, axis=1))
    assert result.verdict == "consistent"
    assert result.conditions[0].label.distance == 3
    assert ("defect_error" in result.conditions[0].differences) == (shift == 0)


def test_unmatched_conditions_are_listed_and_rule_out_consistent():
    result = xt.compare(labelled([0.4, 0.5] * 40, 1), labelled([0.5, 0.6, 0.5] * 20, 2))
    assert result.verdict == "inconclusive"
    assert [(u.label.temperature, u.side, u.n) for u in result.unmatched] == [
        (0.4, "real", 40),
        (0.6, "generated", 20),
    ]
    nothing = xt.compare(labelled([0.4] * 5, 1), labelled([0.5] * 5, 2))
    assert (nothing.verdict, nothing.p_value, len(nothing.table)) == ("inconclusive", 1, 0)


def test_eq_24_runs_across_the_pair_distances():
    real, fake = (xt.concatenate([pinned((0, d), seed + d) for d in (1, 2, 3)]) for seed in (0, 9))
    score = next(s for s in xt.compare(real, fake).distance_scores if s.observable == "energy")
    energies = [xt.observables(side)["energy"].to_numpy() for side in (real, fake)]
    assert score.score == pytest.approx(xt.rmse_agreement(*energies))
    assert score.cells == pytest.approx(1 - abs(np.subtract(*energies)) / np.ptp(energies[0]))
    assert 0.8 < score.exact_score < 1
    single = xt.compare(replace(real[:64], chain=None), fake[:64]).distance_scores
    assert single
    assert all(np.isnan(each.score) for each in single)


def test_a_frozen_condition_rules_out_consistent():
    labels = np.repeat([0.4, 0.5], 200)
    fake = np.concatenate([waves(200, 2, 0.4), waves(200, 4, rho=0.999)])
    result = xt.compare(labelled(labels, 3), xt.as_spins(fake, temperature=labels), thresholds=4)
    assert result.verdict == "inconclusive"
    assert "for T = 0.5," in result.explanation
