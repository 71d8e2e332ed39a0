"""Samplers that share no code with the package: many Metropolis chains, side by side.

Each chain gives its last state, so the samples are independent. Energies are written out here.
"""

from itertools import count

import numpy as np

from xytopo import Spins


def xy(jx=1.0, jy=1.0, nematic=0.0, field=0.0):
    def bond(a, b, axis):
        cosine = np.cos(b - a)
        return -(jx if axis else jy) * cosine - nematic * (2 * cosine**2 - 1)

    return bond, lambda a: -field * np.cos(a)


def heisenberg(j=1.0, dmi=0.0, anisotropy=0.0, field=0.0):
    def bond(a, b, axis):
        p, q = (2, 0) if axis else (2, 1)
        twist = a[..., p] * b[..., q] - a[..., q] * b[..., p]
        return -j * np.einsum("...c,...c->...", a, b) - dmi * twist

    return bond, lambda a: -anisotropy * a[..., 2] ** 2 - field * a[..., 2]


def wrapped(angle):
    return angle - 2 * np.pi * np.rint(angle / (2 * np.pi))


def charges(angles):
    """Of a torus. A bond of π runs from the smaller angle to the larger."""
    reduced = np.mod(angles + 1e-9, 2 * np.pi)
    up, right = (wrapped((np.roll(reduced, -1, a) - reduced) * (1 - 1e-9)) for a in (1, 2))
    return np.rint((right + np.roll(up, -1, 2) - np.roll(right, -1, 1) - up) / (2 * np.pi))


def sample(*arguments, **options):
    return next(ensembles(*arguments, **options))


def ensembles(
    model,
    temperature,
    n,
    shape=(4, 4),
    *,
    states=None,
    vectors=False,
    periodic=(True, True),
    valid=None,
    pinned=None,
    sweeps=150,
    between=15,
    seed=0,
):
    """The chains' states after the first ``sweeps``, and ever again.

    ``pinned`` is a start whose charges are kept. Periodic sides must be even.
    """
    (bond, site), rng = model, np.random.default_rng(seed)
    exists = np.ones(shape, bool) if valid is None else valid
    links = [exists & np.roll(exists, -1, axis) for axis in (0, 1)]
    links[0][-1] &= periodic[0]
    links[1][:, -1] &= periodic[1]
    hot = np.reshape(temperature, (-1, 1, 1))
    if vectors:
        spins = np.tile([0.0, 0, 1], (n, *shape, 1))
    else:
        spins = np.zeros((n, *shape)) + (0 if pinned is None else pinned)
    targets = None if pinned is None else charges(spins)

    def local(own):
        energy = site(own)
        for axis in (0, 1):
            energy = energy + bond(own, np.roll(spins, -1, axis + 1), axis) * links[axis]
            behind = bond(np.roll(spins, 1, axis + 1), own, axis)
            energy = energy + behind * np.roll(links[axis], 1, axis)
        return energy

    def total(state):
        bonds = sum(bond(state, np.roll(state, -1, a + 1), a) * links[a] for a in (0, 1))
        return (bonds + site(state) * exists).sum(axis=(1, 2), keepdims=True)

    def chosen(accept, new):
        return np.where(accept[..., None] if vectors else accept, new, spins)

    def turns(size, width):
        if states is None:
            return width * rng.normal(size=size)
        return 2 * np.pi / states * rng.integers(states, size=size)

    y, x = np.indices(shape)
    # Sites that move together share no bond, and if the charges are pinned, no plaquette.
    colour = (y + x) % 2 if pinned is None else 2 * (y % 2) + x % 2
    for sweep in count(-sweeps + 1):
        for part in range(colour.max() + 1):
            if vectors:
                new = spins + np.sqrt(hot[..., None]) * rng.normal(size=spins.shape)
                new /= np.linalg.norm(new, axis=-1, keepdims=True)
            else:
                new = spins + turns(spins.shape, 1.3 * np.sqrt(hot))
            accept = (local(new) - local(spins) < hot * rng.exponential(size=(n, *shape))) & (
                colour == part
            )
            if pinned is not None:
                changed = charges(chosen(accept, new)) != targets
                changed |= np.roll(changed, 1, 1)
                accept &= ~(changed | np.roll(changed, 1, 2))
            spins = chosen(accept, new)
        if pinned is None or states is None:  # turn whole samples, which single moves do slowly
            if vectors:
                mirror = rng.normal(size=(n, 1, 1, 3))
                mirror /= np.linalg.norm(mirror, axis=-1, keepdims=True)
                new = spins - 2 * mirror * np.sum(spins * mirror, axis=-1, keepdims=True)
            else:
                new = spins + turns((n, 1, 1), 2.0)
            spins = chosen(total(new) - total(spins) < hot * rng.exponential(size=(n, 1, 1)), new)
        if sweep >= 0 and sweep % between == 0:
            yield Spins(spins, "polar", periodic, valid, temperature=temperature, defects=targets)


def pair(shape, distance):
    """A state of a torus with a vortex and an antivortex in one row."""
    y, x = np.indices(shape)
    row, left = shape[0] // 2 - 0.5, (shape[1] - distance) // 2 - 0.5
    return np.arctan2(y - row, x - left + 0.2) - np.arctan2(y - row, x - left - distance - 0.2)


def all_states(model, states, shape):
    """Every state of a small torus, and its energy."""
    digits = np.indices([states] * (shape[0] * shape[1])).reshape(*shape, -1)
    angles = 2 * np.pi / states * np.moveaxis(digits, -1, 0)
    bonds = sum(model[0](angles, np.roll(angles, -1, axis + 1), axis) for axis in (0, 1))
    return angles, (bonds + model[1](angles)).sum(axis=(1, 2))
