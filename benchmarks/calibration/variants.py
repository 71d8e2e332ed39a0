"""The known kinds of fault at other places, periods, directions and sizes, and in other spins.

Where a case has a targeted test, its strength is such that this test sees it at a z of 8 to 10.
"""

from functools import partial

import numpy as np

import xytopo as xt
from benchmarks.calibration import alterations as alter
from benchmarks.calibration import recipes as make
from benchmarks.calibration.ensembles import DISC, Ensemble, changed, exact, pinned, scan
from benchmarks.calibration.honest import PAIRS
from benchmarks.calibration.trials import ANY, NOT_CONSISTENT, Case

FEW = np.array([0.4, 0.5, 0.6, 0.7, 0.8])
ISING_FIELD, DIAGONAL = changed("ising", field=0.02), pinned((3, 4), 0.3)
PERIODIC = "periodic_pattern"


def _moved(values: np.ndarray) -> np.ndarray:
    """Shifted, transposed and turned, each sample in its own way, with noise of 0.03."""
    turns = np.arange(len(values)).reshape(-1, 1, 1)
    return alter.noisy(alter.turned(alter.scattered(values).swapaxes(1, 2), turns), 0.03)


def _one_flipped(angles: np.ndarray) -> np.ndarray:
    sites = np.random.default_rng(0).integers(256, size=len(angles))
    return angles + np.pi * np.eye(256)[sites].reshape(angles.shape)


def _sheared(angles: np.ndarray) -> np.ndarray:
    """Smoothed along one diagonal and sharpened along the other."""
    pulls = (
        dy * dx * np.sin(np.roll(angles, (dy, dx), (1, 2)) - angles)
        for dy in (-1, 1)
        for dx in (-1, 1)
    )
    return angles + 0.012 * sum(pulls)


def _diagonal_contrast(spins: xt.Spins) -> np.ndarray:
    along, across = (
        np.cos(np.roll(spins.angles, (1, dx), (1, 2)) - spins.angles) for dx in (1, -1)
    )
    return (along - across).sum(axis=(1, 2))


def _longest_waves(spins: xt.Spins) -> np.ndarray:
    power = np.abs(np.fft.fft2(np.exp(1j * spins.angles))) ** 2
    return power[:, [0, 0, 1, -1], [1, -1, 0, 0]].sum(axis=1)


