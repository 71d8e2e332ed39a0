from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import xytopo as xt
from tests.physics import naive


@pytest.mark.parametrize("kind", ["polar", "nematic", "vector"])
def test_observables_equal_the_equations(kind, periodic, masked):
    spins, temperature = naive.random_spins(kind, periodic, masked, n=5), 0.7
    samples, sites = range(len(spins)), len(naive.sites(spins))
    energy = np.array([naive.energy(spins, i) for i in samples])
    moment = np.array([naive.moment(spins, i) for i in samples])
    expected = {
        "energy": energy.mean() / sites,
        "magnetization": moment.mean() / sites,
        "susceptibility": np.mean(moment**2) / (temperature * sites),
        "connected_susceptibility": moment.var() / (temperature * sites),
        "specific_heat": energy.var() / (temperature**2 * sites),
        "binder": 1 - np.mean(moment**4) / (3 * np.mean(moment**2) ** 2),
    }
    has_helicity = kind == "polar" and any(periodic)
    if has_helicity:
        expected["helicity"] = np.mean([naive.helicity(spins, i, temperature) for i in samples])
    row = xt.observables(spins, temperature).iloc[0]
    assert row[list(expected)].to_dict() == pytest.approx(expected)
    assert ("helicity" in row) == has_helicity
    assert ("skyrmion_number" in row) == (kind == "vector") != ("vortex_density" in row)


@pytest.mark.parametrize("kind", ["polar", "nematic", "vector"])
def test_the_correlation_function_equals_a_sum_over_pairs(kind, periodic, masked):
    spins = naive.random_spins(kind, periodic, masked, n=2)
    table, expected = xt.correlation(spins), naive.correlation(spins)
    np.testing.assert_allclose(table["distance"], list(expected))
    np.testing.assert_allclose(table["correlation"], list(expected.values()), atol=1e-12)


def test_what_needs_a_temperature_or_several_samples_is_left_out():
    spins = naive.random_spins("polar", (True, True), False)
    assert not {"specific_heat", "helicity", "susceptibility"} & set(xt.observables(spins))
    single = xt.observables(spins[0], temperature=1.0)
    assert "specific_heat" not in single
    assert single["energy_error"].isna().all()


def test_defect_error_counts_wrong_charges_per_site():
    spins = naive.random_spins("polar", (True, True), False, n=4)
    targets = np.repeat(xt.winding_numbers(spins[0]), 4, axis=0)
    targets[:, 0, :2] += np.array([1, -1], np.int8)
    row = xt.observables(replace(spins[[0, 0, 0, 0]], defects=targets)).iloc[0]
    assert row["defect_error"] == pytest.approx(2 / 24)
    assert row["vortex_density"] == pytest.approx(np.abs(naive.winding_numbers(spins, 0)).mean())


def test_errors_match_the_scatter_of_correlated_runs():
    rng = np.random.default_rng(1)
    noise = rng.normal(size=(600, 120, 4, 4))
    for t in range(1, len(noise)):
        noise[t] = 0.8 * noise[t - 1] + 0.6 * noise[t]
    runs = [xt.Spins(0.5 * noise[:, run].copy()) for run in range(120)]
    table = pd.concat([xt.observables(run, temperature=0.5) for run in runs])
    for name in ["energy", "magnetization", "helicity", "specific_heat", "binder"]:
        assert table[f"{name}_error"].mean() == pytest.approx(table[name].std(), rel=0.2)


def test_any_number_of_workers_gives_one_result():
    spins = naive.random_spins("polar", (True, True), False, n=700, shape=(16, 16))
    for function in (xt.observables, xt.correlation):
        assert function(spins, workers=1).equals(function(spins, workers=3))


def test_a_weight_counts_like_repeating_the_sample():
    spins = naive.random_spins("polar", (True, True), False, n=6).replace(temperature=0.7)
    counts = np.array([1, 4, 2, 1, 3, 1])
    weighted = xt.observables(spins.replace(log_weights=np.log(counts) - 800))
    repeated = xt.observables(spins[np.repeat(np.arange(6), counts)])
    for name in ["energy", "helicity", "specific_heat", "connected_susceptibility", "binder"]:
        assert weighted[name][0] == pytest.approx(repeated[name][0])
