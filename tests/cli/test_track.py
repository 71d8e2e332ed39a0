import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import xytopo as xt
from tests.tracking import fields
from xytopo.cli import main

FILM = np.stack(
    [fields.defects((16, 20), (7.4, 9.6 - d, 0.5), (7.4, 9.6 + d, -0.5)) for d in (4, 3, 2, 1, 0)]
)


@pytest.fixture
def track(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("film.npy", np.degrees(FILM))
    reading = "track film.npy --units degrees --symmetry nematic --open"
    return lambda line: CliRunner().invoke(main, f"{reading} {line}".split())


def test_the_command_writes_the_librarys_tables_and_a_report(track, tmp_path):
    result = track("--csv tracks.csv --events events.csv --min-separation 3")
    assert result.exit_code == 0 and "annihilation 1" in result.stdout
    expected = xt.track(FILM, symmetry="nematic", periodic=False, min_separation=3)
    assert expected.events.frame.tolist() == [3]
    pd.testing.assert_frame_equal(pd.read_csv("tracks.csv"), expected.table, atol=1e-4)
    pd.testing.assert_frame_equal(pd.read_csv("events.csv"), expected.events, atol=1e-4)
    assert "2 tracks in 5 frames" in (tmp_path / "xytopo-tracks.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("line", ["--csv old.csv", "--csv film.npy --force", "--min-separation -1"])
def test_files_are_kept_and_bad_options_refused(track, tmp_path, line):
    (tmp_path / "old.csv").write_text("data")
    result = track(line)
    assert result.exit_code == 2 and result.stderr.count("\n") == 1
    assert (tmp_path / "old.csv").read_text() == "data"
