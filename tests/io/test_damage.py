"""Damaged and lying files get an InputError, and take little memory on the way."""

import struct
import tracemalloc

import numpy as np
import pytest
import scipy.io
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

import xytopo as xt
from tests.io.ensembles import refusal
from tests.io.files import ANGLES, ovf, skyrmion

FIELD = skyrmion(4, 5)[None]
SITES = "".join(f"0.9,{x},{y},{v:.2f},ok\n" for (y, x), v in np.ndenumerate(ANGLES[0, :4, :5]))
ROWS = "".join(" ".join(f"{v:.2f}" for v in row) + "\n" for row in ANGLES[0, :5, :6])
PIECES = [
    b"\n",
    b",",
    b" ",
    b'"',
    b"#",
    b"-",
    b"9" * 12,
    b"nan",
    b"1e999",
    b"\0",
    b"\xff",
    b"x",
    b"",
]


def classic(path):
    with scipy.io.netcdf_file(path, "w") as file:
        file.createDimension("y", 9), file.createDimension("x", 14)
        file.createVariable("angle", "f8", ("y", "x"))[:] = ANGLES[0]


WRITERS = {
    "text.ovf": lambda p: p.write_bytes(ovf(FIELD.round(2), data="Text")),
    "binary.ovf": lambda p: p.write_bytes(ovf(FIELD, version=1)),
    "sites.csv": lambda p: p.write_text("T,x,y,angle,note\n" + SITES),
    "rows.txt": lambda p: p.write_text(ROWS),
    "a.mat": lambda p: scipy.io.savemat(p, {"s": {"z": np.exp(1j * ANGLES[0, :3, :4]), "n": "a"}}),
    "a.tif": lambda p: tifffile.imwrite(p, ANGLES[:, :4, :5].astype("f4"), metadata=None),
    "a.nc": classic,
}


@pytest.mark.parametrize("name", WRITERS)
def test_no_change_to_a_file_raises_anything_else(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    whole = path.read_bytes()
    piece = st.sampled_from(PIECES) | st.binary(max_size=4)
    edit = st.tuples(st.integers(0, min(len(whole), 600)), piece, st.sampled_from([None, 0, 9]))

    @settings(max_examples=80)
    @given(st.lists(edit, min_size=1, max_size=3), st.sampled_from([{}, {"shape": (3, 3)}]))
    def check(edits, options):
        data = bytearray(whole)
        for start, new, length in edits:
            data[start : start + (len(new) if length is None else length)] = new
        path.write_bytes(data)
        try:
            assert np.isfinite(xt.load(path, **options).values).all()
        except xt.InputError as error:
            assert name in str(error)

    check()


def replacing(write, old, new):
    def lie(path):
        write(path)
        assert old in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(old, new))

    return lie


def tiff(**keywords):
    write = lambda path: tifffile.imwrite(path, ANGLES, metadata=None, **keywords)  # noqa: E731
    return replacing(write, *(struct.pack("<HHII", 257, 4, 1, rows) for rows in (9, 2**30)))


def matlab(old, new):
    write = lambda path: scipy.io.savemat(path, {"a": ANGLES[0]})  # noqa: E731
    return replacing(write, struct.pack("<ii", *old), struct.pack("<ii", *new))


LIES = {
    "more.ovf": lambda p: p.write_bytes(ovf(FIELD, znodes=10**9)),
    "fewer.ovf": lambda p: p.write_bytes(ovf(FIELD, xnodes=4)),
    "text.ovf": lambda p: p.write_bytes(ovf(FIELD, data="Text", ynodes=10**9)),
    "negative.ovf": lambda p: p.write_bytes(ovf(FIELD, xnodes=-5, ynodes=-4)),
    "rows.tif": tiff(),
    "packed.tif": tiff(compression="zlib"),
    "sides.mat": matlab((9, 14), (8000, 8000)),
    "bytes.mat": matlab((9, 1008), (9, 2**31 - 8)),
    "type.mat": matlab((9, 1008), (3000, 1008)),
    "side.nc": replacing(classic, struct.pack(">i", 14), struct.pack(">i", 2**27)),
    "name.nc": replacing(classic, b"\0\0\0\5angle", b"\x7f\0\0\0angle"),
}


@pytest.mark.parametrize("name", LIES)
def test_a_lying_header_is_refused_in_little_memory(tmp_path, name):
    LIES[name](tmp_path / name)
    tracemalloc.start()
    try:
        with refusal(name, "truncated or damaged"):
            xt.load(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "start", [b"# vtk DataFile Version 3.0\n", b"<?xml", b'{"a":\n', b"\x1f\x8b", b"\1\0\2"]
)
def test_an_unknown_format_is_not_taken_for_text(tmp_path, start):
    (tmp_path / "a.dat").write_bytes(start + ROWS.encode())
    with refusal("not a table of text", "np.save"):
        xt.load(tmp_path / "a.dat")
