"""The two sides of a comparison."""

from contextlib import nullcontext
from typing import Any

from xytopo.core.errors import InputError
from xytopo.core.spins import Spins
from xytopo.io.arrays import SpinsLike, read
from xytopo.io.joining import check_alike
from xytopo.io.options import Options, about
from xytopo.io.paths import is_paths


def as_pair(
    real: SpinsLike, fake: SpinsLike, temperature: Any = None, **fake_options: Any
) -> tuple[Spins, Spins]:
    """Read two ensembles that can be compared: arrays, `Spins` or paths.

    ``fake`` takes the symmetry, boundary and mask of ``real``, unless it has its own.
    ``temperature`` fills in the label on both sides. Other keywords of `load` apply to ``fake``.

    >>> import numpy as np
    >>> from xytopo import as_spins
    >>> as_pair(as_spins(np.zeros((5, 4, 4)), periodic=False), np.zeros((9, 4, 4)))
    (Spins(5 × 4×4, polar, open), Spins(9 × 4×4, polar, open))
    """
    first = read_side("real", real, temperature=temperature)
    second = read_side("fake", fake, temperature=temperature, like=first, **fake_options)
    check_alike(first, second, (first.source or "real", second.source or "fake"))
    return first, second


def read_side(side: str, data: SpinsLike, **options: Any) -> Spins:
    """Read one side of a comparison, which needs more than one configuration."""
    with nullcontext() if is_paths(data) else about(side):
        spins = read(data, Options(**options))
    if len(spins) < 2:
        how = " ".join(spins.reading[:2]) or f"It is {spins!r}."
        raise InputError(
            f"{spins.source or side}: a comparison needs many configurations, and this is one. "
            f"{how} If it holds flat rows, pass shape=(H, W) (--shape H W)"
        )
    return spins
