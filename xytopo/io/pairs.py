"""The two sides of a comparison."""

from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.spins import Spins
from xytopo.io import units
from xytopo.io.arrays import SpinsLike, open_paths, read
from xytopo.io.joining import Ensemble, check_alike
from xytopo.io.options import Options, about
from xytopo.io.parts import SpinsInParts
from xytopo.io.paths import is_paths


def as_pair(
    real: SpinsLike,
    fake: SpinsLike,
    temperature: Any = None,
    *,
    in_parts: bool = False,
    hamiltonian: Any = None,
    **fake_options: Any,
) -> tuple[Any, Any]:
    """Read two ensembles that can be compared: arrays, `Spins` or paths.

    ``fake`` takes the symmetry, boundary and mask of ``real``, unless it has its own.
    ``temperature`` and ``hamiltonian`` apply to both sides, other keywords of `load` to ``fake``.
    With ``in_parts``, a path gives a `SpinsInParts`, and one of those stays what it is.

    >>> from xytopo import as_spins
    >>> as_pair(as_spins(np.zeros((5, 4, 4)), periodic=False), np.zeros((9, 4, 4)))
    (Spins(5 × 4×4, polar, open), Spins(9 × 4×4, polar, open))
    """
    both = {"temperature": temperature, "hamiltonian": hamiltonian}
    first = read_side("real", real, in_parts, **both)
    second = read_side("fake", fake, in_parts, like=first, **both, **fake_options)
    check_alike(first, second, (first.source or "real", second.source or "fake"))
    for side, spins, other in (("fake", second, first), ("real", first, second)):
        if f"The values are {units.ASSUMED}." in spins.reading and spins.temperature is None:
            with about(spins.source or side):
                fold = spins.space.fold
                expected = _glimpse(other).typical_bond(fold=fold)
                units.check_scale(_glimpse(spins), fold, expected, "the other ensemble")
    return first, second


def read_side(side: str, data: SpinsLike, in_parts: bool = False, **stated: Any) -> Any:
    """Read one side of a comparison, which needs several configurations, or training data."""
    options, spins = Options.of(**stated), data
    with about("" if is_paths(data) else side):
        if in_parts and isinstance(data, SpinsInParts):
            spins = data.with_labels(**options.labels)
        elif in_parts and is_paths(data):
            spins = open_paths(data, options, in_parts=True)
        else:
            spins = read(data, options)
    if len(spins) < 2 and side != "train":
        how = " ".join(spins.reading[:2]) or f"It is {spins!r}."
        raise InputError(
            f"{spins.source or side}: a comparison needs many configurations, and this is one. "
            f"{how} If it holds flat rows, pass shape=(H, W) (--shape H W)"
        )
    return spins


def _glimpse(spins: Ensemble) -> units.Glimpse:
    count = max(4, 2**15 // (spins.lattice[0] * spins.lattice[1]))
    some = spins[:: -(-len(spins) // count)]
    values = (some if isinstance(some, Spins) else some.read()).values
    return units.Glimpse.of(np.where(spins.grid.sites, values, np.nan))
