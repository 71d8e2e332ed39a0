"""Lists of sites and flat rows with labels, however people save them."""

import numpy as np
import pandas as pd
import pytest

import xytopo as xt
from tests.io.ensembles import refusal
from tests.io.files import ANGLES, assert_right, skyrmion

FRAME, Y, X = np.indices(ANGLES.shape).reshape(3, -1)
TEMPERATURES = np.array([1.9, 1.7, 1.6, 1.55, 1.5])
SITES = pd.DataFrame({"T": TEMPERATURES[FRAME], "x": X, "y": Y, "angle": ANGLES.ravel()})
ROWS = pd.DataFrame(ANGLES.reshape(5, -1)).add_prefix("s").assign(T=TEMPERATURES)
ONE = SITES[FRAME == 0].drop(columns="T")


def csv(table, **keywords):
    return table.to_csv(**{"index": False, **keywords})


WAYS = {
    "plain": csv,
    "tabs": lambda t: csv(t, sep="\t"),
    "spaces": lambda t: csv(t, sep=" "),
    "aligned": lambda t: t.to_string(float_format="{:.12f}".format),
    "semicolons and decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "bars": lambda t: csv(t, sep="|"),
    "quoted": lambda t: csv(t, quoting=1),
    "row numbers": lambda t: t.to_csv(),
    "upper case": lambda t: csv(t).upper(),
    "lower case": lambda t: csv(t).lower(),
    "titles": lambda t: "XY model, run 3\nL = 9\n\n" + csv(t) + "done\n",
    "header as a comment": lambda t: "# run 3\n# " + csv(t, sep=" "),
    "a line of units": lambda t: csv(t).replace(
        "\n", "\n" + ",".join(["-"] * t.shape[1]) + "\n", 1
    ),
    "text column last": lambda t: csv(t.assign(note="as cooled")),
    "text column first": lambda t: csv(t.assign(host="node-7")[["host", *t]], sep=" "),
    "a sparse text column": lambda t: csv(t.assign(note=["odd"] + [""] * (len(t) - 1))),
    "another number": lambda t: csv(t.assign(energy=np.linspace(-1, -2, len(t)))),
    "columns reversed": lambda t: csv(t.iloc[:, ::-1]),
    "letter case swapped": lambda t: csv(t).swapcase(),
    "trailing separator": lambda t: csv(t).replace("\n", ",\n"),
    "CRLF and BOM": lambda t: "\ufeff" + csv(t, lineterminator="\r\n"),
    "CR": lambda t: csv(t, lineterminator="\r"),
    "blank lines": lambda t: csv(t).replace("\n", "\n\n"),
    "text with marks": lambda t: csv(t.assign(note="run #1 a;b")[["note", *t]]),
    "a comment after the header": lambda t: (
        "# " + csv(t, sep=" ").replace("\n", "\n# it is my run\n", 1)
    ),
    "two files end to end": lambda t: csv(t[:3]) + csv(t[3:]),
}


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, **options):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return xt.load(tmp_path / "a.csv", **options)

    return write_and_load


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_saving_reads_the_same(load, way):
    for spins in (load(WAYS[way](SITES)), load(WAYS[way](ROWS), shape=(9, 14))):
        assert_right(spins)
        np.testing.assert_allclose(spins.temperature, TEMPERATURES)


def test_frames_by_step_by_time_by_repetition_or_in_any_order(load):
    sites = SITES.drop(columns="T")
    for table in (
        sites,
        sites.assign(t=0.5 * FRAME),
        sites.assign(Step=100 * FRAME).sample(frac=1, random_state=0),
        sites.assign(z=FRAME).sort_values(["x", "y", "z"]),
    ):
        spins = load(csv(table))
        assert_right(spins)
        assert spins.temperature is None
    assert_right(load(csv(sites, header=False)))
    assert_right(xt.as_spins(SITES))
    assert_right(xt.as_spins(SITES.to_numpy(), columns={"T": 0, "x": 1, "y": 2, "angle": -1}))


