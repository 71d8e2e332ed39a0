"""Each kind of fault is found, named and placed. The lattice is not square, to tell y from x."""

import json

import numpy as np
import pytest

import xytopo as xt
import xytopo_gan as xg
from tests.fields import check, labelled, waves

SHAPE = 8, 12
Y, X = np.indices(SHAPE)
REAL, FAKE = waves(400, 1, shape=SHAPE), waves(400, 2, shape=SHAPE)


def compare(real, fake, **options):
    return xt.compare(real, fake, thresholds=16, diameter_samples=0, **options)


def first(fake, real=REAL, verdict="different", **options):
    result = compare(real, fake, **options)
    assert result.verdict == verdict
    assert result.diagnoses[0].text[:40] in " ".join(result.summary().split())
    return result.diagnoses[0]


def noise(width, seed=0, shape=FAKE.shape):
    return np.random.default_rng(seed).normal(0, 1, shape) * width


def filtered(angles, gain):
    """With each Fourier mode multiplied by a function of its wave numbers along y and x."""
    ky, kx = np.fft.fftfreq(SHAPE[0])[:, None], np.fft.fftfreq(SHAPE[1])
    return np.fft.ifft2(np.fft.fft2(angles) * np.where((ky == 0) & (kx == 0), 1, gain(ky, kx))).real


def aligned(angles):
    return angles - np.angle(np.exp(1j * angles).sum(axis=(1, 2), keepdims=True))


def test_equal_ensembles_get_no_diagnosis():
    result = compare(REAL, FAKE)
    assert (result.verdict, result.diagnoses) == ("consistent", ())
    assert abs(result.distance.value) < 2 * result.distance.error < 0.01


@pytest.mark.parametrize(
    ("change", "fault", "sites"),
    [
        (0.4 * ((Y == 5) & (X == 9)), "local", (Y == 5) & (X == 9)),
        (noise(0.5) * (X == 4), "local", X == 4),
        (noise(0.4, shape=(400, 1, 1)) * (Y / 7 - 0.5) * 2, "seam", Y == 7),
        (0.03 * (-1.0) ** (Y + X), "periodic_pattern", None),
        (0.1 * (X % 3 == 1), "periodic_pattern", None),
        (noise(0.1, shape=(400, 1, 1)) * np.cos(np.pi * X / 2), "periodic_pattern", None),
    ],
    ids=["site", "column", "seam", "checkerboard", "period 3", "wave of either sign"],
)
def test_a_fault_on_the_lattice_is_placed(change, fault, sites):
    found = first(FAKE + change)
    assert found.fault == fault
    assert found.place.text in found.text
    assert sites is None or (found.place.sites == sites).all()


def test_a_fault_on_the_lattice_counts_in_the_distance_and_copies_rank_last():
    fakes = {"copy": REAL, "checkerboard": FAKE + 0.05 * (-1.0) ** (Y + X), "exact": FAKE}
    table = xt.rank(REAL, fakes, thresholds=16)
    assert table.index.tolist() == ["exact", "checkerboard", "copy"]
    assert table.loc["checkerboard", "distance"] > 4 * table["error"].max()


def test_a_bias_of_the_components_is_a_pattern_though_the_global_angle_is_even():
    vectors = xt.Spins(FAKE).vectors + 0.05 * (-1.0) ** (Y + X)[..., None] * [1, 0]
    assert "checkerboard" in first(vectors).text


@pytest.mark.parametrize(
    ("gain", "fault", "words"),
    [
        (lambda ky, kx: 1 + 0.3 * (abs(ky) - abs(kx)), "anisotropy", "along x, compared with y"),
        (lambda ky, kx: 1 + 1.5 * ky * kx, "anisotropy", "along the falling diagonal, compared"),
        (lambda ky, kx: np.where(np.hypot(ky, kx) < 0.13, 0.8, 1), "long_waves", "too weak"),
    ],
)
def test_a_wrong_spectrum_is_named(gain, fault, words):
    found = first(filtered(FAKE, gain))
    assert found.fault == fault
    assert words in found.text


def test_the_temperature_that_fits_is_given():
    found = first(
        waves(400, 2, 0.23, shape=SHAPE), waves(400, 1, 0.2, shape=SHAPE), temperature=0.2
    )
    assert found.fault == "temperature"
    assert float(found.text.split("T = ")[1].split(",")[0]) == pytest.approx(0.23, abs=0.008)


def test_spirals_of_opposite_handedness_and_missing_windings():
    spiral = 2 * np.pi * X / SHAPE[1]
    assert first(FAKE - spiral, REAL + spiral).fault == "current"
    turns = np.random.default_rng(0).choice([-1, 0, 1], (400, 1, 1), p=[0.05, 0.9, 0.05])
    assert first(FAKE, REAL + turns * spiral).fault == "sectors"


