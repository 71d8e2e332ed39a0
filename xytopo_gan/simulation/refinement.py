"""Exact Monte Carlo sweeps on given configurations, with their defects held in place."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from xytopo import InputError, Spins, as_spins
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.progress import progress_bar
from xytopo.io.arrays import SpinsLike
from xytopo_gan.simulation.arguments import (
    check_xy_torus,
    checked_temperature,
    chosen_seed,
    whole_number,
)
from xytopo_gan.simulation.chains import Chains, Moves, to_radians
from xytopo_gan.simulation.lanes import WIDTH


def refine(
    spins: SpinsLike,
    sweeps: int,
    temperature: ArrayLike | None = None,
    seed: int | None = None,
    *,
    workers: Workers = None,
    progress: bool = False,
) -> Spins:
    """Continue each configuration as a pinned Markov chain.

    Each keeps the charges and the sector that it has. The exact pinned ensemble is left as it
    is, and any other comes closer to it with every sweep.

    Parameters
    ----------
    spins : Spins or array
        Polar angles on a torus.
    sweeps : int
        Sweeps of `simulate`'s default method, without its rigid moves of the defects' cores.
    temperature : float or (n,), optional
        For samples that carry no temperature.

    Examples
    --------
    >>> warm = refine(np.zeros((4, 8, 8)), sweeps=10, temperature=0.5, seed=0)
    >>> warm.provenance["refinement"], bool(warm.angles.std() > 0.1)
    (10, True)
    """
    spins = as_spins(spins, temperature=temperature)
    sweeps, seed = whole_number("sweeps", sweeps, least=0), chosen_seed(seed)
    check_xy_torus(spins, "refining")
    if spins.temperature is None:
        raise InputError("these samples have no temperature: give temperature=")
    checked_temperature(spins.temperature.min())
    checked_temperature(spins.temperature.max())
    if sweeps == 0:
        return spins

    parts = chunks(len(spins), 1, chunk_sites=WIDTH)
    streams = np.random.SeedSequence(seed).spawn(len(parts))
    tasks = [
        (spins.values[part], spins.temperature[part], stream)
        for part, stream in zip(parts, streams, strict=True)
    ]
    moves = Moves.suiting(spins.lattice, np.zeros(spins.lattice))
    values = np.empty_like(spins.values)
    refined = run(partial(_refine, moves, sweeps), tasks, workers)
    with progress_bar(len(spins), "Refining", progress) as bar:
        for part, angles in zip(parts, refined, strict=True):
            values[part] = angles
            bar.update(len(angles))
    total = spins.provenance.get("refinement", 0) + sweeps
    provenance = {**spins.provenance, "refinement": total}
    return spins.replace(values=values, lengths=None, log_q=None, provenance=provenance)


def _refine(
    moves: Moves, sweeps: int, task: tuple[np.ndarray, np.ndarray, np.random.SeedSequence]
) -> np.ndarray:
    angles, temperature, stream = task
    rng = np.random.default_rng(stream)
    chains = Chains.starting_at(angles, np.resize(temperature, WIDTH), moves, rng, WIDTH)
    chains.advance(sweeps)
    return np.moveaxis(to_radians(chains.ticks), -1, 0)[: len(angles)]
