"""The departures of paper-small from the paper's networks."""

import numpy as np
import pytest
import torch

import xytopo as xt
import xytopo_gan as xg
from xytopo_gan.networks.base import Conditions
from xytopo_gan.networks.bonds import WALL, curl, divergence, turns_around
from xytopo_gan.networks.continuum import REBOUND, bounce, curl_free
from xytopo_gan.networks.unet import EMBEDDING_SIZE, ResidualBlock, UNet

NARROW = {"widths": [4, 4], "critic_widths": [4], "noise_channels": 0}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def asking(pattern, temperature, n=200):
    return Conditions(
        torch.tensor(pattern).float().expand(n, -1, -1), torch.full((n,), temperature)
    )


def share_with_the_defects(generator, asked):
    charges = xt.winding_numbers(xt.Spins(generator.sample(asked).numpy(force=True)))
    return (charges == asked.defects.numpy()).all((1, 2)).mean()


def test_the_curl_free_part_keeps_the_divergence_and_nothing_else():
    bonds = torch.randn(3, 2, 6, 10, dtype=torch.float64)
    part = curl_free(bonds)
    torch.testing.assert_close(divergence(part), divergence(bonds))
    assert curl(part).abs().max() < 1e-12 and turns_around(part).abs().max() < 1e-12


def test_a_bond_beyond_the_wall_rebounds_and_other_samples_stay():
    bonds = torch.zeros(2, 2, 32, 32)
    bonds[:, 1, 3, 4] = torch.tensor([-WALL - 0.4, 3.0])
    after = bounce(bonds)
    assert after[0, 1, 3, 4] == pytest.approx(-WALL + 0.4 * REBOUND, abs=1e-3)
    assert torch.equal(after[1], bonds[1])
    torch.testing.assert_close(curl(after), curl(bonds))


def test_an_untrained_network_has_the_defects_of_the_continuum_solution():
    asked = asking(xg.vortex_pair(8, (1, 3)), 0.2)
    assert share_with_the_defects(UNet((8, 8), [0.2], **NARROW), asked) == 0
    assert share_with_the_defects(UNet((8, 8), [0.2], **NARROW, continuum=True), asked) == 1


def test_untrained_spin_waves_have_half_of_t_in_each_mode():
    generator = UNet((8, 8), [0.1], **NARROW, continuum=True, spin_waves=True)
    angles = generator.sample(asking(np.zeros((8, 8)), 0.1, n=1000)).numpy(force=True)
    bonds = np.angle(np.exp(1j * np.stack([angles - np.roll(angles, 1, axis) for axis in (1, 2)])))
    assert (bonds**2 / 2).sum() / 1000 == pytest.approx(63 * 0.1 / 2, rel=0.02)


@pytest.mark.parametrize(("walls", "kept"), [(False, 0.5), (True, 1)])
def test_walls_keep_an_adjacent_pair_from_annihilating(walls, kept):
    generator = UNet((8, 8), [0.8], **NARROW, continuum=True, spin_waves=True, walls=walls)
    share = share_with_the_defects(generator, asking(xg.vortex_pair(8, (0, 1)), 0.8))
    assert share == pytest.approx(kept, abs=0.01 if walls else 0.1)


@pytest.mark.parametrize("channels", [0, 2])
def test_noise_enters_through_the_skip_connections(channels):
    generator = UNet((8, 8), [0.2], **NARROW, skip_noise=channels)
    first, second = generator(asking(np.zeros((8, 8)), 0.2, n=2)).norm(dim=1)
    assert torch.allclose(first, second, atol=1e-6, rtol=0) == (channels == 0)


def test_the_bond_critic_sees_the_bond_angles_over_the_root_of_t():
    generator = UNet((8, 8), [0.25], **NARROW, bond_critic=True)
    angles, asked = 2 * np.pi * torch.rand(2, 8, 8), asking(np.zeros((8, 8)), 0.25, n=2)
    view = generator.make_critics()[0].view(generator.to_fields(angles, asked), asked)
    steps = np.stack([np.roll(angles, -1, axis) - angles.numpy() for axis in (1, 2)], axis=1)
    np.testing.assert_allclose(view, 2 * np.angle(np.exp(1j * steps)), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"walls": True}, "continuum"), ({"spin_waves": True}, "continuum"), ({"skip_noise": 5}, "4")],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(xt.InputError, match=message):
        UNet((8, 8), [0.2], **NARROW, **options)


def test_a_residual_block_keeps_its_skip_and_ignores_a_drift_of_its_biases():
    block = ResidualBlock(4, 4).requires_grad_(False)
    inputs = torch.randn(2, 4, 4, 4), torch.randn(2, 4, 8, 8), torch.randn(2, EMBEDDING_SIZE)
    before = block(*inputs)
    for convolution in block.convolutions[::2]:
        convolution.bias -= 5
    torch.testing.assert_close(block(*inputs), before)
    block.convolutions[-2].weight.zero_()
    mean, scale = (each[..., None, None] for each in block.adain.statistics(inputs[2]))
    torch.testing.assert_close(block(*inputs), mean + scale * inputs[1])
