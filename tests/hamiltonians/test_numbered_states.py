import numpy as np
import pytest
from click.testing import CliRunner

import xytopo as xt
from xytopo.cli import main

STATES = np.random.default_rng(0).integers(5, size=(40, 4, 6))


@pytest.mark.parametrize("dtype", [bool, np.uint8, float])
def test_of_two_states_1_is_up(dtype, tmp_path):
    up = STATES > 1
    np.save(tmp_path / "up.npy", up.astype(dtype))
    for given in up.astype(dtype), tmp_path / "up.npy":
        spins = xt.as_spins(given, hamiltonian="ising:field=0.3")
        assert np.allclose(np.cos(spins.angles), 2 * up - 1)


def test_states_are_numbered_around_the_clock():
    for states in STATES, np.ones_like(STATES):
        spins = xt.as_spins(states, hamiltonian="clock:q=5")
        assert np.allclose(spins.angles, states * 2 * np.pi / 5)
    found = xt.audit(STATES, 1.0, "clock:q=5")
    assert found.measures == xt.audit(xt.as_spins(STATES, units=5), 1.0, "clock:q=5").measures


def test_radians_and_stated_units_are_read_as_ever():
    radians = STATES * 2 * np.pi / 7
    assert np.allclose(xt.as_spins(radians, hamiltonian="clock:q=7").angles, radians)
    assert np.allclose(xt.as_spins(STATES, units=7, hamiltonian="clock:q=14").angles, radians)


@pytest.mark.parametrize("hamiltonian", ["clock:q=4", "xy"])
def test_other_whole_numbers_still_need_a_unit(hamiltonian):
    with pytest.raises(xt.InputError, match="no evident unit"):
        xt.as_spins(STATES, hamiltonian=hamiltonian)


def test_every_function_reads_them():
    spins, model = xt.as_spins(STATES, units=5), {"hamiltonian": "clock:q=5"}
    assert xt.observables(STATES, **model).equals(xt.observables(spins, **model))
    for result in xt.analyze(STATES, **model), xt.analyze(xt.measure(STATES, **model)):
        assert result.table.equals(xt.analyze(spins, **model).table)
    assert xt.compare(STATES[:20], STATES[20:], train=STATES[:20], **model).verdict != "different"
    assert len(xt.rank(STATES[:20], {"other": STATES[20:]}, **model)) == 1


@pytest.mark.parametrize(
    "command",
    [
        "audit a.npy --temperature 1 --no-report",
        "analyze a.npy --no-report",
        "measure a.npy -o m.npz",
        "compare a.npy b.npy --no-report",
        "rank a.npy b.npy",
    ],
)
def test_every_command_reads_them(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", STATES[:20])
    np.save("b.npy", STATES[20:])
    result = CliRunner().invoke(main, [*command.split(), "--hamiltonian", "clock:q=5"])
    assert result.exit_code == 0, result.output
