"""The structure factor S(k) = |Σ S(r) exp(ik·r)|² / N, in rings and as a fingerprint."""

import numpy as np

#: Sets of modes in a fingerprint: the longest waves, which noise changes least.
_FINGERPRINT_MODES = 32


def power(field: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(n, H, W // 2 + 1) |Fourier transform|² of a (c, n, ...) field, padded to this shape."""
    spectra = (np.fft.rfft2(component, shape) for component in field)
    return np.sum([spectrum.real**2 + spectrum.imag**2 for spectrum in spectra], axis=0)


def ring_edges(shape: tuple[int, int]) -> np.ndarray:
    """The outer edges of the rings, in waves across the longer side: 1, 2, 4 and so on."""
    return 2.0 ** np.arange(max(1, np.ceil(np.log2(wave_numbers(shape).max(initial=1)) + 1)))


def in_rings(structure: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(n, rings) means of (n, H, W // 2 + 1) values between the `ring_edges`, without k = 0."""
    numbers, edges = wave_numbers(shape).ravel(), ring_edges(shape)
    rings = np.where(numbers > 0, np.searchsorted(edges, numbers - 1e-9), -1)
    flat = structure.reshape(len(structure), -1)
    means = [flat @ (rings == i) / max(1, np.sum(rings == i)) for i in range(len(edges))]
    return np.column_stack(means)


def loudest_short_wave(structure: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(n,) the largest k² S(k) at wavelengths up to 4, where thermal waves have all the same."""
    k = wave_numbers(shape) / max(shape)
    return np.max(structure * np.where(k >= 0.25, k**2, 0), axis=(1, 2))


def fingerprints(structure: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(n, modes) numbers that a global turn and the lattice's symmetries leave as they are.

    Each is the logarithm of the power in the modes that these symmetries exchange. Unrelated
    samples differ by about 1 in each, at any temperature.
    """
    height, width = shape
    ky, kx = np.mgrid[: min(height // 2 + 1, 33), : min(width // 2 + 1, 33)].reshape(2, -1)[:, 1:]
    if height == width:
        ky, kx = ky[ky <= kx], kx[ky <= kx]
    lowest = np.argsort(np.hypot(ky / height, kx / width), kind="stable")[:_FINGERPRINT_MODES]
    ky, kx = ky[lowest], kx[lowest]
    total = structure[:, ky, kx] + structure[:, -ky, kx]
    modes = np.where((2 * ky % height == 0) | (2 * kx % width == 0), 1.0, 2.0)
    if height == width:
        total += structure[:, kx, ky] + structure[:, -kx, ky]
        modes *= np.where(ky == kx, 1, 2)
    if not len(modes):
        return np.zeros((len(structure), 1), np.float32)
    # Discrete spins have modes with no power at all.
    logs = np.log(total + 1e-3 * np.median(total, axis=1, keepdims=True) + 1e-10)
    return ((logs - logs.mean(axis=1, keepdims=True)) * np.sqrt(modes)).astype(np.float32)


def wave_numbers(shape: tuple[int, int]) -> np.ndarray:
    """(H, W // 2 + 1) |k| of each mode, in waves across the longer side."""
    return max(shape) * np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
