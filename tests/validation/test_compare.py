import json
from dataclasses import replace

import numpy as np
import pytest

import xytopo as xt
from tests.fields import check, found, labelled, waves
from xytopo import Spins


@pytest.fixture(scope="module")
def pair():
    return waves(300, 1), waves(200, 2, temperature=0.6)


@pytest.fixture(scope="module")
def result(pair):
    return xt.compare(*pair, temperature=0.5)


def test_equal_ensembles_are_consistent_whatever_their_global_angle():
    fake = waves(300, 4)
    fake -= np.angle(np.exp(1j * fake).sum(axis=(1, 2), keepdims=True))
    result = xt.compare(waves(300, 3), fake)
    assert (result.verdict, result.findings) == ("consistent", ())
    assert [(c.name, c.side) for c in result.checks if not c.passed] == [
        ("global_angle", "generated")
    ]
    assert result.conditions[0].fake.n_effective == 300


def test_a_wrong_temperature_is_found_and_named(result):
    assert (result.verdict, result.p_value) == ("different", 0.001)
    assert found(result)[0] == "energy"
    assert "higher" in result.findings[0].text
    assert result.table["p_value"].min() == result.p_value


def test_the_table_agrees_with_the_public_functions(pair, result):
    rows = result.table.set_index("measure")
    real, fake = (xt.observables(side, 0.5).iloc[0] for side in pair)
    assert rows.loc["energy", "difference"] == pytest.approx(fake.energy - real.energy)
    error = np.hypot(real.energy_error, fake.energy_error)
    assert rows.loc["energy", "error"] == pytest.approx(error, rel=0.25)
    curves = [xt.descriptors(side) for side in pair]
    (condition,) = result.conditions
    for name in "perimeter", "diameter":
        score = xt.wasserstein_agreement(curves[0][name], curves[1][name])
        assert rows.loc[name, "score"] == pytest.approx(score)
        assert score < rows.loc[name, "exact_score"] < 1
        assert condition.fake.curves[name].mean == pytest.approx(curves[1][name].mean(axis=0))
    assert condition.real.observables["specific_heat"].value == pytest.approx(real.specific_heat)


def test_images_use_the_longest_lifetime_of_both_sides(pair, result):
    longest = max(xt.persistence(side).longest_lifetime(1) for side in pair)
    images = xt.persistence_images(xt.persistence(pair[0]), tau_ref=longest)
    assert result.settings["tau_ref"] == longest
    assert result.conditions[0].real.image.values == pytest.approx(images.values.mean(axis=0))


def test_json_is_strict(result, tmp_path):
    result.to_json(tmp_path / "result.json")
    stored = json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)
    assert (stored["format_version"], stored["verdict"]) == (1, "different")
    assert stored["p_value"] == result.p_value
    assert len(stored["table"]) == len(result.table)
    assert any(row["score"] is None for row in stored["table"])


def test_a_local_fault_is_placed():
    fake = waves(200, 6, temperature=0.02)
    fake[:, [1, 5], [1, 5]] += 2  # two spins stand out, until Θ reaches 2
    differences = xt.compare(waves(200, 5, temperature=0.02), fake).conditions[0].differences
    assert 1.9 < max(high for _, high in differences["area"].regions) < 2.6
    assert any(box[2] < 1.8 < box[3] for box in differences["image"].regions)
    assert "Θ" in differences["area"].where


def test_tolerance_forgives_small_differences(pair, result):
    largest = result.table["effect"].abs().max()
    assert xt.compare(*pair, tolerance=largest).verdict == "consistent"
    assert xt.compare(*pair, tolerance=0.2).verdict == "different"


def test_a_feature_finds_what_no_built_in_measure_can():
    def anisotropy(spins):
        return 1e-21 * np.cos(2 * spins.angles).mean(axis=(1, 2))

    fake = waves(100, 8)
    fake -= fake.mean(axis=(1, 2), keepdims=True)
    features = {"crystal field": anisotropy, "rows": lambda s: np.cos(s.angles).mean(axis=2)}
    result = xt.compare(waves(100, 7), fake, features=features)
    assert {"crystal field", "rows"} <= set(found(result)) <= {*features, "crystal field_variance"}
    assert result.conditions[0].differences["rows"].regions == ((0, 7),)


@pytest.mark.parametrize("in_turns", [False, True])
def test_unlabelled_chains_are_thinned(in_turns):
    chains = np.stack([waves(500, seed, rho=0.95) for seed in range(10, 16)], axis=int(in_turns))
    result = xt.compare(chains.reshape(-1, 8, 8), waves(200, 9))
    assert result.verdict == "consistent"
    assert 60 < result.conditions[0].real.n_effective < 220  # 3000 / 19.5 for quadratic measures
    assert "autocorrelated" in result.notes[0]


def test_few_independent_samples_are_inconclusive_unless_the_difference_is_plain():
    assert xt.compare(waves(8, 5), waves(8, 6)).verdict == "inconclusive"
    assert xt.compare(waves(200, 3), waves(300, 4, rho=0.995)).verdict == "inconclusive"
    assert xt.compare(waves(8, 1), waves(8, 2, temperature=0.05)).verdict == "different"


