"""The samples a side that a test needs to find a fault nine times out of ten."""

import inspect
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.calibration import peers
from benchmarks.calibration.ensembles import stored
from benchmarks.calibration.trials import ALPHA, Case

SIZES = (25, 50, 100, 200, 400, 800, 1600, 3200)
PEERS = {"MMD": peers.mmd, "Classifier": peers.classifier}


def needed_by_compare(case: Case, trials: int) -> float:
    """A fault is found if the verdict is "different", or else if it is the first diagnosis."""

    def finds(n: int) -> Iterator[bool]:
        for outcome in case.outcomes(n, trials, seed=n, measured=False):
            yield outcome.verdict == "different" or outcome.first == case.fault

    return _climb(case, finds, trials // 10)


def needed_by_peer(case: Case, name: str, trials: int) -> float:
    """The answer is kept on disk until the peers' code changes."""

    def finds(n: int) -> Iterator[bool]:
        for seed, (real, fake) in enumerate(case.draws(np.random.default_rng(n), n, trials)):
            yield PEERS[name](real, fake, seed) <= ALPHA

    key = case.title, name, SIZES, trials, inspect.getsource(peers)
    return float(stored(key, lambda: np.array(_climb(case, finds, trials // 10))))


def _climb(case: Case, finds: Callable[[int], Iterator[bool]], allowed: int) -> float:
    """The first size that passes, or infinity. A size is given up at the first miss too many."""
    for n in sorted({min(n, case.most or n) for n in SIZES}):
        misses = (1 for found in finds(n) if not found)
        if sum(next(misses, 0) for _ in range(allowed + 1)) <= allowed:
            return n
    return np.inf
