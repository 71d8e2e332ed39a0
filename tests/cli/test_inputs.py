"""The options for two inputs."""

import click
import numpy as np
import pytest

import xytopo as xt
from tests.io.ensembles import assert_same, refusal, spin_waves
from xytopo.cli.inputs import load_pair, pair_options

ANGLES = spin_waves(20, (8, 8), 0.8) % (2 * np.pi)


@click.command()
@click.argument("real")
@click.argument("fake")
@pair_options
def command(real, fake, **stated):
    return load_pair(real, fake, stated)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    xt.as_spins(ANGLES).save("ours.npz")
    np.save("turns.npy", ANGLES / (2 * np.pi))
    np.save("degrees.npy", np.degrees(ANGLES).reshape(20, 64))
    return lambda line: command(line.split(), standalone_mode=False)


@pytest.mark.parametrize(
    "line",
    [
        "turns.npy turns.npy --units turns",
        "turns.npy degrees.npy --real-units turns --fake-units degrees --fake-shape 8 8",
        "turns.npy degrees.npy --units turns --fake-units 360 --shape 8 8",
        "ours.npz turns.npy --units turns",
    ],
)
def test_each_side_has_its_own_encoding(read, line):
    for side in read(f"{line} --temperature 0.8 --open"):
        assert_same(side, ANGLES)
        assert side.temperature[0] == 0.8 and side.periodic == (False, False)


def test_a_refusal_names_the_file_and_the_option_of_its_side(read):
    with refusal("turns.npy: ", "(--real-units turns)"):
        read("turns.npy ours.npz")
    with refusal("degrees.npy: ", "(--fake-shape 8 8)"):
        read("ours.npz degrees.npy")
    with refusal("ours.npz: ", "leave out", "(--real-units turns)"):
        read("ours.npz turns.npy --real-units turns")
