"""Cases in which both sides are the same physics, so that "different" is a false alarm."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.calibration import alterations as alter
from benchmarks.calibration.ensembles import Ensemble, changed, exact, pinned, scan
from benchmarks.calibration.sampler import Model, planar_state
from benchmarks.calibration.trials import Case, Remake

#: Chains are measured anew in each trial, so they run on a small lattice.
SMALL, MODEL = exact("small"), Model(np.ones((2, 8, 8)))
XY, PAIR = exact(), pinned((0, 5), 0.5)
PAIRS = PAIR.altered(alter.scattered).labelled(
    defects=alter.scattered(np.tile(PAIR.labels["defects"], (256, 1, 1)))
)
WARM = changed("small", temperature=0.83)


def honest(title: str, real: Ensemble, fake: Ensemble | None = None, **options: Any) -> Case:
    """Two ensembles that should not be called different."""
    verdicts = ("consistent", "inconclusive")
    return Case(title, real, fake or real, None, verdicts, depth=10, **options)


def kept_as(title: str, storage: Callable[..., np.ndarray], *arguments: Any) -> Case:
    """One side, either, has been through ``storage``."""
    return honest(title, XY, XY.altered(storage, *arguments), either_side=True)


def chained(title: str, remake: Remake, source: Ensemble = SMALL) -> Case:
    """One side, either, is made anew from samples of ``source``."""
    return honest(title, SMALL, source, remake=remake, either_side=True)


def metropolis(
    sweeps: int, chains: int = 1, order: str = "F", burn_in: int | None = None
) -> Remake:
    """Plain Metropolis, saved after so many sweeps. Chains follow (F) or alternate (C).

    They start in equilibrium or, with ``burn_in``, from the ground state.
    """

    def remake(rng: np.random.Generator, real: np.ndarray, fake: np.ndarray) -> np.ndarray:
        state, temperatures = planar_state(fake[:chains] * (burn_in is None)), np.full(chains, 0.8)
        MODEL.run(rng, state, temperatures, 1, burn_in or 0, plain=True)
        states = MODEL.run(rng, state, temperatures, -(-len(fake) // chains), sweeps, plain=True)
        angles = MODEL.values(states.swapaxes(0, 1) if order == "F" else states)
        return angles.reshape(-1, *fake.shape[1:])[: len(fake)]

    return remake


def tempering(rng: np.random.Generator, real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """The coldest of four replicas, which try to swap after every 10 sweeps of Metropolis."""
    temperatures, state, saved = np.array([0.8, 0.9, 1.0, 1.1]), planar_state(fake[:4]), []
    for step in range(20 + len(fake)):
        angles = MODEL.values(MODEL.run(rng, state, temperatures, 1, 10, plain=True)[0])
        energy = alter.energies(angles) * angles[0].size
        saved.append(angles[0])
        for i in range(step % 2, 3, 2):
            gain = (1 / temperatures[i] - 1 / temperatures[i + 1]) * (energy[i] - energy[i + 1])
            if rng.exponential() > -gain:
                state[[i, i + 1]] = state[[i + 1, i]]
    return np.array(saved[20:])


def _log_weights(warm: np.ndarray) -> np.ndarray:
    return (1 / 0.83 - 1 / 0.8) * alter.energies(warm) * warm[0].size


def _independence(rng: np.random.Generator, real: np.ndarray, warm: np.ndarray) -> np.ndarray:
    log_weights, held = _log_weights(warm), [0]
    for i in range(1, len(warm)):
        held.append(i if rng.exponential() > log_weights[held[-1]] - log_weights[i] else held[-1])
    return warm[held]


def _resampled(rng: np.random.Generator, real: np.ndarray, warm: np.ndarray) -> np.ndarray:
    weights = np.exp(_log_weights(warm))
    return rng.choice(warm, len(warm), p=weights / weights.sum())


def _shuffled(rng: np.random.Generator, real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    return rng.permutation(metropolis(1)(rng, real, fake))


KINDS = {
    "independent": honest("Independent samples", XY),
    "unlabelled": honest("Without a temperature", exact("unlabelled")),
    "cold": honest("T = 0.2", exact("cold")),
    "hot": honest("T = 1.2", exact("hot")),
    "fixed_angle": honest("The generator fixes the global angle", XY, XY.altered(alter.aligned)),
    "field": honest("In a field of 0.1", exact("field")),
    "ising": honest("Ising, T = 2.5", exact("ising")),
    "clock": honest("Six-state clock", exact("clock")),
    "nematic": honest("Nematic", exact("nematic")),
    "heisenberg": honest("Three components, T = 0.5", exact("heisenberg")),
    "open": honest("Open edges, T = 0.5", exact("open")),
    "disc": honest("Masked to a disc, T = 0.5", exact("disc")),
    "holes": honest("8% of the sites masked, T = 0.6", exact("holes")),
    "strip": honest("8 × 32", exact("strip")),
    "large": honest("64 × 64", exact("64"), most=100),
    "conditions": honest("20 temperatures", scan(np.linspace(0.25, 1.2, 20))),
    "own_labels": honest(
        "A temperature for each sample", scan(np.linspace(0.1, 0.9, 500)), most=50
    ),
    "pair": honest("A pinned pair, T = 0.5", PAIR),
    "pairs": honest("A pinned pair, in another place in each sample", PAIRS),
}
STORAGE = {
    "decimals": kept_as("Rounded to two decimals", alter.rounded, 0.01),
    "degrees": kept_as("Rounded to whole degrees", alter.rounded, np.pi / 180),
    "bytes": kept_as("Rounded to 256 steps", alter.rounded, np.pi / 128),
    "float16": kept_as("In float16", alter.float16),
    "bfloat16": kept_as("In bfloat16", alter.bfloat16),
    "components": kept_as(
        "Cosine and sine in bfloat16", lambda a: alter.bfloat16(alter.components(a))
    ),
    "unwrapped": kept_as("In float32, unwrapped to 10⁵", alter.unwrapped),
}
CHAINS = {
    "chain": chained("A Metropolis chain, every 10th sweep", metropolis(10)),
    "raw_chain": chained("A Metropolis chain, every sweep", metropolis(1)),
    "joined": chained("Five chains, end to end", metropolis(10, 5)),
    "in_turns": chained("Five chains, saved in turns", metropolis(10, 5, "C")),
    "burn_in": chained("A chain with a burn-in of 20 sweeps", metropolis(10, burn_in=20)),
    "tempering": chained("Parallel tempering", tempering),
    "independence": chained("Independence Metropolis", _independence, WARM),
}
HONEST = {"All independent samples": KINDS, "All storage": STORAGE, "All chains": CHAINS}

#: These hide their correlation, so they may be called different, if the cause is named.
HIDDEN = {
    "shuffled": replace(chained("A shuffled Metropolis chain", _shuffled), either_side=False),
    "resampled": replace(chained("Resampled by weights", _resampled, WARM), either_side=False),
}
