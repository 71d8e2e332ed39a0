"""Tiny runs that release 0.1.0 wrote, with their data and the fields that it drew from them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import xytopo as xt
import xytopo_gan as xg
from xytopo_gan.networks.base import Conditions

RELEASE = Path(__file__).with_name("release")
pytestmark = pytest.mark.parametrize("preset", ["spinwave", "paper-small"])


def test_weights_draw_what_they_drew(preset):
    data = xt.load(RELEASE / "data.npz")[6:10]
    generator = xg.load_generator(RELEASE / preset / "generator.safetensors")
    labels = (torch.tensor(label).float() for label in (data.defects, data.temperature))
    torch.manual_seed(0)
    fields = generator.network(Conditions(*labels))
    np.testing.assert_allclose(fields, np.load(RELEASE / "fields.npz")[preset], atol=1e-3)
    assert not generator.generate_like(data, seed=0).provenance["corrected"]


def test_a_checkpoint_is_resumed_where_it_stopped(preset, tmp_path, blank_plots):
    folder = shutil.copytree(RELEASE / preset, tmp_path / "run")
    before = load_file(RELEASE / preset / "checkpoint.safetensors")
    run = xg.train(RELEASE / "data.npz", folder, steps=4, resume=True, device="cpu")
    after = load_file(folder / "checkpoint.safetensors")
    assert sorted(set(run.metrics["step"])) == [0, 3, 4]
    assert all(after[name] == 4 for name in after if name.startswith("gen") and "step" in name)
    change = max((after[name] - before[name]).abs().max() for name in before if "average" in name)
    assert 0 < change < 0.05
    assert xg.load_generator(folder).network.provenance["steps"] == 4
