"""Exact samples of each kind of Hamiltonian and lattice, drawn once for all tests."""

from functools import cache

import numpy as np
from scipy.special import softmax

from tests.physics.balance.samplers import all_states, heisenberg, pair, sample, xy
from xytopo import Spins
from xytopo.hamiltonians import XY, Bond, Clock, Heisenberg, Ising

N = 500
HOLES = np.arange(24).reshape(4, 6) % 11 != 3
CUSP = (lambda a, b, axis: np.abs(np.sin((b - a) / 2)), np.zeros_like)


def _ising():
    angles, energy = all_states(xy(field=0.1), 2, (4, 4))
    drawn = np.random.default_rng(0).choice(len(energy), N, p=softmax(-energy / 2.3))
    return Spins(angles[drawn], temperature=2.3)


CASES = {
    "xy": (XY(1.2, 0.7, 0.3, 0.1), lambda: sample(xy(1.2, 0.7, 0.3, 0.1), 0.9, N, sweeps=80)),
    "masked": (XY(), lambda: sample(xy(), 0.6, N, (4, 6), periodic=(True, False), valid=HOLES)),
    "pinned": (XY(), lambda: sample(xy(), 0.1, N // 2, (4, 6), pinned=pair((4, 6), 1))),
    "heisenberg": (
        Heisenberg(1, 0.4, 0.3, 0.2),
        lambda: sample(heisenberg(1, 0.4, 0.3, 0.2), 0.6, N, vectors=True, sweeps=100),
    ),
    "ising": (Ising(field=0.1), _ising),
    "clock": (Clock(6), lambda: sample(xy(), 0.7, N, states=6, sweeps=80)),
    "pinned clock": (
        Clock(6),
        lambda: sample(
            xy(),
            0.7,
            N // 2,
            (4, 6),
            states=6,
            pinned=np.rint(pair((4, 6), 2) * 3 / np.pi) * np.pi / 3,
        ),
    ),
    "own": (
        XY(0, 0) + Bond("cusp", lambda a, b: np.abs(np.sin((b.angle - a.angle) / 2))),
        lambda: sample(CUSP, 0.5, N, sweeps=80),
    ),
}


@cache
def exact(name):
    hamiltonian, draw = CASES[name]
    return hamiltonian, draw()
