import sys

import numpy as np
import pytest
from click.testing import CliRunner

import xytopo as xt
import xytopo_gan as xg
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


def test_a_pattern_that_needs_many_repairs_is_pointed_out(generate):
    np.save("crowded.npy", xg.random_pairs(8, 12, seed=0))
    assert (
        "use simulate" in generate("-o a.npz --defects crowded.npy -T 0.9 -n 100 --seed 0").output
    )
    assert "repair" not in generate("-o b.npz --vortex-free -T 0.3 -n 100 --seed 0").output


def test_like_copies_the_labels(generate):
    assert generate("-o fake.npz --like real.npz").exit_code == 0
    real, fake = xt.load("real.npz"), xt.load("fake.npz")
    assert np.array_equal(real.defects, fake.defects)
    assert np.array_equal(real.temperature, fake.temperature)
    assert fake.provenance["refinement"] == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o fake.npz -T 0.5", "exactly one of"),
        ("-o fake.npz --vortex-free", "give the temperature"),
        ("-o fake.npz --vortex-free -T 2", "from 0.1 to 0.9"),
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
