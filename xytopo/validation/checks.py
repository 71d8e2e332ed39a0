"""Checks for what generators are known to do wrong. Each claims no more than it looked for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xytopo.core.parallel import chunks
from xytopo.core.spins import Spins
from xytopo.statistics.neighbours import nearest
from xytopo.validation.decorrelation import Series
from xytopo.validation.direction import Preference
from xytopo.validation.summaries import Check

#: A vector within this of length 1 passes: bfloat16, and two decimals, are that coarse.
_LENGTH_TOLERANCE = 0.01
#: The share of copies that a slow chain explains, if one side continues the other.
_JUNCTION = 0.02


def check_ensemble(
    spins: Spins,
    conditions: Sequence[Series],
    side: str,
    repeats_by_chance: bool,
    preference: Preference | None = None,
) -> list[Check]:
    """The checks that need one ensemble only. ``side`` is as in `Check`."""
    samples, checks = f"{side} samples".strip(), []
    if len(spins) > 1:
        checks += [_repeats(conditions, side, samples, repeats_by_chance)]
        checks += [check_outliers(_members(conditions), [each.wild for each in conditions], side)]
    if spins.lengths is not None or not spins.planar:
        checks.append(_lengths(spins, side, samples))
    if "defect_error" in conditions[0].values:
        wrong = [each.values["defect_error"] > 0 for each in conditions]
        text = f"{_count(wrong)} {samples} have other defects than their target."
        checks.append(_check("defects", side, _members(conditions), wrong, text))
    if preference is not None and len(spins) > 1:
        checks.append(_global_angle(preference, side, samples))
    return checks


def check_copies(
    conditions: Sequence[Sequence[Series]], train: np.ndarray | None, discrete: bool
) -> Check:
    """Look for generated samples that are real ones of their condition, or training samples.

    ``train`` holds the fingerprints of those.
    """
    reals, fakes = ([pair[side] for pair in conditions] for side in (0, 1))
    prints = [fake.values["fingerprint"] for fake in fakes]
    squares = [
        np.where(
            np.isin(fake.identity, real.identity), 0, nearest(own, real.values["fingerprint"])[1]
        )
        for real, fake, own in zip(reals, fakes, prints, strict=True)
    ]
    originals, pool = "real ones", 1.0
    if train is not None:
        ends = np.cumsum(list(map(len, fakes)))[:-1]
        to_train = np.split(nearest(np.concatenate(prints), train)[1], ends)
        squares = list(map(np.minimum, squares, to_train))
        originals, pool = "known ones", 1 + len(train) / sum(map(len, reals))
    copied = [
        (each <= max(fake.twin_square, 1e-8)) & ~fake.wild
        for each, fake in zip(squares, fakes, strict=True)
    ]
    text = (
        f"{_count(copied)} generated samples are {originals}, up to a global turn, the lattice's "
        "symmetries and slight noise."
    )
    allowed = _JUNCTION * any(each.drifts for each in (*reals, *fakes))
    if discrete:
        # A new sample meets a real one by chance as often as a real one meets another.
        chances = [min(1, pool * _met_twice(real)) for real in reals]
        expected = np.average(chances, weights=list(map(len, fakes)))
        noise = sum(1 / sum(each.n_effective for each in side) for side in (reals, fakes))
        allowed = expected + 4 * np.sqrt(2 * pool * expected * (1 - expected) * noise) + 4 * noise
        if expected > 0.005:
            text += f" With so few states, {expected:.0%} would be by chance."
    return _check("copies", "generated", _members(fakes), copied, text, allowed)


def _check(
    name: str,
    side: str,
    members: Sequence[np.ndarray],
    faulty: Sequence[np.ndarray],
    text: str,
    allowed: float = 0,
) -> Check:
    """A check that fails if more than the ``allowed`` share of the samples is at fault."""
    indices = [each[flags] for each, flags in zip(members, faulty, strict=True)]
    share = float(np.concatenate(faulty).mean())
    samples = () if share <= allowed else tuple(np.sort(np.concatenate(indices)).tolist())
    return Check(name, side, bool(share <= allowed), share, text, samples)


def _members(conditions: Sequence[Series]) -> list[np.ndarray]:
    return [each.members for each in conditions]


def _met_twice(series: Series) -> float:
    """The share of samples whose state is nearly that of an independent sample elsewhere."""
    kept = series.identity[series.kept]
    distinct, counts = np.unique(kept, return_counts=True)
    near = (series.spacing <= series.twin_square)[series.kept]
    among_kept = (counts[np.searchsorted(distinct, kept)] > 1) | near
    return float(max(among_kept.mean(), series.recurs.mean()))


def _repeats(conditions: Sequence[Series], side: str, samples: str, by_chance: bool) -> Check:
    n = sum(map(len, conditions))
    distinct = sum(len(np.unique(each.identity)) for each in conditions)
    recurring = any(each.recurs.any() for each in conditions)
    twins = [each.has_twin & (not by_chance) for each in conditions]
    noisy = sum(map(np.count_nonzero, twins))
    if noisy > n - distinct:
        text = f"{_count(twins)} {samples} occur again, up to symmetry and slight noise."
    elif distinct == n:
        text = f"None of the {n:,} {samples} occurs again, up to symmetry"
        text += "." if by_chance or any(c.drifts for c in conditions) else " and slight noise."
    else:
        # Of few states, some that are no copies still have one correlation function.
        kind = "correlation function" if by_chance else "configuration"
        text = f"The {n:,} {samples} have only {distinct:,} distinct {kind}{'s' * (distinct > 1)}"
        text += "." if by_chance else ", up to symmetry."
        if not recurring:
            text += " The repeats follow each other, as in a chain that rejects moves."
        elif by_chance:
            text += " Spins with few states repeat by chance."
    faulty = [each.recurs | near for each, near in zip(conditions, twins, strict=True)]
    check = _check("repeats", side, _members(conditions), faulty, text, allowed=by_chance)
    return replace(check, value=max(n - distinct, noisy) / n)


def check_outliers(members: Sequence[np.ndarray], wild: Sequence[np.ndarray], side: str) -> Check:
    """From the indices of each condition's samples, and which of them are wild."""
    samples, verb = f"{side} samples".strip(), "lies" if sum(map(np.sum, wild)) == 1 else "lie"
    text = f"{_count(wild)} {samples} {verb} far from the others"
    text += " in energy, anisotropy, magnetization, a single wave or a single line."
    return _check("outliers", side, members, wild, text)


