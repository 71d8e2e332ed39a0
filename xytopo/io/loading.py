"""The one pass from named arrays to spins: contents, axes, values, labels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS
from xytopo.core.lattice import Lattice
from xytopo.core.limits import check_memory
from xytopo.core.spaces import SpinSpace, spin_space
from xytopo.io import npz
from xytopo.io.axes import Samples, arrange
from xytopo.io.contents import Contents, only_array, select
from xytopo.io.formats import is_npz, read_arrays
from xytopo.io.formats.stored import PICKLE, Arrays, Block, Stored
from xytopo.io.joining import check_alike, common_provenance, join_labels
from xytopo.io.options import Options, about, option
from xytopo.io.parts import Piece, SpinsInParts, Stamp, stamp_of
from xytopo.io.paths import Paths, list_files
from xytopo.io.sentences import describe, describe_joined
from xytopo.io.tables import from_table
from xytopo.io.values import Encoding, as_mask, settle


class Found(NamedTuple):
    """An ensemble of a file, with its axes settled."""

    contents: Contents
    samples: Samples
    options: Options  #: with what the file stores in place of those that are not stated
    stamp: Stamp | None = None


def open_files(paths: Paths, options: Options, *, in_parts: bool) -> SpinsInParts:
    """A file, a folder, a glob or a list. Unless ``in_parts``, the spins go into memory at once."""
    files = list_files(paths)
    source = str(paths[0]) if isinstance(paths, list | tuple) else str(paths)
    if isinstance(paths, list | tuple) and len(paths) > 1:
        source += f" and {len(paths) - 1} more"
    with about(source):
        check_memory(0 if in_parts or len(files) == 1 else sum(f.stat().st_size for f in files))
        found = []
        for file in files:
            with about(file):
                found += _open_file(file, options, in_parts)
        return _assemble(found, options, source, len(files))


def open_arrays(arrays: Arrays, options: Options) -> SpinsInParts:
    """Named arrays that are in memory."""
    found = [_find(contents, options, "") for contents in select(arrays, options)]
    for each in found:
        if isinstance(each.samples.stored.data, np.ndarray):
            each.samples.stored.data.flags.writeable = False  # so that it can be read again
    return _assemble(found, options, "", 1)


def read_label(path: str, name: str) -> np.ndarray:
    """The mask or the defects in a file: its only array, or the one called ``name``."""
    file, *others = list_files(path)
    with about(file):
        if others:
            raise InputError(f"{name} takes one file, and {path} stands for several")
        stored = only_array(read_arrays(file), name)
        return (
            from_table(stored, Options(layout="yx"))["spins"] if stored.table else stored
        ).read()


def is_own_file(path: str) -> bool:
    """Whether this is an ``.npz`` that xytopo wrote, or a folder or a glob that starts with one."""
    file = list_files(path)[0]
    with about(file):
        return is_npz(file) and npz.is_own(read_arrays(file))


def restated(grid: Lattice, space: SpinSpace, options: Options) -> tuple[Lattice, SpinSpace]:
    """Apply options to spins in xytopo's own form, whose encoding is known."""
    for name, known in (
        ("key", (None, "spins")),
        ("units", (None, "radians")),
        ("layout", (None, "nyx" if space.planar else "nyxc")),
        ("shape", (None, grid.shape)),
        ("columns", (None,)),
    ):
        if (stated := getattr(options, name)) not in known:
            stated = dict(stated) if name == "columns" else stated
            raise InputError(f"this is in xytopo's own form: leave out {option(name, stated)}")
    valid = grid.valid
    if options.valid is not None and not isinstance(options.valid, str):
        mask = as_mask(options.valid, grid.shape)  # a hidden site never comes back
        valid = valid if mask is None else mask & grid.sites
    grid = Lattice(grid.shape, options.periodic or grid.periodic, valid)
    return grid, spin_space(space.shape, options.symmetry or space.symmetry)


def _open_file(file: Path, options: Options, in_parts: bool) -> list[Found]:
    stamp, found = stamp_of(file), []
    for position, contents in enumerate(select(read_arrays(file), options)):
        if in_parts:
            contents = _let_go(contents, (stamp, _choices(options), position))
        each = _find(contents, options, str(file))._replace(stamp=stamp if in_parts else None)
        if not in_parts:
            each = each._replace(samples=each.samples.in_memory())
        checked_whole = not in_parts and contents.spins.format != "HDF5"
        if contents.spins.verify and not checked_whole:
            contents.spins.verify()
        found.append(each)
    return found


def _choices(options: Options) -> tuple:
    """The options that bear on what is selected from a file, in a form that can be hashed."""
    names = ("key", "units", "layout", "shape", "columns")
    valid = None if options.valid is None else "finite"
    return (("valid", valid), *((name, getattr(options, name)) for name in names))


def _let_go(contents: Contents, address: tuple[Stamp, tuple, int]) -> Contents:
    """Free the arrays of a format that can only be read whole. It is read again when needed."""

    def again(stored: Stored, name: str = "") -> Stored:
        if not isinstance(stored.data, np.ndarray) or (name and LABELS[name].place is None):
            return stored
        return replace(stored, data=partial(_read_again, *address, name))

    labels = {name: again(stored, name) for name, stored in contents.labels.items()}
    return replace(contents, spins=again(contents.spins), labels=labels)


def _read_again(stamp: Stamp, choices: tuple, position: int, name: str, block: Block) -> np.ndarray:
    contents = _recent_contents(stamp, choices)[position]
    return (contents.labels[name] if name else contents.spins).read(block).copy()


@lru_cache(maxsize=2)
def _recent_contents(stamp: Stamp, choices: tuple) -> list[Contents]:
    return select(read_arrays(stamp[0]), Options(**dict(choices)))


