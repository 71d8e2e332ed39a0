"""From an array with known axes to Spins: angles in radians, or unit vectors."""

import math
from typing import NoReturn

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.core.parallel import chunks
from xytopo.core.spins import Spins
from xytopo.io import evidence
from xytopo.io.layout import along_samples, arrange
from xytopo.io.masks import as_mask, tidy_mask
from xytopo.io.options import Options, option

#: Lengths this close to 1 are the rounding of float16, or of text with three decimals.
_UNIT = 1e-3

_BOUNDARIES = {
    (True, True): "periodic",
    (False, False): "open",
    (True, False): "periodic along y only",
    (False, True): "periodic along x only",
}


class BadSite(InputError):
    """A valid site that holds no spin."""

    sample = 0


def read_array(array: np.ndarray, options: Options, *, owned: bool = False) -> Spins:
    """Read an array as the options say. Only an ``owned`` array may be changed or kept."""
    field, layout = arrange(array, options)
    if layout.count("n") > 1:  # spares the usual call a second check of the options
        options = Options(**along_samples(vars(options), array.shape, layout))
    return read_field(field, options, describe_axes(array.shape, layout, field), owned=owned)


def describe_axes(given: tuple[int, ...], layout: str, field: np.ndarray) -> str:
    """The first sentence of `Spins.reading`."""
    n, height, width, _ = field.shape
    count = "one configuration" if n == 1 else f"{n} configurations"
    return f"Read shape {given} as {count} of {height}×{width} (layout {layout})."


def read_field(field: np.ndarray, options: Options, origin: str, *, owned: bool) -> Spins:
    """Read an (n, H, W, c) array. ``origin`` is a sentence on where it came from."""
    n, height, width, components = field.shape
    vectors = components > 1 or field.dtype.kind == "c"
    like = options.like
    symmetry = options.symmetry or (like and like.symmetry)
    periodic = options.periodic or (like and like.periodic)
    check_memory(8 * n * height * width * (4 if components == 3 else 1 + vectors))
    valid = _find_mask(field, options)
    field = np.asarray(field)
    if vectors:
        values, lengths = _directions(field, valid)
    else:
        values = field[..., 0].astype(np.float64, order="C", copy=not owned)
        lengths = None
    if valid is not None:
        values[:, ~valid] = values[0][np.unravel_index(valid.argmax(), valid.shape)]
    low, high = float(values.min()), float(values.max())
    if not math.isfinite(high - low):
        _refuse_site(~(np.abs(values) < 1e300), valid, "is not a finite spin (NaN or infinity)")
    spins = Spins(
        values,
        (symmetry if components < 3 else options.symmetry) or "polar",
        periodic or (True, True),
        valid,
        lengths=lengths,
    )
    kind = f"vectors of {max(2, components)} components" if vectors else ""
    if spins.planar:
        if not vectors:
            kind, low, high = _to_radians(spins, options, low, high)
        if not symmetry:
            evidence.check_symmetry(spins, low, high)
    if not periodic:
        evidence.check_torus(spins)
    spins = spins.replace(reading=(origin, f"The values are {kind}.", describe_lattice(spins)))
    return spins.with_labels(
        temperature=options.temperature, defects=options.defects, chain=options.chain
    )


def describe_lattice(spins: Spins) -> str:
    """The sentence of `Spins.reading` on the symmetry, the boundary and the mask."""
    holes = "" if spins.valid is None else f", with {spins.n_sites} valid sites"
    return (
        f"The spins are {spins.symmetry}, and the lattice is {_BOUNDARIES[spins.periodic]}{holes}."
    )


def restate(spins: Spins, options: Options) -> Spins:
    """Apply options to spins that have been read already, and whose encoding is thus known."""
    for name, known in (
        ("key", (None, "spins")),
        ("units", (None, "radians")),
        ("layout", (None, "nyx" if spins.planar else "nyxc")),
        ("shape", (None, spins.lattice)),
    ):
        if (stated := getattr(options, name)) not in known:
            raise InputError(f"{spins!r} is in xytopo's own form: leave out {option(name, stated)}")
    valid = spins.valid
    if options.valid is not None and not _is_finite_rule(options.valid):
        mask = as_mask(options.valid, spins.lattice)
        valid = tidy_mask(mask if valid is None else mask & valid)
    symmetry, periodic = options.symmetry or spins.symmetry, options.periodic or spins.periodic
    if (symmetry, periodic) != (spins.symmetry, spins.periodic) or valid is not spins.valid:
        defects = spins.defects
        spins = spins.replace(symmetry=symmetry, periodic=periodic, valid=valid, defects=None)
        if defects is not None:  # opening an axis takes away the plaquettes that wrap
            height, width = spins.grid.plaquette_shape
            spins = spins.with_labels(defects=defects[:, :height, :width])
        spins = spins.replace(reading=(*spins.reading, f"Restated: {describe_lattice(spins)}"))
    return spins.with_labels(
        temperature=options.temperature, defects=options.defects, chain=options.chain
    )


