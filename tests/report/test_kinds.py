"""Reports on single frames, and on spins that are not plain angles on a torus."""

import numpy as np
import pytest

import xytopo as xt
from tests.report.pages import QUICK, noise, report

pytestmark = pytest.mark.filterwarnings("error")

Y, X = np.mgrid[:14, :16]
AROUND, RADIUS = np.arctan2(Y - 6.5, X - 8.5), np.hypot(Y - 6.5, X - 8.5)


def test_a_masked_nematic_frame_shows_the_loop_around_its_half_defect(tmp_path):
    frame = xt.as_spins(AROUND / 2, symmetry="nematic", periodic=False, valid=RADIUS < 6.6)
    page = report(xt.analyze(frame, **QUICK), tmp_path)
    assert "1 defect: 1 of +½" in page.text
    assert "8.5, 6.5" in page.text.split("Lifetime x, y 1 ")[1][:30]
    assert "1" in page.labels("The field with its longest-lived loops")
    assert "axis of a director" in page.text
    assert "Masked sites are blank" in page.text
    assert "--temperature" in page.text
    assert {"Diagram", "Barcode", "Image", "The complex at one threshold"} <= set(page.pictures)


def test_a_skyrmion_shows_its_number_and_its_height(tmp_path):
    tilt = np.pi * np.clip(1 - RADIUS / 6, 0, 1)
    vectors = np.stack([np.sin(tilt) * np.cos(AROUND), np.sin(tilt) * np.sin(AROUND), np.cos(tilt)])
    page = report(xt.analyze(xt.as_spins(vectors, layout="cyx"), **QUICK), tmp_path)
    assert "skyrmion number −1.00" in page.text
    assert page.labels("The key to the colours") == ["z = +1", "z = −1"]


def test_a_constant_open_frame_has_no_loops(tmp_path):
    page = report(xt.analyze(xt.as_spins(np.ones((4, 5)), periodic=False), **QUICK), tmp_path)
    assert "no defects" in page.text
    assert "No loop is born" in page.text


def test_ising_spins_without_a_temperature(tmp_path):
    real, fake = np.random.default_rng(0).choice([-1, 1], (2, 60, 4, 4))
    page = report(xt.compare(real, fake, **QUICK), tmp_path)
    assert "Binder cumulant" in page.text
    assert "Specific heat" not in page.text
    assert "--temperature" in page.text


def test_a_scan_over_temperatures_is_drawn_against_them(tmp_path):
    spins = noise(0.3, 0, temperature=np.repeat([0.2, 0.4, 0.6, 0.8], 10), periodic=(True, False))
    page = report(xt.analyze(spins, **QUICK), tmp_path, conditions=["T = 0.6"])
    assert "Temperature (J/kB)" in page.labels("Specific heat")
    assert "1 of the 4 are drawn" in page.text
    assert len(page.pictures["Sample"]) == 3
