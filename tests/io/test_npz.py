"""Our own file format."""

from dataclasses import fields, replace

import numpy as np
import pytest

import xytopo as xt
from tests.io.ensembles import refusal, vortex


def assert_round_trip(spins, path):
    spins.save(path)
    loaded = xt.load(path)
    for name in {field.name for field in fields(spins)} - {"source", "reading"}:
        np.testing.assert_equal(getattr(loaded, name), getattr(spins, name), err_msg=name)
    assert loaded.values.dtype == np.float64 and loaded.values.flags.writeable
    assert loaded.source == str(path)


@pytest.mark.parametrize("components", [2, 3])
def test_everything_comes_back(tmp_path, rng, components):
    valid = rng.random((5, 7)) < 0.8
    spins = xt.as_spins(
        rng.normal(size=(4, 5, 7, components)),
        symmetry="nematic" if components == 2 else None,
        periodic=(True, False),
        valid=valid,
        temperature=[0.1, 0.1, 0.8, 0.8],
        defects=rng.integers(-1, 2, (4, 5, 6)) / (2 if components == 2 else 1),
        chain=[0, 1, 0, 1],
    )
    spins.values[:2, ~valid], spins.values[2:, ~valid] = 1e300, 0
    provenance = {"program": "θ <b>", "seed": 2**100, "sector": [0, 1], "refinement": None}
    assert_round_trip(replace(spins, provenance=provenance), tmp_path / "spins.npz")


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).random((9, 8, 8)),
        np.where(np.eye(8), 1.0, -1.0)[None],
        np.arange(90.0).reshape(10, 3, 3),
        vortex(16)[None],
        np.stack([np.cos(vortex(8)), np.sin(vortex(8))]),
    ],
    ids=["like turns", "like Ising", "like vectors", "like an open frame", "like components"],
)
def test_our_files_are_never_second_guessed(tmp_path, values):
    assert_round_trip(xt.Spins(values), tmp_path / "spins.npz")


def test_files_are_compact_plain_and_reproducible(tmp_path, angles):
    spins = xt.as_spins(angles.astype("f4"), temperature=0.8, defects=np.ones((6, 8, 12)))
    assert_round_trip(spins, tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as file:
        assert (file["spins"].dtype, file["defects"].dtype) == (np.float32, np.int8)
        assert (file["defects"].shape, file["temperature"].shape) == ((8, 12), ())
        assert file["format_version"] == 1 and file["symmetry"] == "polar"
    spins.save(tmp_path / "b.npz")
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()


def test_nothing_is_overwritten_without_force(tmp_path, angles):
    spins, path = xt.as_spins(angles), tmp_path / "a.npz"
    spins.save(path)
    with refusal("exists"):
        spins[:2].save(path)
    assert len(xt.load(path)) == 6
    spins[:2].save(path, force=True)
    assert len(xt.load(path)) == 2


def test_measurements_give_their_spins_and_open_under_any_name(tmp_path, angles):
    measured = xt.measure(angles)
    measured.save(tmp_path / "reference")
    assert np.array_equal(xt.as_spins(xt.load_measurements(tmp_path / "reference")).values, angles)


def test_options_on_our_files(tmp_path, angles):
    xt.as_spins(angles, temperature=0.8).save(path := tmp_path / "a.npz")
    assert xt.load(path, periodic=False, chain=0).periodic == (False, False)
    with refusal(path, "contradicts"):
        xt.load(path, temperature=0.9)
    with refusal(path, "leave out units"):
        xt.load(path, units="degrees")


@pytest.mark.parametrize(
    ("arrays", "phrase"),
    [
        ({"format_version": 3}, "format_version is 3"),
        ({"spins": np.zeros((4, 4))}, "not xytopo's format"),
        ({"spins": np.full((2, 4, 4), np.nan)}, "sample 0, site (y=0, x=0)"),
        ({"spins": np.full((2, 4, 4, 3), 5.0)}, "sample 0, site (y=0, x=0)"),
        ({"symmetry": "smectic"}, "symmetry"),
        ({"temperature": [1, 2, 3]}, "2 samples"),
        ({"lengths": np.ones(3)}, "lengths"),
    ],
)
def test_newer_and_damaged_files_are_refused(tmp_path, arrays, phrase):
    np.savez(tmp_path / "a.npz", **{"format_version": 1, "spins": np.zeros((2, 4, 4)), **arrays})
    with refusal("a.npz", phrase):
        xt.load(tmp_path / "a.npz")
