"""Which of a file's arrays are the spins, and which say something about them."""

import json
import math
import re
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS
from xytopo.io import npz
from xytopo.io.formats import paper
from xytopo.io.formats.stored import PICKLE, Arrays, Block, Stored
from xytopo.io.names import as_label, combine, is_label, role_of, settings_of, spin_form, units_of
from xytopo.io.options import Options, option
from xytopo.io.paths import natural_order
from xytopo.io.tables import from_table

#: What a file may store of the options, and of where its samples came from.
_SETTINGS = ("symmetry", "periodic", "valid", "provenance")


@dataclass(frozen=True)
class Contents:
    """An ensemble as a file stores it."""

    spins: Stored
    labels: Arrays = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    flips: tuple[int, ...] = ()  #: of y (1) and x (2), where the coordinates run backwards
    own: bool = False  #: whether it is in xytopo's format, where nothing is questioned


def select(arrays: Arrays, options: Options) -> list[Contents]:
    """The ensembles of a file: one, or several to be joined."""
    if npz.is_own(arrays):
        return [_with_labels(arrays, _existing(arrays, "spins"), {"spins", "format_version"}, True)]
    arrays = _with_mesh(arrays)
    if columns := _parts_of_spin(arrays, options):
        joined = _joined([arrays[name] for name in columns.values()], columns, options)
        name = " and ".join(columns.values())
        return [_with_labels(arrays | {name: joined}, name, {name, *columns.values()})]
    keys = _find_keys(arrays, options.key)
    stored = arrays[keys[0]]
    if len(keys) == 1 and (stored.table or (options.columns and len(stored.shape) == 2)):
        found = from_table(stored, options)
        spins = found.pop("spins")
        return [Contents(spins, found, _own_settings(spins), spins.notes)]
    if options.columns:
        raise InputError(f"columns are for tables, and this array has shape {stored.shape}")
    contents, used = [], set(keys)
    for key in keys:
        if found_set := paper.in_our_terms(arrays, key, (options.layout or "").count("n") > 1):
            spins, partner, charges = found_set
            used |= {partner, *(each.replace("spin_", "defects_") for each in keys)}
            theirs = {name: each for name, each in arrays.items() if name != partner}
            contents.append(_with_labels(theirs | {key: spins, "defects": charges}, key, used))
        else:
            contents.append(_with_labels(arrays, key, used))
    return contents


def only_array(arrays: Arrays, name: str) -> Stored:
    """A file's only array, or else the one called ``name``."""
    main = [each for each in arrays.values() if not each.aside]
    return main[0] if len(main) == 1 and "spins" not in arrays else arrays[_existing(arrays, name)]


def _with_labels(arrays: Arrays, key: str, used: set[str], own: bool = False) -> Contents:
    """The array ``key`` with what is nearest to it: its attributes, its group's, or the file's."""
    spins, parts = arrays[key], key.split("/")
    groups = ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]
    near = [name for name in arrays if name.rpartition("/")[0] in groups and name != key]
    near.sort(key=lambda name: (-name.count("/"), name.rpartition("/")[2] not in LABELS))
    coordinates = _coordinates(arrays, near, spins.dims)
    flips = tuple(axis for axis, (_, backwards) in coordinates.items() if backwards)
    labels: Arrays = {}
    settings = _own_settings(spins)
    used = used | {name for name, _ in coordinates.values()}
    for name in near:
        role, stored = _role(name, arrays[name], own), arrays[name]
        if role in _SETTINGS and role not in settings:
            settings[role] = _setting(role, stored.read())
        elif is_label(role) and (label := as_label(role, stored.read()))[0] not in labels:
            labels[label[0]] = Stored.of(label[1], dims=stored.dims)
        elif role in LABELS and role not in labels and not flips:
            labels[role] = stored
        else:
            continue
        used.add(name)
    notes = [f"The spins are the array {key!r}."] if key and not own else []
    if (given := [*labels, *settings.keys() & _SETTINGS]) and not own:
        notes.append(f"The file also gives: {', '.join(sorted(given))}.")
    unused = {name: each for name, each in arrays.items() if name not in used and not each.aside}
    if unused and not own:
        notes.append(f"Not used: {_listed(unused)}.")
    return Contents(spins, labels, settings, (*notes, *spins.notes), flips, own)


