"""Which target defect patterns are the same, up to the symmetries of the lattice and the model."""

from dataclasses import dataclass

import numpy as np

from xytopo.core.parallel import chunks
from xytopo.core.spins import Spins
from xytopo.physics.defects import pattern_distance


@dataclass(frozen=True)
class PatternClass:
    """Patterns that a symmetry turns into each other. All is None for samples with no target."""

    n_defects: int | None = None
    distance: float | None = None
    offset: tuple[int, int] | None = None


def classify_patterns(ensembles: tuple[Spins, ...]) -> tuple[list[PatternClass], np.ndarray]:
    """The classes, by defect count and distance, and the class of each sample of all ensembles."""
    patterns, index = _distinct_patterns(ensembles)
    if not len(patterns):
        return [PatternClass()], index + 1
    spins = ensembles[0]
    parts = chunks(len(patterns), spins.grid.n_sites)
    invariants = np.concatenate([_invariants(patterns[part], spins) for part in parts])
    distinct, first, kind = np.unique(invariants, axis=0, return_index=True, return_inverse=True)
    # Charge conjugation can change the pair distance, so a class has that of its first pattern.
    counts, distances = (
        distinct[:, 0],
        pattern_distance(patterns[first], spins.grid.periodic).round(9),
    )
    order = np.lexsort([distances, counts])
    classes = [
        PatternClass(int(counts[i]), float(distances[i]), _offset(patterns[first[i]], spins))
        for i in order
    ]
    return [PatternClass(), *classes], np.where(index < 0, 0, np.argsort(order)[kind[index]] + 1)


def _distinct_patterns(ensembles: tuple[Spins, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The patterns in half charges, and each sample's index among them: -1 without a target."""
    seen: dict[bytes, int] = {}
    indices = []
    for spins in ensembles:
        found = [-1]
        if (targets := spins.defects) is not None:
            targets = targets[:1] if targets.strides[0] == 0 else targets
            halves = (2 * targets).astype(np.int8)
            found = [seen.setdefault(pattern.tobytes(), len(seen)) for pattern in halves]
        indices.append(np.broadcast_to(found, len(spins)))
    shape = ensembles[0].grid.plaquettes.shape
    patterns = np.frombuffer(b"".join(seen), np.int8).reshape(len(seen), *shape)
    return patterns, np.concatenate(indices)


def _invariants(patterns: np.ndarray, spins: Spins) -> np.ndarray:
    """(m, 2): the defect count, and a fingerprint that no symmetry changes.

    The fingerprint is the largest overlap, of either sign, between a fixed field of random
    integers and any translated, turned or mirrored copy of the pattern.
    """
    shape = patterns.shape[1:]
    template = np.random.default_rng(0).integers(-(2**38), 2**38, shape).astype(float)
    shifts = [axis - 2 for axis in spins.grid.translations]
    fixed = tuple(axis for axis in (-2, -1) if axis not in shifts)
    spectra = np.fft.fftn(patterns.astype(float), axes=shifts)
    fingerprint = np.zeros(len(patterns))
    for symmetry in spins.grid.point_group:
        product = spectra * np.fft.fftn(symmetry(template), axes=shifts).conj()
        overlaps = np.fft.ifftn(product.sum(axis=fixed, keepdims=True), axes=shifts).real
        fingerprint = np.maximum(fingerprint, np.abs(overlaps).max(axis=(1, 2)))
    return np.column_stack([np.count_nonzero(patterns, axis=(1, 2)), fingerprint.round()])


def _offset(pattern: np.ndarray, spins: Spins) -> tuple[int, int] | None:
    places = np.argwhere(pattern)
    if len(places) != 2 or pattern.sum() != 0:
        return None
    step = np.abs(places[0] - places[1])
    step = np.where(spins.grid.periodic, np.minimum(step, pattern.shape - step), step)
    dy, dx = np.sort(step) if spins.grid.is_square else step
    return int(dy), int(dx)
