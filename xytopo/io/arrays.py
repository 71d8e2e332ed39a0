"""The ways in: `as_spins`, `load`, `load_in_parts` and `concatenate`."""

import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS
from xytopo.core.limits import check_memory
from xytopo.core.numbers import as_numbers
from xytopo.core.spaces import POLAR, Symmetry
from xytopo.core.spins import Spins
from xytopo.io import boundary
from xytopo.io.axes import arrange
from xytopo.io.formats.memory import CONTAINERS
from xytopo.io.formats.stored import Arrays, Stored
from xytopo.io.joining import join
from xytopo.io.loading import open_arrays, open_files, restated
from xytopo.io.options import Options
from xytopo.io.parts import SpinsInParts
from xytopo.io.paths import Paths, is_paths
from xytopo.io.sentences import describe, describe_lattice
from xytopo.io.units import Glimpse, check_symmetry, check_units
from xytopo.io.values import GLIMPSE_SITES, settle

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
    *,
    columns: Any = None,
    hamiltonian: Any = None,
    **labels: Any,
) -> Spins:
    """Check an array of spins, and bring it into the one form that all of xytopo works on.

    An option left at None means radians, polar and periodic. Where the data plainly say
    otherwise, or can be read in two ways, the call stops and names the option to pass.

    Parameters
    ----------
    data : array, tensor, nested lists, DataArray, DataFrame, Spins or path
        Angles, (n, H, W) or (H, W); vectors of 2 or 3 components and any length, with the
        component axis second or last; complex numbers; or Ising values ±1. An array is copied.
        A `Spins` gains the labels that it lacks, and a path goes to `load`.
    units : "radians", "degrees", "turns" or float
        A number is the value of one full turn: 256 for byte codes, q for a clock model.
    symmetry : "polar" or "nematic"
    layout : str
        A letter for each axis: n (sample, may repeat), y, x, c (component), such as "yxn".
    shape : (H, W)
        The lattice of flat rows, or of any flat run of numbers.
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
    columns : dict
        What the columns of a table are, by name or by position from 0, where its header does not
        say: ``{"x": 0, "y": 1, "angle": "phase"}``. The roles are x, y, z, frame, angle, theta,
        phi, mx, my, mz, skip, and labels such as temperature.
    hamiltonian : Hamiltonian or str
        The model of the spins, such as ``"xy:jx=1.2"``, which their files then store. If it
        has q states, whole numbers from 0 to q − 1 need no ``units``. Of two states, 1 is up.
    **labels : (n,)
        Any other label of `Spins`, such as ``log_q`` or ``log_weights``.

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
    plain = units is symmetry is layout is shape is valid is columns is hamiltonian is None
    if plain and temperature is defects is chain is None and not labels:
        if periodic is None and isinstance(data, Spins):
            return data
        if type(data) is np.ndarray and (spins := _few_radians(data, periodic)) is not None:
            return spins
    labels |= {"temperature": temperature, "defects": defects, "chain": chain}
    stated = (units, symmetry, layout, shape, periodic, valid, columns, hamiltonian)
    return read(data, Options(None, *stated, labels))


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
    *,
    columns: Any = None,
    hamiltonian: Any = None,
    **labels: Any,
) -> Spins:
    """Read spins from NumPy, HDF5, PyTorch, MATLAB, JLD2, netCDF, TIFF, OVF or text files.

    Nothing in a file is executed.

    Parameters
    ----------
    path : path, or list of paths
        A file, a folder or a glob. Several files are joined, in the natural order of their names.
    key : str
        The array that holds the spins, where several could. With ``*``, all that match are joined.
    units, symmetry, layout, shape, periodic, valid, temperature, defects, chain, columns, ...
        As in `as_spins`. None means what the file stores, if it does.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "frame.csv"
    >>> _ = path.write_text("0.1, 0.2, 0.1\\n0.0, 0.1, 0.3\\n0.2, 0.2, 0.1\\n")
    >>> load(path, temperature=0.1)
    Spins(1 × 3×3, polar, torus)
    """
    stated = {name: value for name, value in locals().items() if name not in ("path", "labels")}
    return open_paths(path, Options.of(**stated, **labels), in_parts=False).read()


def load_in_parts(data: SpinsLike, **options: Any) -> SpinsInParts:
    """Check files as `load` does, with its options, but leave the spins in them until needed.

    Memory stays small for ``.npy``, ``.npz``, HDF5, netCDF and TIFF files of any size, and for any
    number of files of the other formats. An array, a memory map or an h5py data set does too.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "film.npy"
    >>> np.save(path, np.zeros((100, 8, 8)))
    >>> film = load_in_parts(path, temperature=0.1)
    >>> len(film), film[10:20].read()
    (100, Spins(10 × 8×8, polar, torus))
    """
    stated = Options.of(**options)
    if is_paths(data):
        return open_paths(data, stated, in_parts=True)
    return _with_hamiltonian(open_arrays(_named(data) or {"": _stored(data)}, stated), stated)


def concatenate(ensembles: Iterable[SpinsLike]) -> Spins:
    """Join ensembles on one lattice, with their labels. Their Markov chains stay distinct.

    Examples
    --------
    >>> cold, warm = (as_spins(np.zeros((4, 8, 8)), temperature=t) for t in (0.1, 0.2))
    >>> concatenate([cold, warm]).temperature
    array([0.1, 0.1, 0.1, 0.1, 0.2, 0.2, 0.2, 0.2])
    """
    if isinstance(ensembles, Spins | str) or not isinstance(ensembles, Iterable):
        raise InputError("concatenate takes a list of ensembles")
    return join([as_spins(ensemble) for ensemble in ensembles])


def open_paths(paths: Paths, options: Options, *, in_parts: bool) -> SpinsInParts:
    """`load_in_parts` with its keywords gathered."""
    return _with_hamiltonian(open_files(paths, options, in_parts=in_parts), options)


def read(data: SpinsLike, options: Options) -> Spins:
    """`as_spins` with its keywords gathered."""
    if is_paths(data):
        return open_paths(data, options, in_parts=False).read()
    if isinstance(getattr(data, "spins", None), Spins | SpinsInParts):  # such as `Measurements`
        if getattr(data, "census", None) is not None:
            raise InputError("these measurements keep only some of their spins: pass the file")
        data = data.spins
    if isinstance(data, list | tuple) and data and isinstance(data[0], Spins | SpinsInParts):
        data = concatenate(data)
    if isinstance(data, Spins | SpinsInParts):
        spins = _restate(data if isinstance(data, Spins) else data.read(), options)
    elif (arrays := _named(data)) or options.columns:
        spins = open_arrays(arrays or {"": _stored(data)}, options).read()
    else:
        spins = _read_array(_stored(data), options)
    return _with_hamiltonian(spins, options)


def _named(data: Any) -> Arrays | None:
    """The arrays of a container that is more than a bare array."""
    for (module, name), reader in CONTAINERS.items() if type(data) is not np.ndarray else ():
        if isinstance(data, getattr(sys.modules.get(module), name, ())):  # never imports one
            return reader(data)
    return None


def _stored(data: Any) -> Stored:
    array = as_numbers(data)
    if holes := type(array) is not np.ndarray and np.ma.is_masked(array):
        array = np.ma.filled(array.astype(np.result_type(array, np.float32)), np.nan)
    view = np.asarray(array).view()
    view.flags.writeable = False  # so that it is copied, and never changed
    return Stored(view.shape, view.dtype, view, holes=bool(holes))


def _few_radians(array: np.ndarray, periodic: Any) -> Spins | None:
    """`_read_array` for a few square lattices of floats, where its steps take most of the time.

    None for all else. It asks the same questions, of the same glimpse.
    """
    sides = array.shape
    if array.dtype != float or len(sides) != 3 or not 0 < array.size <= GLIMPSE_SITES:
        return None
    if sides[0] in (2, 3) or not 3 < sides[1] == sides[2] or not isinstance(periodic, bool | None):
        return None
    values = array.copy()
    low, high = float(values.min()), float(values.max())
    if abs(low) == 1 or not high - low < 1e100:
        return None
    seen = Glimpse(values, low, high, values[:, 0, 0])
    check_units(seen, 1)
    check_symmetry(seen)
    if periodic is None:
        boundary.check_torus(values, POLAR)
    wraps = (periodic is not False, periodic is not False)
    return Spins(values, periodic=wraps, reading=_plain_reading(sides, wraps))


@lru_cache(maxsize=64)
def _plain_reading(sides: tuple[int, ...], periodic: tuple[bool, bool]) -> tuple[str, ...]:
    return _read_array(_stored(np.zeros(sides)), Options(periodic=periodic)).reading


def _read_array(stored: Stored, options: Options) -> Spins:
    """The steps of `open_arrays` that a bare array needs, since this call has to be quick."""
    samples = arrange(stored, options)
    check_memory(8 * samples.n * samples.site[0] * samples.site[1] * (samples.site[2] + 1))
    encoding = settle([samples], options, options.labels.get("temperature"))
    values, lengths = encoding.decode(samples.read())
    spins = encoding.spins(values, {"lengths": lengths} | samples.spread_all(options.labels))
    return spins.replace(reading=describe(samples, stored.shape, encoding))


def _restate(spins: Spins, options: Options) -> Spins:
    grid, space = restated(spins.grid, spins.space, options)
    if space != spins.space or (grid.periodic, id(grid.valid)) != (spins.periodic, id(spins.valid)):
        labels = dict(spins.labels)
        for name in labels:
            if place := LABELS[name].place:  # opening an axis takes away the plaquettes that wrap
                labels[name] = labels[name][:, : place(grid)[0], : place(grid)[1]]
        spins = spins.replace(
            symmetry=space.symmetry,
            periodic=grid.periodic,
            valid=grid.valid,
            labels=labels,
            reading=(*spins.reading, f"Restated: {describe_lattice(grid, space)}"),
        )
    return spins.with_labels(**options.labels)


def _with_hamiltonian(spins: Any, options: Options) -> Any:
    if options.hamiltonian is None:
        return spins
    from xytopo.hamiltonians import attach

    return attach(spins, options.hamiltonian)
