"""The sign that a lattice is no torus: the field is far rougher across the wrap-around."""

import math
from functools import lru_cache

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.spaces import SpinSpace
from xytopo.io.options import option

#: Standard deviations by which the seam of 1 true torus in about 1000 is rough by chance.
_CHANCE = 3.05


def check_torus(values: np.ndarray, space: SpinSpace) -> None:
    """Refuse (k, H, W[, 3]) samples, with NaN at absent sites, that look like a crop."""
    k, height, width = values.shape[:3]
    if min(height, width) < 8:
        return
    # Nearly every torus is done with after a look at the sites near its seams.
    flat = values[:: 1 + k // 32].reshape(-1, height * width, *space.shape)
    near = flat.take(_near_seams(height, width), axis=1)
    cuts = _squares(near[:, 1:] - near[:, :-1], space).sum(axis=(0, 2)).tolist()
    if cuts[3] <= (1.25 if k > 1 else 1.4) * (sum(cuts) - cuts[3]) / 6:
        return
    with np.errstate(invalid="ignore", divide="ignore"):
        seams = [_seam(field, space) for field in (values, values.swapaxes(1, 2))]
        alone = [_is_rough(seam, _CHANCE + 0.7) for seam in seams]
        if not any(alone) and not _is_rough(np.concatenate(seams, axis=2), _CHANCE):
            return
        # A seam that is no rougher than the inside, and could have shown it, makes a cylinder.
        closed = tuple(bool(np.nanmean(s[0]) < 1.2 and s[0].size >= 64) for s in seams)
    closed = closed if not all(closed) else (False, False)
    ways = [option("periodic", each) for each in ([closed] if any(closed) else []) + [False, True]]
    where = f" along {'yx'[closed.index(False)]}" if any(closed) else ""
    raise InputError(
        f"the field is far rougher across the wrap-around{where} than inside, unlike a torus: "
        f"pass {', or '.join(ways)}"
    )


@lru_cache(maxsize=16)
def _near_seams(height: int, width: int) -> np.ndarray:
    """(8, W + H) flat indices: four sites on each side of a seam, by column, then by row."""
    sites, steps = np.arange(height * width).reshape(height, width), range(-4, 4)
    return np.concatenate([sites[steps], sites.T[steps]], axis=1)


def _squares(differences: np.ndarray, space: SpinSpace) -> np.ndarray:
    """The squared distances between spins, given the differences of their values."""
    if not space.planar:
        return np.square(differences).sum(axis=-1)
    return np.square(differences - space.period * np.rint(differences / space.period))


def _seam(field: np.ndarray, space: SpinSpace) -> np.ndarray:
    """(3, k, W) squared bonds, over their sample's mean: across the seam of the first axis, in
    line with those, and across the roughest other cut."""
    squares = _squares(np.roll(field, -1, axis=1) - field, space)
    inside = np.nansum(squares[:, :-1], axis=(1, 2)) / np.isfinite(squares[:, :-1]).sum(axis=(1, 2))
    squares /= inside[:, None, None] + 1e-8
    roughest = np.nansum(squares[:, :-1], axis=(0, 2)).argmax()
    return np.stack([squares[:, -1], (squares[:, 0] + squares[:, -2]) / 2, squares[:, roughest]])


def _is_rough(seam: np.ndarray, chance: float) -> bool:
    """Whether the mean squared bond across a seam is too large for chance or for a texture."""
    across, in_line, roughest = seam[:, :, np.isfinite(seam[0]).all(axis=0)]
    # A wall on the seam has a twin elsewhere, and a torus may have rougher cuts than its seam.
    if across.shape[1] < 8 or not across.sum() > np.nansum(roughest) * (1 + 1e-6):
        return False
    # Vortices on the seam stretch a few of its bonds very much, and those in line with it too.
    across, in_line = np.minimum(across, 9), np.fmin(in_line, 9)
    stretched = max(in_line.mean(), 1)
    ratio = across.mean() / stretched ** (3 if len(across) > 2 or stretched > 1.35 else 1)
    # More samples show a smaller excess, if it lies all along the seam.
    share = (across.mean(axis=0) > 1.3 * np.fmax(in_line.mean(axis=0), 1)).mean()
    throughout = share >= 0.8
    if not throughout and across.shape[1] <= 16:
        return False
    if share < 0.5 and len(across) > 2:  # in every sample at the same few places: pinned defects
        return False
    # Bonds along a cut count as 0.84 as many independent ones, and the mean of their squares is
    # normal in its cube root (Wilson and Hilferty).
    spread = 2 / (
        9 * 0.84 * (across.size if throughout and across.shape[1] > 8 else across.shape[1])
    )
    return bool(ratio > max((1 - spread + chance * math.sqrt(spread)) ** 3, 1.4))
