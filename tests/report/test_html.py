import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import matplotlib
import numpy as np
import pytest

import xytopo as xt
from tests.report.pages import QUICK, Page, noise, report
from xytopo.report.frame import turned

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def different():
    return xt.compare(noise(0.3, 0), noise(0.5, 1), temperature=0.5, **QUICK)


@pytest.fixture(scope="module")
def page(different, tmp_path_factory):
    return report(different, tmp_path_factory.mktemp("page"))


def test_the_verdict_and_the_clearest_difference_come_first(different, page):
    start = page.text[: page.text.index("All measures")]
    assert "The ensembles are different" in start
    assert different.explanation in start
    assert different.findings[0].text in start


def test_every_measure_stands_with_its_score_and_that_of_exact_samples(different, page):
    for row in different.conditions[0].differences.values():
        assert row.title in page.text
        if np.isfinite(row.score):
            assert f"{row.score:.3f} {row.exact_score:.3f}" in page.text
    assert not re.search(r"\b(nan|inf)\b", page.text)


def test_the_figures_have_axes_with_units(different, page):
    assert len(page.pictures["Real"]) == len(page.pictures["Generated"]) == 3
    assert {"Birth (rad)", "Lifetime (rad)"} <= set(page.labels("Generated − real"))
    assert "Energy (J per site)" in page.labels("Energy")
    assert "Distance (sites)" in page.labels("Correlation function")
    assert {"Threshold Θ (rad)", "Perimeter (edges)"} <= set(page.labels("Perimeter"))


def test_the_page_is_self_contained_and_every_section_says_how_to_read_it(page):
    assert all(source.startswith("data:") for source in page.values("src"))
    assert {link[1:] for link in page.values("href")} <= set(page.values("id"))
    outline = "".join(
        "S" if tag == "section" else "h" * (attributes.get("class") == "how")
        for tag, attributes in page.tags
    )
    assert re.fullmatch("(Sh+){7}", outline)
    assert f"xytopo {xt.__version__}" in page.text


def test_neither_threads_nor_the_callers_settings_change_the_file(different, tmp_path):
    paths = [tmp_path / f"{number}.html" for number in range(2)]
    own = {"text.usetex": True, "font.size": 30.0, "axes.facecolor": "black"}
    with matplotlib.rc_context(own), ThreadPoolExecutor(2) as pool:
        list(pool.map(different.to_html, paths))
        assert {key: matplotlib.rcParams[key] for key in own} == own
    different.to_html(tmp_path / "plain.html")
    assert {path.read_bytes() for path in paths} == {(tmp_path / "plain.html").read_bytes()}


def test_users_text_stays_text(tmp_path):
    file, feature = "<b>a&b<\udcff>.npz", '<i>$\\x{$"温度\x1b'
    real = replace(noise(0.3, 0), source=file, provenance={"<script>": "{{ 7 * 7 }}</dd>"})
    features = {feature: lambda spins: spins.angles.std(axis=(1, 2))}
    result = xt.compare(real, noise(0.5, 1), features=features, **QUICK)
    page, shown = report(result, tmp_path), '<i>$\\x{$"温度\\x1b'
    assert "<script>{{ 7 * 7 }}</dd>" in page.text
    assert shown in page.labels(shown)
    for view in (page, Page(result._repr_html_())):
        assert "<b>a&b<\\udcff>.npz" in view.text


def test_a_file_named_like_markup_is_shown_as_text(tmp_path):
    path = tmp_path / "<b>a&b</b>.npz"  # a folder, and a file in it
    noise(0.3, 0, n=2).save(path)
    page = report(xt.analyze(xt.load(path), **QUICK), tmp_path, conditions=[])
    assert page.text.count("<b>a&b</b>.npz") >= 3


def test_a_constant_ensemble_against_itself(tmp_path):
    constant = np.ones((30, 4, 4))
    page = report(xt.compare(constant, constant, **QUICK), tmp_path)
    assert "At a glance" in page.text
    assert not re.search(r"\b(nan|inf)\b", page.text + " ".join(page.values("style")))


def test_without_a_common_condition_both_are_listed(tmp_path):
    real, fake = noise(0.3, 0, temperature=0.2), noise(0.3, 1, temperature=0.4)
    page = report(xt.compare(real, fake, **QUICK), tmp_path)
    assert "inconclusive" in page.text
    assert "T = 0.2 real 40 T = 0.4 generated 40" in page.text
    assert not page.pictures


def test_a_failed_check_stands_under_the_verdict(tmp_path):
    real = noise(0.3, 0)
    page = report(xt.compare(real, real[::-1], **QUICK), tmp_path, conditions=[])
    assert "Copies 40 of the 40 generated samples are real" in page.text.split("At a glance")[0]


def test_the_two_samples_under_the_verdict_ignore_a_global_rotation():
    for symmetry in ("polar", "nematic"):
        frame = noise(0.2, 0, n=1, symmetry=symmetry)
        other = replace(frame, values=frame.values + 1)
        np.testing.assert_allclose(turned(frame).values, turned(other).values)


def test_the_notebook_view_is_short_and_leaves_the_notebook_alone(different):
    view = Page(different._repr_html_())
    assert different.explanation in view.text
    assert 1 <= len(view.pictures) <= 3
    assert not {"style", "script", "html"} & {tag for tag, _ in view.tags}
    table = Page(xt.analyze(np.zeros((4, 4)), **QUICK)._repr_html_())
    assert "Energy (J per site) −2" in table.text
