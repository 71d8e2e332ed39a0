import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

import xytopo as xt
import xytopo_gan as xg
from xytopo_gan.training import loop
from xytopo_gan.training.folder import CHECKPOINT_FILE, read_checkpoint
from xytopo_gan.training.trainer import Trainer

pytestmark = pytest.mark.usefixtures("blank_plots")

# Resumes a run, and dies when half of its next checkpoint is on the disk.
KILLED_SCRIPT = """
import os, signal, sys
import xytopo_gan as xg

def die(descriptor):
    os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
    os.kill(os.getpid(), signal.SIGKILL)

os.fsync = die
xg.train(sys.argv[1], sys.argv[2], resume=True, device="cpu")
"""


@pytest.fixture
def train(spins, tmp_path):
    def train(*preset, data=spins, folder="run", **options):
        return xg.train(data, tmp_path / folder, *preset, device="cpu", **options)

    return train


def state(run):
    return load_file(run.folder / CHECKPOINT_FILE)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("family", ["unet", "spinwave"])
def test_a_stopped_and_resumed_run_equals_an_unbroken_one(train, tiny, family):
    preset = tiny if family == "unet" else replace(xg.PRESETS["spinwave"], steps=4, batch_size=4)
    unbroken = train(preset, seed=3, folder="unbroken")
    assert train(preset, seed=3, minutes=1e-9).steps_done == 1
    assert train(resume=True, minutes=1e-9).steps_done == 2
    resumed = train(resume=True)
    assert resumed.steps_done == preset.steps
    torch.testing.assert_close(state(resumed), state(unbroken), rtol=0, atol=0)


def test_another_seed_gives_other_weights_and_the_callers_stream_is_left_alone(train, tiny):
    before = torch.get_rng_state()
    first, second = (state(train(tiny, steps=1, folder=name)) for name in "ab")
    assert not torch.equal(first["average.output.weight"], second["average.output.weight"])
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.skipif(sys.platform == "win32", reason="no SIGKILL")
def test_a_kill_in_the_middle_of_a_checkpoint_loses_only_that_one(train, tiny, spins, tmp_path):
    folder = train(tiny, seed=3, minutes=1e-9).folder
    spins.save(tmp_path / "data.npz")
    command = [sys.executable, "-c", KILLED_SCRIPT, tmp_path / "data.npz", folder]
    assert subprocess.run(command, cwd=Path(xg.__file__).parents[1]).returncode == -signal.SIGKILL
    assert read_checkpoint(folder)[0].step == 1
    assert xg.load_generator(folder).network.provenance["steps"] == 1
    resumed = train(data=tmp_path / "data.npz", resume=True)
    unbroken = train(tiny, data=tmp_path / "data.npz", seed=3, folder="unbroken")
    torch.testing.assert_close(state(resumed), state(unbroken), rtol=0, atol=0)


@pytest.mark.parametrize("spoiled_at", [3, 6], ids=["on the way", "in the last update"])
@pytest.mark.parametrize("seconds", [0, 60], ids=["saving always", "saving rarely"])
def test_divergence_stops_the_run_and_keeps_the_last_good_checkpoint(
    train, tiny, tmp_path, monkeypatch, spoiled_at, seconds
):
    def step_and_spoil(trainer, step=Trainer.step):
        step(trainer)
        if trainer.steps_done == spoiled_at:
            for generator in (trainer.generator, trainer.average):
                generator.output.bias.data.fill_(torch.nan)

    monkeypatch.setattr(Trainer, "step", step_and_spoil)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", seconds)
    good = 0 if seconds else spoiled_at - 1
    noticed = min(spoiled_at + 1, tiny.steps) if seconds else spoiled_at
    with pytest.raises(FloatingPointError, match=f"by step {noticed}.* of step {good}$"):
        train(tiny)
    record, tensors = read_checkpoint(tmp_path / "run")
    assert record.step == good
    assert all(tensor.isfinite().all() for tensor in tensors.values())


def test_the_metrics_hold_the_datas_physics_and_every_loss(train, tiny, spins):
    run = train(tiny)
    metrics = pd.read_csv(run.folder / "metrics.csv")
    pd.testing.assert_frame_equal(metrics, run.metrics, rtol=1e-5, check_dtype=False)
    last = metrics[metrics["step"] == 6].set_index("temperature")
    for temperature in (0.2, 0.8):
        angles = spins.angles[np.isclose(spins.temperature, temperature)]
        expected = abs(np.exp(1j * angles).mean((1, 2))).mean()
        assert last["data_magnetization"][temperature] == pytest.approx(expected, rel=1e-5)
    losses = ["generator_adversarial", "generator_winding", "critic1_distance", "critic2_penalty"]
    assert (last[losses].abs() > 0).all(axis=None)


def test_with_continuous_temperatures_the_monitor_takes_the_nearest_samples(train, tiny, spins):
    data = replace(spins, temperature=(32 + np.arange(96)) / 64)
    coldest = train(tiny, data=data, steps=1).metrics.iloc[0]
    # Level 16 of 96, with 16 neighbours on each side: a third of the samples.
    magnetization = abs(np.exp(1j * spins.angles).mean((1, 2)))
    assert coldest["data_magnetization"] == pytest.approx(magnetization[:33].mean(), rel=1e-5)


def test_the_fourier_critic_can_be_switched_off(train, tiny):
    run = train(tiny, fourier_critic=False, steps=1)
    assert {name.split(".")[0] for name in state(run)} == {"generator", "critic1", "average"}


def test_a_finished_run_can_be_lengthened_or_overwritten(train, tiny):
    train(tiny, steps=2)
    assert train(resume=True, steps=3).metrics["step"].unique().tolist() == [0, 2, 3]
    assert train(tiny, steps=1, force=True).metrics["step"].unique().tolist() == [0, 1]


def test_refusals_leave_the_run_as_it_was(train, tiny, spins):
    folder = train(tiny, seed=3, steps=2).folder
    before = contents(folder)
    for preset, options, message in [
        (tiny, {}, "holds a run"),
        ("huge", {"force": True}, "choose a preset"),
        (tiny, {"force": True, "steps": 0}, "steps"),
        (tiny, {"force": True, "minutes": np.nan}, "positive number"),
        (tiny, {"force": True, "data": xt.Spins(spins.angles)}, "no temperatures"),
        (
            tiny,
            {"force": True, "data": spins.replace(periodic=(True, False), defects=None)},
            "whole torus",
        ),
        ("spinwave", {"force": True, "fourier_critic": False}, "no Fourier critic"),
        (None, {"resume": True, "force": True}, "choose one"),
        (None, {"resume": True, "folder": "nowhere"}, "no checkpoint"),
        (None, {"resume": True, "data": spins[1:]}, "other data"),
        (None, {"resume": True, "seed": 4}, "the seed 3"),
        (None, {"resume": True, "steps": 1}, "2 steps already"),
        (None, {"resume": True, "fourier_critic": False}, "keeps the critics"),
        ("spinwave", {"resume": True}, "the preset paper"),
    ]:
        with pytest.raises(xt.InputError, match=message):
            train(preset, **options)
    assert contents(folder) == before


def test_a_damaged_checkpoint_is_refused(train, tiny):
    checkpoint = train(tiny, steps=1).folder / CHECKPOINT_FILE
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(xt.InputError, match="damaged"):
        train(resume=True)


def test_a_step_that_would_not_fit_in_memory_is_refused(train, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2**27))
    with pytest.raises(xt.InputError, match="smaller lattice"):
        train(replace(tiny, batch_size=8192), steps=1)
    assert not (tmp_path / "run").exists()
