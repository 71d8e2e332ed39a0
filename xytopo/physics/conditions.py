"""Splitting an ensemble by its labels, since a variance across different physics is wrong."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import TOLERANCE
from xytopo.core.spins import Spins
from xytopo.physics.patterns import PatternClass, classify_patterns

#: A pattern with fewer samples than this at a temperature, in every ensemble, is pooled.
FEW = 10


@dataclass(frozen=True)
class Condition:
    """A temperature and a target defect pattern. What the samples do not say is None.

    Attributes
    ----------
    temperature : float or None
    n_defects : int or None
        0 is vortex-free; None is unconstrained.
    distance : float or None
        The pair distance d.
    offset : (int, int) or None
        From one defect to the other, if there are just two, reduced by the lattice's symmetries.
    pooled : bool
        Whether rare patterns of this count and distance were put together. They get no variances.
    variant : int
        From 1, where different patterns would have one label; otherwise 0.
    """

    temperature: float | None = None
    n_defects: int | None = None
    distance: float | None = None
    offset: tuple[int, int] | None = None
    pooled: bool = False
    variant: int = 0

    @property
    def pattern(self) -> str:
        """The target defects in words; empty if there is no target."""
        if self.n_defects is None:
            return ""
        if self.n_defects == 0:
            return "vortex-free"
        if self.offset is not None:
            text = f"pair {self.offset}"
        else:
            text = f"{self.n_defects} defect{'s' * (self.n_defects > 1)}, d = {self.distance:.3g}"
        return text + " (pooled)" * self.pooled + f" #{self.variant}" * (self.variant > 0)

    @property
    def label(self) -> str:
        """Such as ``"T = 0.8, pair (0, 3)"``."""
        temperature = "" if self.temperature is None else f"T = {self.temperature:.7g}"
        return ", ".join(filter(None, [temperature, self.pattern])) or "all samples"

    def columns(self) -> dict[str, str | float]:
        """The leading columns of a table's row, without those that are not known."""
        known = {
            "condition": self.label,
            "temperature": self.temperature,
            "n_defects": self.n_defects,
            "pair_distance": self.distance,
        }
        return {name: value for name, value in known.items() if value is not None}


@dataclass(frozen=True)
class Group:
    """A condition, and for each ensemble the ascending indices of its samples (maybe none)."""

    condition: Condition
    members: tuple[np.ndarray, ...]


def split_conditions(*ensembles: Spins) -> list[Group]:
    """Split ensembles on one lattice into their conditions, by temperature, count and distance.

    Patterns count as one up to translation, the lattice's rotations and mirrors, and charge
    conjugation. A missing label matches only a missing label.

    >>> spins = Spins(np.zeros((3, 4, 4)), temperature=np.array([0.8, 0.2, np.float32(0.8)]))
    >>> [(group.condition.label, group.members[0].tolist()) for group in split_conditions(spins)]
    [('T = 0.2', [1]), ('T = 0.8', [0, 2])]
    """
    starts = np.cumsum([0, *map(len, ensembles)])
    if not starts[-1]:
        raise InputError("there are no samples")
    temperatures, level = _temperature_levels(ensembles)
    classes, pattern = classify_patterns(ensembles)

    key = level * len(classes) + pattern
    order = np.argsort(key, kind="stable")
    cells = np.split(order, np.flatnonzero(np.diff(key[order])) + 1)

    def outline(cell: np.ndarray) -> Condition:
        kind = classes[pattern[cell[0]]]
        return Condition(temperatures[level[cell[0]]], kind.n_defects, kind.distance)

    groups = []
    for condition, alike in groupby(cells, outline):
        patterns = [(classes[pattern[cell[0]]], cell) for cell in alike]
        for refined, cell in _pool_rare(condition, patterns, starts):
            parts = np.split(cell, np.searchsorted(cell, starts[1:-1]))
            members = tuple(part - start for part, start in zip(parts, starts[:-1], strict=True))
            groups.append(Group(refined, members))
    return list(_told_apart(groups))


def _told_apart(groups: list[Group]) -> Iterator[Group]:
    """Number the conditions that would have the same label."""
    total, seen = Counter(group.condition.label for group in groups), Counter[str]()
    for group in groups:
        label = group.condition.label
        seen[label] += 1
        variant = seen[label] if total[label] > 1 else 0
        yield replace(group, condition=replace(group.condition, variant=variant))


def _temperature_levels(ensembles: tuple[Spins, ...]) -> tuple[list[float | None], np.ndarray]:
    """The distinct temperatures, ascending, and each sample's index among them."""
    labels = [np.zeros(len(s)) if s.temperature is None else s.temperature for s in ensembles]
    values, index = np.unique(np.concatenate(labels), return_inverse=True)
    is_new = np.diff(values, prepend=-np.inf) > TOLERANCE * np.maximum(values, 1)
    levels = [float(f"{value:.7g}") or None for value in values[is_new]]
    return levels, np.cumsum(is_new)[index] - 1


def _pool_rare(
    outline: Condition, patterns: list[tuple[PatternClass, np.ndarray]], starts: np.ndarray
) -> Iterator[tuple[Condition, np.ndarray]]:
    """Of patterns with one temperature, count and distance, keep the common and pool the rest."""
    rare = [np.diff(np.searchsorted(cell, starts)).max() < FEW for _, cell in patterns]
    if sum(rare) < 2:
        rare = [False] * len(patterns)
    common = [pattern for pattern, is_rare in zip(patterns, rare, strict=True) if not is_rare]
    for kind, cell in common:
        yield replace(outline, offset=kind.offset), cell
    if any(rare):
        pool = [cell for (_, cell), is_rare in zip(patterns, rare, strict=True) if is_rare]
        yield replace(outline, pooled=True), np.sort(np.concatenate(pool))