def test_many_conditions_with_few_samples_in_any_order():
    scan = np.linspace(0.2, 0.7, 20)
    real = labelled(np.repeat(scan, 4), 1)
    assert xt.compare(real, labelled(np.tile(scan, 3), 2)).verdict == "consistent"
    warmer = xt.compare(real, labelled(np.tile(scan, 3), 2, factor=1.25))
    assert warmer.verdict == "different"
    assert "all conditions together" in warmer.findings[0].text


def test_only_the_wrong_condition_is_named():
    labels = np.repeat([0.2, 0.4, 0.6], 60)
    fake = labelled(labels, 4, factor=np.where(labels == 0.4, 1.3, 1))
    result = xt.compare(labelled(labels.astype(np.float32), 3), fake)
    assert result.findings[0].conditions == ("T = 0.4",)


def test_a_constant_ensemble_against_itself():
    constant = Spins(np.ones((30, 4, 4)) * np.linspace(0, 6, 30)[:, None, None])
    with np.errstate(all="raise"):
        result = xt.compare(constant, constant, temperature=0.1)
    assert (result.verdict, result.p_value) == ("consistent", 1)
    assert (result.table["score"].dropna() == 1).all()
    assert not result.conditions[0].real.image.values.any()


def heisenberg(angles):
    vectors = np.stack(
        [np.cos(angles), np.sin(angles), np.diff(angles, prepend=angles[..., -1:])], -1
    )
    return Spins(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


@pytest.mark.parametrize(
    ("make", "has", "lacks"),
    [
        (lambda a: Spins(a / 2, symmetry="nematic"), "vortex_density", "current_squared"),
        (heisenberg, "skyrmion_number", "vortex_density"),
        (lambda a: Spins(np.round(a / (np.pi / 3)) * np.pi / 3), "current_squared", "helicity"),
        (lambda a: Spins(np.pi * (np.abs(a - a[:, :1, :1]) > 0.7)), "area", "helicity"),
        (lambda a: Spins(a[:, :6], periodic=(False, False)), "diameter", "current_squared"),
        (lambda a: Spins(a, valid=~np.eye(8, dtype=bool)), "image", "helicity"),
    ],
    ids=["nematic", "three-component", "clock", "ising", "open", "masked"],
)
def test_other_spins_and_lattices(make, has, lacks):
    real = make(waves(80, 5))
    same = xt.compare(real, make(waves(80, 2)))
    assert same.verdict == "consistent"
    assert has in same.conditions[0].differences
    assert lacks not in same.conditions[0].differences
    assert xt.compare(real, make(waves(80, 3, temperature=0.9))).verdict == "different"
    assert set(xt.analyze(real[0]).conditions[0].summary.curves) >= {"area", "diameter"}


def test_masked_sites_do_not_count():
    real = Spins(waves(40, 1), valid=~np.eye(8, dtype=bool))
    fake = Spins(waves(40, 2), valid=real.valid)
    scrambled = replace(fake, values=np.where(real.valid, fake.values, waves(40, 3, temperature=9)))
    assert xt.compare(real, scrambled).to_json() == xt.compare(real, fake).to_json()


def test_diameters_follow_the_option(pair, result):
    without = xt.compare(*pair, diameter_samples=0)
    assert not {"diameter", "radius"} & set(without.table["measure"])
    assert "left out" in without.notes[0]
    assert (without.settings["diameter_samples"], result.settings["diameter_samples"]) == (0, 300)
    few = xt.compare(*pair, diameter_samples=2).conditions[0].real.curves["diameter"]
    assert few.mean == pytest.approx(xt.descriptors(pair[0][[0, -1]])["diameter"].mean(axis=0))


def test_other_peoples_halves_are_not_different(shared_data):
    runs = sorted((shared_data / "xy-cluster-runs").glob("*.npz"))
    result = xt.compare(*runs)
    assert (result.verdict, len(result.conditions)) == ("consistent", 101)
    ising = np.load(shared_data / "ising-4x4.npy")
    result = xt.compare(ising[:2500], ising[2500:])
    assert result.verdict == "consistent"
    assert check(result, "repeats").passed
    assert check(result, "copies").passed


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0},
        {"alpha": "5%"},
        {"tolerance": -1},
        {"tolerance": np.nan},
        {"seed": -1},
        {"plaquette": "sides"},
        {"thresholds": 1},
        {"thresholds": 100_000},
        {"diameter_samples": 2.5},
        {"workers": 0},
        {"features": [np.sum]},
        {"features": {"energy": len}},
        {"features": {"total": lambda spins: 1.0}},
        {"features": {"gap": lambda spins: np.full(len(spins), np.nan)}},
        {"features": {"weight": lambda spins: np.full(len(spins), 1e-300)}},
    ],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(xt.InputError, match=next(iter(options)).removesuffix("s")):
        xt.compare(waves(5, 1), waves(5, 2), **options)
