"""What every command does when something around it goes wrong."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import numpy as np
import pytest
from click.testing import CliRunner

import xytopo as xt
from xytopo.cli import main
from xytopo.console import Commands
from xytopo_gan.cli import main as gan

OLD_REPORT = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; \
style-src 'unsafe-inline'">
<title>xytopo: different</title>"""
OLD_RESULTS = '{\n "format_version": 1,\n "xytopo": "0.1.0",\n "verdict": "different"\n}'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    real, same = 0.3 * np.random.default_rng(1).normal(size=(2, 40, 4, 4))
    np.save("real.npy", real)
    np.save("same.npy", same)


def xytopo(line, group=main):
    return CliRunner().invoke(group, line.split(" "), catch_exceptions=False)


@pytest.mark.parametrize(
    ("option", "content"),
    [
        ("--json params.json", '{"format_version": 1, "beta": 1.1}'),
        ("--json params.json", '{"name": "mine", "xytopo": "0.1.0"}'),
        ("--json report.html", OLD_REPORT),
        ("-o index.html", "<!doctype html><title>xytopo: my notes</title>"),
    ],
)
def test_a_file_that_is_no_earlier_output_needs_force(option, content):
    path = Path(option.split()[1])
    path.write_text(content)
    result = xytopo(f"compare real.npy same.npy {option}")
    assert (result.exit_code, path.read_text()) == (2, content)
    assert "--force" in result.stderr


def test_earlier_outputs_are_replaced_unless_they_are_protected():
    Path("report").write_text(OLD_REPORT)
    Path("results").write_text(OLD_RESULTS)
    line = "analyze real.npy --thresholds 4 -o report --json results"
    assert xytopo(line).exit_code == 0
    assert "real.npy" in Path("report").read_text() and "real.npy" in Path("results").read_text()
    assert "absent.npy" in xytopo(line.replace("real", "absent")).stderr  # the outputs have passed
    Path("results").chmod(0o444)
    assert "--force" in xytopo(line).stderr


@pytest.mark.parametrize(
    ("group", "line"),
    [
        (main, "compare real.npy same.npy -o"),
        (main, "analyze real.npy --json"),
        (gan, "simulate --free -T 1 -o"),
        (gan, "dataset -o"),
    ],
)
def test_an_output_that_cannot_be_written_is_found_before_the_work(group, line, monkeypatch):
    monkeypatch.setattr(xt.Spins, "__init__", lambda *_, **__: pytest.fail("the work has begun"))
    result = xytopo(f"{line} real.npy/below.npz", group)
    assert result.exit_code == 2
    assert "cannot write real.npy/below.npz" in result.stderr


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (ZeroDivisionError, 4, "Traceback"),
        (EOFError, 4, "Traceback"),
        (BrokenPipeError(32, "Broken pipe"), 4, "Traceback"),
        (MemoryError, 4, "out of memory"),
        (KeyboardInterrupt, 130, "Stopped"),
    ],
)
def test_a_crash_is_no_verdict(error, status, words, monkeypatch):
    def crash(*_, **__):
        raise error

    monkeypatch.setattr(xt, "compare", crash)
    result = xytopo("compare real.npy same.npy --check")
    assert result.exit_code == status
    assert words in result.stderr


@pytest.mark.parametrize(("output", "status"), [("", 0), (">&- 2>&-", 0), (">/dev/full", 4)])
def test_files_are_written_if_nobody_takes_the_summary(output, status, pytestconfig, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    reader, writer = os.pipe()
    os.close(reader)
    line = f"compare real.npy same.npy --check --no-report --json results.json {output}"
    command = ["sh", "-c", f'exec "$0" -m xytopo {line}', sys.executable]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == status, done.stderr
    assert ("standard output" in done.stderr) == bool(status)
    assert json.loads(Path("results.json").read_text())["verdict"] == "consistent"


@pytest.mark.parametrize(
    ("group", "line"),
    [
        (main, "convert real.npy -o {}.npz"),
        (main, "convert {}.npy"),
        (main, "compare real.npy same.npy {}"),
        (main, "analyze real.npy --no-report --json {}"),
        (gan, "simulate --free -T 1 --size 4 -n 2 -o {}.npz"),
    ],
)
def test_control_characters_in_names_are_spelt_out(group, line):
    output = xytopo(line.format("a\x1b[2J\x07\r\u202eb"), group).output
    assert r"a\x1b[2J\x07\r\u202eb" in output


def test_a_new_command_needs_no_care_of_its_own():
    group = Commands(commands=[click.Command("new", callback=lambda: print("a\x1b]0;b\x07\nc"))])
    assert xytopo("new", group).output == "a\\x1b]0;b\\x07\nc\n"


def test_a_name_cannot_add_a_line_to_an_error():
    assert len(xytopo("convert a\nb.npy").stderr.splitlines()) == 1


def test_a_shell_can_complete_the_commands():
    words = {"_MAIN_COMPLETE": "bash_complete", "COMP_WORDS": "main ana", "COMP_CWORD": "1"}
    assert "analyze" in CliRunner().invoke(main, env=words, catch_exceptions=False).output


def test_a_ulimit_that_would_break_the_libraries_is_no_verdict(pytestconfig):
    line = 'ulimit -v 100000; exec "$0" -m xytopo compare real.npy same.npy --check'
    command, root = ["sh", "-c", line, sys.executable], pytestconfig.rootpath
    done = subprocess.run(command, capture_output=True, text=True, cwd=root, timeout=60)
    assert done.returncode == 2
    assert "ulimit" in done.stderr


@pytest.mark.parametrize("line", ["simulate --free -T 1", "dataset"])
def test_samples_that_the_disk_cannot_take_are_not_made(line, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10**6))
    result = xytopo(f"{line} -n 2000 -o out.npz", gan)
    assert result.exit_code == 2
    assert "of the disk" in result.stderr


@pytest.mark.parametrize(
    "outputs", ["-o out --json out/r.json", "-o out/r.html --json out", "-o reports/", "--json -"]
)
def test_outputs_that_are_not_meant_as_given_are_refused(outputs):
    assert xytopo(f"analyze real.npy {outputs}").exit_code == 2
    assert sorted(path.name for path in Path().iterdir()) == ["real.npy", "same.npy"]


def test_a_disk_that_fills_up_during_the_work_is_a_failure(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", full)
    result = xytopo("analyze real.npy --no-report --json results.json")
    assert result.exit_code == 4
    assert "cannot write results.json: No space" in result.stderr
