"""The two sides of a comparison."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from xytopo.errors import InputError
from xytopo.io.arrays import SpinsLike, read
from xytopo.io.joining import check_alike
from xytopo.io.options import Options, about
from xytopo.io.paths import is_paths
from xytopo.spins import Spins


def as_pair(
    real: SpinsLike,
    fake: SpinsLike,
    temperature: Any = None,
    *,
    real_options: Mapping[str, Any] | None = None,
    fake_options: Mapping[str, Any] | None = None,
) -> tuple[Spins, Spins]:
    """Read two ensembles that can be compared: arrays, `Spins` or paths.

    ``fake`` takes the symmetry, boundary and mask of ``real``, unless it has its own.
    ``temperature`` fills in the label on both sides, and the options are keywords of `load`.

    >>> import numpy as np
    >>> from xytopo import as_spins
    >>> as_pair(as_spins(np.zeros((5, 4, 4)), periodic=False), np.zeros((9, 4, 4)))
    (Spins(5 × 4×4, polar, open), Spins(9 × 4×4, polar, open))
    """
    first = _read_side("real", real, Options(temperature=temperature, **real_options or {}))
    second = _read_side(
        "fake", fake, Options(temperature=temperature, like=first, **fake_options or {})
    )
    check_alike(first, second, (first.source or "real", second.source or "fake"))
    return first, second


def _read_side(side: str, data: SpinsLike, options: Options) -> Spins:
    with nullcontext() if is_paths(data) else about(side):
        spins = read(data, options)
    if len(spins) < 2:
        how = " ".join(spins.reading[:2]) or f"It is {spins!r}."
        raise InputError(
            f"{spins.source or side}: a comparison needs many configurations, and this is one. "
            f"{how} If it holds flat rows, pass shape=(H, W) (--shape H W)"
        )
    return spins
