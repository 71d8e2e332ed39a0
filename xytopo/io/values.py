"""What the stored numbers mean: one pass over all of them settles how any of them is read."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.lattice import Lattice
from xytopo.core.limits import check_memory
from xytopo.core.numbers import as_numbers
from xytopo.core.parallel import chunks
from xytopo.core.spaces import SpinSpace, spin_space
from xytopo.core.spins import Spins
from xytopo.io import boundary, units
from xytopo.io.axes import Samples
from xytopo.io.options import Options, about, option

#: Lengths this close to 1 are the rounding of float16, or of text with three decimals.
_UNIT = 1e-3

#: Sites that are read at a time, and about as many as the questions look at.
_BLOCK_SITES, GLIMPSE_SITES = 2**17, 2**14


class Encoding(NamedTuple):
    """How stored numbers become spins."""

    grid: Lattice
    space: SpinSpace
    words: str = ""  #: what the numbers are; empty if they are as `Spins` holds them
    scale: float = 1  #: an angle is ``scale * number + offset``
    offset: float = 0
    lengths: bool = False  #: whether they are vectors whose lengths are not all 1

    def decode(self, field: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Angles or unit vectors, and any lengths. A writeable (n, H, W, c) field is used up."""
        if self.words and _holds_vectors(field):
            return self._directions(field)
        values = field[..., 0] if self.space.planar else field
        values = values.astype(np.float64, order="C", copy=not values.flags.writeable)
        if self.words and self.grid.valid is not None:
            values[:, ~self.grid.valid] = 0
        if self.scale != 1:
            values *= self.scale
        if self.offset:
            values += self.offset
        return values, None

    def spins(self, values: np.ndarray, labels: dict[str, Any], surveyed: bool = True) -> Spins:
        """Decoded values as `Spins`. Those that `settle` has surveyed are not checked again."""
        checked = values[:0] if surveyed else values
        empty = Spins(checked, self.space.symmetry, self.grid.periodic, self.grid.valid)
        return empty._unchecked(values=values).with_labels(**labels)

    def _directions(self, field: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        check_memory(8 * math.prod(field.shape[:3]) * (math.prod(self.space.shape) + self.lengths))
        values = np.empty((*field.shape[:3], *self.space.shape))
        lengths = np.empty(field.shape[:3]) if self.lengths else None
        for part in chunks(len(field), 4 * math.prod(self.grid.shape)):
            vectors = _components(field[part])
            if self.grid.valid is not None:
                vectors[:, :, ~self.grid.valid] = np.eye(len(vectors))[:, :1, None]
            if self.space.planar:
                np.arctan2(vectors[1], vectors[0], out=values[part])
            if lengths is not None or not self.space.planar:
                length = np.sqrt(np.einsum("c...,c...->...", vectors, vectors))
            if not self.space.planar:
                for axis, component in enumerate(vectors):
                    np.divide(component, length, out=values[part][..., axis])
            if lengths is not None:
                lengths[part] = length
        return values, lengths


class _Survey(NamedTuple):
    low: float  #: of the numbers, or of the vectors' squared lengths
    high: float
    ising: bool
    glimpse: np.ndarray  #: some samples from all along the ensemble
    corner: np.ndarray  #: one site of many samples


class _NoSpin(InputError):
    """A valid site holds no spin."""


def settle(group: Sequence[Samples], options: Options, temperature: Any = None) -> Encoding:
    """Settle the mask, units, symmetry and boundary of arrays that hold one kind of number.

    What the options leave open takes its default, unless the numbers speak against it.
    """
    (height, width, components), like = group[0].site, options.like
    vectors = components > 1 or group[0].stored.dtype.kind == "c"
    symmetry = options.symmetry or (like.space.symmetry if like and components < 3 else None)
    periodic = options.periodic or (like and like.grid.periodic)
    space = spin_space((3,) if components == 3 else (), symmetry or "polar")
    finite, valid = isinstance(options.valid, str), None
    if options.valid is None and like and like.grid.shape == (height, width):
        valid = like.grid.valid
    elif options.valid is not None and not finite:
        valid = as_mask(options.valid, (height, width))
    grid = Lattice((height, width), periodic or (True, True), valid)
    try:
        survey = _survey(group, valid)
    except _NoSpin:
        if not finite and not any(samples.stored.holes for samples in group):
            raise
        grid = Lattice(grid.shape, grid.periodic, grid.sites & _present(group, always=finite))
        survey = _survey(group, grid.valid)
    if vectors:
        lengths = max(1 - survey.low, survey.high - 1) > 2 * _UNIT
        words = f"vectors of {max(2, components)} components"
        encoding = Encoding(grid, space, words, lengths=lengths)
    elif (states := _numbered_states(survey, grid, options)) == 2:
        turn = math.pi / space.fold
        encoding = Encoding(grid, space, "two states, 1 at the angle 0 and 0 opposite", -turn, turn)
    elif states:
        encoding = Encoding(grid, space, f"{states} numbered states", space.period / states)
    elif survey.ising and options.units is None:
        words = "Ising spins, +1 at the angle 0 and −1 at π"
        encoding = Encoding(grid, space, words, -math.pi / 2, math.pi / 2)
    else:
        encoding = Encoding(
            grid, space, units.in_words(options.units), 2 * math.pi / options.full_turn
        )
    ask_units = encoding.words == units.ASSUMED
    ask_symmetry = not symmetry and space.planar and not survey.ising
    if ask_units or ask_symmetry or not periodic:
        values = encoding.decode(survey.glimpse)[0]
        if grid.valid is not None:
            values[:, ~grid.valid] = np.nan
        if vectors and ask_symmetry:
            seen = units.Glimpse.of(values)
        elif space.planar:
            ends = encoding.scale * survey.low, encoding.scale * survey.high
            seen = units.Glimpse(values, *ends, encoding.scale * survey.corner.real)
        if ask_units:
            units.check_units(seen, space.fold, temperature)
        if ask_symmetry:
            units.check_symmetry(seen)
        if not periodic:
            boundary.check_torus(values, space)
    return encoding


def as_mask(valid: Any, shape: tuple[int, int]) -> np.ndarray | None:
    """(H, W) bool from truth values or 0 and 1, which may be flat. None if it hides nothing."""
    mask = np.asarray(as_numbers(valid, "valid"))
    if mask.shape not in (shape, (1, *shape), (shape[0] * shape[1],)):
        raise InputError(
            f"valid has shape {mask.shape}, and the lattice {shape}: "
            "give one mask for all samples, True where a site exists"
        )
    if mask.dtype != bool and not np.isin(mask, (0, 1)).all():
        raise InputError("valid must hold True or 1 where a site exists, and False or 0 elsewhere")
    return None if mask.all() else mask.astype(bool, order="C").reshape(shape)


def _numbered_states(survey: _Survey, grid: Lattice, options: Options) -> int | None:
    """The Hamiltonian's number of states q, if the values are whole numbers from 0 to q − 1."""
    if options.hamiltonian is None or options.units is not None:
        return None
    from xytopo.hamiltonians import parse

    states = parse(options.hamiltonian).states
    if states is None or survey.low < 0 or survey.high >= states or survey.high % 1:
        return None
    present = survey.glimpse[:, grid.sites].astype(float)
    return None if (present % 1).any() else states


def _blocks(group: Sequence[Samples]) -> Iterator[tuple[Samples, int, np.ndarray]]:
    for samples in group:
        for part in chunks(samples.n, math.prod(samples.site), _BLOCK_SITES):
            with about(samples.source):
                block = samples.read(part.start, part.stop)
            yield samples, part.start, block


def _survey(group: Sequence[Samples], valid: np.ndarray | None) -> _Survey:
    n, (height, width, _) = sum(samples.n for samples in group), group[0].site
    step = -(-n // max(GLIMPSE_SITES // (height * width), 4 if height * width <= 2**16 else 1))
    y, x = (0, 0) if valid is None else np.argwhere(valid)[0]
    low, high, ising, done, glimpse, corner = math.inf, -math.inf, True, 0, [], []
    for samples, start, block in _blocks(group):
        vectors, sizes = _holds_vectors(block), _sizes(block)
        present = sizes if valid is None else sizes[:, valid]
        least, most = float(present.min()), float(present.max())
        if not most - least < 1e100 or (vectors and least == 0):
            with about(samples.source):
                raise _no_spin(sizes, vectors, valid, start)
        low, high = min(low, least), max(high, most)
        ising = ising and not vectors and abs(least) == abs(most) == 1 and (abs(present) == 1).all()
        glimpse.append(block[-done % step :: step].copy())
        if done < GLIMPSE_SITES:
            corner.append(block[:, y, x, 0].copy())
        done += len(block)
    whole = [each[0] if len(each) == 1 else np.concatenate(each) for each in (glimpse, corner)]
    return _Survey(low, high, bool(ising), *whole)


def _present(group: Sequence[Samples], always: bool) -> np.ndarray:
    """(H, W) bool, True where every sample has a spin, or where any has."""
    counts, n = np.zeros(group[0].site[:2], int), sum(samples.n for samples in group)
    for _, _, block in _blocks(group):
        sizes = _sizes(block)
        counts += (np.isfinite(sizes) & ((sizes > 0) | (not _holds_vectors(block)))).sum(axis=0)
    return counts == n if always else counts > 0


def _holds_vectors(field: np.ndarray) -> bool:
    return field.shape[3] > 1 or field.dtype.kind == "c"


def _components(field: np.ndarray) -> np.ndarray:
    """(c, n, H, W) float64, a copy."""
    if field.dtype.kind == "c":
        return np.array([field[..., 0].real, field[..., 0].imag], np.float64)
    return np.array(np.moveaxis(field, -1, 0), np.float64, order="C")


def _sizes(field: np.ndarray) -> np.ndarray:
    """(n, H, W) numbers as they are, or the squared lengths of vectors."""
    if not _holds_vectors(field):
        return field[..., 0]
    vectors = _components(field)
    return np.einsum("c...,c...->...", vectors, vectors)


def _no_spin(sizes: np.ndarray, vectors: bool, valid: np.ndarray | None, start: int) -> _NoSpin:
    bad = ~(np.abs(sizes.astype(float)) < 1e99) | ((sizes == 0) & vectors)
    sample, y, x = np.unravel_index((bad if valid is None else bad & valid).argmax(), bad.shape)
    fault = "is not a finite spin (NaN, infinity or masked)"
    if sizes[sample, y, x] == 0:
        fault = "is a zero vector, with no direction"
    return _NoSpin(
        f"sample {start + sample}, site (y={y}, x={x}) {fault}: mend it, or pass "
        f"{option('valid', 'finite')} to leave such sites out of every sample"
    )
