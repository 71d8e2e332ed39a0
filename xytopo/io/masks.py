"""The mask that says which sites exist."""

from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.numbers import as_numbers


def as_mask(valid: Any, shape: tuple[int, int]) -> np.ndarray:
    """(H, W) bool from an array of truth values or of 0 and 1, which may be flat."""
    mask = np.asarray(as_numbers(valid, "valid"))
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
