import pytest
import torch

from xytopo_gan.networks.base import Conditions, Critic
from xytopo_gan.networks.unet import UNet
from xytopo_gan.training.losses import (
    CriticLoss,
    GeneratorLoss,
    gradient_penalty,
    ranked_probability_score,
)


class Linear(Critic):
    """Its slope is its weight, everywhere."""

    def __init__(self, weight):
        super().__init__()
        self.weight = torch.nn.Parameter(weight)

    def forward(self, view, conditions):
        return (view * self.weight).sum((1, 2, 3))


@pytest.fixture
def batch():
    torch.manual_seed(0)
    real, fake = torch.randn(2, 5, 2, 8, 8)
    return real, fake, Conditions(torch.zeros(5, 8, 8), torch.full((5,), 0.2))


@pytest.fixture
def generator(tiny, batch):
    return UNet((8, 8), [0.2], **tiny.network)


@pytest.mark.parametrize("which", [0, 1], ids=["real space", "Fourier space"])
def test_the_penalty_alone_gives_every_weight_of_a_critic_a_gradient(generator, batch, which):
    critic = generator.make_critics()[which]
    real, fake, conditions = batch
    views = critic.view(real, conditions), critic.view(fake, conditions)
    gradient_penalty(critic, *views, conditions).backward()
    for name, weight in critic.named_parameters():
        if name.endswith("weight"):  # the slope of a piecewise linear network has no bias in it
            assert weight.grad.any(), name


def test_loss_and_gradient_of_a_linear_critic_are_the_known_ones(batch):
    real, fake, _ = batch
    weight = torch.randn(2, 8, 8) / 4
    critic, slope, gap = Linear(weight.clone()), weight.norm(), (real - fake).mean(0)
    loss, terms = CriticLoss(critic, penalty_weight=10)(*batch)
    loss.backward()
    torch.testing.assert_close(terms["distance"], (weight * gap).sum())
    torch.testing.assert_close(terms["penalty"], (slope - 1) ** 2)
    torch.testing.assert_close(critic.weight.grad, 20 * (slope - 1) * weight / slope - gap)


def test_the_generator_loses_the_mean_of_its_critics_scores(generator, batch, tiny):
    real, _, conditions = batch
    weights = torch.randn(2, 2, 8, 8)
    torch.manual_seed(1)
    score = (generator(conditions) * weights.mean(0)).sum() / len(real)
    torch.manual_seed(1)
    loss = GeneratorLoss(generator, [Linear(weight) for weight in weights], tiny)
    torch.testing.assert_close(loss(real, conditions, torch.tensor(0.0))[0], -score)


@pytest.mark.parametrize(("progress", "counts"), [(0.33, False), (0.34, True)])
def test_the_winding_loss_counts_after_a_third_of_the_run(generator, batch, progress, counts):
    _, _, conditions = batch
    _, terms = generator.training_pass(conditions, torch.tensor(progress))
    assert bool(terms["winding"] > 0) == counts


def test_the_ranked_probability_score_is_least_for_the_datas_distribution():
    torch.manual_seed(0)
    real, *draws = torch.randn(3, 400, 2, 8, 8)
    true, *wrong = (
        ranked_probability_score(real, *(shift + size * each for each in draws))
        for shift, size in [(0, 1), (0, 0), (0, 0.8), (0, 1.2), (0.2, 1)]
    )
    assert true < min(wrong)


def test_the_ranked_probability_score_notices_correlations_between_bonds():
    torch.manual_seed(0)
    real, *draws = torch.randn(3, 400, 2, 8, 8)
    smoothed = ((each + each.roll(1, 3)) / 2**0.5 for each in draws)
    assert ranked_probability_score(real, *smoothed) > 1.02 * ranked_probability_score(real, *draws)