def test_coordinates_and_angles_in_any_unit(load):
    table = {
        "Y (nm)": 2.5 * ONE.y - 10,
        "X (nm)": np.round(ONE.x / 3, 3),
        "phi (deg)": np.degrees(ONE.angle),
    }
    assert_right(load(csv(pd.DataFrame(table)[::-1], sep="\t")), slice(1))


@pytest.mark.parametrize(
    ("head", "order"),
    [
        ("# XY model snapshot", "xya"),
        ("final state of run", "xycs"),
        ("# Columns are y, x, theta", "yxa"),
        ("# y x theta  (T=0.9)", "yxa"),
        ("# 1:y 2:x 3:theta", "yxa"),
        ('VARIABLES = "Y" "X" "theta"\nZONE I=14 J=9', "yxa"),
        ("ITEM: TIMESTEP\n0\nITEM: ATOMS y x spy spx", "yxsc"),
        ("row_idx col_idx spin_angle", "yxa"),
        ("r c ang", "yxa"),
        ("x y sin_angle cos_angle", "xysc"),
        ("x y S2 S1", "xysc"),
        ("x y angle Im_psi Re_psi", "xyasc"),
        ("x y angle(turns)", "xyt"),
        ("x y angle\num um turns", "xyt"),
    ],
)
def test_titles_are_no_names_and_names_outrank_position(load, head, order):
    a = ONE.angle
    columns = {"x": ONE.x, "y": ONE.y, "a": a, "c": np.cos(a), "s": np.sin(a), "t": a / (2 * np.pi)}
    table = pd.DataFrame({letter: columns[letter] for letter in order})
    assert_right(load(f"{head}\n" + csv(table, sep=" ", header=False)), slice(1))


def test_a_lattice_under_a_title_of_as_many_words_or_beside_its_coordinates(load):
    title = "# spin angles of the XY model in radians, as my program saved them today\n"
    y, x = 0.5 * np.arange(9), 10 - 0.7 * np.arange(14)
    for text in (
        title + csv(pd.DataFrame(ANGLES[0]), sep=" ", header=False),
        pd.DataFrame(ANGLES[0], index=10 + y).to_csv(header=False),
        csv(pd.DataFrame(ANGLES[0, :, ::-1], columns=x + 10)),
        "14" + pd.DataFrame(ANGLES[0, :, ::-1], index=y, columns=x).to_csv(),
    ):
        assert_right(load(text), slice(1))


def test_a_q_tensor_gives_its_director(load, tmp_path):
    q = {"Qxy": 0.4 * np.sin(ANGLES[0]), "Qxx": 0.4 * np.cos(ANGLES[0])}
    np.savez(tmp_path / "q.npz", **q)
    table = ONE[["x", "y"]].assign(**{name: each.ravel() for name, each in q.items()})
    for spins in (load(csv(table)), xt.load(tmp_path / "q.npz")):
        assert spins.symmetry == "nematic"
        assert_right(xt.Spins(2 * spins.angles), slice(1))


def test_numbered_sites_and_a_class_beside_flat_rows(load):
    numbered = ONE[["angle"]].assign(site=range(126)).sample(frac=1, random_state=0)
    assert_right(load(csv(numbered), shape=(9, 14)), slice(1))
    assert_right(load(csv(ROWS.assign(phase=[0, 0, 1, 1, 1], m2=0.3)), shape=(9, 14)))


def test_gnuplot_blocks(load):
    blocks = (csv(rows, header=False, sep=" ") for _, rows in ONE.groupby("x"))
    assert_right(load("\n".join(blocks)), slice(1))


