import sys

import pytest
from click.testing import CliRunner

import xytopo as xt
import xytopo_gan as xg
from xytopo_gan.cli import main
from xytopo_gan.training.trainer import Trainer

START = "train real.npz -o run --preset paper-small --steps 2"


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    xg.simulate(8, 0.4, 40, xg.vortex_pair(8, (1, 1)), seed=0).save("real.npz")
    return lambda words: CliRunner().invoke(main, words.split())


def test_train_stop_resume_generate_and_compare(command):
    stopped = command(f"{START} --minutes 1e-9")
    assert "1 of 2 steps" in stopped.output and "--resume" in stopped.output
    finished = command("train real.npz -o run --resume")
    assert "2 of 2 steps" in finished.output and "--resume" not in finished.output

    assert command("generate -o fake.npz --model run --like real.npz").exit_code == 0
    assert xt.compare(xt.load("real.npz"), xt.load("fake.npz")).verdict == "different"
    for words, message in [("16 -T 0.4", "8×8 only"), ("8 -T 0.5", "T = 0.4 only")]:
        refused = command(f"generate -o other.npz --model run --vortex-free --size {words}")
        assert refused.exit_code == 2 and message in refused.output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train real.npz -o run", "choose a preset"),
        ("train nothing.npz -o run --preset paper", "nothing.npz"),
        ("train real.npz -o real.npz --preset paper --force", "is a file"),
        ("train real.npz -o real.npz/run --preset paper-small", "cannot write"),
        (f"{START} --seed -1", "seed"),
    ],
)
def test_refusals(command, words, message):
    result = command(words)
    assert result.exit_code == 2
    assert message in result.output


def test_divergence_is_a_message(command, monkeypatch):
    monkeypatch.setattr(Trainer, "losses_are_finite", lambda _: False)
    result = command(START)
    assert result.exit_code == 1
    assert "Error: training diverged" in result.output


@pytest.mark.parametrize("package", ["torch", "safetensors"])
def test_without_a_package_it_says_what_to_install(command, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    result = command(START)
    assert result.exit_code == 2
    assert f"need {package}: install xytopo's 'gan' extra" in result.output
