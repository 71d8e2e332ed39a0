import numpy as np
import pytest
import torch

import xytopo as xt
from xytopo_gan.networks.base import Conditions
from xytopo_gan.training.augment import augment


def augmented(angles):
    torch.manual_seed(0)
    defects = torch.tensor(xt.winding_numbers(xt.Spins(angles))).float()
    moved, conditions = augment(torch.tensor(angles), Conditions(defects, torch.ones(len(angles))))
    return moved.numpy(), conditions.defects.numpy()


def energies(angles):
    return sum(np.cos(angles - np.roll(angles, 1, axis)).sum((1, 2)) for axis in (1, 2))


@pytest.mark.parametrize("shape", [(6, 6), (5, 8)])
def test_augmented_spins_have_the_augmented_charges_and_the_same_energy(shape):
    angles = np.random.default_rng(0).uniform(-np.pi, np.pi, (300, *shape))
    moved, charges = augmented(angles)
    assert charges.any(axis=(1, 2)).all()
    np.testing.assert_array_equal(xt.winding_numbers(xt.Spins(moved)), charges)
    np.testing.assert_allclose(energies(moved), energies(angles), atol=1e-9)


@pytest.mark.parametrize(("shape", "symmetries"), [((3, 3), 9 * 8 * 2), ((3, 4), 12 * 4 * 2)])
def test_every_symmetry_and_every_direction_occurs(shape, symmetries):
    """Translations × the point group × the sign of θ."""
    sample = np.random.default_rng(0).permutation(2 ** np.arange(np.prod(shape))) / 1024
    moved, _ = augmented(np.tile(sample.reshape(shape), (3000, 1, 1)))
    without_turn = np.rint(1024 * (moved - moved[:, :1, :1])).astype(int)
    assert len(np.unique(without_turn, axis=0)) == symmetries
    assert abs(np.exp(1j * moved).mean()) < 0.05
