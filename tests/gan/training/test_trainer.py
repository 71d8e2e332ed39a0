"""The whole step, on a problem so small that its answer is known."""

import numpy as np
import pytest
import torch
from torch import nn

import xytopo_gan as xg
from xytopo_gan.networks.base import Critic, Generator
from xytopo_gan.networks.saved import FAMILIES
from xytopo_gan.training.data import TrainingSet
from xytopo_gan.training.devices import Process
from xytopo_gan.training.trainer import Trainer

SPREADS = {1.0: 0.5, 2.0: 1.5}  #: of the data's angles at each temperature


class Spreads(Generator):
    """White noise, with a learnt spread for each of the two temperatures."""

    def __init__(self, shape, temperatures):
        super().__init__(shape, temperatures)
        self.spread = nn.Parameter(torch.ones(2))

    def make_critics(self):
        return [SizeCritic()]

    def check(self, shape, temperatures):
        pass

    def forward(self, conditions):
        spread = self.spread[conditions.temperature.long() - 1]
        return spread[:, None, None] * torch.randn_like(conditions.defects)

    def to_fields(self, angles, conditions):
        return angles

    to_angles = to_fields


class SizeCritic(Critic):
    def __init__(self):
        super().__init__()
        self.slope = nn.Parameter(torch.full((2,), 0.1))

    def forward(self, view, conditions):
        return self.slope[conditions.temperature.long() - 1] * view.flatten(1).norm(dim=1)


@pytest.fixture
def make_trainer(monkeypatch):
    monkeypatch.setitem(FAMILIES, "spreads", Spreads)
    temperature, spread = np.repeat(list(SPREADS.items()), 500, axis=0).T
    angles = np.random.default_rng(0).normal(0, spread[:, None, None], (1000, 4, 4))
    data = TrainingSet(angles.astype(np.float32), np.zeros(angles.shape, np.int8), temperature)

    def make_trainer(**settings):
        preset = xg.Preset("test", "spreads", augment=False, **settings)
        return Trainer(data, preset, 0, Process(torch.device("cpu")))

    return make_trainer


def test_the_generator_learns_each_temperature_from_the_critic_alone(make_trainer):
    trainer = make_trainer(
        steps=150,
        critic_steps=3,
        generator_rate=0.01,
        critic_rate=1.0,
        final_rate=0,
        betas=(0.0, 0.9),
        penalty=0.03,
    )
    for _ in range(150):
        trainer.step()
    assert trainer.average.spread.tolist() == pytest.approx(list(SPREADS.values()), abs=0.05)
    assert trainer.state()["critic1.network.slope.step"] == 450


def test_the_saved_generator_is_the_moving_average(make_trainer):
    trainer = make_trainer(steps=5, generator_rate=0.1, averaging=0.2)
    expected = torch.zeros(2)
    for decay in (0, 1 / 10, 2 / 11, 0.2, 0.2):
        trainer.step()
        expected = decay * expected + (1 - decay) * trainer.generator.spread.detach()
    torch.testing.assert_close(trainer.average.spread.data, expected)
    assert not torch.allclose(expected, trainer.generator.spread)
