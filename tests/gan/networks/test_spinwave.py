import numpy as np
import pytest
import torch

import xytopo as xt
import xytopo_gan as xg
from xytopo_gan.networks import bonds as calculus
from xytopo_gan.networks.base import Conditions
from xytopo_gan.networks.spinwave.density import Density, TrainingDensity
from xytopo_gan.networks.spinwave.generator import SpinWaveGenerator
from xytopo_gan.networks.spinwave.sublattices import colouring
from xytopo_gan.training.densities import scattered_like


def scrambled(spread):
    """A small generator in which no layer is the identity."""
    torch.manual_seed(0)
    network = SpinWaveGenerator((8, 8), (0.1, 0.9), channels=8, width=8, couplings=2)
    for weights in network.parameters():
        weights.data.add_(spread * torch.randn_like(weights))
    return network


def asking(pattern, temperature, n):
    defects = torch.tensor(pattern).float().expand(n, -1, -1)
    return Conditions(defects, torch.full((n,), temperature))


def sector_of(bonds):
    turns = torch.stack([bonds[:, 0, :, 0].sum(1), bonds[:, 1, 0].sum(1)], dim=1) / (2 * np.pi)
    assert torch.allclose(turns, turns.round(), atol=1e-4)
    return {tuple(row) for row in turns.round().int().tolist()}


def flow(network, noise, offset, temperature, density=None):
    """The bonds for one sample of noise, in float64."""
    conditions = asking(xg.vortex_pair(noise.shape[1:], offset), temperature, 1)
    warmth = conditions.temperature.double()
    background = network.relaxation(calculus.vortex_bonds(conditions.defects).double(), warmth)
    return network.flow(2 * calculus.smooth(noise, 0.5), background, warmth, density)


@pytest.mark.parametrize(
    ("shape", "offset", "temperature"),
    [((6, 8), (0, 1), 0.125), ((5, 7), (1, 2), 0.5), ((3, 6), (1, 1), 0.875)],
)
def test_the_density_is_that_of_the_full_jacobian(shape, offset, temperature):
    network, warmth = scrambled(0.12).double(), torch.tensor([temperature])
    noise = 0.7 * torch.randn(1, *shape, dtype=torch.float64)

    def draw(noise):
        density = Density(2 * calculus.smooth(noise, 0.5), warmth)
        angles = calculus.integrate(flow(network, noise, offset, temperature, density))
        return angles.flatten() + noise.mean(), density.log

    # The noise's mean stands in for the global angle, whose own density is 1/2π.
    jacobian = torch.autograd.functional.jacobian(lambda x: draw(x)[0], noise, vectorize=True)
    sites = noise.numel()
    log_noise = -((noise - noise.mean()).square().sum() + (sites - 1) * np.log(2 * np.pi)) / 2
    log_noise += np.log(sites**-0.5 / (2 * np.pi))
    expected = log_noise - jacobian.reshape(sites, sites).slogdet().logabsdet
    assert draw(noise)[1].item() == pytest.approx(expected.item(), abs=1e-4)


@pytest.mark.parametrize("shape", [(8, 8), (7, 9)])
def test_running_backwards_finds_the_same_density(shape):
    network = scrambled(0.15).requires_grad_(False)
    conditions = asking(xg.vortex_pair(shape, (0, 2)), 0.3, 40)
    angles, log_q = network.sample_with_density(conditions)
    bonds = network.to_fields(angles, conditions)
    inside = bonds.abs().amax((1, 2, 3)) < 3.13
    assert inside.sum() > 20
    assert (network.log_density(bonds, conditions) - log_q)[inside].abs().max() < 2e-3


def test_the_densitys_slope_is_its_derivative(monkeypatch):
    network = scrambled(0.12).double()
    monkeypatch.setattr(network.placement, "forward", lambda noise, *_: (noise, 0 * noise))
    waves, nudge = torch.randn(2, 1, 6, 8, dtype=torch.float64)
    laplacian = calculus.divergence(calculus.gradient(nudge))
    nudge += colouring(nudge).is_black * laplacian / 4  # so that black offsets stay as they are

    densities, angles = [], []
    for shifted in (waves, waves + 1e-6 * nudge):
        densities.append(TrainingDensity(shifted, torch.tensor([4.0])))
        bonds = flow(network, calculus.smooth(shifted / 2, -0.5), (1, 2), 4.0, densities[-1])
        angles.append(calculus.integrate(bonds).flatten())
    rise = (densities[1].log - densities[0].log).item()
    assert abs(rise) > 1e-6
    assert (densities[0].slope[:, 0] @ (angles[1] - angles[0])).item() == pytest.approx(rise, 1e-3)


