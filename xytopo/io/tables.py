"""What the columns of a table are: by ``columns=``, else by its header, else by their numbers."""

import math
import re
from dataclasses import replace

import numpy as np

from xytopo.core.errors import InputError
from xytopo.io import sites
from xytopo.io.formats.stored import Arrays, Stored, Table
from xytopo.io.names import SPIN_ROLES, as_label, is_label, role_of, spin_form
from xytopo.io.options import Options, option
from xytopo.io.paths import natural_order


def from_table(stored: Stored, options: Options) -> Arrays:
    """The "spins" of a table, whose lines are sites, rows or samples, and their labels."""
    table, numbers = stored.table or Table(), stored.read()
    if table.ragged:
        if options.shape is None or numbers.size % math.prod(options.shape):
            raise InputError(
                f"{table.ragged}: the file is cut short, or the line needs a # in front, or it is "
                "a flat run of whole lattices and needs shape=(H, W) (--shape H W)"
            )
        return {"spins": stored}
    if len(table.names) != numbers.shape[1] or table.names[:4] == tuple("ABCD"):
        table = replace(table, names=("",) * numbers.shape[1])
    names = table.names
    stated = _stated_roles(names, options.columns or ())
    roles = _named_roles(names, numbers, table.words, stated)
    if options.layout is None or "x" in stated:
        if not {"x", "y"} <= roles.keys():
            roles |= sites.find_coordinates(numbers, table)
        if {"x", "y"} <= roles.keys():
            return sites.from_sites(replace(stored, table=table), roles, options)
    return _from_rows(numbers, names, roles, table, options)


def _stated_roles(names: tuple[str, ...], columns: tuple) -> dict[str, list[int]]:
    roles: dict[str, list[int]] = {}
    for given, column in columns:
        if not (role := role_of(str(given))):
            raise InputError(
                f"columns has no role {given!r}: there are x, y, z, frame, angle, theta, phi, "
                "mx, my, mz, skip, and labels such as temperature"
            )
        if isinstance(column, str):
            found = [i for i, name in enumerate(names) if name == column]
            found = found or [i for i, name in enumerate(names) if name.lower() == column.lower()]
        else:
            found = [column % len(names)] if -len(names) <= column < len(names) else []
        if not found:
            listed = f": {', '.join(names[:12])}" if any(names) else ""
            raise InputError(
                f"there is no column {column!r} among the {len(names)}, counted from 0{listed}"
            )
        roles.setdefault(role, []).append(found[0])
    if SPIN_ROLES & roles.keys() != set(spin_form(roles)):
        raise InputError("columns takes as the spin: angle, or theta and phi, or mx, my and any mz")
    return roles


def _named_roles(
    names: tuple[str, ...],
    numbers: np.ndarray,
    words: tuple[int, ...],
    stated: dict[str, list[int]],
) -> dict[str, list[int]]:
    """The stated roles, and those that the header gives to the other columns."""
    taken = {column for columns in stated.values() for column in columns}
    closed = stated.keys() - {"frame"} | (SPIN_ROLES if SPIN_ROLES & stated.keys() else set())
    roles = {role: list(columns) for role, columns in stated.items()}
    for column, name in enumerate(names):
        if name and column not in taken and not name[-1].isdigit():
            role = role_of(name)
            if name in ("t", "T"):
                other = any(role_of(each) == "temperature" for each in names if each != name)
                role = "frame" if other else _time_or_temperature(numbers[:, column], name)
            if role and role not in closed and (column not in words or role in ("frame", "chain")):
                roles.setdefault(role, []).append(column)
    return roles


def _time_or_temperature(values: np.ndarray, name: str) -> str:
    """T is a temperature and t a time, but a header may have lost its letter case."""
    distinct = np.unique(values)
    if not distinct[0] > 0:
        return "frame"
    if name == "T":
        return "temperature"
    if distinct[0] < 1e-4 or not (distinct % 1).any():
        return "frame"
    if len(distinct) > 2 and np.allclose(np.diff(distinct), distinct[0]):
        raise InputError(
            f"the column {name} could be a time or a temperature: pass "
            f"{option('columns', {'frame': name})}, or {option('columns', {'temperature': name})}"
        )
    return "temperature"