@pytest.mark.parametrize(
    ("samples", "width", "verdict"),
    [
        ([17, 230], 9, "inconclusive"),
        (range(100, 120), 9, "different"),
        (range(360, 400), 0.35, "different"),
    ],
    ids=["scattered", "a bad batch", "a run that is a little off"],
)
def test_outliers_are_listed_and_never_thinned_away(samples, width, verdict):
    fake = FAKE.copy()
    fake[samples] += noise(width)[samples]
    result = compare(REAL, fake)
    found = result.diagnoses[0]
    assert (result.verdict, found.fault, found.side) == (verdict, "outliers", "generated")
    assert len(set(found.samples) ^ set(samples)) <= len(samples) // 10
    assert (found.example.angles == fake[found.samples[0]]).all()
    assert result.conditions[0].fake.n_independent == 400
    assert compare(fake, REAL).diagnoses[0].side == "real"


def test_samples_that_are_wrong_in_a_part_are_outliers():
    fake = FAKE.copy()
    fake[30] += 0.4 * (-1.0) ** (Y + X)
    fake[200, :2] = fake[200, 2, 0]
    assert first(fake, verdict="inconclusive").samples == (30, 200)


def test_a_bad_batch_in_a_chain_is_a_difference():
    chain = waves(1000, 2, rho=0.8, shape=SHAPE)
    chain[500:516] = noise(9)[:16]
    assert first(chain, waves(1000, 1, shape=SHAPE)).samples == tuple(range(500, 516))


def test_a_slow_magnetization_in_a_short_chain_is_no_bad_run():
    def longest(ky, kx):
        return np.hypot(ky, kx) < 0.1

    for seed in range(3, 23):
        slow, fast = waves(200, seed, rho=0.85, shape=SHAPE), waves(200, seed + 99, shape=SHAPE)
        chain = filtered(slow, longest) + filtered(fast, lambda ky, kx: ~longest(ky, kx))
        assert check(xt.analyze(chain, thresholds=2, diameter_samples=0), "outliers", "").passed


def test_a_short_burn_in_is_no_outlier():
    chain = waves(1500, 2, rho=0.7, shape=SHAPE)
    chain[:8] += noise(1.5 * 0.7 ** np.arange(8)[:, None, None], shape=(8, *SHAPE))
    result = compare(REAL, chain)
    assert result.verdict == "consistent"
    assert "burn-in" in result.notes[0]


def disguised(angles, width):
    moved = np.roll(-angles[:, ::-1], (3, 5), axis=(1, 2)) + 1.234
    return moved + noise(width, shape=angles.shape)


@pytest.mark.parametrize("width", [0, 0.02])
def test_copies_are_no_evidence(width):
    fake = FAKE.copy()
    fake[::50] = disguised(REAL[:8], width)
    found = first(fake, verdict="inconclusive")
    assert (found.fault, found.samples) == ("copies", tuple(range(0, 400, 50)))
    other = waves(400, 3, shape=SHAPE)
    assert compare(other, fake).verdict == "consistent"
    assert first(fake, other, "inconclusive", train=REAL).samples == found.samples


