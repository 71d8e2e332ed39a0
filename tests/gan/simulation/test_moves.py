"""Each kind of move by itself, against a slow twin or against what it must conserve."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import xytopo_gan as xg
from tests.gan.simulation import naive
from xytopo.core.jit import kernel
from xytopo_gan.simulation import clusters, sweeps
from xytopo_gan.simulation.chains import Chains, Moves, to_radians

#: Odd sides leave a site over, a short side is not halved, and 33 sites take two words.
SHAPES = [(19, 33), (3, 70), (64, 9)]


def angles_of(chains):
    return np.moveaxis(to_radians(chains.ticks), -1, 0).astype(float)


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_coarse_levels_move_the_spins_and_keep_the_energy(shape, pinned):
    start = xg.simulate(shape, 1.1, 32, seed=0).angles
    moves = Moves.suiting(shape, np.zeros(shape) if pinned else None)
    chains = Chains.starting_at(start, 1.1, moves, np.random.default_rng(0))
    cycle = sweeps.sweep_steps(shape, False, 1.1)[2:]  # without the walk and the heat bath
    chains._sweep(chains.ticks[np.newaxis], 10, cycle)
    moved = angles_of(chains)
    assert np.abs(np.sin(naive.bonds(moved) - naive.bonds(start))).mean() > 0.2
    assert naive.energy(moved) == pytest.approx(naive.energy(start), abs=2e-5)
    assert np.array_equal(naive.charges(moved), naive.charges(start)) == pinned
    assert not pinned or np.array_equal(naive.sector(moved), naive.sector(start))


@kernel
def spread(width, words):
    clusters._spread(width, words)


@pytest.mark.parametrize("shape", [*SHAPES, (5, 64), (4, 3)])
def test_clusters_are_the_connected_components_of_their_seeds(shape):
    rng, words = np.random.default_rng(0), clusters.Words.empty(*shape)
    fields = rng.random((3, 16, *shape)) < np.reshape([0.5, 0.5, 0.02], (3, 1, 1, 1))
    padded = np.pad(fields, [(0, 0)] * 3 + [(0, -shape[1] % 32)])
    packed = np.packbits(padded, axis=-1, bitorder="little").view(np.int32)
    for target, source in zip(words, packed, strict=False):
        target[...] = np.moveaxis(source, 0, -1)
    words.stale[...] = True
    spread(shape[1], words)
    inside = np.moveaxis(words.inside, -1, 0).copy().view(np.uint8)
    found = np.unpackbits(inside, axis=-1, bitorder="little")

    site = np.arange(np.prod(shape)).reshape(shape)
    others = np.stack([np.roll(site, -1, axis) for axis in (0, 1)])
    for lane in range(16):
        frozen, seeds = fields[:2, lane], fields[2, lane]
        ends = np.stack([site, site])[frozen], others[frozen]
        graph = coo_array((np.ones(frozen.sum()), ends), shape=(site.size, site.size))
        labels = connected_components(graph, directed=False)[1].reshape(shape)
        assert np.array_equal(found[lane, :, : shape[1]], np.isin(labels, labels[seeds]))
    assert not found[..., shape[1] :].any()


@pytest.mark.parametrize("defects", [None, xg.vortex_pair((9, 11), (1, 2))], ids=["free", "pinned"])
def test_multigrid_agrees_with_plain_metropolis(defects):
    fast = xg.simulate((9, 11), 1.0, 8000, defects, seed=0).angles
    settings = {"method": "metropolis", "burn_in": 300, "thinning": 60, "chains": 4}
    plain = xg.simulate((9, 11), 1.0, 1000, defects, seed=0, **settings).angles
    for measure in naive.energy, naive.magnetization:
        assert abs(naive.deviation(measure(fast), measure(plain))) < 3.5


@pytest.mark.parametrize("temperature", [0.3, 0.893])
def test_the_sweeps_between_samples_do_not_grow_with_the_lattice(temperature):
    assert xg.simulate(96, temperature, 1, seed=0).provenance["thinning"] <= 6