def _lengths(spins: Spins, side: str, samples: str) -> Check:
    low = high = np.ones(len(spins))
    if spins.lengths is not None:
        sites = spins.grid.sites
        parts = (spins.lengths[part][:, sites] for part in chunks(len(spins), sites.size))
        low, high = np.hstack([[part.min(axis=1), part.max(axis=1)] for part in parts])
    wrong = np.maximum(1 - low, high - 1) > _LENGTH_TOLERANCE
    text = f"{_count([wrong])} {samples} have vectors that are not of unit length, to 1%."
    if wrong.any():
        text += f" Lengths run from {low.min():.3g} to {high.max():.3g}; only directions are used."
    indices = tuple(np.flatnonzero(wrong).tolist())
    return Check("lengths", side, not wrong.any(), float(wrong.mean()), text, indices)


def _global_angle(preference: Preference, side: str, samples: str) -> Check:
    if not preference.exists:
        text = f"The {samples} prefer no direction or axis, as far as their number can tell."
    elif preference.order == 1:
        text = (
            f"The {samples} prefer a direction: their mean one has length {preference.length:.2f}."
        )
    else:
        text = f"The {samples} prefer some directions: harmonic {preference.order} is not 0."
    return Check("global_angle", side, not preference.exists, preference.length, text)


def _count(faulty: Sequence[np.ndarray]) -> str:
    count = sum(map(np.count_nonzero, faulty))
    return f"{f'{count:,}' if count else 'None'} of the {sum(map(len, faulty)):,}"
