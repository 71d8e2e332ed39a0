"""Doing what a message says gives the right spins."""

import numpy as np
import pandas as pd
import pytest

import xytopo as xt
from tests.io.ensembles import assert_same, cos_sin, refusal, spin_waves
from tests.io.files import ANGLES, advice, follow_advice, skyrmion, write_hdf5
from xytopo.io.pairs import as_pair

TURN = 2 * np.pi
SQUARE = spin_waves(20, (8, 8), 0.7) % TURN
MANY = spin_waves(300, (12, 20), 0.5) % TURN
OPEN, TUBE = (spin_waves(40, (12, 20), 0.5, (False, wraps)) for wraps in (False, True))
ROWS, COUNT = SQUARE.reshape(20, 64), np.arange(20.0)
Y, X = np.indices((9, 14)).reshape(2, -1)
ONE, FLAT = ANGLES[:1], ANGLES[0].ravel()
SMALL = spin_waves(200, (6, 6), 0.5) % TURN
MIXED = pd.DataFrame(dict(zip("kyx", np.indices(ANGLES.shape).reshape(3, -1), strict=True)))
MIXED["angle"] = ANGLES.ravel()
CLOCK = np.rint(MANY * 6 / TURN) % 6


def fixed(temperature, seed=0):
    """Spin waves about the angle 0."""
    angles = spin_waves(100, (12, 20), temperature, seed=seed)
    return angles - angles.mean(axis=(1, 2), keepdims=True)


#: What is stored, what is stated at the start, and the right values.
CASES = {
    "flat rows": (ROWS, {}, SQUARE),
    "one flat row": (ROWS[0], {}, SQUARE[:1]),
    "one column": (ROWS[:1].T, {}, SQUARE[:1]),
    "wrapped lines": (
        ROWS[0].reshape(-1, 2),
        {"units": "radians", "layout": "nyx", "shape": (8, 8)},
        SQUARE[:1],
    ),
    "a label in front": (np.c_[np.full(20, 0.7), ROWS], {}, SQUARE),
    "a label at each end": (np.c_[9 * COUNT, ROWS, np.full(20, 0.7)], {}, SQUARE),
    "a label behind, shape known": (
        np.c_[ANGLES.reshape(5, -1), np.ones(5)],
        {"shape": (9, 14)},
        ANGLES,
    ),
    "samples in columns": (ROWS.T, {"shape": (8, 8)}, SQUARE),
    "a line for each x": (ANGLES[0].T, {"shape": (9, 14)}, ONE),
    "samples last": (np.moveaxis(MANY, 0, -1), {}, MANY),
    "components first": (cos_sin(ANGLES[0], 0), {}, ONE),
    "components, then samples": (np.moveaxis(cos_sin(ANGLES), 0, -1), {}, ANGLES),
    "cos and sin in turn": (cos_sin(SQUARE[0]).reshape(8, 16), {}, SQUARE[:1]),
    "flat rows of cos and sin": (cos_sin(SQUARE).reshape(20, -1), {}, SQUARE),
    "a vector to a line": (cos_sin(ROWS[0]), {}, SQUARE[:1]),
    "two samples last": (np.moveaxis(ANGLES[:2], 0, -1), {}, ANGLES[:2]),
    "components, layers, y, x": (cos_sin(ANGLES[:1], 0), {}, ONE),
    "a thick film": (cos_sin(ANGLES[0].T)[:, :, None].repeat(12, 2), {}, ONE.repeat(12, 0)),
    "small flat rows": (pd.DataFrame(SMALL.reshape(-1, 36)), {}, SMALL),
    "spins of one half": (np.sign(ANGLES - 3) / 2, {}, np.sign(ANGLES - 3) * np.pi / 2),
    "one below the other": (SQUARE.reshape(-1, 8), {}, SQUARE),
    "a scan in front": (np.c_[np.linspace(0.5, 0.9, 5), ROWS[:5]], {}, SQUARE[:5]),
    "mixed frames": (MIXED.sort_values("angle"), {}, ANGLES),
    "turns": (MANY / TURN, {}, MANY),
    "degrees": (np.degrees(MANY), {}, MANY),
    "a tanh": (MANY / np.pi - 1, {}, MANY - np.pi),
    "over π": (MANY / np.pi, {}, MANY),
    "a clock": (CLOCK, {}, CLOCK * TURN / 6),
    "cold turns": (fixed(0.3) / TURN + 0.5, {"temperature": 0.3}, fixed(0.3) + np.pi),
    "a cold tanh": (fixed(0.3) / np.pi, {"temperature": 0.3}, fixed(0.3)),
    "cold degrees": (np.degrees(fixed(0.003)), {"temperature": 0.003}, fixed(0.003)),
    "very cold degrees": (np.degrees(fixed(2e-4)), {"temperature": 2e-4}, fixed(2e-4)),
}