@pytest.mark.parametrize("order", [np.arange(400) % 80, np.arange(400) // 5], ids=["cycle", "row"])
def test_noisy_repeats_are_a_collapse(order):
    assert first(FAKE[order] + noise(0.01)).fault == "repeats"


def test_a_chain_of_very_short_steps_has_not_collapsed():
    result = compare(REAL, waves(2000, 2, rho=0.9995, shape=SHAPE))
    assert check(result, "repeats").passed
    assert "repeats" not in [each.fault for each in result.diagnoses]


def test_errors_of_opposite_sign_do_not_cancel():
    scan = np.linspace(0.1, 0.9, 60)
    swapped = labelled(scan, 2, factor=(1 - scan) / scan)
    assert first(swapped, labelled(scan, 1)).fault == "condition"


def test_the_global_direction():
    along, across = aligned(REAL), aligned(FAKE) + 1
    assert compare(REAL, across).diagnoses == ()
    assert compare(along, across - 1).verdict == "consistent"
    for fake in (across, FAKE):
        found = first(fake, along, "inconclusive")
        assert (found.fault, "direction=" in found.text) == ("direction", True)
    assert compare(along, across, direction="ignore").verdict == "consistent"
    assert first(across, along, direction="test").fault == "direction"
    assert first(across, along, hamiltonian="xy:field=0.1").fault == "direction"


def test_a_preferred_axis_is_named_and_saturation_is_a_difference():
    quarters = np.pi / 2 * np.random.default_rng(0).integers(4, size=(400, 1, 1))
    assert "4 directions" in first(aligned(FAKE) + quarters, verdict="consistent").text
    assert first(np.tanh(xt.Spins(FAKE).vectors)).fault == "direction"


def test_a_slowly_turning_chain_prefers_no_direction():
    wandering = aligned(REAL) + np.cumsum(noise(0.05, shape=400))[:, None, None]
    result = compare(wandering, FAKE)
    assert (result.verdict, check(result, "global_angle", "real").passed) == ("consistent", True)


def bfloat16(values):
    return ((values.astype(np.float32).view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)


@pytest.mark.parametrize("temperature", [0.01, 0.5])
@pytest.mark.parametrize(
    "stored",
    [
        lambda a: a.round(2),
        lambda a: np.radians(np.degrees(a).round()),
        lambda a: bfloat16(a % (2 * np.pi)),
        lambda a: bfloat16(xt.Spins(a).vectors),
    ],
    ids=["two decimals", "degrees", "bfloat16", "components"],
)
def test_rounding_is_no_difference(stored, temperature):
    real, fake = (waves(600, seed, temperature, shape=SHAPE) for seed in (1, 2))
    result = xt.compare(real, stored(fake), diameter_samples=0)
    assert (result.verdict, result.diagnoses) == ("consistent", ())
    assert all(each.passed for each in result.checks)
    energy = result.conditions[0].real.observables["energy"].value
    assert energy == pytest.approx(xt.observables(real)["energy"][0], rel=1e-12)


def test_a_clock_is_no_rounding():
    step = 2 * np.pi / 64
    assert xt.compare(REAL, step * np.rint(FAKE / step), diameter_samples=0).verdict == "different"


def test_rejected_moves_are_no_shuffled_chain():
    accepted = np.random.default_rng(1).random(len(FAKE)) < 0.88
    held = np.maximum.accumulate(np.arange(len(FAKE)) * accepted)
    result = compare(REAL, FAKE[held] + 0.02 * (-1) ** (X + Y))
    faults = [each.fault for each in result.diagnoses]
    assert faults[0] == "periodic_pattern"
    assert "repeats" not in faults


def test_a_shuffled_chain_is_suspected():
    result = compare(
        REAL, np.random.default_rng(0).permutation(waves(400, 2, rho=0.9, shape=SHAPE))
    )
    assert result.verdict == "different"
    assert (result.diagnoses[0].side, "shuffled" in result.diagnoses[0].text) == ("generated", True)


@pytest.fixture(scope="module")
def pinned():
    defects = xg.vortex_pair(10, (1, 3))
    return [
        xg.simulate(10, 0.3, n=400, defects=defects, seed=s).replace(chain=None) for s in (1, 2)
    ]


def scattered(spins, values):
    """Each sample shifted in its own way, and every other one conjugated."""
    rng = np.random.default_rng(0)
    moves = list(
        zip(rng.integers(10, size=(len(spins), 2)), rng.choice([-1, 1], len(spins)), strict=True)
    )
    angles, defects = (
        np.array(
            [
                sign * np.roll(one, shift, (0, 1))
                for one, (shift, sign) in zip(each, moves, strict=True)
            ]
        )
        for each in (values, spins.defects)
    )
    return spins.replace(values=angles, defects=defects)


def test_patterns_that_lie_differently_are_compared_in_their_frame(pinned):
    real, fake = pinned
    assert compare(real, scattered(fake, fake.angles)).verdict == "consistent"
    y, x = np.argwhere(fake.defects[0])[0]
    bent = fake.angles.copy()
    bent[:, y - 1, x] += 0.25
    for wrong in (fake.replace(values=bent), scattered(fake, bent)):
        assert first(wrong, real).fault == "core"
    moved = scattered(fake, fake.angles)
    striped = moved.replace(values=moved.angles + 0.03 * (-1) ** np.arange(10), defects=None)
    assert first(striped, real).fault == "periodic_pattern"


def test_vortices_in_the_wrong_places():
    def with_pair(offset, seed):
        return xg.simulate(8, 0.9, n=100, defects=xg.vortex_pair(8, offset), seed=seed).angles

    rows = compare(with_pair((0, 1), 1), with_pair((1, 1), 2)).conditions[0].differences
    assert rows["unlike_pairs"].differs
    assert not rows["vortex_density"].differs


def test_weights_count():
    hot = xt.Spins(waves(1500, 2, 0.55, shape=SHAPE))
    bonds = np.stack([np.roll(hot.angles, 1, axis) - hot.angles for axis in (1, 2)])
    log_weights = (1 / 0.55 - 1 / 0.5) * np.sum(bonds**2, axis=(0, 2, 3)) / 2
    assert compare(REAL, hot).verdict == "different"
    assert compare(REAL, hot.replace(log_weights=log_weights)).verdict == "consistent"
    assert compare(REAL, hot.replace(log_weights=-log_weights)).verdict == "different"


def test_diagnoses_reach_the_json_and_the_report(tmp_path):
    fake = FAKE + 0.4 * ((Y == 5) & (X == 9))
    fake[7] = noise(9)[7]
    result = compare(REAL, fake)
    outliers, local = json.loads(result.to_json())["diagnoses"]
    assert (outliers["samples"], local["place"]["sites"]) == ([7], [[5, 9]])
    result.to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (
        page.index("A sample at fault")
        < page.index("A map of the lattice")
        < page.index("All measures")
    )
