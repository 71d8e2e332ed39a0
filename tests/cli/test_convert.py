import numpy as np
import pytest
from click.testing import CliRunner

import xytopo as xt
from tests.io.ensembles import assert_same, spin_waves
from xytopo.cli import main

ANGLES = spin_waves(20, (8, 8), 0.8) % (2 * np.pi)


@pytest.fixture
def convert(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("rows.csv", ANGLES.reshape(20, 64) / (2 * np.pi), delimiter=",")
    np.save("clean.npy", ANGLES)
    return lambda line: CliRunner().invoke(main, ["convert", *line.split()])


def test_each_refusal_leads_to_the_next_option(convert):
    line = "rows.csv -o out.npz"
    for answer in ("--shape 8 8", "--units turns"):
        result = convert(line)
        assert result.exit_code == 2 and result.stderr.count("\n") == 1
        assert "rows.csv" in result.stderr and f"({answer})" in result.stderr
        line += f" {answer}"
    assert "20 configurations of 8×8" in convert(line).stdout
    assert_same(xt.load("out.npz"), ANGLES)


def test_every_option_reaches_the_file(convert):
    np.savetxt("mask.txt", 1 - np.eye(8), fmt="%d")
    np.save("charges.npy", np.eye(8, 7) / 2)
    np.savez("two.npz", a=ANGLES, b=np.moveaxis(ANGLES, 0, -1) * 3 / np.pi)
    result = convert(
        "two.npz -o out.npz --key b --layout yxn --units 6 --symmetry nematic --cylinder y "
        "--valid mask.txt --defects charges.npy --temperature 0.8"
    )
    assert result.exit_code == 0, result.output
    spins = xt.load("out.npz")
    np.testing.assert_allclose(spins.angles[:, spins.valid], ANGLES[:, spins.valid])
    assert (spins.symmetry, spins.periodic, spins.n_sites) == ("nematic", (True, False), 56)
    assert spins.temperature[0] == 0.8 and spins.defects.sum() == 20 * 3.5


def test_without_an_output_it_only_tells(convert, tmp_path):
    assert "2 files" in convert("clean.npy clean.npy --open").stdout
    assert len(list(tmp_path.iterdir())) == 2


def test_outputs_never_replace_inputs_and_need_force(convert):
    np.savez("mask.npz", valid=np.ones((8, 8), bool))
    assert convert("clean.npy -o out.npz").exit_code == 0
    for line, phrase in (
        ("clean.npy -o out.npz", "--force"),
        ("out.npz -o out.npz --force", "is an input"),
        ("o*.npz -o out.npz --force", "is an input"),
        ("clean.npy --valid mask.npz -o mask.npz --force", "is an input"),
        ("clean.npy -o out.h5", "out.npz"),
        ("clean.npy --open --cylinder x", "only one"),
        ("clean.npy --units furlongs", "units must be"),
    ):
        result = convert(line)
        assert result.exit_code == 2 and phrase in result.stderr
    assert convert("clean.npy -o out.npz --force").exit_code == 0