def _to_radians(
    spins: Spins, options: Options, low: float, high: float
) -> tuple[str, float, float]:
    """Convert the values in place. Return what they were, and their new range."""
    values = spins.values
    if options.units is None:
        if low in (-1, 1) and high in (-1, 1) and _all_ising(values):
            values -= 1
            values *= -math.pi / 2
            values += 0.0  # no negative zeros
            return "Ising spins, +1 at the angle 0 and −1 at π", 0.0, 0.0
        evidence.check_units(spins, low, high)
    scale = 2 * math.pi / options.full_turn
    if scale != 1:
        values *= scale
    units = options.units or "radians"
    kind = units if isinstance(units, str) else f"angles with {units:g} to a full turn"
    return kind, low * scale, high * scale


def _all_ising(values: np.ndarray) -> bool:
    return all((np.abs(values[part]) == 1).all() for part in chunks(len(values), values[0].size))


def _directions(
    field: np.ndarray, valid: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Angles or unit vectors, and the lengths unless all are 1."""
    n, height, width, components = field.shape
    values = np.empty((n, height, width, 3) if components == 3 else (n, height, width))
    lengths = None
    for part in chunks(n, height * width):
        block = field[part]
        if block.dtype.kind == "c":
            block = np.concatenate([block.real, block.imag], axis=-1)
        block = block.astype(np.float64)
        if valid is not None:
            block[:, ~valid] = np.eye(block.shape[-1])[0]
        length = np.sqrt(np.einsum("...c,...c->...", block, block))
        shortest, longest = length.min(), length.max()
        if not longest < math.inf:
            _refuse_site(
                ~np.isfinite(length), valid, "is not a finite spin (NaN or infinity)", part.start
            )
        if shortest == 0:
            _refuse_site(length == 0, valid, "is a zero vector, with no direction", part.start)
        if components == 3:
            np.divide(block, length[..., None], out=values[part])
        else:
            np.arctan2(block[..., 1], block[..., 0], out=values[part])
        if lengths is None and max(1 - shortest, longest - 1) > _UNIT:
            lengths = np.ones((n, height, width))
        if lengths is not None:
            lengths[part] = length
    return values, lengths


def _is_finite_rule(valid: object) -> bool:
    if isinstance(valid, str) and valid != "finite":
        raise InputError(f'valid must be an (H, W) mask or "finite", not {valid!r}')
    return isinstance(valid, str)


def _find_mask(field: np.ndarray, options: Options) -> np.ndarray | None:
    shape = field.shape[1], field.shape[2]
    stated = options.valid
    if _is_finite_rule(stated):
        present = np.isfinite(np.asarray(field)) & ~np.ma.getmaskarray(field)
        valid = present.all(axis=(0, 3))
        if field.shape[3] > 1 or field.dtype.kind == "c":
            valid &= np.asarray(field).any(axis=3).all(axis=0)
        return tidy_mask(valid)
    valid = None if stated is None else as_mask(stated, shape)
    if type(field) is not np.ndarray and np.ma.is_masked(field):
        hidden = np.asarray(np.ma.getmaskarray(field).any(axis=3))
        valid = np.asarray(~hidden.all(axis=0) & (True if valid is None else valid))
        if (hidden & valid).any():
            _refuse_site(hidden, valid, "is masked, unlike that site in other samples")
    elif valid is None and options.like is not None and options.like.lattice == shape:
        return options.like.valid
    return tidy_mask(valid)


def _refuse_site(bad: np.ndarray, valid: np.ndarray | None, fault: str, start: int = 0) -> NoReturn:
    first = (bad if valid is None else bad & valid).argmax()
    sample, y, x = (int(index) for index in np.unravel_index(first, bad.shape))
    error = BadSite(
        f"sample {start + sample}, site (y={y}, x={x}) {fault}: mend it, or pass "
        f"{option('valid', 'finite')} to leave such sites out of every sample"
    )
    error.sample = start + sample
    raise error