def _in_one_corner(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    return (y < 3) & (x < 3)


# fmt: off
VARIANTS = {
    "seam_x": make.coupled(
        "A seam at the wrap-around of x alone", "seam", "xy", -0.2, lambda y, x: (0, x == 15)),
    "seam_odd": make.coupled(
        "A stiff seam along y, 11 × 13", "seam", "odd", 0.29, lambda y, x: (y == 10, 0)),
    "seam_32": make.coupled(
        "A seam, L = 32", "seam", "32", -0.1, lambda y, x: (y == 31, x == 31)),
    "seam_ising": make.coupled(
        "A seam, Ising", "seam", "ising", -0.15, lambda y, x: (y == 15, x == 15)),
    "seam_heisenberg": make.coupled(
        "A seam, three components", "seam", "heisenberg", -0.15, lambda y, x: (y == 15, 0)),
    "seam_twist": make.turned(
        "A jump of the angle at the wrap-around", "seam", "xy", 0.095, lambda y, x: x / 15),
    "bond": make.coupled(
        "One weak bond", "local", "xy", -0.8, lambda y, x: (0, (y == 5) & (x == 9))),
    "site": make.turned(
        "One site turned", "local", "xy", 0.2, lambda y, x: (y == 12) & (x == 3)),
    "site_nematic": make.turned(
        "One director turned", "local", "nematic", 0.1, lambda y, x: (y == 2) & (x == 7)),
    "patch": make.coupled(
        "A hot patch of 4 × 5", "local", "xy", -0.12,
        lambda y, x: [(abs(y - 9.5) < 2) & (abs(x - 4) < 3)] * 2),
    "patch_clock": make.coupled(
        "A cold patch, clock", "local", "clock", 0.12,
        lambda y, x: [np.hypot(y - 4, x - 11) < 2.5] * 2),
    "bump": make.turned(
        "A smooth bump of the angle, L = 32", "local", "32", 0.22,
        lambda y, x: np.exp(-((y - 20) ** 2 + (x - 9) ** 2) / 18)),
    "line": make.coupled(
        "A weak line inside", "local", "xy", -0.2, lambda y, x: (y == 6, 0)),
    "diagonal_line": make.coupled(
        "A weak diagonal line", "local", "xy", -0.14, lambda y, x: [y == x] * 2),
    "corner": make.coupled(
        "A hot corner, open edges", "local", "open", -0.14,
        lambda y, x: [_in_one_corner(y, x)] * 2),
    "edge": make.coupled(
        "A stiff edge, on a cylinder", "local", "cylinder", 0.2, lambda y, x: (0, y == 0)),
    "rim": make.coupled(
        "A hot rim, on a disc", "local", "disc", -0.067,
        lambda y, x: [DISC & (np.hypot(y - 7.5, x - 7.5) > 6.8)] * 2),
    "checker_weak": make.turned(
        "A checkerboard", PERIODIC, "xy", 0.008, lambda y, x: (-1) ** (y + x)),
    "checker_holes": make.turned(
        "A checkerboard, with a mask", PERIODIC, "holes", 0.008, lambda y, x: (-1) ** (y + x)),
    "checker_heisenberg": make.turned(
        "A checkerboard, three components", PERIODIC, "heisenberg", 0.008,
        lambda y, x: (-1) ** (y + x)),
    "period_3": make.turned(
        "Every third column turned, open edges", PERIODIC, "open", 0.023, lambda y, x: x % 3 == 1),
    "period_4": make.coupled(
        "Blocks of 4 × 4", PERIODIC, "xy", -0.07, lambda y, x: (y % 4 == 1, x % 4 == 1)),
    "oblique": make.turned(
        "An oblique wave", PERIODIC, "xy", 0.02, lambda y, x: np.sin(np.pi * (3 * y + 5 * x) / 8)),
    "cell": make.turned(
        "A fixed pattern in each 4 × 4 cell, L = 32", PERIODIC, "32", 0.0095,
        lambda y, x: np.random.default_rng(1).normal(size=(4, 4))[y % 4, x % 4]),
    "alternating_ising": make.coupled(
        "Alternating bonds, Ising", PERIODIC, "ising", 0.08, lambda y, x: ((-1) ** y, 0)),
    "anisotropy_weak": make.coupled(
        "Anisotropy", "anisotropy", "xy", 0.05, lambda y, x: (1, -1)),
    "anisotropy_open": make.coupled(
        "Anisotropy, open edges", "anisotropy", "open", 0.05, lambda y, x: (1, -1)),
    "anisotropy_nematic": make.coupled(
        "Anisotropy, nematic", "anisotropy", "nematic", 0.05, lambda y, x: (-1, 1)),
    "anisotropy_ising": make.coupled(
        "Anisotropy, Ising", "anisotropy", "ising", 0.07, lambda y, x: (-1, 1)),
    "anisotropy_heisenberg": make.coupled(
        "Anisotropy, three components", "anisotropy", "heisenberg", 0.04, lambda y, x: (1, -1)),
    "anisotropy_diagonal": Case(
        "Anisotropy of the diagonals", exact(), exact().altered(_sheared), "anisotropy",
        witness=_diagonal_contrast),
    "current_y": make.current("A current along y", "xy", 0, 0.5),
    "current_cylinder": make.current("A current around a cylinder", "cylinder", 1, 0.5),
    "current_heisenberg": make.current("A handedness, three components", "heisenberg", 1, 0.5),
    "gradient": make.turned(
        "A uniform gradient, open edges", "current", "open", 0.013, lambda y, x: x - y),
    "one_wild": make.garbage("One sample in 1000 is noise", "xy", 0.001, None, 100),
    "mild_outliers": make.garbage("0.5% with noise of 0.5 rad", "xy", 0.005, None, 0.5),
    "bad_start": make.garbage("The first 5% with noise of 0.4 rad", "xy", 0.05, 0.0, 0.4),
    "garbage_heisenberg": make.garbage(
        "0.3% noise, three components", "heisenberg", 0.003, None, 100),
    "zeros_disc": make.garbage("A run of 1% is all zeros, on a disc", "disc", 0.01, 0.2, 0),
    "zeros_ising": make.garbage("A run of 2% is all up, Ising", "ising", 0.02, 0.5, 0),
    "copies_moved": make.copied("Copies, moved and turned, noise 0.03", "xy", _moved),
    "copies_few": make.copied("3% are copies, moved and turned, noise 0.03", "xy", _moved, 0.03),
    "copies_heisenberg": make.copied(
        "10% are moved copies, three components", "heisenberg", _moved, 0.1),
    "copies_open": make.copied(
        "Mirrored copies, open edges", "open", lambda a: alter.noisy(-a[:, ::-1], 0.01)),
    "copies_ising": make.copied("Copies with one spin flipped, Ising", "ising", _one_flipped),
    "repeats_moved": make.collapsed("500 samples, moved and turned, noise 0.03", "xy", 500, _moved),
    "repeats_few": make.collapsed(
        "10 samples, noise 0.05", "xy", 10, partial(alter.noisy, width=0.05)),
    "repeats_clock": make.collapsed("300 samples, shifted, clock", "clock", 300, alter.scattered),
    "compressed_labels": Case(
        "Five temperatures, drawn 10% nearer their mean",
        scan(FEW), scan(0.6 + 0.9 * (FEW - 0.6)).labelled(temperature=FEW), "condition"),
    "one_label": Case(
        "One of five temperatures is 8% too high",
        scan(FEW), scan(FEW * [1, 1.08, 1, 1, 1]).labelled(temperature=FEW), "condition"),
    "two_directions": Case(
        "Every magnetization along ±x",
        exact(), exact().altered(alter.aligned, 2), "direction", ANY),
    "across_field": Case(
        "In a field, all spins turned by 30°",
        exact("field"), exact("field").altered(np.add, np.pi / 6), "direction", NOT_CONSISTENT),
    "reversed_ising": Case(
        "Ising spins in a field, reversed",
        ISING_FIELD, ISING_FIELD.altered(np.add, np.pi), "direction", NOT_CONSISTENT),
    "clock_for_xy": Case(
        "Angles in 32 steps", exact(), exact().altered(alter.rounded, np.pi / 16)),
    "one_way_round": Case(
        "No sample winds around a 32 × 8 torus",
        exact("strip").altered(np.swapaxes, 1, 2),
        exact("strip").altered(np.swapaxes, 1, 2).where(lambda a: alter.windings(a) == 0),
        "sectors", depth=10),
    "long_waves": Case(
        "The longest waves too weak", exact("cold"), exact("cold").altered(alter.damped, 0.13, 1),
        "long_waves", witness=_longest_waves),
    "long_waves_32": Case(
        "The longest waves too strong, L = 32",
        exact("32"), exact("32").altered(alter.damped, -0.15, 1), "long_waves",
        witness=_longest_waves),
    "core_rough": Case(
        "Cores 15% further from the ideal, an oblique pair at T = 0.3",
        DIAGONAL, DIAGONAL.altered(alter.ideal_cores, DIAGONAL.labels["defects"], -0.15), "core"),
    "core_scattered": Case(
        "Cores 15% nearer the ideal, the pair in another place in each sample", PAIRS,
        Ensemble(pinned((0, 5), 0.5).altered(alter.ideal_cores, PAIRS.labels["defects"][0], 0.15)
                 .altered(alter.scattered).values, PAIRS.labels), "core"),
    "too_cold": make.warmer("Too cold, at T = 0.2", "cold", 0.963),
    "warm_ising": make.warmer("Too warm, Ising", "ising", 1.026),
    "warm_heisenberg": make.warmer("Too warm, three components", "heisenberg", 1.022),
    "warm_open": make.warmer("Too warm, open edges", "open", 1.032),
}
# fmt: on
