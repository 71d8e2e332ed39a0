import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from xytopo.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise = np.random.default_rng(1).normal(size=(3, 100, 8, 8))
    np.savez("real.npz", spins=0.3 * noise[0])
    np.savez("same.npz", spins=0.3 * noise[1])
    np.savez("hotter.npz", spins=0.4 * noise[2])
    np.savez("few.npz", spins=0.3 * noise[1, :3])
    np.savez("small.npz", spins=noise[0, :, :6, :6])
    np.savez("holes.npz", spins=np.where(noise[0] > 3, np.nan, noise[0]))


def xytopo(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_the_main_job_writes_a_summary_a_report_and_json(tmp_path):
    result = xytopo("compare real.npz hotter.npz --temperature 0.2 --json result.json")
    assert result.exit_code == 0
    assert "different" in result.stdout.lower()
    assert "Report: xytopo-report.html" in result.stdout
    assert "hotter.npz" in (tmp_path / "xytopo-report.html").read_text(encoding="utf-8")
    stored = json.loads((tmp_path / "result.json").read_bytes(), parse_constant=pytest.fail)
    assert (stored["format_version"], stored["verdict"]) == (1, "different")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [("same.npz", 0), ("hotter.npz", 1), ("few.npz", 3), ("hotter.npz --tolerance 50", 0)],
)
def test_check_turns_the_verdict_into_the_exit_status(arguments, status, tmp_path):
    assert xytopo(f"compare real.npz {arguments} --check --no-report").exit_code == status
    assert not list(tmp_path.glob("*.html"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compare real.npz absent.npz", "absent.npz"),
        ("compare real.npz same.npz --key angles", "angles"),
        ("compare real.npz holes.npz", "NaN"),
        ("compare real.npz small.npz", "6×6"),
        ("compare real.npz same.npz --alpha 2", "alpha"),
        ("compare real.npz same.npz -o real.npz --force", "is an input"),
        ("compare real.npz same.npz --json hotter.npz", "--force"),
        ("compare real.npz same.npz -o out --json out", "both"),
        ("analyze real.npz --thresholds 0", "thresholds"),
        ("analyze real.npz -o real.npz", "is an input"),
    ],
)
def test_bad_input_gives_one_line_and_changes_no_file(line, cause, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = xytopo(line)
    assert result.exit_code == 2
    (message,) = result.stderr.splitlines()
    assert cause in message
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_analyze_reports_on_one_frame(tmp_path):
    np.savetxt("frame.csv", np.load("real.npz")["spins"][0], delimiter=",")
    assert xytopo("analyze frame.csv --open -o frame.html").exit_code == 0
    assert "frame.csv" in (tmp_path / "frame.html").read_text(encoding="utf-8")


def test_two_halves_of_other_people_s_runs_agree(shared_data):
    runs = [str(shared_data / "xy-cluster-runs" / f"runs-{n}.npz") for n in ("01-08", "09-15")]
    result = CliRunner().invoke(main, ["compare", *runs, "--check", "--no-report"])
    assert result.exit_code == 0


@pytest.mark.parametrize("package", ["xytopo", "xytopo_gan"])
def test_help_imports_no_numerical_library(package, pytestconfig):
    command = [sys.executable, "-X", "importtime", "-m", package, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Commands:" in done.stdout
    assert "click" in imported
    assert not imported & {"numpy", "numba", "scipy", "pandas", "matplotlib", "torch"}


def test_the_summary_survives_a_terminal_without_greek_letters(pytestconfig, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    command = [sys.executable, "-m", "xytopo", "compare", "real.npz", "hotter.npz", "--no-report"]
    assert b"different" in subprocess.run(command, capture_output=True, check=True).stdout