def _own_settings(spins: Stored) -> dict[str, Any]:
    return {"units": units_of(spins.units)} | (
        {"symmetry": spins.symmetry} if spins.symmetry else {}
    )


def _role(name: str, stored: Stored, own: bool = False) -> str:
    """What an array gives, if another program means by its name what we do.

    Its "valid" may be a validation set, its "chain" the samples, and its "defects" a count.
    """
    name, kind = name.rpartition("/")[2], stored.dtype.kind
    role, axes = role_of(name) if name not in _SETTINGS else name, sum(s > 1 for s in stored.shape)
    if own or role in ("symmetry", "periodic"):
        return role
    if is_label(role):
        return role * (kind in "iuf" and axes <= 1 and name != "temp" and 0 not in stored.shape)
    if role in LABELS:
        return role * (axes >= 2 and (LABELS[role].default is None or len(stored.shape) == 3))
    fits = {"valid": len(stored.shape) == 2 and kind in "biu", "provenance": kind == "U"}
    return role * fits.get(role, False)


def _setting(name: str, value: np.ndarray) -> Any:
    if name == "valid":
        return value
    plain = np.squeeze(value.astype(str) if value.dtype.kind == "S" else value).tolist()
    if name != "provenance":
        return plain
    try:
        provenance = json.loads(str(plain))
    except (ValueError, RecursionError):
        provenance = None
    return provenance if isinstance(provenance, dict) else {"note": str(plain)}


def _with_mesh(arrays: Arrays) -> Arrays:
    """Let arrays x and y, as vectors or from meshgrid or ndgrid, name the axes of the others."""
    mesh = [
        name
        for name, each in arrays.items()
        if name in ("x", "y", "X", "Y") and len(each.shape) < 3
    ]
    if len(mesh) != 2 or len(arrays) == 2 or any(arrays[name].dims for name in mesh):
        return arrays
    lines, axes = {}, {}
    for name in mesh:
        values = np.atleast_2d(np.squeeze(arrays[name].read()))
        for axis, line in enumerate((values[:, :1], values[:1])):
            if line.size > 2 and line.dtype.kind in "iuf" and (values == line).all():
                lines[name], axes[name] = Stored.of(line.ravel(), aside=True), axis
    if len(lines) < 2:
        return arrays
    orders = [sorted(mesh, key=axes.__getitem__)] if sum(axes.values()) == 1 else [mesh, mesh[::-1]]
    named = {}
    for name, each in arrays.items():
        extra = ("",) * (len(each.shape) - 2)
        fitting = {
            dims
            for order in orders
            for dims in ((*order, *extra), (*extra, *order))
            if all(each.shape[dims.index(a) :][:1] == lines[a].shape for a in order)
        }
        if len(fitting) == 1 and not each.dims:
            named[name] = replace(each, dims=fitting.pop())
    return arrays | named | lines if named else arrays


def _coordinates(
    arrays: Arrays, near: list[str], dims: tuple[str, ...]
) -> dict[int, tuple[str, bool]]:
    """For y (1) and x (2): the array of that axis's coordinates, and whether it runs backwards."""
    found = {}
    for name in reversed(near):
        dim, stored = name.rpartition("/")[2], arrays[name]
        numeric = len(stored.shape) == 1 and stored.shape[0] and stored.dtype.kind in "iuf"
        if dim in dims and numeric and (role := role_of(dim, axis=True)) in ("y", "x"):
            values = stored.read().astype(float)
            if len(set(np.sign(np.diff(values)))) > 1:
                raise InputError(f"the coordinate {dim!r} is out of order: sort the data by it")
            found[1 + (role == "x")] = name, bool(values[-1] < values[0])
    return found


