"""A case is two ensembles and what `compare` should say of them. A trial is one such call."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

import xytopo as xt
from benchmarks.calibration.ensembles import BLOCK, Ensemble

ALPHA = 0.05
DIFFERENT = ("different",)
NOT_CONSISTENT = ("different", "inconclusive")
ANY = ("different", "inconclusive", "consistent")

#: From a generator of random numbers and both sides' values, the values of the second side.
Remake = Callable[[np.random.Generator, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Outcome:
    """What one call of `compare` said."""

    verdict: str
    diagnoses: tuple[str, ...]  #: their faults, the clearest first
    failed: tuple[str, ...]  #: the checks that failed
    sentences: tuple[str, ...]  #: the diagnoses, the explanation and the notes

    @property
    def first(self) -> str | None:
        """The fault of the first diagnosis."""
        return self.diagnoses[0] if self.diagnoses else None


@dataclass(frozen=True)
class Case:
    """Two ensembles, and the verdicts and the first diagnosis that are right for them."""

    title: str
    real: Ensemble
    fake: Ensemble
    fault: str | None = None
    verdicts: tuple[str, ...] = DIFFERENT
    #: For what cannot be drawn from a pool, such as a chain: applied anew in each trial.
    remake: Remake | None = None
    either_side: bool = False  #: the sides swap in half of the trials
    #: The targeted test: one number for each sample, whose means differ.
    witness: Callable[[xt.Spins], np.ndarray] | None = None
    most: int | None = None  #: the most samples a side
    depth: int = 5  #: a pool holds up to so many times the samples of a side

    def draw(self, rng: np.random.Generator, n: int) -> tuple[xt.Spins, xt.Spins]:
        """``n`` real and ``n`` generated samples."""
        return next(self.draws(rng, n, self.depth))

    def draws(
        self, rng: np.random.Generator, n: int, trials: int, measured: bool = False
    ) -> Iterator[tuple[Any, Any]]:
        """Both sides of each trial, as `Spins` or, where they can be, as `Measurements`."""
        n, k = min(n, self.most or n), self.real.conditions
        rows = -(-n // k)
        count = k * rows * max(2, min(trials, self.depth))
        pool = _measured if measured else _spins
        for _ in range(trials):
            # The sides share no index, since one is often an altered copy of the other's pool.
            order = rng.permuted(np.arange(count).reshape(-1, k), axis=0)[:, rng.permutation(k)]
            ours, theirs = order[:rows].ravel()[:n], order[rows : 2 * rows].ravel()[:n]
            real = pool(self.real, count)[ours]
            if self.remake is None:
                fake = pool(self.fake, count)[theirs]
            else:
                sides = _spins(self.real, count)[ours], _spins(self.fake, count)[theirs]
                values = self.remake(rng, sides[0].values, sides[1].values)
                fake = self.fake.spins(values, theirs)
            yield (fake, real) if self.either_side and rng.random() < 0.5 else (real, fake)

    def outcomes(
        self, n: int, trials: int, seed: int = 0, measured: bool = True
    ) -> Iterator[Outcome]:
        """Call `compare` on each of so many draws. Pools are measured first, if that pays."""
        measured &= trials > self.depth
        draws = self.draws(self.generator(seed), n, trials, measured)
        for trial, (real, fake) in enumerate(draws):
            result = xt.compare(real, fake, seed=trial, **_settings(self.real))
            yield Outcome(
                result.verdict,
                tuple(each.fault for each in result.diagnoses),
                tuple(check.name for check in result.checks if not check.passed),
                (*(each.text for each in result.diagnoses), result.explanation, *result.notes),
            )

    def generator(self, seed: int) -> np.random.Generator:
        """Random numbers of this case's own, so that cases with one pool are independent."""
        return np.random.default_rng([seed, *self.title.encode()])

    def is_named(self, outcome: Outcome) -> bool:
        """Whether the first diagnosis is right. Honest samples should get none."""
        return outcome.first == self.fault or (self.fault is None and "different" in self.verdicts)

    def targeted_z(self, n: int = 1000) -> float | None:
        """The z that the targeted test can expect with ``n`` samples a side."""
        if self.witness is None:
            return None
        n = min(n, self.most or n)
        real, fake = (self.witness(_spins(side, self.depth * n)) for side in (self.real, self.fake))
        return float(abs(fake.mean() - real.mean()) / np.sqrt((real.var() + fake.var()) / n))


@lru_cache(maxsize=4)
def _spins(ensemble: Ensemble, count: int) -> xt.Spins:
    return ensemble.spins(ensemble.values(count), np.arange(count))


@lru_cache(maxsize=3)
def _measured(ensemble: Ensemble, count: int) -> xt.Measurements:
    return xt.measure(_spins(ensemble, count), **_settings(ensemble))


@cache
def _settings(ensemble: Ensemble) -> dict[str, Any]:
    """The defaults, but no graph diameters on large lattices, where they take all the time."""
    large = np.prod(ensemble.values(BLOCK).shape[1:3]) >= 32**2
    return {"workers": 1, "diameter_samples": 0 if large else None}
