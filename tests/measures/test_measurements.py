import json
import pickle

import numpy as np
import pytest

import xytopo as xt
from tests.fields import found, labelled, waves
from xytopo.measures import catalogue, measuring

FEATURES = {"a/b": lambda spins: np.cos(spins.angles[:, 0, 0] - spins.angles[:, 2, 2])}
CASES = {
    "plain": (waves(80, 1), {}),
    "chain": (waves(600, 1, rho=0.8), {}),
    "conditions": (labelled([0.5] * 40 + [0.3] * 30, 1), {}),
    "settings": (waves(80, 1), {"plaquette": "edges", "thresholds": 9, "diameter_samples": 7}),
    "hamiltonian": (waves(80, 1), {"hamiltonian": "xy:jx=1.2", "features": FEATURES}),
}


def numbers(result):
    document = json.loads(result.to_json())
    return {name: part for name, part in document.items() if name not in ("real", "fake", "source")}


@pytest.fixture
def measured_samples(monkeypatch):
    """The sizes of the chunks that are measured from now on."""
    sizes, original = [], measuring.measure_chunk

    def counting(stage, setup, spins):
        sizes.append(len(spins))
        return original(stage, setup, spins)

    monkeypatch.setattr(measuring, "measure_chunk", counting)
    return sizes


@pytest.mark.parametrize("case", CASES)
def test_a_saved_reference_gives_the_result_of_its_spins(case, tmp_path):
    real, options = CASES[case]
    fake = labelled([0.5] * 60, 2)
    xt.measure(real, **options).save(tmp_path / "real.npz")
    saved = xt.load_measurements(tmp_path / "real.npz")
    expected = numbers(xt.compare(real, fake, **options))
    assert numbers(xt.compare(saved, fake, **options)) == expected
    assert numbers(xt.compare(tmp_path / "real.npz", xt.measure(fake, **options))) == expected
    assert numbers(xt.analyze(saved)) == numbers(xt.analyze(real, **options))


@pytest.mark.parametrize("case", ["plain", "chain"])
def test_nothing_is_measured_twice(case, measured_samples):
    real, fake = xt.measure(CASES[case][0]), xt.measure(waves(50, 2))
    assert measured_samples
    measured_samples.clear()
    xt.compare(real, fake[10:])
    xt.analyze(pickle.loads(pickle.dumps(real)))
    assert not measured_samples


def test_selected_measurements_are_those_of_the_selected_spins():
    spins, fake, chosen = waves(90, 1), waves(40, 2), np.random.default_rng(0).permutation(90)[:50]
    selected = xt.compare(xt.measure(spins)[chosen], fake)
    assert numbers(selected) == numbers(xt.compare(spins[chosen], fake))


@pytest.mark.parametrize(
    "options",
    [
        {"plaquette": "edges"},
        {"thresholds": np.linspace(0, 1, 128)},
        {"diameter_samples": 3},
        {"hamiltonian": "xy:jy=2"},
        {"features": FEATURES},
    ],
)
def test_other_settings_are_refused_by_name(options):
    real, fake = waves(5, 1), waves(5, 2)
    with pytest.raises(xt.InputError, match=next(iter(options))):
        xt.compare(xt.measure(real), fake, **options)
    with pytest.raises(xt.InputError, match=next(iter(options))):
        xt.compare(xt.measure(real, **options), xt.measure(fake))


def test_measurements_cannot_be_changed():
    spins = labelled([0.5] * 5, 1)
    measured = xt.measure(spins)
    before = numbers(xt.analyze(measured))
    spins.values[:], spins.temperature[:] = 0, 1
    assert numbers(xt.analyze(measured)) == before
    arrays = [rows for part in measured.parts.values() for rows in part.values.values()]
    assert not any(each.flags.writeable for each in (measured.spins.values, *arrays))
    assert not measured[1:].spins.values.flags.writeable
    with pytest.raises(TypeError):
        measured.spins.labels["temperature"] = None
    with pytest.raises(AttributeError):
        measured.spins = spins


def test_files_that_are_no_sound_measurements_are_refused(tmp_path):
    measured = xt.measure(waves(5, 1))
    measured.spins.save(tmp_path / "spins.npz")
    with pytest.raises(xt.InputError, match="spins alone"):
        xt.load_measurements(tmp_path / "spins.npz")
    measured.save(tmp_path / "whole.npz")
    members = dict(np.load(tmp_path / "whole.npz"))
    for name, value, cause in [
        ("header", '{"version": 99}', "upgrade"),
        ("header", "{", "damaged"),
        ("topology/values/area", np.zeros((2, 128)), "damaged"),
    ]:
        np.savez(tmp_path / "bad.npz", **members | {f"measured/{name}": value})
        with pytest.raises(xt.InputError, match=cause):
            xt.load_measurements(tmp_path / "bad.npz")


def test_one_definition_adds_a_measure(tmp_path):
    corner = xt.Measure("corner", "First angle", lambda chunk: chunk.spins.angles[:, 0, 0])
    catalogue.MEASURES.append(corner)
    try:
        xt.measure(waves(50, 1)).save(tmp_path / "real.npz")
        result = xt.compare(tmp_path / "real.npz", waves(50, 2) + 2 * np.pi)
    finally:
        catalogue.MEASURES.remove(corner)
    assert found(result) == ["corner"]
    assert "First angle" in result.summary()


def test_metrics_are_flat_and_finite():
    result = xt.compare(waves(60, 1), waves(60, 2, temperature=0.8))
    metrics = result.metrics()
    assert all(type(value) is float and np.isfinite(value) for value in metrics.values())
    energy = result.conditions[0].differences["energy"]
    assert (metrics["effect/energy"], metrics["score/energy"]) == (energy.effect, energy.score)
    assert (metrics["different"], metrics["p_value"]) == (1, result.p_value)
    assert xt.analyze(np.zeros((4, 4))).metrics()["energy"] == -2


def test_a_function_that_changed_under_its_name_is_measured_again():
    real, fake = xt.measure(waves(60, 1), features=FEATURES), waves(60, 2)
    shifted = {"a/b": lambda spins: 5 + FEATURES["a/b"](spins)}
    assert xt.compare(real, fake, features=shifted).conditions[0].differences["a/b"].real > 5