def _parts_of_spin(arrays: Arrays, options: Options) -> dict[str, str]:
    """By role, the arrays that together make the spins, such as mx, my and mz."""
    if options.columns and all(name in arrays for _, name in options.columns):
        named = {role_of(role): name for role, name in options.columns}
    elif options.key is None and "spins" not in arrays and len(arrays) > 1:
        fields = [name for name, each in arrays.items() if _could_be_spins(name, each)]
        roles = [role_of(name.rpartition("/")[2]) for name in fields]
        named = {r: name for r, name in zip(roles, fields, strict=True) if roles.count(r) == 1}
    else:
        return {}
    form = {role: named[role] for role in spin_form(named)}
    alike = len({(arrays[name].shape, arrays[name].dims) for name in form.values()}) == 1
    return form if alike and (len(form) > 1 or options.columns) else {}


def _joined(parts: list[Stored], names: dict[str, str], options: Options) -> Stored:
    """The parts as one array, with the components along a last axis."""
    if len(parts) == 1:
        return parts[0]
    first, form = parts[0], tuple(names)
    fetch = partial(_stack, parts, names, options.units or units_of(first.units))
    count = {"theta": 3, "qxx": 1}.get(form[0], len(form))
    joined = replace(
        first,
        shape=(*first.shape, count),
        dtype=np.dtype(float),
        data=fetch,
        dims=first.dims and (*first.dims, "component"),
        **settings_of(form, ""),
    )
    return replace(joined, data=joined.read()) if isinstance(first.data, np.ndarray) else joined


def _stack(parts: list[Stored], names: dict[str, str], units: Any, block: Block) -> np.ndarray:
    values = np.stack([each.read(block[:-1]) for each in parts], axis=-1, dtype=float)
    return combine(tuple(names), values, list(names.values()), units)[..., block[-1]]


def _find_keys(arrays: Arrays, key: str | None) -> list[str]:
    """The arrays that ``key`` names or matches, or else the only one that could be the spins."""
    if list(arrays) == [""]:
        return [""]
    if key is not None:
        matches = [name for name in arrays if fnmatchcase(name, key) and not arrays[name].aside]
        return (
            sorted(matches, key=natural_order)
            if key not in arrays and matches
            else [_existing(arrays, key)]
        )
    if "spins" in arrays:
        return ["spins"]
    if sets := paper.default_keys(arrays):
        return sets
    main = {name: each for name, each in arrays.items() if not each.aside}
    fields = {name: each for name, each in main.items() if _could_be_spins(name, each)}
    wide = {
        n: each for n, each in fields.items() if each.dtype != bool and sorted(each.shape)[-2] >= 3
    }
    fields = wide or fields
    if len(fields) > 1:
        best = max(
            fields, key=lambda n: (bool(spin_form([role_of(n)])), math.prod(fields[n].shape))
        )
        pattern = re.sub(r"\d+(\.\d+)?", "*", best)
        series = all(fnmatchcase(name, pattern) for name in fields)
        raise InputError(
            f"several arrays could be the spins, {_listed(fields)}: "
            + (f"join them with {option('key', pattern)}, or " if series else "")
            + f"name one, such as {option('key', best)}"
        )
    if fields or len(main) == 1:
        return list(fields or main)
    if any(each.dtype.hasobject for each in main.values()):
        raise InputError(PICKLE)
    raise InputError(f"no array looks like spins; the file holds {_listed(main)}")


def _existing(arrays: Arrays, key: str) -> str:
    if key not in arrays:
        main = {name: each for name, each in arrays.items() if not each.aside}
        raise InputError(f"there is no array {key!r}; the file holds {_listed(main)}")
    return key


def _could_be_spins(name: str, stored: Stored) -> bool:
    is_field = stored.dtype.kind in "biufc" and len(stored.shape) >= 2 and not stored.aside
    return is_field and not _role(name, stored)


def _listed(arrays: Arrays) -> str:
    shown = [f"{name!r} {stored.shape}" for name, stored in list(arrays.items())[:8]]
    more = f" and {len(arrays) - 8} more" if len(arrays) > 8 else ""
    return ", ".join(shown) + more if shown else "no arrays"
