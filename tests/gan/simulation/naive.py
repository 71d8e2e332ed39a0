"""Slow, obvious twins that share no code with the simulator."""

import numpy as np
from scipy.optimize import linprog


def bonds(angles):
    """(2, ..., H, W) wrapped differences along y and along x."""
    steps = np.stack([np.roll(angles, -1, axis) - angles for axis in (-2, -1)])
    return (steps + np.pi) % (2 * np.pi) - np.pi


def energy(angles):
    return -np.cos(bonds(angles)).sum(axis=0).mean(axis=(-2, -1))


def magnetization(angles):
    return np.abs(np.exp(1j * angles).mean(axis=(-2, -1)))


def circulation(up, right):
    return right + np.roll(up, -1, -1) - np.roll(right, -1, -2) - up


def charges(angles):
    return np.rint(circulation(*bonds(angles)) / (2 * np.pi)).astype(int)


def sector(angles):
    """(..., 2) turns along column 0 and along row 0."""
    up, right = bonds(angles)
    turns = np.stack([up[..., :, 0].sum(axis=-1), right[..., 0, :].sum(axis=-1)], axis=-1)
    return np.rint(turns / (2 * np.pi)).astype(int)


def exact_energy(length, temperature, points=10):
    """Per site, of the free model on 3 × length: a transfer matrix between rings of three spins.

    The integrands are smooth and periodic, so ten points for each angle give four digits.
    """
    ring = np.indices([points] * 3).reshape(3, -1).T * 2 * np.pi / points
    within = np.cos(ring - np.roll(ring, 1, axis=1)).sum(axis=1)
    cosines = np.cos(ring[:, None] - ring).sum(axis=2) + (within[:, None] + within) / 2
    transfer = np.exp(cosines / temperature)
    weights = transfer * np.linalg.matrix_power(transfer, length - 1)
    return -(weights * cosines).sum() / weights.sum() / 3


def least_largest_bond(defects, turns):
    """The least max |bond| of any field with these charges and turns, by linear programming."""
    count = 2 * defects.size
    up, right = np.eye(count).reshape(count, 2, *defects.shape).swapaxes(0, 1)
    loops = np.c_[circulation(up, right).reshape(count, -1), up[:, :, 0].sum(1), right[:, 0].sum(1)]
    result = linprog(
        np.r_[np.zeros(count), 1],
        A_ub=np.c_[np.r_[np.eye(count), -np.eye(count)], -np.ones(2 * count)],
        b_ub=np.zeros(2 * count),
        A_eq=np.c_[loops.T, np.zeros(loops.shape[1])],
        b_eq=2 * np.pi * np.r_[defects.ravel(), turns],
        bounds=(None, None),
    )
    return result.fun


def deviation(first, second):
    """The difference of the means of two independent samples, in standard errors."""
    error = np.hypot(*(np.std(sample) / np.sqrt(len(sample)) for sample in (first, second)))
    return (np.mean(first) - np.mean(second)) / error
