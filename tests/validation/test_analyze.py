import json

import numpy as np
import pytest

import xytopo as xt
from tests.fields import labelled, waves


def test_conditions_match_the_public_functions():
    spins = labelled([0.3, 0.6] * 20, 1)
    result = xt.analyze(
        spins, thresholds=[1.0, 0.5], features={"first": lambda s: s.angles[:, 0, 0]}
    )
    table = result.table.pivot(index="condition", columns="measure", values="value")
    assert table["binder"].tolist() == pytest.approx(xt.observables(spins)["binder"].tolist())
    assert table["first"].tolist() == pytest.approx(spins.angles[:, 0, 0].reshape(-1, 2).mean(0))
    area = result.conditions[1].summary.curves["area"]
    assert area.mean == pytest.approx(xt.descriptors(spins[1::2], area.x)["area"].mean(axis=0))


def test_a_chain_is_used_whole_with_larger_errors():
    chain = waves(1000, 1, rho=0.9)
    summary = xt.analyze(chain, thresholds=[0.5]).conditions[0].summary
    area = xt.descriptors(chain, [0.5], "area")["area"]
    assert summary.curves["area"].mean == pytest.approx(area.mean())
    assert summary.curves["area"].error > 2 * area.std() / np.sqrt(1000)


def test_one_large_frame_has_no_errors_and_no_diameter():
    result = xt.analyze(waves(1, 1, shape=(400, 400))[0])
    (condition,) = result.conditions
    assert "diameter" not in condition.summary.curves
    assert "diameter_samples" in result.notes[-1]
    assert "specific_heat" not in condition.summary.observables
    assert json.loads(result.to_json())["table"][0]["error"] is None