def test_training_lowers_the_free_energy():
    torch.manual_seed(0)
    network = SpinWaveGenerator((8, 8), (0.1, 0.9), channels=8, rounds=1, width=8, couplings=2)
    conditions = asking(xg.vortex_pair(8, (0, 2)), 0.5, 64)
    optimiser, history = torch.optim.Adam(network.parameters(), 1e-2), []
    for _ in range(20):
        history.append(network.draw(conditions)[1].mean())
        history[-1].backward()
        optimiser.step()
        optimiser.zero_grad()
    assert max(history[-3:]) < history[0] - 1


def test_an_untrained_generator_draws_cold_spin_waves():
    torch.manual_seed(0)
    network = SpinWaveGenerator((8, 8), (0.1, 0.9), channels=8, width=8)
    bonds, free_energy = network.draw(asking(np.zeros((8, 8)), 0.01, 200))
    assert bonds.square().sum((1, 2, 3)).mean().item() / 0.01 == pytest.approx(63, rel=0.04)
    assert free_energy.std() < 0.05


@pytest.mark.parametrize("shape", [(8, 8), (7, 7), (6, 9), (3, 4)])
def test_even_random_weights_give_exactly_the_defects(shape):
    network = scrambled(0.5).requires_grad_(False)
    for seed in range(3):
        pattern = xg.random_pairs(shape, shape[0] * shape[1] // 12, seed=seed)
        angles = network.sample(asking(pattern, 0.9, 20))
        assert (xt.winding_numbers(xt.Spins(angles.double().numpy())) == pattern).all()
        assert sector_of(calculus.wrap(calculus.gradient(angles))) <= set(xg.sectors(pattern))
    assert network.repaired > 0


@pytest.mark.parametrize("offset", [(0, 3), (2, 7), (0, 4), (6, 4)])
def test_the_sectors_are_the_simulators_ties_included(offset):
    torch.manual_seed(0)
    pattern = xg.vortex_pair((12, 8), offset, position=(9, 6))
    bonds = calculus.vortex_bonds(asking(pattern, 0.5, 64).defects)
    assert sector_of(bonds) == set(xg.sectors(pattern))
    assert np.allclose(calculus.curl(bonds), 2 * np.pi * pattern, atol=1e-5)


def test_a_repair_is_local_and_has_the_jacobian_that_it_states():
    turned = torch.zeros(1, 5, 5, dtype=torch.float64)
    turned[0, 3, 3], turned[0, 3, 4] = 6.5, 3.2

    def repair(angles):
        bonds, log_volume = calculus.pull_inside(calculus.gradient(angles))
        return calculus.integrate(bonds) + angles[0, 0, 0], log_volume

    repaired, log_volume = repair(turned)
    assert calculus.WALL < calculus.gradient(repaired).abs().max() < np.pi - 5e-6
    assert torch.equal((repaired - turned).abs() > 1e-12, turned != 0)
    jacobian = torch.autograd.functional.jacobian(lambda x: repair(x)[0], turned).reshape(25, 25)
    assert log_volume.item() == pytest.approx(jacobian.slogdet().logabsdet.item(), abs=1e-3)


def test_a_pattern_without_a_state_cannot_be_repaired():
    pattern = np.zeros((8, 8))
    pattern[:2, :2], pattern[4:6, 4:6] = 1, -1
    with pytest.raises(xt.InputError, match="no state"):
        calculus.pull_inside(calculus.vortex_bonds(asking(pattern, 0.5, 1).defects))


def test_sharing_backgrounds_changes_no_sample():
    network = scrambled(0.1)
    patterns = torch.tensor(np.stack([xg.vortex_pair(8, (0, 1 + i % 2)) for i in range(6)])).float()
    sectors, temperatures = torch.eye(2).repeat(3, 1), torch.tensor([0.7] * 3 + [0.3] * 3)
    mixed = Conditions(patterns, temperatures, sectors)
    for conditions in (mixed, mixed[[0] * 6], Conditions(patterns[[0] * 6], temperatures, sectors)):
        torch.manual_seed(1)
        with torch.inference_mode():
            shared = network.sample(conditions)
        torch.manual_seed(1)
        plain = network.sample(conditions)
        assert calculus.wrap(shared - plain).abs().max() < 1e-4


def test_scattered_patterns_are_neutral_and_never_have_four_or_eight_defects():
    patterns = scattered_like(torch.zeros(9, 16, 16))
    assert (patterns.sum((1, 2)) == 0).all()
    assert set(patterns.abs().sum((1, 2)).tolist()) == {2, 6, 12}


def test_the_critic_sees_no_global_rotation():
    network = scrambled(0.1)
    conditions = asking(xg.vortex_pair(8, (0, 2)), 0.5, 4)
    angles, (critic,) = network.sample(conditions), network.make_critics()
    views = [
        critic.view(network.to_fields(angles + turn, conditions), conditions) for turn in (0, 2)
    ]
    assert torch.allclose(*views, atol=1e-4)
