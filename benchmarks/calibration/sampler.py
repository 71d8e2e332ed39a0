"""A small sampler with a coupling for each bond, which shares no code with the package.

The energy is −Σ J s·s' − field Σ s_x. Every move reflects spins in a mirror, so one kernel serves
planar, clock, Ising and three-component spins: they differ in the mirrors on offer.
"""

# ruff: noqa: NPY002 (inside a kernel, np.random is the generator of numba)

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit


@dataclass(frozen=True)
class Model:
    """``couplings[0, y, x]`` joins a site to [y + 1, x], and ``[1, y, x]`` to [y, x + 1]."""

    couplings: np.ndarray
    components: int = 2
    states: int | None = None  #: of a clock model; 2 is the Ising model
    field: float = 0.0

    def run(
        self,
        rng: np.random.Generator,
        state: np.ndarray,
        temperatures: np.ndarray,
        saves: int,
        sweeps: int,
        plain: bool = False,
    ) -> np.ndarray:
        """Advance k chains, whose ``state`` (k, H, W, 3) changes in place, to (saves, k, H, W, 3).

        A sweep is a pass of Metropolis and, unless ``plain``, one of overrelaxation and a cluster.
        """
        chains = state.reshape(len(state), -1, 3)
        out = np.empty((saves, *chains.shape))
        moves = sweeps, not plain and self.states is None, not plain
        seed, mirrors = int(rng.integers(2**32)), self._mirrors(rng)
        _run(chains, self._graph, float(self.field), temperatures, mirrors, *moves, seed, out)
        return out.reshape(saves, *state.shape)

    def values(self, states: np.ndarray) -> np.ndarray:
        """(..., H, W, 3) states as users hold them: angles for all but three components."""
        if self.components == 3:
            return states / np.linalg.norm(states, axis=-1, keepdims=True)
        angles = np.arctan2(states[..., 1], states[..., 0])
        if self.states is None:
            return angles
        return np.round(angles * self.states / (2 * np.pi)) % self.states * 2 * np.pi / self.states

    @cached_property
    def _graph(self) -> tuple[np.ndarray, ...]:
        """(N, 4) neighbours of each site, and the couplings to them."""
        shape = self.couplings.shape[1:]
        sites = np.arange(np.prod(shape)).reshape(shape)
        neighbours = [np.roll(sites, step, axis) for step in (-1, 1) for axis in (0, 1)]
        bonds = [*self.couplings, *(np.roll(self.couplings[axis], 1, axis) for axis in (0, 1))]
        return tuple(np.stack(each, -1).reshape(-1, 4) for each in (neighbours, bonds))

    def _mirrors(self, rng: np.random.Generator) -> np.ndarray:
        if self.states is not None:
            return planar_state(np.pi / 2 + np.pi * np.arange(self.states) / self.states)
        normals = rng.normal(size=(1024, 3)) * (np.arange(3) < self.components)
        return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def planar_state(angles: np.ndarray) -> np.ndarray:
    """(..., 3) vectors in the plane."""
    return np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=-1)


@njit(cache=True, inline="always")
def _dot(a: tuple, b: tuple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, inline="always")
def _row(vectors: np.ndarray, i: int) -> tuple:
    return vectors[i, 0], vectors[i, 1], vectors[i, 2]


@njit(cache=True, inline="always")
def _reflect(spins: np.ndarray, i: int, normal: tuple) -> None:
    along = 2 * _dot(_row(spins, i), normal)
    for c in range(3):
        spins[i, c] -= along * normal[c]


@njit(cache=True, inline="always")
def _local_field(spins: np.ndarray, graph: tuple, field: float, i: int) -> tuple:
    x, y, z = field, 0.0, 0.0
    for k in range(4):
        j, coupling = graph[0][i, k], graph[1][i, k]
        x, y, z = x + coupling * spins[j, 0], y + coupling * spins[j, 1], z + coupling * spins[j, 2]
    return x, y, z


@njit(cache=True)
def _metropolis(
    spins: np.ndarray, graph: tuple, field: float, temperature: float, mirrors: np.ndarray
) -> None:
    for i in range(len(spins)):
        normal = _row(mirrors, int(np.random.random() * len(mirrors)))
        cost = 2 * _dot(_row(spins, i), normal) * _dot(_local_field(spins, graph, field, i), normal)
        if _passes(cost, temperature):
            _reflect(spins, i, normal)


@njit(cache=True)
def _overrelax(spins: np.ndarray, graph: tuple, field: float) -> None:
    for i in range(len(spins)):
        local = _local_field(spins, graph, field, i)
        strength = _dot(local, local)
        if strength > 1e-12:
            along = 2 * _dot(_row(spins, i), local) / strength
            for c in range(3):
                spins[i, c] = along * local[c] - spins[i, c]


@njit(cache=True)
def _cluster(
    spins: np.ndarray, graph: tuple, field: float, temperature: float, mirrors: np.ndarray
) -> None:
    """Wolff's move, which the field may then refuse."""
    normal = _row(mirrors, int(np.random.random() * len(mirrors)))
    members, inside = np.empty(len(spins), np.int64), np.zeros(len(spins), np.bool_)
    members[0] = int(np.random.random() * len(spins))
    inside[members[0]] = True
    done, size, moment = 0, 1, 0.0
    while done < size:
        i = members[done]
        along = _dot(_row(spins, i), normal)
        done, moment = done + 1, moment + along
        for k in range(4):
            j = graph[0][i, k]
            cost = 2 * graph[1][i, k] * along * _dot(_row(spins, j), normal)
            if not inside[j] and not _passes(cost, temperature):
                members[size], inside[j], size = j, True, size + 1
    if _passes(2 * field * normal[0] * moment, temperature):
        for i in members[:size]:
            _reflect(spins, i, normal)


@njit(cache=True, inline="always")
def _passes(cost: float, temperature: float) -> bool:
    return cost <= 0 or np.random.random() < np.exp(-cost / temperature)


@njit(cache=True)
def _run(
    chains: np.ndarray,
    graph: tuple,
    field: float,
    temperatures: np.ndarray,
    mirrors: np.ndarray,
    sweeps: int,
    overrelax: bool,
    cluster: bool,
    seed: int,
    out: np.ndarray,
) -> None:
    np.random.seed(seed)
    for save in range(len(out)):
        for k in range(len(chains)):
            spins = chains[k]
            for _ in range(sweeps):
                _metropolis(spins, graph, field, temperatures[k], mirrors)
                if overrelax:
                    _overrelax(spins, graph, field)
                if cluster:
                    _cluster(spins, graph, field, temperatures[k], mirrors)
            for i in range(len(spins)):
                for c in range(3):
                    out[save, k, i, c] = spins[i, c]
