import numpy as np
import pytest
import torch

import xytopo as xt
from xytopo.core.lattice import Lattice
from xytopo_gan.networks.base import Conditions
from xytopo_gan.training.augment import Augmentation, Symmetries, symmetries_of


def augmented(angles):
    torch.manual_seed(0)
    defects = torch.tensor(xt.winding_numbers(xt.Spins(angles))).float()
    point = [(each, sign) for each in Lattice(angles.shape[1:]).point_group for sign in (1, -1)]
    augment = Augmentation(Symmetries(tuple(point), True), angles.shape[1:], torch.device("cpu"))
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


@pytest.mark.parametrize(
    ("change", "point", "shifts"),
    [
        (lambda noise: noise, 16, True),
        (lambda noise: noise + 0.3 * np.roll(noise, 1, axis=2), 8, True),
        (lambda noise: noise + np.arange(6) * np.pi / 3, 4, True),
        (lambda noise: noise * np.where(np.arange(36).reshape(6, 6) == 7, 1.5, 1), 16, False),
    ],
    ids=["all", "anisotropic", "current", "one hot site"],
)
def test_only_the_symmetries_of_the_data_are_found(change, point, shifts):
    found = symmetries_of(change(np.random.default_rng(0).normal(0, 0.5, (1000, 6, 6))))
    assert (len(found.point), found.shifts) == (point, shifts)
