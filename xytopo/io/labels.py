"""What comes with the spins: the mask, and each sample's temperature, target defects and chain."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from xytopo.errors import InputError
from xytopo.io.numbers import as_numbers
from xytopo.parallel import chunks
from xytopo.spins import Spins

#: Labels this close (relatively, above 1) are the same: 0.8 in float32 is 0.8.
TOLERANCE = 1e-6


def with_labels(spins: Spins, **labels: Any) -> Spins:
    """Fill in ``temperature``, ``defects`` and ``chain``. Refuse to change one that is there."""
    for name, given in labels.items():
        if given is None:
            continue
        label = _READERS[name](_real(given, name), spins)
        stored = getattr(spins, name)
        if stored is None:
            spins = replace(spins, **{name: label})  # type: ignore[arg-type]
        elif (sample := _first_difference(stored, label)) is not None:
            values = f", {label[sample]:g}," if label.ndim == 1 else ""
            kept = f", {stored[sample]:g}" if label.ndim == 1 else ""
            raise InputError(
                f"the given {name}{values} contradicts the stored one of sample {sample}{kept}: "
                "leave it out"
            )
    return spins


def as_mask(valid: Any, shape: tuple[int, int]) -> np.ndarray:
    """(H, W) bool from an array of truth values or of 0 and 1, which may be flat."""
    mask = _real(valid, "valid")
    if mask.shape not in (shape, (1, *shape), (shape[0] * shape[1],)):
        raise InputError(
            f"valid has shape {mask.shape}, and the lattice {shape}: "
            "give one mask for all samples, True where a site exists"
        )
    if mask.dtype != bool and not np.isin(mask, (0, 1)).all():
        raise InputError("valid must hold True or 1 where a site exists, and False or 0 elsewhere")
    return mask.astype(bool, order="C").reshape(shape)


def tidy_mask(valid: np.ndarray | None) -> np.ndarray | None:
    """None for a mask that hides nothing. Refuse one that hides everything."""
    if valid is None or valid.all():
        return None
    if not valid.any():
        raise InputError("no site is valid: the mask must be True where a site exists")
    return valid


def plaquette_shape(spins: Spins) -> tuple[int, int]:
    """The shape of one sample's defects, which is one shorter along an open axis."""
    (height, width), (wraps_y, wraps_x) = spins.lattice, spins.periodic
    return height - (not wraps_y), width - (not wraps_x)


def _real(label: Any, name: str) -> np.ndarray:
    array = np.asarray(as_numbers(label, name))
    if array.dtype.kind == "c" or (array.dtype.kind == "f" and not np.isfinite(array).all()):
        raise InputError(f"{name} must hold finite real numbers")
    return array


def _for_each_sample(label: np.ndarray, name: str, n: int) -> np.ndarray:
    if label.size != 1 and (label.size != n or n not in label.shape):
        raise InputError(
            f"{name} has shape {label.shape}, and there are {n} samples: "
            "give one value, or one for each sample"
        )
    return np.broadcast_to(label.ravel(), n)


def _temperature(label: np.ndarray, spins: Spins) -> np.ndarray:
    temperature = _for_each_sample(label, "temperature", len(spins)).astype(np.float64)
    if temperature.min() <= 0:
        raise InputError(f"temperature must be above 0, not {temperature.min():g}")
    return temperature


def _chain(label: np.ndarray, spins: Spins) -> np.ndarray:
    chain = _for_each_sample(label, "chain", len(spins))
    if (chain % 1).any():
        raise InputError("chain must hold whole numbers, one for each Markov chain")
    return chain.astype(np.int64)


def _defects(label: np.ndarray, spins: Spins) -> np.ndarray:
    n, shape = len(spins), plaquette_shape(spins)
    flat = (shape[0] * shape[1],)
    if label.shape not in (
        shape,
        (1, *shape),
        (n, *shape),
        (n, 1, *shape),
        (n, *shape, 1),
        (n, *flat),
    ):
        raise InputError(
            f"defects has shape {label.shape}: give the charge of each plaquette, "
            f"as {shape} for all samples or as {(n, *shape)}"
        )
    patterns = label.reshape(1 if label.shape == shape else len(label), *shape)
    if patterns.strides[0] == 0:
        patterns = patterns[:1]
    nematic = spins.symmetry == "nematic"
    step = 0.5 if nematic else 1
    charges = np.empty(patterns.shape, np.float64 if nematic else np.int8)
    for part in chunks(len(patterns), max(1, flat[0])):
        given = patterns[part]
        rounded = np.rint(given / step) * step if given.dtype.kind == "f" else given
        inexact = rounded is not given and (np.abs(given - rounded) > 1e-3).any()
        if inexact or rounded.min(initial=0) < -2 or rounded.max(initial=0) > 2:
            kind = "multiples of ½" if nematic else "whole numbers"
            raise InputError(f"defects must be charges: {kind} from -2 to 2")
        charges[part] = rounded
    return charges if len(charges) == n else np.broadcast_to(charges, (n, *shape))


def _first_difference(stored: np.ndarray, label: np.ndarray) -> int | None:
    for part in chunks(len(label), max(1, label[0].size)):
        differs = np.abs(stored[part] - label[part]) > TOLERANCE * np.maximum(stored[part], 1)
        if differs.any():
            return part.start + int(np.argwhere(differs)[0, 0])
    return None


_READERS: dict[str, Callable[[np.ndarray, Spins], np.ndarray]] = {
    "temperature": _temperature,
    "defects": _defects,
    "chain": _chain,
}
