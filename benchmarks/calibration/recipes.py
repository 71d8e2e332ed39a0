"""The families of faults, each with its targeted test where one line makes one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.calibration import alterations as alter
from benchmarks.calibration.ensembles import KINDS, changed, exact, present_bonds
from benchmarks.calibration.trials import DIFFERENT, NOT_CONSISTENT, Case, Remake

#: From the (H, W) coordinates y and x, a number for each site, or a pair for its two bonds.
Pattern = Callable[[np.ndarray, np.ndarray], Any]


def coupled(title: str, fault: str, kind: str, amount: float, pattern: Pattern) -> Case:
    """J = 1 + amount × pattern, on the bonds along y and along x."""
    y, x = _coordinates(kind)
    weights = np.array([np.broadcast_to(part, y.shape) for part in pattern(y, x)], float)
    fake = changed(kind, couplings=1 + amount * weights)
    return Case(title, exact(kind), fake, fault, witness=_weighted(weights, 0))


def turned(title: str, fault: str, kind: str, amount: float, pattern: Pattern) -> Case:
    """Each spin is turned by amount × pattern."""
    offsets = amount * np.asarray(pattern(*_coordinates(kind)), float)
    weights = np.stack([np.roll(offsets, -1, axis) - offsets for axis in (0, 1)])
    fake = exact(kind).altered(alter.turned, offsets)
    return Case(title, exact(kind), fake, fault, witness=_weighted(weights, -1))


def current(title: str, kind: str, axis: int, share: float) -> Case:
    """A share of the samples carries its current along an axis one way only."""
    fake = exact(kind).altered(alter.with_current, axis, share)
    return Case(title, exact(kind), fake, "current", witness=_weighted(np.eye(2)[axis], -1))


def warmer(title: str, kind: str, factor: float, **options: Any) -> Case:
    """Drawn at ``factor`` times the temperature of the label."""
    fake = changed(kind, temperature=factor * KINDS[kind].get("temperature", 0.8))
    return Case(title, exact(kind), fake, "temperature", witness=_weighted(1, 0), **options)


def remade(title: str, fault: str | None, kind: str, remake: Remake, **options: Any) -> Case:
    """Exact samples, spoilt anew in each trial."""
    return Case(title, exact(kind), exact(kind), fault, remake=remake, **options)


def garbage(title: str, kind: str, share: float, start: float | None, noise: float) -> Case:
    """A share of the samples is replaced: from ``start`` of the way on, or scattered if None.

    They get this much noise, and with none they are uniform states.
    """

    def remake(rng: np.random.Generator, real: np.ndarray, fake: np.ndarray) -> np.ndarray:
        count = round(share * len(fake))
        if start is None:
            bad = rng.choice(len(fake), count, replace=False)
        else:
            bad = round(start * (len(fake) - count)) + np.arange(count)
        fake = fake.copy()
        if noise == 0:
            fake[bad] = 0 if fake.ndim == 3 else (0, 0, 1)
        else:
            fake[bad] = alter.noisy(fake[bad], noise, int(rng.integers(2**32)))
        return fake

    verdicts = NOT_CONSISTENT if start is None else DIFFERENT
    return remade(title, "outliers", kind, remake, verdicts=verdicts)


def copied(
    title: str, kind: str, disguise: Callable[[np.ndarray], np.ndarray], share: float = 1.0
) -> Case:
    """A share of the samples are real ones in disguise, in another order."""

    def remake(rng: np.random.Generator, real: np.ndarray, fake: np.ndarray) -> np.ndarray:
        copies = disguise(real[: round(share * len(real))])
        return rng.permutation(np.concatenate([copies, fake[len(copies) :]]))

    return remade(title, "copies", kind, remake, verdicts=NOT_CONSISTENT)


def collapsed(
    title: str, kind: str, distinct: int, disguise: Callable[[np.ndarray], np.ndarray]
) -> Case:
    """All samples are drawn from so many distinct ones, and then disguised."""
    return remade(
        title,
        "repeats",
        kind,
        lambda rng, _, fake: disguise(rng.choice(fake[:distinct], len(fake))),
    )


def _coordinates(kind: str) -> np.ndarray:
    return np.indices(KINDS[kind].get("shape", (16, 16)))


def _weighted(weights: Any, part: int) -> Callable[[Any], np.ndarray]:
    """The weighted sum of the cosines (part 0) or sines (−1) of the bonds that exist."""
    weights = np.reshape(weights, (2, 1, 1)) if np.ndim(weights) == 1 else weights

    def witness(spins: Any) -> np.ndarray:
        present = present_bonds(spins.lattice, spins.periodic, spins.valid)
        return (alter.bonds_of(spins)[..., part] * present * weights).sum(axis=(1, 2, 3))

    return witness