def _find(contents: Contents, options: Options, source: str) -> Found:
    stored, settings = contents.spins, dict(contents.settings)
    settings.pop("provenance", None)
    if contents.own:
        samples = arrange(stored, Options(layout=npz.layout_of(stored)))
        return Found(contents, samples._replace(source=source), Options(**settings))
    if stored.dtype.kind not in "biufc":
        found = f"the spins must be numbers, and these are {stored.dtype}"
        raise InputError(PICKLE if stored.dtype.hasobject else found)
    if not stored.shape:
        stored.read()  # a broken link says so itself
    samples = arrange(stored, options)._replace(flips=contents.flips, source=source)
    if "valid" in settings:
        mask = _as_map(Stored.of(settings["valid"]), samples, "valid")
        settings["valid"] = mask.read()[0, :, :, 0]
    missing = {name: value for name, value in settings.items() if getattr(options, name) is None}
    return Found(contents, samples, replace(options, **missing))


def _as_map(stored: Stored, spins: Samples, name: str, *others: tuple[int, int]) -> Samples:
    """A label or a mask that lies on the lattice, with y and x in the order of the spins'."""
    x_first = spins.layout.index("x") < spins.layout.index("y")
    for height, width in (*others, spins.site[:2]):
        sides = (width, height) if x_first else (height, width)
        n = math.prod(stored.shape) // (height * width)
        flat = stored.shape[-1:] == (height * width,)
        if n in (1, spins.n) and (flat or sides in (stored.shape[-2:], stored.shape[-3:-1])):
            rows, layout = stored.in_rows(height * width), "nxy" if x_first else "nyx"
            return Samples(rows, layout, (n, *sides), n, (height, width, 1), spins.flips)
    lattice = "×".join(map(str, spins.site[:2]))
    raise InputError(f"{name} has shape {stored.shape}, unfit for {spins.n} samples of {lattice}")


def _kind(found: Found) -> tuple:
    """What arrays have in common if they are judged together: one frame may not show its unit."""
    options, samples = found.options, found.samples
    mask = np.asarray(options.valid).tobytes() if "valid" in found.contents.settings else None
    numbers = samples.site, samples.stored.dtype.kind == "c", found.contents.own
    return numbers, options.units, options.symmetry, options.periodic, mask


def _assemble(found: Sequence[Found], stated: Options, source: str, files: int) -> SpinsInParts:
    parts, one = [], found[0].samples
    for other in (each.samples for each in found if each.samples.site[:2] != one.site[:2]):
        raise InputError(
            f"lattices of different sizes: {one.source} has {one.site[:2]}, and {other.source} "
            f"{other.site[:2]}; pick those of one size with a glob in quotes, or with key= (--key)"
        )
    for _, alike in groupby(found, _kind):
        group = list(alike)
        with about(source if len(group) > 1 else group[0].samples.source):
            encoding = _encoding(group, stated)
        parts += [_one_piece(each, encoding, stated) for each in group]
    if len(parts) > 1:
        return _joined(parts, stated, files).replace(source=source).with_labels(**stated.labels)
    return parts[0].with_labels(**one.spread_all(stated.labels)).replace(source=source)


def _joined(parts: Sequence[SpinsInParts], stated: Options, files: int) -> SpinsInParts:
    first, sizes = parts[0], list(map(len, parts))
    for part in parts[1:]:
        if part.grid is not first.grid:
            check_alike(first, part, (first.source, part.source))
    return SpinsInParts(
        pieces=tuple(part.pieces[0] for part in parts),
        runs=np.c_[range(len(parts)), np.zeros_like(sizes), sizes],
        known=join_labels(parts, [part.known for part in parts]),
        map_names=frozenset().union(*(part.map_names for part in parts)),
        provenance=common_provenance(parts, overruled=stated.hamiltonian is not None),
        source="",
        reading=describe_joined(parts, files),
    )


def _encoding(group: Sequence[Found], stated: Options) -> Encoding:
    first, options = group[0], group[0].options
    if not first.contents.own:
        stored = [each.contents.labels.get("temperature") for each in group]
        temperature = np.hstack([[], *(np.ravel(each.read()) for each in stored if each)])
        samples = [each.samples for each in group]
        return settle(samples, options, stated.labels.get("temperature", temperature))
    height, width, components = first.samples.site
    valid = None if options.valid is None else as_mask(options.valid, (height, width))
    grid = Lattice((height, width), options.periodic or (True, True), valid)
    space = spin_space((3,) * (components == 3), options.symmetry or "polar")
    return Encoding(*restated(grid, space, stated))


def _one_piece(found: Found, encoding: Encoding, stated: Options) -> SpinsInParts:
    contents, samples, grid = found.contents, found.samples, encoding.grid
    maps, known = {}, {}
    # One value for all fills in each file, so that those without can be joined to those with.
    given = {n: v for n, v in stated.labels.items() if np.ndim(v) == 0 and not LABELS[n].distinct}
    with about(samples.source):
        for name, stored in contents.labels.items():
            if place := LABELS[name].place:
                own = Lattice(grid.shape, found.options.periodic or grid.periodic)
                maps[name] = _as_map(stored, samples, name, place(grid), place(own))
            elif not (contents.spins.format == "paper" and name in stated.labels):  # may hold 10 T
                known[name] = samples.spread(stored.read(), stored.dims)
        notes = describe(samples, contents.spins.shape, encoding) + contents.notes
        piece = Piece(samples, encoding, maps, found.stamp)
        provenance, runs = contents.settings.get("provenance", {}), np.array([[0, 0, samples.n]])
        part = SpinsInParts(
            (piece,), runs, {}, frozenset(piece.map_names), provenance, samples.source, notes
        )
        return part.with_labels(**known).with_labels(**given) if known or given else part
