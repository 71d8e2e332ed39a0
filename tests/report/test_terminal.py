import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import xytopo as xt
from tests.report.pages import QUICK, noise
from xytopo.report.wording import number, with_error


def test_a_comparison_is_a_few_short_lines():
    result = xt.compare(noise(0.3, 0), noise(0.5, 1), **QUICK)
    lines = result.summary().splitlines()
    assert lines[4].startswith("Verdict: different (p = ")
    assert f"  - {result.findings[0].title}: " in result.summary()
    assert f"  and {len(result.findings) - 5} more measures" in lines
    assert len(lines) < 30
    assert max(map(len, lines)) <= 100


def test_unmatched_conditions_and_failed_checks_are_named():
    real = noise(0.3, 0, n=80, temperature=np.repeat([0.2, 0.4], 40))
    text = xt.compare(real, real[:40], **QUICK).summary()
    assert "Only real: T = 0.4 (40 samples)" in text
    assert "Copies: 40 of the 40 generated samples are real ones" in text
    assert text.count("are real ones") == 1


def test_a_name_cannot_steer_the_terminal():
    frame = replace(xt.as_spins(np.zeros((4, 4))), source="a\x1b[2J\nb é.npz")
    first, hamiltonian, _, energy, *_ = xt.analyze(frame, **QUICK).summary().splitlines()
    assert first.startswith(r"a\x1b[2J\nb é.npz (1 sample")
    assert hamiltonian == "Hamiltonian: xy"
    assert energy.split() == ["Energy", "−2"]


def test_the_summary_does_not_load_matplotlib():
    script = "import sys, xytopo.report.terminal; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (157.764, 0.712, "157.76 ± 0.71"),
        (12345.6, 234, "12350 ± 230"),
        (-0.00001, 0.02, "0.000 ± 0.020"),
        (3.21e-9, 4.56e-10, "3.21e−09 ± 4.6e−10"),
        (-2, 1e-16, "−2"),
        (np.nan, np.nan, "–"),
    ],
)
def test_values_are_rounded_to_their_error(value, error, text):
    assert with_error(value, error) == text


def test_a_zero_has_no_sign():
    assert [number(value, "+.2f") for value in (-0.001, 0.001, 0.5)] == ["0.00", "0.00", "+0.50"]
