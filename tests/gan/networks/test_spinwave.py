from functools import partial

import numpy as np
import pytest
import torch

import xytopo as xt
import xytopo_gan as xg
from xytopo_gan.networks.base import Conditions
from xytopo_gan.networks.spinwave import bonds as calculus
from xytopo_gan.networks.spinwave.density import Density
from xytopo_gan.networks.spinwave.generator import SpinWaveGenerator, scattered_like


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
    conditions = asking(xg.vortex_pair((6, 8), offset), temperature, 1)
    warmth = conditions.temperature.double()
    background = network.relaxation(calculus.vortex_bonds(conditions.defects).double(), warmth)
    return network.flow(2 * calculus.smooth(noise, 0.5), background, warmth, density)


def test_the_density_is_that_of_the_full_jacobian():
    network = scrambled(0.12).double()
    errors, volumes = [], []
    for offset, temperature in [((0, 1), 0.1), ((1, 2), 0.4), ((2, 2), 0.9)]:
        noise = 0.7 * torch.randn(1, 6, 8, dtype=torch.float64)
        to_bonds = partial(flow, network, offset=offset, temperature=temperature)
        jacobian = torch.autograd.functional.jacobian(to_bonds, noise).reshape(96, 48)
        # The mean of the noise does nothing, and the constant left out is the factor √T.
        volumes.append(torch.linalg.svdvals(jacobian)[:-1].log().sum() - 23.5 * np.log(temperature))
        log_density = -(noise - noise.mean()).square().sum() / 2 - volumes[-1]
        density = Density(2 * calculus.smooth(noise, 0.5))
        to_bonds(noise, density=density)
        errors.append(density.log.item() - log_density)
    assert np.ptp(volumes) > 1
    assert np.abs(errors).max() < 0.01


def test_the_densitys_slope_is_its_derivative(monkeypatch):
    network = scrambled(0.12).double()
    monkeypatch.setattr(network.placement, "forward", lambda noise, *_: (noise, 0 * noise))
    waves, nudge = torch.randn(2, 1, 6, 8, dtype=torch.float64)
    laplacian = calculus.divergence(calculus.gradient(nudge))
    nudge += calculus.chessboard(nudge) * laplacian / 4  # so that black offsets stay as they are

    densities, angles = [], []
    for shifted in (waves, waves + 1e-6 * nudge):
        densities.append(Density(shifted))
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


def test_a_repair_is_local():
    turned = torch.zeros(1, 8, 8, dtype=torch.float64)
    turned[0, 4, 4] = 3.5
    repaired = calculus.pull_inside(calculus.gradient(turned))
    assert repaired.abs().max() == pytest.approx(calculus.WALL)
    assert (repaired[0, :, :2] == 0).all()


def test_a_pattern_without_a_state_cannot_be_repaired():
    pattern = np.zeros((8, 8))
    pattern[:2, :2], pattern[4:6, 4:6] = 1, -1
    with pytest.raises(xt.InputError, match="no state"):
        calculus.pull_inside(calculus.vortex_bonds(asking(pattern, 0.5, 1).defects))


def test_sharing_backgrounds_changes_no_sample():
    network = scrambled(0.1)
    patterns = np.stack([xg.vortex_pair(8, (0, 1 + i % 2)) for i in range(6)])
    mixed = Conditions(torch.tensor(patterns).float(), torch.tensor([0.3] * 3 + [0.7] * 3))
    for conditions in (mixed, asking(patterns[0], 0.3, 6)):
        torch.manual_seed(1)
        shared = network.sample(conditions)
        torch.manual_seed(1)
        plain = network.to_angles(network(conditions), conditions)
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
