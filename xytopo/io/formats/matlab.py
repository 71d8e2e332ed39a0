"""MATLAB's files up to version 7. Those of version 7.3 are HDF5."""

import math
import struct
import zlib
from pathlib import Path

from xytopo.core.limits import check_memory
from xytopo.io.formats.stored import Arrays, check_claim, damaged, flattened

_MATRIX, _COMPRESSED = 14, 15

#: The bytes of a number, by the code of its type.
_SIZES = {1: 1, 2: 1, 3: 2, 4: 2, 5: 4, 6: 4, 7: 4, 9: 8, 12: 8, 13: 8, 16: 1, 17: 2, 18: 4}

#: The classes of matrix that hold other matrices, and those that hold numbers.
_CONTAINERS, _NUMERIC = (1, 2), range(6, 16)


def read(path: Path) -> Arrays:
    """The variables, with the fields of structs and the cells of cell arrays."""
    from io import BytesIO

    from scipy.io import loadmat

    check_memory(3 * path.stat().st_size)
    file = memoryview(path.read_bytes())
    order = "<" if file[126:128] == b"IM" else ">"
    plain = b"".join([file[:128], *_checked(file[128:], order)])
    variables = loadmat(BytesIO(plain), simplify_cells=True)
    content = {name: _listed(value) for name, value in variables.items() if name[:2] != "__"}
    return dict(flattened(content, column_major=True))


def _listed(value: object) -> object:
    if isinstance(value, dict):
        return {name: _listed(item) for name, item in value.items()}
    is_cell = getattr(value, "dtype", None) == "O"
    return value.ravel("F").tolist() if is_cell else value  # type: ignore[attr-defined]


def _checked(data: memoryview, order: str) -> list[memoryview]:
    """The variables, uncompressed. SciPy trusts their types and sizes, and crashes if they lie."""
    variables = []
    for kind, element in _elements(data, order):
        if kind == _COMPRESSED:
            head = zlib.decompressobj().decompress(element[8:4096], 8)
            size = 8 + struct.unpack(f"{order}II", head)[1]
            check_memory(3 * size)
            element = memoryview(zlib.decompressobj().decompress(element[8:], size + 1))
        _check_matrix(element, order)
        variables.append(element)
    return variables


def _elements(data: memoryview, order: str) -> list[tuple[int, memoryview]]:
    """The type of each element, and its bytes with the tag."""
    elements = []
    while data:
        kind, size = struct.unpack_from(f"{order}II", data)
        if kind >> 16:  # a few bytes, inside the tag
            kind, size = kind & 0xFFFF, 0
        check_claim(8 + size, len(data))
        elements.append((kind, data[: 8 + size]))
        data = data[8 + size + (0 if kind == _COMPRESSED else -size % 8) :]
    return elements


def _check_matrix(element: memoryview, order: str) -> None:
    kind, size = struct.unpack_from(f"{order}II", element)
    check_claim(8 + size, len(element))
    parts = _elements(element[8:], order)
    if kind != _MATRIX or any(code not in _SIZES and code != _MATRIX for code, _ in parts):
        raise damaged("a variable has an unknown type")
    if not parts:
        return
    flags, sides = struct.unpack_from(f"{order}I", parts[0][1], 8)[0], parts[1][1][8:]
    if flags & 0xFF in (*_CONTAINERS, *_NUMERIC):
        count = math.prod(struct.unpack(f"{order}{len(sides) // 4}i", sides))
        check_claim(count, len(element))
    if flags & 0xFF in _NUMERIC and sum(code in _SIZES for code, _ in parts) != 4 + (
        flags >> 11 & 1
    ):
        raise damaged("a matrix lacks its real or its imaginary part")
    for code, part in parts:
        if code == _MATRIX:
            _check_matrix(part, order)
