"""The faults that generators are known to have, and further ones that no measure was made for."""

from functools import partial

import numpy as np

from benchmarks.calibration import alterations as alter
from benchmarks.calibration import recipes as make
from benchmarks.calibration.ensembles import Ensemble, changed, exact, pinned, scan
from benchmarks.calibration.trials import ANY, NOT_CONSISTENT, Case

XY, FIELD, OPEN, STRIP = exact(), exact("field"), exact("open"), exact("strip")
Y, X = np.indices((16, 16))
SPIRAL, VORTEX = 2 * np.pi * X / 16, np.arctan2(Y - 7.5, X - 7.5)
ALONG_X = np.array([0.2, 5]).reshape(2, 1, 1)
STRIPES = exact("cold").altered(np.add, np.pi / 2 * (X // 4 % 2))
OWN = np.linspace(0.1, 0.9, 500)
SCAN, PAIR = scan(OWN), pinned((0, 5), 0.5)
HEISENBERG_FIELD = changed("heisenberg", field=0.1)


def against(title: str, fault: str, source: Ensemble, real: object, fake: object) -> Case:
    """The same ensemble, turned site by site in two ways."""
    return Case(title, source.altered(np.add, real), source.altered(np.add, fake), fault)


# fmt: off
KNOWN = {
    "anisotropy": make.coupled(
        "Jx = 1.1, Jy = 0.9", "anisotropy", "xy", 0.1, lambda y, x: (-1, 1)),
    "anisotropy_swapped": Case(
        "Jx / Jy = 5 against 1/5",
        changed(couplings=ALONG_X**0.5), changed(couplings=ALONG_X**-0.5), "anisotropy"),
    "stripes": Case(
        "Stripes along x against stripes along y",
        STRIPES.altered(alter.scattered),
        STRIPES.altered(alter.scattered).altered(np.swapaxes, 1, 2), "anisotropy"),
    "checkerboard": make.turned(
        "A checkerboard of ±0.02 rad", "periodic_pattern", "xy", 0.02,
        lambda y, x: (-1) ** (y + x)),
    "alternating_bonds": make.coupled(
        "J = 1 ± 0.1 in alternate rows and columns", "periodic_pattern", "xy", 0.1,
        lambda y, x: ((-1) ** y, (-1) ** x)),
    "current": make.current("Every current along x is positive", "xy", 1, 1.0),
    "spirals": against("Spirals of opposite handedness", "current", exact("cold"), SPIRAL, -SPIRAL),
    "antivortex": against("An open vortex against an antivortex", "current", OPEN, VORTEX, -VORTEX),
    "garbage": make.garbage("0.5% of the samples are noise", "xy", 0.005, None, 100),
    "bad_batch": make.garbage("A run of 1.6% is noise", "xy", 0.016, 0.4, 100),
    "zero_batch": make.garbage("A run of 2% is all zeros", "xy", 0.02, 0.7, 0),
    "bad_end": make.garbage("The last 1% is noise", "xy", 0.01, 1.0, 100),
    "hot_for_cold": Case(
        "A temperature for each sample; drawn at 1 − T",
        SCAN, scan(1 - OWN).labelled(temperature=OWN), "condition", most=500),
    "ignores_label": Case(
        "A temperature for each sample; all drawn at 0.5",
        SCAN, changed(temperature=0.5).labelled(temperature=OWN), "condition", most=500),
    "copies": make.copied("The real samples", "xy", np.copy),
    "noisy_copies": make.copied(
        "The real samples with noise of 0.001", "xy", partial(alter.noisy, width=0.001)),
    "float16_copies": make.copied("The real samples in float16", "xy", alter.float16),
    "diagonals": Case(
        "Every magnetization on a diagonal",
        XY, XY.altered(alter.aligned, 4, np.pi / 4), "direction", ANY),
    "reversed": Case(
        "In a field of 0.1, all spins reversed",
        FIELD, FIELD.altered(np.add, np.pi), "direction", NOT_CONSISTENT),
    "wrong_axis": Case(
        "Heisenberg spins in a field, along z against along x",
        HEISENBERG_FIELD.altered(np.roll, -1, -1), HEISENBERG_FIELD, "direction", NOT_CONSISTENT),
    "seam": make.coupled(
        "J = 0.8 across the wrap-around", "seam", "xy", -0.2, lambda y, x: (y == 15, x == 15)),
    "deep_seam": make.coupled(
        "J = 0.6 across the wrap-around", "seam", "xy", -0.4, lambda y, x: (y == 15, x == 15)),
    "saturation": Case(
        "Cosine and sine through tanh(0.7 x)", XY, XY.altered(alter.saturated, 0.7), "direction"),
    "collapse": make.collapsed(
        "200 samples repeated, with noise of 0.01", "xy", 200, partial(alter.noisy, width=0.01)),
    "sectors": Case(
        "No sample winds around an 8 × 32 torus",
        STRIP, STRIP.where(lambda a: alter.windings(a.swapaxes(1, 2)) == 0), "sectors", depth=10),
    "core": Case(
        "The cores of a pinned pair 10% nearer the ideal, T = 0.5",
        PAIR, PAIR.altered(alter.ideal_cores, PAIR.labels["defects"], 0.1), "core"),
    "temperature": make.warmer("T = 0.816 labelled 0.8", "xy", 1.02, depth=30),
}
# fmt: on


def _stuck(angles: np.ndarray) -> np.ndarray:
    return np.where(
        (Y == 11) & (X == 4) & (np.arange(len(angles)) % 10 == 0)[:, None, None], 0, angles
    )


def _specks(angles: np.ndarray) -> np.ndarray:
    return angles + np.pi * (np.random.default_rng(0).random(angles.shape) < 0.3 / 256)


def _branch_cut(angles: np.ndarray) -> np.ndarray:
    """A network that outputs the angle itself cannot jump from π to −π, and passes through 0."""
    return np.where(np.abs(angles) > np.pi - 0.01, angles * (np.pi - np.abs(angles)) / 0.01, angles)


def _typical(angles: np.ndarray) -> np.ndarray:
    energy = alter.energies(angles)
    return np.abs(energy - energy.mean()) < 1.75 * energy.std()


def _half_mirrored(angles: np.ndarray) -> np.ndarray:
    """The part that is odd under x → −x is weakened, as by a wrongly imposed symmetry."""
    return angles + 0.03 * np.sin(angles[..., ::-1] - angles)


def _shared_in_batches(rng: np.random.Generator, real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """Batch normalisation at sampling time: each batch of 8 loses its mean fluctuation."""
    waves = np.sin(fake - alter.direction(fake))
    batch = np.arange(len(fake)) // 8
    means = np.stack([waves[batch == b].mean(axis=0) for b in range(batch[-1] + 1)])
    return fake - 0.5 * means[batch]


def _two_temperatures(angles: np.ndarray) -> np.ndarray:
    half = len(angles) // 2
    return np.concatenate(
        [changed(temperature=t).values(len(angles))[:half] for t in (0.752, 0.842)]
    )


COLD, COOL = exact("cold"), pinned(None, 0.3)

# fmt: off
FURTHER = {
    "blur": Case("Each spin mixed 2% with its neighbours", XY, XY.altered(alter.blurred, 0.02)),
    "leftover_noise": Case(
        "Noise of 0.04 rad left by a diffusion model, T = 0.2",
        COLD, COLD.altered(alter.noisy, 0.04)),
    "truncation": Case("Truncation: no energies beyond 1.75 σ", XY, XY.where(_typical)),
    "raster_drift": make.coupled(
        "J falls from 1.05 to 0.95 from the first row to the last", "local", "xy", -0.05,
        lambda y, x: (y / 7.5 - 1, y / 7.5 - 1)),
    "tiles": make.coupled(
        "Made in 8 × 8 tiles, with J = 0.93 between them, L = 32", "periodic_pattern", "32", -0.07,
        lambda y, x: (y % 8 == 7, x % 8 == 7)),
    "stuck_site": Case("One site is 0 in every tenth sample", XY, XY.altered(_stuck), "local"),
    "specks": Case("0.3 spins a sample are reversed, anywhere", XY, XY.altered(_specks)),
    "branch_cut": Case("Angles within 0.01 of ±π slide through 0", XY, XY.altered(_branch_cut)),
    "mirror": Case("Each sample 3% nearer its mirror image", XY, XY.altered(_half_mirrored)),
    "batch_norm": make.remade(
        "Batches of 8 lose half their mean fluctuation", None, "xy", _shared_in_batches),
    "too_broad": Case("T = 0.752 and 0.842 mixed", XY, XY.altered(_two_temperatures)),
    "gaussian_twin": Case(
        "A Gaussian field with the true energies and correlations, T = 0.3",
        COOL, pinned(None, 0.3, seed=1).altered(alter.gaussian_twin)),
}
# fmt: on
