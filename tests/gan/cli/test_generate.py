import sys

import numpy as np
import pytest
from click.testing import CliRunner

import xytopo as xt
import xytopo_gan as xg
from xytopo.physics.defects import torus_windings
from xytopo_gan.cli import main


@pytest.fixture
def generate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    xg.simulate(8, 0.4, 6, xg.vortex_pair(8, (1, 1)), seed=0).save("real.npz")
    return lambda words: CliRunner().invoke(main, ["generate", *words.split()])


def test_the_file_records_the_conditions_and_the_refinement(generate):
    result = generate("-o fake.npz --size 10x12 -T 0.45 --pair 0 3 -n 7 --refine 2 --seed 5")
    assert result.exit_code == 0, result.output
    fake = xt.load("fake.npz")
    assert fake.angles.shape == (7, 10, 12)
    assert np.allclose(fake.temperature, 0.45)
    assert (xt.winding_numbers(fake) == xg.vortex_pair((10, 12), (0, 3))).all()
    assert (fake.provenance["refinement"], fake.provenance["seed"]) == (2, 5)


def test_the_command_says_what_was_done(generate):
    assert "Corrected 40 of them" in generate("-o a.npz --pair 0 3 -T 0.8 -n 40 --seed 0").output
    assert "uncorrected" in generate("-o b.npz --vortex-free -T 0.3 -n 4 --refine 0").output
    assert xt.load("a.npz").log_q is None
    assert xt.load("b.npz").log_q.shape == (4,)


def test_a_shipped_model_is_taken_by_its_name(generate):
    assert "uncorrected" in generate("-o a.npz --model paper-small --pair 0 3 -T 0.3 -n 2").output
    assert xt.load("a.npz").provenance["model"]["preset"] == "paper-small"


def test_a_sector_can_be_chosen(generate):
    assert generate("-o a.npz --vortex-free -T 0.3 -n 2 --sector 0 -1").exit_code == 0
    assert torus_windings(xt.load("a.npz")).tolist() == [[0, -1]] * 2


def test_like_copies_the_labels(generate):
    assert generate("-o fake.npz --like real.npz").exit_code == 0
    real, fake = xt.load("real.npz"), xt.load("fake.npz")
    assert np.array_equal(real.defects, fake.defects)
    assert np.array_equal(real.temperature, fake.temperature)
    assert fake.provenance["corrected"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o fake.npz -T 0.5", "exactly one of"),
        ("-o fake.npz --vortex-free", "give the temperature"),
        ("-o fake.npz --vortex-free -T 2", "from 0.05 to 1.2"),
        ("-o fake.npz --pair 0 20 -T 0.5", "--size"),
        ("-o fake.npz --vortex-free -T 0.5 --model nowhere", "no generator"),
        ("-o fake.npz --vortex-free -T 0.5 --model real.npz", "damaged"),
        ("-o fake.npz --like real.npz -n 5", "leave out"),
        ("-o fake.npz --like real.npz -T 0.5", "contradicts"),
        ("-o real.npz --like real.npz --force", "never overwritten"),
        ("-o real.npz --vortex-free -T 0.5", "--force"),
    ],
)
def test_refusals(generate, words, message):
    result = generate(words)
    assert result.exit_code == 2
    assert message in result.output


def test_without_torch_it_says_what_to_install(generate, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = generate("-o fake.npz --vortex-free -T 0.5")
    assert result.exit_code == 2
    assert "'gan' extra" in result.output
