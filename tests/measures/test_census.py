"""With a tiny budget, small ensembles take the way of those that do not fit in memory."""

import json
import tracemalloc

import numpy as np
import pytest

import xytopo as xt
from tests.fields import check, labelled, waves
from xytopo.measures import census

N, KEPT = 4000, 100
OPTIONS = {"thresholds": 8, "diameter_samples": 0, "workers": 1}
REAL, FAKE = waves(N, 1), waves(N, 2)


@pytest.fixture(autouse=True)
def tiny_budget(monkeypatch):
    monkeypatch.setattr(census, "_affordable", lambda setup: KEPT)
    monkeypatch.setattr(census, "_READ_SITES", 2**14)


def compare(real, fake, **options):
    return xt.compare(real, fake, **OPTIONS | options)


def test_means_and_observables_are_those_of_all_samples():
    result = compare(REAL, FAKE, temperature=0.5)
    (condition,) = result.conditions
    assert (result.verdict, result.real.n, condition.real.n) == ("consistent", N, N)
    assert "All 4,000 real samples" in result.notes[0]
    expected = xt.observables(FAKE, 0.5).iloc[0]
    for name, estimate in condition.fake.observables.items():
        assert (estimate.value, estimate.error) == pytest.approx(
            expected[[name, f"{name}_error"]].tolist()
        )
    energy = condition.differences["energy"]
    assert energy.fake == pytest.approx(expected.energy, abs=1e-4)
    assert energy.error == pytest.approx(np.sqrt(2) * expected.energy_error, rel=0.15)
    assert energy.detectable == pytest.approx(4 * np.sqrt(2 / N), rel=0.2)


@pytest.mark.parametrize(
    ("fake", "fault"),
    [
        (waves(N, 2, 0.52), "temperature"),
        (FAKE + 0.01 * (-1) ** np.arange(8), "periodic_pattern"),
        (REAL[::-1], "copies"),
    ],
)
def test_faults_that_the_subsample_alone_would_miss(fake, fault):
    assert compare(REAL, fake).diagnoses[0].fault == fault
    assert compare(REAL[:KEPT], fake[:KEPT]).verdict == "consistent"


def test_one_outlier_is_found_by_its_index():
    fake = FAKE.copy()
    fake[2345] = np.random.default_rng(0).uniform(0, 7, (8, 8))
    result = compare(REAL, fake)
    assert (result.verdict, result.diagnoses[0].samples) == ("inconclusive", (2345,))
    assert check(xt.analyze(fake, **OPTIONS), "outliers", "").samples == (2345,)


def test_a_chain_against_independent_samples_is_no_difference():
    verdicts = [compare(REAL[:2000], waves(N, seed, rho=0.8)).verdict for seed in range(2, 8)]
    assert verdicts.count("consistent") >= 5


def test_files_arrays_and_saved_measurements_agree(tmp_path):
    real, fake = (labelled([0.4, 0.6] * 500, seed) for seed in (1, 2))
    real.save(tmp_path / "real.npz")
    xt.measure(tmp_path / "real.npz", **OPTIONS).save(tmp_path / "measured.npz")
    sources = real, tmp_path / "real.npz", tmp_path / "measured.npz"
    tables = [json.loads(compare(each, fake, workers=2).to_json())["table"] for each in sources]
    assert tables[0] == tables[1] == tables[2]
    with pytest.raises(xt.InputError, match="before measuring"):
        xt.load_measurements(tmp_path / "measured.npz")[:5]


def test_a_file_is_never_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(census, "MOST_BATCHES", 32)
    np.save(tmp_path / "large.npy", waves(3000, 1, shape=(48, 48)).astype(np.float32))
    xt.measure(waves(300, 1, shape=(48, 48)), **OPTIONS)  # loads the kernels
    tracemalloc.start()
    measured = xt.measure(tmp_path / "large.npy", **OPTIONS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(measured) == 3000
    assert peak < 0.5 * 3000 * 48 * 48 * 8
