"""Text files as people and their programs write them."""

import numpy as np
import pandas as pd
import pytest

import xytopo as xt
from tests.io.ensembles import assert_same, refusal, spin_waves

FRAME = np.round(spin_waves(1, (6, 8), 1.0)[0] - 3, 4)


def table(separator=" ", end="\n", cell="{:.4f}", start="", values=FRAME):
    return "".join(start + separator.join(map(cell.format, row)) + end for row in values)


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, **options):
        (tmp_path / "a.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return xt.load(tmp_path / "a.txt", **options)

    return write_and_load


SPELLINGS = {
    "spaces": table(),
    "aligned": table(cell="{:12.4f}"),
    "tabs": table("\t"),
    "two tabs": table("\t\t"),
    "indented": table("\t", start="\t"),
    "commas": table(","),
    "commas and spaces": table(", "),
    "commas and tabs": table(",\t"),
    "semicolons": table(";"),
    "trailing comma": table(",", ",\n"),
    "trailing tab": table("\t", "\t\n"),
    "trailing semicolon": table(";", ";\n"),
    "MATLAB rows": table(", ", ";\n"),
    "CRLF": table(",", "\r\n"),
    "CR": table(end="\r"),
    "no final newline": table().rstrip(),
    "BOM": "\ufeff" + table(","),
    "blank lines": "\n" + table(end="\n\n") + "  \n",
    "one blank line": table(values=FRAME[:3]) + "\n" + table(values=FRAME[3:]),
    "empty rows and column": ",,,,,,,,\n" + table(",", start=",") + ",,,,,,,,\n",
    "quoted": table(",", cell='"{:.4f}"'),
    "decimal commas": table(";").replace(".", ","),
    "decimal commas and tabs": table("\t").replace(".", ","),
    "decimal commas and spaces": table().replace(".", ","),
    "quoted decimal commas": table(",", cell='"{:.4f}"').replace(".", ","),
    "Fortran": table(cell="{:.6E}").replace("E", "D"),
    "typographic minus": table().replace("-", "−"),
    "comments": "# 1 2 3 4 5 6 7 8\n% note\n" + table(end=" # row\n"),
    "titles": "XY model, run 3\nT = 0.9 L = 8\n" + table() + "done\n",
    "column names": ",".join(f"x{i}" for i in range(8)) + "\n" + table(","),
    "printed lists": "\n".join(map(str, FRAME.tolist())),
    "lettered columns": "A,B,C,D,E,F,G,H\n" + table(","),
    "parameters": "6 8 0.9\n" + table(),
    "Latin-1 title": b"angles \xb1\n" + table().encode(),
    "pandas": pd.DataFrame(FRAME).to_csv(),
    "pandas with tabs": pd.DataFrame(FRAME).to_csv(sep="\t"),
    "pandas without index": pd.DataFrame(FRAME).to_csv(index=False),
    "pandas without header": pd.DataFrame(FRAME).to_csv(header=False),
    "pandas printed": pd.DataFrame(FRAME).to_string(),
    "a line for each site": "".join(f"{x} {y} {v}\n" for (y, x), v in np.ndenumerate(FRAME)),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_frame(load, spelling):
    assert np.array_equal(load(SPELLINGS[spelling]).angles, FRAME[None])


def test_flat_rows_columns_and_blocks_need_the_shape(load):
    angles = np.round(spin_waves(5, (8, 8), 0.5), 4)
    blocks = "".join(f"step {i}\n" + table(values=frame) for i, frame in enumerate(angles))
    for text in (table(values=angles.reshape(5, 64)), blocks):
        with refusal("a.txt", "shape=(8, 8) (--shape 8 8)"):
            load(text)
        assert_same(load(text, shape=(8, 8)), angles)
    assert_same(load(table("\n", values=angles[0]), shape=(8, 8)), angles[:1])


def test_codes_that_count_up_are_not_row_numbers(load):
    ramp = np.add.outer(np.arange(8), np.arange(8)) % 8
    assert_same(load(table(cell="{}", values=ramp), units=8), [2 * np.pi * ramp / 8])
    ising = np.where(ramp % 3, 1, -1)
    assert_same(load(pd.DataFrame(ising).to_csv(index=False)), [np.arccos(ising)])


@pytest.mark.parametrize(("separator", "hole"), [(",", ""), ("\t", ""), (";", "NA"), (" ", "nan")])
def test_holes(load, separator, hole):
    valid = np.ones((6, 8), bool)
    valid[0, :2] = valid[1:, -1] = valid[3, 3] = False
    text = table(separator, values=np.where(valid, FRAME, np.nan)).replace("nan", hole)
    with refusal("site (y=0, x=0)", "--valid finite"):
        load(text)
    spins = load(text, valid="finite")
    assert np.array_equal(spins.valid, valid)
    assert np.array_equal(spins.angles[0, valid], FRAME[valid])


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (table()[:-20], "line 6 has"),
        (table().split(" ", 1)[1], "line 1 has 7 numbers"),
        ("x" + table(), "line 1: 'x"),
        (table(values=FRAME[:2]) + "? " * 8 + "\n" + table(values=FRAME[2:]), "line 3: '?'"),
        ("only words\n", "no table of numbers"),
        ("# only a comment\n", "no table of numbers"),
        (table().encode("utf-16"), "save it as UTF-8"),
    ],
    ids=range(7),
)
def test_a_damaged_row_is_never_dropped(load, text, phrase):
    with refusal("a.txt", phrase):
        load(text)


def site_table(columns, **extra):
    y, x = np.indices(FRAME.shape).reshape(2, -1)
    known = {"x": x, "y": y, "z": 0, "theta": FRAME.ravel(), **extra}
    return pd.DataFrame({name: known[name.lower()] for name in columns.split()})


@pytest.mark.parametrize("columns", ["x y theta", "Y X theta", "theta y x", "x y z theta"])
@pytest.mark.parametrize("index", [False, True])
def test_a_list_of_sites_is_read_by_the_names_of_its_columns(load, columns, index):
    assert_same(load(site_table(columns).to_csv(index=index)), FRAME[None])


def test_the_names_of_columns_may_be_a_comment(load):
    rows = site_table("y x theta").to_csv(sep=" ", index=False, header=False)
    assert_same(load("# run 3\n# y x theta\n\n" + rows), FRAME[None])