TABLES = {
    "an order beside the angle": np.c_[X, Y, 0.9 + 0.01 * np.cos(X), FLAT],
    "a density beside the vector": np.c_[X, Y, 50 + 0.01 * np.cos(X), cos_sin(FLAT)],
    "axes in other names": pd.DataFrame(
        {"at Y": Y, "at X": X, "vy": np.sin(FLAT), "vx": np.cos(FLAT)}
    ),
    "a scalar beside a vector": pd.DataFrame(
        {"x": X, "y": Y, "psi": 1 + X / 99, "re": np.cos(FLAT), "im": np.sin(FLAT)}
    ),
    "a vorticity": pd.DataFrame({"x": X, "y": Y, "u": np.cos(FLAT), "v": np.sin(FLAT), "w": FLAT}),
    "a zero z": np.c_[X, Y, 0 * X, FLAT],
    "unknown names": pd.DataFrame({"x": X, "y": Y, "px": np.cos(FLAT), "py": np.sin(FLAT), "e": Y}),
}


@pytest.mark.parametrize("case", CASES)
def test_advice_on_arrays(case):
    data, stated, right = CASES[case]
    assert_same(follow_advice(data, **stated)[0], right)


@pytest.mark.parametrize("case", TABLES)
def test_advice_on_tables(tmp_path, case):
    table = TABLES[case]
    pd.DataFrame(table).to_csv(tmp_path / "a.csv", index=False, header=hasattr(table, "columns"))
    assert_same(follow_advice(tmp_path / "a.csv")[0], ONE)


def test_advice_on_spherical_angles(tmp_path):
    (y, x), (mx, my, mz) = np.indices((10, 15)).reshape(2, -1), skyrmion().reshape(-1, 3).T
    polar, around = np.arccos(mz), np.arctan2(my, mx)
    for theta, phi in ((around, polar), np.degrees([polar, around])):
        table = pd.DataFrame({"x": x, "y": y, "theta": theta, "phi": phi})
        np.testing.assert_allclose(follow_advice(table)[0].values[0], skyrmion(), atol=1e-7)


def test_advice_on_directors_boundaries_and_holes():
    codes = np.rint(MANY / TURN * 18000).astype(np.uint16)
    assert follow_advice(codes)[1] == {"units": 36000, "symmetry": "nematic"}
    assert follow_advice(OPEN)[1] == {"periodic": False}
    assert follow_advice(TUBE)[1] == {"periodic": (False, True)}
    assert follow_advice(np.where(np.eye(9, 14), np.nan, ANGLES))[0].n_sites == 117


def test_advice_on_keys(tmp_path):
    write_hdf5(tmp_path / "a.h5", {f"frames/{5 * i}": frame for i, frame in enumerate(ANGLES)})
    np.savez(tmp_path / "b.npz", density=np.ones((7, 9, 14)), theta=ANGLES)
    for name in ("a.h5", "b.npz"):
        assert_same(follow_advice(tmp_path / name)[0], ANGLES)


@pytest.mark.parametrize(
    ("temperature", "turn", "units"), [(0.3, 1, "turns"), (0.003, 360, "degrees")]
)
def test_the_other_side_shows_the_scale(temperature, turn, units):
    radians, other = (
        fixed(temperature),
        fixed(temperature, seed=1) * turn / TURN + 0.5 * (turn == 1),
    )
    for pair, side in (((radians, other), "fake"), ((other, radians), "real")):
        with refusal(f"{side}: ", "the other ensemble") as caught:
            as_pair(*pair)
        assert advice(caught.value) == {"units": units}
    as_pair(radians, xt.as_spins(other, units="radians"))


@pytest.mark.parametrize("temperature", [1e-4, 0.003, 0.05, 0.3, 0.9])
def test_radians_pass_with_their_temperature_and_beside_each_other(temperature):
    for offset in (0, 0.5, 3):
        as_pair(fixed(temperature) + offset, fixed(1.3 * temperature, seed=1))
        xt.as_spins(fixed(temperature) + offset, temperature=temperature)
