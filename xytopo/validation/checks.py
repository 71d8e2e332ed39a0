"""Checks for what generators are known to do wrong."""

from collections.abc import Sequence

import numpy as np

from xytopo.core.parallel import chunks
from xytopo.core.spins import Spins
from xytopo.statistics.autocorrelation import integrated_time
from xytopo.statistics.columns import ROUNDING
from xytopo.validation.decorrelation import Series
from xytopo.validation.summaries import Check

#: A vector within this of length 1 passes: half precision is that coarse.
_LENGTH_TOLERANCE = 2e-3
#: How often an evenly spread global angle is called uneven.
_ANGLE_ALPHA = 1e-3


def check_ensemble(
    spins: Spins, conditions: Sequence[Series], side: str, repeats_by_chance: bool
) -> list[Check]:
    """The checks that need one ensemble only. ``side`` is as in `Check`."""
    samples = f"{side} samples".strip()
    checks = [_repeats(conditions, side, samples, repeats_by_chance)]
    if spins.lengths is not None or not spins.planar:
        checks.append(_lengths(spins, side, samples))
    if "defect_error" in conditions[0].values:
        wrong = _joined(conditions, "defect_error") > 0
        text = f"{_count(wrong)} {samples} have other defects than their target."
        checks.append(Check("defects", side, not wrong.any(), float(wrong.mean()), text))
    if spins.planar:
        angles = _joined(conditions, "global_angle")[
            _joined(conditions, "magnetization") > ROUNDING
        ]
        if len(angles) > 1:
            checks.append(_global_angle(angles, side, samples))
    return checks if len(spins) > 1 else checks[1:]


def check_copies(conditions: Sequence[tuple[Series, ...]], discrete: bool) -> Check:
    """Look for generated samples that are real ones of the same condition."""
    copied = np.concatenate([np.isin(fake.identity, real.identity) for real, fake in conditions])
    text = f"{_count(copied)} generated samples are real ones, as such or rotated or shifted."
    allowed = 0.0
    if discrete:
        # A new sample meets a real one by chance as often as a real one meets another.
        expected = sum(len(fake) * _met_twice(real) for real, fake in conditions) / len(copied)
        noise = sum(1 / sum(sides[i].n_effective for sides in conditions) for i in (0, 1))
        allowed = expected + 4 * np.sqrt(2 * expected * (1 - expected) * noise) + 4 * noise
        text += f" With so few states, {expected:.0%} would be by chance."
    return Check("copies", "generated", bool(copied.mean() <= allowed), float(copied.mean()), text)


def _met_twice(series: Series) -> float:
    """The share of samples whose state is known from an independent sample elsewhere."""
    kept = series.identity[series.kept]
    distinct, counts = np.unique(kept, return_counts=True)
    among_kept = counts[np.searchsorted(distinct, kept)] > 1
    return float(max(among_kept.mean(), series.recurs.mean()))


def _repeats(conditions: Sequence[Series], side: str, samples: str, by_chance: bool) -> Check:
    n = sum(map(len, conditions))
    distinct = sum(len(np.unique(each.identity)) for each in conditions)
    recurring = any(each.recurs.any() for each in conditions)
    if distinct == n:
        text = f"All {n:,} {samples} are distinct."
    else:
        # Of few states, some that are no copies still have one correlation function.
        kind = "correlation function" if by_chance else "configuration"
        text = f"The {n:,} {samples} have only {distinct:,} distinct {kind}{'s' * (distinct > 1)}"
        text += "." if by_chance else ", up to symmetry."
        if not recurring:
            text += " The repeats follow each other, as in a chain that rejects moves."
        elif by_chance:
            text += " Spins with few states repeat by chance."
    return Check("repeats", side, by_chance or not recurring, 1 - distinct / n, text)


def _lengths(spins: Spins, side: str, samples: str) -> Check:
    low = high = np.ones(len(spins))
    if spins.lengths is not None:
        sites = np.ones(spins.lattice, bool) if spins.valid is None else spins.valid
        parts = (spins.lengths[part][:, sites] for part in chunks(len(spins), sites.size))
        low, high = np.hstack([[part.min(axis=1), part.max(axis=1)] for part in parts])
    wrong = np.maximum(1 - low, high - 1) > _LENGTH_TOLERANCE
    text = f"{_count(wrong)} {samples} have vectors that are not of unit length."
    if wrong.any():
        text += f" Lengths run from {low.min():.3g} to {high.max():.3g}; only directions are used."
    return Check("lengths", side, not wrong.any(), float(wrong.mean()), text)


def _global_angle(angles: np.ndarray, side: str, samples: str) -> Check:
    """Rayleigh's test, with the number of independent directions."""
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    length = float(np.linalg.norm(directions.mean(axis=0)))
    independent = len(angles) / (integrated_time(directions).max() if length < 0.999 else 1)
    even = bool(np.exp(-independent * length**2) > _ANGLE_ALPHA)
    text = (
        f"The global angle of the {samples} is "
        + ("spread evenly, as far as they can tell" if even else "not spread evenly")
        + f": its mean direction has length {length:.2f}."
        + ("" if even or not side else " The verdict ignores this.")
    )
    return Check("global_angle", side, even, length, text)


def _joined(conditions: Sequence[Series], name: str) -> np.ndarray:
    """The values of all conditions, each in chain order."""
    return np.concatenate([c.values[name][np.argsort(c.chain, kind="stable")] for c in conditions])


def _count(faulty: np.ndarray) -> str:
    return f"{f'{faulty.sum():,}' if faulty.any() else 'None'} of the {len(faulty):,}"
