import numpy as np
import pytest
import torch
from torch.nn.functional import avg_pool2d, pad

import xytopo as xt
from xytopo_gan.networks.base import Conditions
from xytopo_gan.networks.critics import POWER_FLOOR, FourierCritic, Inception
from xytopo_gan.networks.layers import wrap_pad
from xytopo_gan.networks.unet import UNet


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def conditions(n, shape, temperature=0.2):
    return Conditions(torch.randint(-1, 2, (n, *shape)).float(), torch.full((n,), temperature))


@pytest.mark.parametrize("margin", [1, 2, 5])
def test_padding_wraps_around(margin):
    features = torch.randn(2, 3, 2, 4)
    expected = np.pad(features, [(0, 0), (0, 0), (margin,) * 2, (margin,) * 2], mode="wrap")
    np.testing.assert_array_equal(wrap_pad(features, margin), expected)


def test_the_inception_layer_equals_its_four_branches():
    layer, features = Inception(3, 10), torch.randn(2, 3, 8, 6)
    padded = [pad(features, [margin] * 4, mode="circular") for margin in range(3)]
    branches = [layer.pooled(avg_pool2d(padded[1], 3, stride=1))]
    branches += [branch(part) for branch, part in zip(layer.branches, padded, strict=True)]
    torch.testing.assert_close(layer(features), torch.cat(branches, 1)[..., ::2, ::2])


def test_the_fourier_critic_sees_the_scaled_log_power_of_each_component():
    fields = torch.randn(3, 2, 8, 8, dtype=torch.float64)
    power = np.log10(abs(np.fft.fft2(fields.numpy())) ** 2 + POWER_FLOOR)
    expected = 2 * (power / power.max((1, 2, 3), keepdims=True) - 0.5)
    np.testing.assert_allclose(FourierCritic((8, 8), [4]).view(fields, None), expected)


@pytest.mark.parametrize("shape", [(16, 16), (32, 32), (8, 24)])
def test_the_published_networks_fit_other_lattices_and_score_samples_one_by_one(shape):
    generator, asked = UNet(shape, [0.2]).requires_grad_(False), conditions(3, shape)
    fields = generator(asked)
    assert fields.shape == (3, 2, *shape)
    for critic in generator.make_critics():
        scores = critic(critic.view(fields, asked), asked)
        torch.testing.assert_close(scores[:1], critic(critic.view(fields[:1], None), asked[:1]))


def test_samples_depend_on_the_noise_the_defects_and_the_temperature():
    generator = UNet((8, 8), [0.2, 0.8], widths=[8, 8], noise_channels=4)

    def lengths(seed, asked):
        torch.manual_seed(seed)
        return generator(asked).norm(dim=1)  # unlike the angles, these ignore the random turn

    first, second = conditions(2, (8, 8)), conditions(2, (8, 8))
    hotter = Conditions(first.defects, torch.full((2,), 0.8))
    assert torch.equal(lengths(0, first), lengths(0, first))
    for seed, asked in [(1, first), (0, second), (0, hotter)]:
        assert not torch.allclose(lengths(0, first), lengths(seed, asked), atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("shape", "temperatures", "message"),
    [((12, 16), [0.2], "multiples of 8"), ((16, 16), range(1, 102), "at most 100 distinct")],
)
def test_data_that_the_networks_cannot_learn_are_refused(shape, temperatures, message):
    with pytest.raises(xt.InputError, match=message):
        UNet(shape, temperatures)