def _from_rows(
    numbers: np.ndarray,
    names: tuple[str, ...],
    roles: dict[str, list[int]],
    table: Table,
    options: Options,
) -> Arrays:
    """A table whose lines are rows of a lattice, or flat samples."""
    labels = {role: columns[0] for role, columns in roles.items() if is_label(role)}
    series = [i for i, name in enumerate(names) if name and re.search(r"\d\W*$", name)]
    if form := spin_form(roles):
        kept = [column for role in form for column in roles[role]]
    else:
        kept = series if 2 * len(series) > len(names) else list(range(len(names)))
    others = {column for role in roles.keys() - form for column in roles[role]}
    kept = [column for column in kept if column not in others and column not in table.words]
    if series and len({re.sub(r"\d+", "", names[i], count=1) for i in kept}) == 1:  # s0, s1, s2, …
        kept.sort(key=lambda i: natural_order(names[i]))
    unstated = options.layout is None and options.shape is None
    if not kept or (any(names) and len(series) < len(kept) and _is_of_quantities(numbers, options)):
        raise InputError(
            f"this is a table of {', '.join(filter(None, names[:6]))}, not a lattice: if it lists "
            "sites, name x, y and the spin with columns= (--columns)"
            + (", or if they are in order pass shape=(H, W) (--shape H W)" if form else "")
        )
    spins = numbers if kept == list(range(len(names))) else numbers[:, kept]
    notes = [sites.left_out(names, {*kept, *labels.values()})] if len(kept) < len(names) else []
    if form == ("theta", "phi"):
        spins = sites.from_sphere(spins, [names[i] or i for i in kept], options.units)
    while options.valid is None and spins.shape[1] > 1 and np.isnan(spins[:, 0]).all():
        spins = spins[:, 1:]  # an indent
    spins, first, margins = _without_margins(spins, rows_too=not any(names))
    rows, width = spins.shape
    if (
        unstated
        and 3 <= table.block < rows != width
        and (2 * table.block != rows or table.block == width)
    ):
        raise InputError(
            f"{rows // table.block} blocks of {table.block} rows could be as many configurations, "
            f"or one lattice: pass {option('shape', (table.block, width))}, "
            f"or {option('layout', 'yx')}"
        )
    if unstated and labels and not (math.isqrt(width) ** 2 == width >= 64):
        raise InputError(
            f"beside its labels each line has {width} numbers: pass shape=(H, W) (--shape H W)"
        )
    arrays = {"spins": Stored.of(spins, format="table", notes=(*filter(None, notes), *margins))}
    per_sample = math.prod(options.shape or (rows, width)) * max(
        1, len(form) + (form == ("theta", "phi"))
    )
    for role, column in labels.items():
        values = numbers[first:, column]
        lines = per_sample // width if per_sample % width == 0 else 1
        if len(values) % lines == 0 and not np.ptp(values.reshape(-1, lines), axis=1).any():
            values = values[::lines]
        name, values = as_label(role, values)
        arrays[name] = Stored.of(values)
    return arrays


def _is_of_quantities(numbers: np.ndarray, options: Options) -> bool:
    """Whether names over these columns are more than a title of as many words."""
    rows, width = numbers.shape
    unlike = np.abs(np.diff(numbers, axis=1)).sum() > 2 * np.abs(np.diff(numbers, axis=0)).sum()
    return not (options.layout or options.shape or options.columns) and (
        unlike or rows > 2 * width or width >= 12
    )


def _without_margins(numbers: np.ndarray, rows_too: bool) -> tuple[np.ndarray, int, list[str]]:
    """Leave out what pandas, R and spreadsheets write around a table. Also count the rows lost."""
    if np.isnan(numbers[0, 0]) and (x := _way(numbers[0, 1:])) and (y := _way(numbers[1:, 0])):
        note = "The first row and column count the others, and are left out."
        return numbers[1:, 1:][::y, ::x], 1, [note]
    first = int(rows_too and _numbers_the_rows(numbers.T))
    notes = ["The first row counts the columns, and is left out."] * first
    if _numbers_the_rows(numbers[first:]):
        return (
            numbers[first:, 1:],
            first,
            [*notes, "The first column counts the rows, and is left out."],
        )
    return numbers[first:], first, notes


def _way(values: np.ndarray) -> int:
    """1 or −1 if these go up or down in equal steps, and otherwise 0."""
    steps = np.diff(values)
    return int(np.sign(steps[0])) if len(steps) > 1 and np.allclose(steps, steps[0], 0.02, 0) else 0


def _numbers_the_rows(numbers: np.ndarray) -> bool:
    """Whether the first column counts the rows, and is not just a slope in whole-number codes."""
    counter, body = numbers[:, 0], numbers[:64, 1:]
    if (
        not body.size
        or len(counter) < 3
        or counter[0] not in (0, 1)
        or (np.diff(counter) != 1).any()
    ):
        return False
    if (body % 1 > 0).any() or (np.abs(body) == 1).all():
        return True
    return len(numbers) >= 8 and bool(np.median(np.abs(numbers[:, 1] - counter)) > 1.5)
