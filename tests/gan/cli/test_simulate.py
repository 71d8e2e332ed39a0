from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import xytopo as xt
import xytopo_gan as xg
from xytopo_gan.cli import main

PATTERN = xg.vortex_pair((5, 7), (1, 2))


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("one.npy", PATTERN)
    np.savez("one.npz", defects=[PATTERN, PATTERN])
    np.savetxt("one.txt", PATTERN)
    np.savetxt("one.csv", PATTERN, delimiter=",")
    np.savez("two.npz", defects=[PATTERN, -PATTERN])
    np.savez("other.npz", spins=PATTERN)
    np.save("charged.npy", np.abs(PATTERN))
    Path("words.txt").write_text("a vortex")
    Path("cut.npz").write_bytes(Path("one.npz").read_bytes()[:100])
    return lambda words: CliRunner().invoke(main, ["simulate", *words.split()])


@pytest.mark.parametrize(
    ("words", "defects"),
    [
        ("--size 5x7 --free", None),
        ("--size 5x7 --vortex-free", 0 * PATTERN),
        ("--size 5x7 --pair 1 2", PATTERN),
        *((f"--defects one.{kind}", PATTERN) for kind in ("npy", "npz", "txt", "csv")),
    ],
)
def test_the_file_holds_what_the_library_gives(simulate, words, defects):
    result = simulate(f"-o real.npz -T 0.8 -n 9 --seed 4 {words}")
    assert result.exit_code == 0, result.output
    assert "9 samples of 5×7" in result.output
    spins, expected = xt.load("real.npz"), xg.simulate((5, 7), 0.8, 9, defects, seed=4)
    for name in "angles", "temperature", "defects", "chain":
        assert np.array_equal(getattr(spins, name), getattr(expected, name))


def test_an_expert_sets_everything_by_hand(simulate):
    words = "--method metropolis --step 1 --burn-in 3 --thinning 2 --chains 2 --no-rotate"
    assert (
        simulate(f"-o a.npz -T 0.5 -n 6 --seed 0 --vortex-free --sector 0 1 {words}").exit_code == 0
    )
    options = {"method": "metropolis", "step": 1, "burn_in": 3, "thinning": 2, "chains": 2}
    expected = xg.simulate(
        16, 0.5, 6, np.zeros((16, 16)), 0, sector=(0, 1), rotate=False, **options
    )
    assert np.array_equal(xt.load("a.npz").angles, expected.angles)


def test_only_force_overwrites(simulate):
    before, words = Path("other.npz").read_bytes(), "-o other.npz --size 4 -T 0.5 --free"
    assert simulate(words).exit_code == 2
    assert Path("other.npz").read_bytes() == before
    assert simulate(f"{words} --force").exit_code == 0
    assert len(xt.load("other.npz")) == 1000


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-T 0.5", "exactly one of"),
        ("-T 0.5 --free --pair 0 1", "exactly one of"),
        ("--free", "give the temperature"),
        ("--free -T 0", "positive"),
        ("--free -T 0.5 --size 4x4x4", "--size"),
        ("--free -T 0.5 --size 0", "from 3"),
        ("--pair 0 0 -T 0.5", "--vortex-free"),
        ("--defects charged.npy -T 0.5", "net charge"),
        ("--defects one.npy --size 16 -T 0.5", "5×7"),
        ("--defects two.npz -T 0.5", "several patterns"),
        ("--defects other.npz -T 0.5", "no array 'defects'"),
        ("--defects words.txt -T 0.5", "no table of numbers"),
        ("--defects cut.npz -T 0.5", "truncated"),
        ("--defects one.npz -T 0.5 -o one.npz --force", "never overwritten"),
    ],
)
def test_refusals(simulate, words, message):
    result = simulate(f"-o real.npz {words}")
    assert result.exit_code == 2
    assert message in result.output
    assert not Path("real.npz").exists()
