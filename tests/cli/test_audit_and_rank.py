import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import xytopo as xt
import xytopo_gan as xg
from xytopo.cli import main


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    for seed, (name, drawn_at) in enumerate(
        {"real": 0.8, "good": 0.8, "warm": 0.9, "hot": 1.2}.items()
    ):
        spins = xg.simulate(8, drawn_at, 200, seed=seed, workers=1)
        spins.replace(temperature=0.8, log_q=0.0).save(folder / f"{name}.npz")
    return folder


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_audit_checks_reports_and_writes_json(files, tmp_path):
    assert run("audit", files / "good.npz", "--check", "--no-report").exit_code == 0
    page, results = tmp_path / "audit.html", tmp_path / "audit.json"
    done = run("audit", files / "warm.npz", "--check", "-o", page, "--json", results)
    assert done.exit_code == 1
    assert "Hamiltonian: xy" in done.output and "heavy" in done.output
    assert json.loads(results.read_text())["diagnoses"][0]["fault"] == "temperature"
    assert "too hot" in page.read_text()
    weaker = "xy:jx=0.889,jy=0.889"
    assert (
        run("audit", files / "warm.npz", "--hamiltonian", weaker, "--check", "-o", page).exit_code
        == 0
    )
    assert run("audit", files / "warm.npz", "--hamiltonian", "xy:j=1", "--no-report").exit_code == 2


def test_rank_orders_by_distance_and_keeps_names_as_text(files, tmp_path):
    paths = [files / f"{name}.npz" for name in ("real", "hot", "good", "warm")]
    labels = ["--label", "=1+1", "--label", "a_b $", "--label", "warm"]
    done = run("rank", *paths, *labels, "--table", tmp_path / "r.csv", "-o", tmp_path / "r.pdf")
    assert done.exit_code == 0, done.output
    table = pd.read_csv(tmp_path / "r.csv", index_col="name")
    assert list(table.index) == ["a_b $", "warm", "'=1+1"]
    assert list(table["verdict"]) == ["consistent", "different", "different"]
    assert abs(table["distance"].iloc[0]) < 2 * table["error"].iloc[0]
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")
    assert run("rank", *paths, *labels, "--table", tmp_path / "r.tex").exit_code == 0
    assert r"a\_b \$ & 200 & $" in (tmp_path / "r.tex").read_text()
    for wrong in (["--table", tmp_path / "r.csv"], ["--label", "one"], ["-o", tmp_path / "r.doc"]):
        assert run("rank", *paths, *wrong).exit_code == 2


def test_rank_gives_the_distance_of_compare_and_its_plot_takes_labels_and_colours(files):
    real, warm = (xt.load(files / f"{name}.npz") for name in ("real", "warm"))
    table = xt.rank(real, {100: warm})
    assert table.loc[100, "distance"] == pytest.approx(xt.compare(real, warm).distance.value)
    ax = xt.plot.ranking(table, labels={100: "step 100"}, colors=["red"], ax=Figure().subplots())
    assert ax.get_yticklabels()[0].get_text() == "step 100"
    assert ax.lines[0].get_color() == "red"
    np.testing.assert_allclose(ax.lines[0].get_xdata().astype(float), table["distance"])
