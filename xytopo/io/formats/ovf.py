"""OOMMF's vector fields, versions 1 and 2, which mumax3, Ubermag and Spirit write too.

The light libraries each read only a part of the format, so this follows OOMMF's user guide.
"""

import math
import re
from pathlib import Path

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.io.formats.stored import Arrays, Stored, Table, check_claim, damaged

_BEGIN = re.compile(rb"#\s*begin\s*:\s*data\s+(text|csv|binary\s+[48])[^\n]*\n", re.IGNORECASE)
_END = re.compile(rb"#\s*end\s*:\s*data", re.IGNORECASE)

#: Binary data start with this number, by its size in bytes, to show the order of the bytes.
_CHECKS = {4: 1234567.0, 8: 123456789012345.0}


def read(path: Path) -> Arrays:
    """The field as ([segment,] z, y, x, component), or a table of sites on an irregular mesh."""
    check_memory(4 * path.stat().st_size)
    file, position, segments = path.read_bytes(), 0, []
    header: dict[str, str] = {}
    while begin := _BEGIN.search(file, position):
        header |= _read_header(file[position : begin.start()])
        shape = _shape(header)
        values, position = _read_data(file, begin, math.prod(shape))
        if (multiplier := float(header.get("valuemultiplier", 1))) != 1:
            values = values.astype(float) * multiplier
        segments.append(values.reshape(shape))
    if len(segments) < max(1, int(header.get("segmentcount", 1))):
        raise damaged(f"the data of segment {len(segments) + 1} are missing")
    field = segments[0][None] if len(segments) == 1 else np.stack(segments)
    if field.ndim == 3:
        table = Table(("x", "y", "z", "mx", "my", "mz")[: field.shape[2]])
        return {"": Stored.of(field.reshape(-1, field.shape[2]), table=table, holes=True)}
    units = header.get("valueunits", "")
    if field.shape[-1] == 1 and not units.lower().startswith(("rad", "deg")):
        raise InputError(
            f"this holds the scalar {header.get('title', '')[:40]!r}, not spins: "
            "pass the file of the magnetization"
        )
    labels = header.get("valuelabels", "").lower().split()
    if sorted(axes := [label.strip("}")[-1:] for label in labels]) == list("xyz") != axes:
        field = field[..., np.argsort(axes)] if field.shape[-1] == 3 else field
    ways = [-1 if header.get(f"{axis}stepsize", "").startswith("-") else 1 for axis in "yx"]
    field = field[:, :, :: ways[0], :: ways[1]]
    dims, notes = ("time", "z", "y", "x", "component"), []
    filled = [z for z in range(field.shape[1]) if field[0, z, 0].any() or field[:, z].any()]
    if field.shape[-1] > 1 and 0 < len(filled) < field.shape[1]:
        notes.append(f"Only the layers z = {str(filled)[1:-1]} are not empty, and are read.")
        field = field[:, filled]
    field = field[0] if len(field) == 1 else field
    if sorted(labels) == ["phi", "theta"] and field.shape[-1] == 2:
        facts = {"dims": dims[-field.ndim : -1], "units": units}
        return {name: Stored.of(field[..., i], **facts) for i, name in enumerate(labels)}
    return {
        "": Stored.of(field, dims=dims[-field.ndim :], holes=True, units=units, notes=tuple(notes))
    }


def _read_header(text: bytes) -> dict[str, str]:
    lines = (line.partition("##")[0].partition(":") for line in text.decode("latin-1").split("\n"))
    return {re.sub(r"[#\s]", "", name).lower(): value.strip() for name, _, value in lines}


def _shape(header: dict[str, str]) -> tuple[int, ...]:
    irregular = header.get("meshtype", "").lower() == "irregular"
    names = ["pointcount"] if irregular else ["znodes", "ynodes", "xnodes"]
    counts = {name: header.get(name, "") for name in names}
    counts["valuedim"] = header.get("valuedim", "3")
    for name, count in counts.items():
        if not count.isdecimal() or int(count) == 0:
            raise damaged(f"{name} is {count[:20]!r}")
    *nodes, components = map(int, counts.values())
    return (*nodes, components + 3 * irregular)


def _read_data(file: bytes, begin: re.Match[bytes], count: int) -> tuple[np.ndarray, int]:
    """The numbers of one segment, and the position after them."""
    start = begin.end()
    if begin[1][-1:].isdigit():
        size = int(begin[1][-1:])
        stop = start + size * (count + 1)
        check_claim(stop - start, len(file) - start)
        end = _END.search(file, stop, stop + 32)
        for order in "<>":
            values = np.frombuffer(file, f"{order}f{size}", count + 1, start)
            if values[0] == _CHECKS[size] and end and not file[stop : end.start()].strip():
                return values[1:], end.end()
        raise damaged(f"its data are not a check value and the {count:,} numbers of its header")
    if not (end := _END.search(file, start)):
        raise damaged("its data have no end")
    lines = file[start : end.start()].replace(b",", b" ").decode("latin-1").split("\n")
    empty = not any(line.partition("#")[0].split() for line in lines)
    values = np.empty(0) if empty else np.loadtxt(lines).ravel()
    if len(values) != count:
        raise damaged(f"its header promises {count:,} numbers, and {len(values):,} are there")
    return values, end.end()
