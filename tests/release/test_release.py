"""What release 0.1.0 wrote still opens, and what it computed still holds."""

from pathlib import Path

import numpy as np
import pytest

import xytopo as xt
from tests.release.cases import CASES, numbers

HERE = Path(__file__).parent


@pytest.mark.parametrize("case", CASES)
def test_results_keep_their_numbers(case):
    found = numbers(CASES[case]())
    rows = [line.split(",") for line in (HERE / "results.csv").read_text().splitlines()]
    stored = {name: values for name, *values in rows if name.startswith(f"{case}/")}
    assert stored
    for name, values in stored.items():
        expected = pytest.approx(list(map(float, values)), rel=1e-5, nan_ok=True)
        assert found[name.removeprefix(f"{case}/")] == expected, name


def test_an_ensemble_opens_whole():
    spins = xt.load(HERE / "ensemble.npz")
    vectors = np.random.default_rng(0).normal(size=(3, 4, 5, 2))[:, spins.valid]
    assert (spins.kind, spins.periodic) == ("nematic, cylinder", (True, False))
    assert np.argwhere(~spins.valid).tolist() == [[3, 1]]
    assert (spins.vectors * spins.lengths[..., None])[:, spins.valid] == pytest.approx(vectors)
    assert (spins.temperature.tolist(), spins.chain.tolist()) == ([0.1, 0.2, 0.3], [0, 0, 1])
    assert np.argwhere(spins.defects).tolist() == [[1, 0, 0], [1, 2, 2]]
    assert (spins.defects[1, 0, 0], spins.provenance) == (0.5, {"seed": 7})