def test_components_in_any_order_or_spherical_angles(load):
    (y, x), (mx, my, mz) = np.indices((10, 15)).reshape(2, -1), skyrmion().reshape(-1, 3).T
    theta, phi = np.arccos(mz), np.arctan2(my, mx)
    for columns in (
        {"Sz": mz, "Sx": mx, "density": 1 + x, "Sy": my},
        {"m_y": my, "m_x": mx, "m_z": mz},
        {"φ": phi, "θ": theta},
        {"theta_deg": np.degrees(theta), "phi_deg": np.degrees(phi)},
    ):
        spins = load(csv(pd.DataFrame({"y": y, "x": x, **columns})))
        np.testing.assert_allclose(spins.values[0], skyrmion(), atol=1e-7)
        assert ("left out: 'density'" in " ".join(spins.reading)) == ("density" in columns)


def test_labels_are_columns_too(load):
    spins = load(csv(SITES.drop(columns="T").assign(beta=0.5, log_q=-FRAME, chain=FRAME // 3)))
    assert spins.temperature.tolist() == [2] * 5 and spins.log_q.tolist() == [0, -1, -2, -3, -4]
    assert spins.chain.tolist() == [0, 0, 0, 1, 1]


def test_missing_sites_are_named_and_never_closed_up(load):
    with refusal("lacks 14 of its 126 sites", "x=0, y=7", 'valid="finite"'):
        load(csv(ONE[ONE.y != 7]))
    spins = load(csv(ONE[ONE.y != 7], header=False), valid="finite")
    assert spins.lattice == (9, 14) and not spins.valid[7].any()
    assert np.array_equal(spins.angles[0, 8], ANGLES[0, 8])


@pytest.mark.parametrize(
    ("table", "options", "phrase"),
    [
        (SITES[:-100], {"valid": "finite"}, "cut short"),
        (pd.concat([ONE, ONE[5:6]]), {}, "site twice"),
        (ONE.rename(columns={"angle": "mz"}), {}, "only mz"),
        (ONE.rename(columns={"angle": "E"}), {}, "not evident"),
        (ONE.assign(x=ONE.x + ONE.y % 2 / 2), {"valid": "finite"}, "no square lattice"),
        (ONE.assign(x=ONE.x**1.5), {}, "uneven steps"),
        (ONE.assign(phase=1.0), {}, "not evident"),
        (ONE.rename(columns={"angle": "energy"}), {}, "not evident"),
        (ONE.assign(t=0.5), {"columns": "angle=theta"}, "no column 'theta'"),
        (ONE, {"columns": "spam=1"}, "no role 'spam'"),
        (ONE, {"columns": "mz=2"}, "as the spin"),
        (ONE, {"columns": "angle"}, "a name or a position"),
        (SITES.drop(columns="T").assign(t=(1 + FRAME) / 2), {}, "time or a temperature"),
        (
            pd.DataFrame({"T": TEMPERATURES, "energy": -TEMPERATURES, "chi": 0.3}),
            {},
            "a table of T",
        ),
    ],
    ids=range(14),
)
def test_what_is_no_lattice_or_not_evident_is_refused(load, table, options, phrase):
    with refusal(phrase):
        load(csv(table), **options)


@pytest.mark.parametrize("shape", [(8, 4), (40, 5), (200, 20)])
def test_results_without_a_header_are_no_lattice(load, shape):
    rng = np.random.default_rng(0)
    results = rng.uniform(-2, 3, shape[1]) + rng.normal(0, 0.1, shape)
    with refusal("not plausibly a lattice"):
        load(csv(pd.DataFrame(results), header=False))


@pytest.mark.parametrize("width", [1, 4, 5, 7, 14, 126])
def test_shape_reads_any_flat_run(load, width):
    run = ANGLES.ravel().tolist()
    text = "\n".join(" ".join(map(repr, run[i : i + width])) for i in range(0, len(run), width))
    options = {"layout": "nyx"} if width == 5 else {}  # 126 lines could be a sample to a column
    assert_right(load(text, shape=(9, 14), **options))
    with refusal("a.csv"):
        load(text.rpartition(" " if width > 1 else "\n")[0], shape=(9, 14), **options)
