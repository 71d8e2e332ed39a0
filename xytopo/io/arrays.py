"""The ways in: `as_spins`, `load` and `concatenate`."""

from collections.abc import Iterable
from typing import Any

from xytopo.core.errors import InputError
from xytopo.core.numbers import as_numbers
from xytopo.core.spaces import Symmetry
from xytopo.core.spins import Spins
from xytopo.io.joining import join
from xytopo.io.loading import read_files
from xytopo.io.options import Options
from xytopo.io.paths import Paths, is_paths
from xytopo.io.values import read_array, restate

#: A `Spins`, or anything that `as_spins` takes.
SpinsLike = Any


def as_spins(
    data: SpinsLike,
    units: str | float | None = None,
    symmetry: Symmetry | None = None,
    layout: str | None = None,
    shape: tuple[int, int] | None = None,
    periodic: bool | tuple[bool, bool] | None = None,
    valid: Any = None,
    temperature: Any = None,
    defects: Any = None,
    chain: Any = None,
) -> Spins:
    """Check an array of spins, and bring it into the one form that all of xytopo works on.

    An option left at None means radians, polar and periodic. Where the data plainly say
    otherwise, or can be read in two ways, the call stops and names the option to pass.

    Parameters
    ----------
    data : array, tensor, nested lists, Spins or path
        Angles, (n, H, W) or (H, W); vectors of 2 or 3 components and any length, with the
        component axis second or last; complex numbers; or Ising values ±1. An array is copied.
        A `Spins` gains the labels that it lacks, and a path goes to `load`.
    units : "radians", "degrees", "turns" or float
        A number is the value of one full turn: 256 for byte codes, q for a clock model.
    symmetry : "polar" or "nematic"
    layout : str
        A letter for each axis: n (sample, may repeat), y, x, c (component), such as "yxn".
    shape : (H, W)
        The lattice of flat rows.
    periodic : bool or (bool, bool)
        Whether y and x wrap around.
    valid : (H, W) bool or "finite"
        True where a site exists. "finite" keeps the sites that hold a spin in every sample.
        The mask of a NumPy masked array is honoured too.
    temperature : float or (n,)
    defects : (H, W) or (n, H, W)
        The target charge of each plaquette, one shorter along an open axis.
    chain : (n,) int
        Which Markov chain each sample is from.

    Raises
    ------
    InputError
        If the input is ambiguous, damaged or too large, or a label contradicts a stored one.

    Examples
    --------
    >>> spins = as_spins([[0, 90], [270, 180]], units="degrees", periodic=False)
    >>> spins
    Spins(1 × 2×2, polar, open)
    >>> spins.angles.round(2)
    array([[[0.  , 1.57],
            [4.71, 3.14]]])
    """
    stated = (units, symmetry, layout, shape, periodic, valid, temperature, defects, chain)
    if isinstance(data, Spins) and all(value is None for value in stated):
        return data
    return read(data, Options(None, *stated))


def load(
    path: Paths,
    key: str | None = None,
    units: str | float | None = None,
    symmetry: Symmetry | None = None,
    layout: str | None = None,
    shape: tuple[int, int] | None = None,
    periodic: bool | tuple[bool, bool] | None = None,
    valid: Any = None,
    temperature: Any = None,
    defects: Any = None,
    chain: Any = None,
) -> Spins:
    """Read spins from ``.npz``, ``.npy``, HDF5, ``.pt`` or text. Nothing in a file is executed.

    Parameters
    ----------
    path : path, or list of paths
        A file, a folder or a glob. Several files are joined, in the natural order of their names.
    key : str
        The array that holds the spins, where several could.
    units, symmetry, layout, shape, periodic, valid, temperature, defects, chain
        As in `as_spins`. None means what the file stores, if it does.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "frame.csv"
    >>> _ = path.write_text("0.1, 0.2, 0.1\\n0.0, 0.1, 0.3\\n0.2, 0.2, 0.1\\n")
    >>> load(path, temperature=0.1)
    Spins(1 × 3×3, polar, torus)
    """
    stated = (units, symmetry, layout, shape, periodic, valid, temperature, defects, chain)
    return read_files(path, Options(key, *stated))


def concatenate(ensembles: Iterable[SpinsLike]) -> Spins:
    """Join ensembles on one lattice, with their labels. Their Markov chains stay distinct.

    Examples
    --------
    >>> import numpy as np
    >>> cold, warm = (as_spins(np.zeros((4, 8, 8)), temperature=t) for t in (0.1, 0.2))
    >>> concatenate([cold, warm]).temperature
    array([0.1, 0.1, 0.1, 0.1, 0.2, 0.2, 0.2, 0.2])
    """
    if isinstance(ensembles, Spins | str) or not isinstance(ensembles, Iterable):
        raise InputError("concatenate takes a list of ensembles")
    return join([as_spins(ensemble) for ensemble in ensembles])


def read(data: SpinsLike, options: Options) -> Spins:
    """`as_spins` with its keywords gathered."""
    if isinstance(data, Spins):
        return restate(data, options)
    if is_paths(data):
        return read_files(data, options)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Spins):
        return restate(concatenate(data), options)
    return read_array(as_numbers(data), options)
