"""What generators and file formats do to samples: (n, H, W) angles or (n, H, W, 3) vectors."""

import numpy as np

import xytopo as xt
from benchmarks.calibration.sampler import planar_state


def wrapped(angles: np.ndarray) -> np.ndarray:
    """In (−π, π]."""
    return np.angle(np.exp(1j * angles))


def bonds(values: np.ndarray) -> np.ndarray:
    """(n, 2, H, W, c): along y and x, each bond's cosine and then its sine, or cross product."""
    if values.ndim == 3:
        turns = np.stack([np.roll(values, -1, axis) - values for axis in (1, 2)], axis=1)
        return np.stack([np.cos(turns), np.sin(turns)], axis=-1)
    here, there = values[:, None], np.stack([np.roll(values, -1, axis) for axis in (1, 2)], axis=1)
    return np.concatenate([(here * there).sum(-1, keepdims=True), np.cross(here, there)], axis=-1)


def bonds_of(spins: xt.Spins) -> np.ndarray:
    """`bonds`, with doubled angles for directors."""
    return bonds(spins.values * (2 if spins.symmetry == "nematic" else 1))


def energies(values: np.ndarray) -> np.ndarray:
    """(n,) per site, on a torus."""
    return -2 * bonds(values)[..., 0].mean(axis=(1, 2, 3))


def direction(angles: np.ndarray) -> np.ndarray:
    """(n, 1, 1) angles of the magnetization."""
    return np.angle(np.exp(1j * angles).sum(axis=(1, 2), keepdims=True))


def windings(angles: np.ndarray) -> np.ndarray:
    """(n,) turns along y, averaged over the columns and rounded."""
    return np.round(wrapped(np.roll(angles, -1, 1) - angles).sum(1).mean(1) / (2 * np.pi))


def turned(values: np.ndarray, offsets: np.ndarray | float) -> np.ndarray:
    """Each spin turned about z."""
    if values.ndim == 3:
        return values + offsets
    plane = (values[..., 0] + 1j * values[..., 1]) * np.exp(1j * offsets)
    return np.stack([plane.real, plane.imag, values[..., 2]], axis=-1)


def noisy(values: np.ndarray, width: float | np.ndarray, seed: int = 0) -> np.ndarray:
    """With Gaussian noise on each number."""
    values = values + width * np.random.default_rng(seed).normal(size=values.shape)
    return values if values.ndim == 3 else values / np.linalg.norm(values, axis=-1, keepdims=True)


def rounded(values: np.ndarray, step: float) -> np.ndarray:
    """To multiples of ``step``."""
    return np.round(values / step) * step


def float16(values: np.ndarray) -> np.ndarray:
    """In half precision."""
    return values.astype(np.float16)


def bfloat16(values: np.ndarray) -> np.ndarray:
    """Rounded to eight significant bits, as float32."""
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x8000) & 0xFFFF0000).view(np.float32)


def components(angles: np.ndarray) -> np.ndarray:
    """(n, H, W, 2) cosines and sines."""
    return planar_state(angles)[..., :2]


def unwrapped(angles: np.ndarray) -> np.ndarray:
    """In float32, with whole turns of up to 10⁵ rad added to each sample."""
    turns = np.random.default_rng(0).integers(16_000, size=(len(angles), 1, 1))
    return (angles + 2 * np.pi * turns).astype(np.float32)


def aligned(angles: np.ndarray, ways: int = 1, offset: float = 0.0) -> np.ndarray:
    """Each magnetization turned to the nearest of so many evenly spaced directions."""
    now = direction(angles) - offset
    return angles - now + rounded(now, 2 * np.pi / ways)


def saturated(angles: np.ndarray, gain: float) -> np.ndarray:
    """Cosine and sine passed through tanh."""
    return np.arctan2(np.tanh(gain * np.sin(angles)), np.tanh(gain * np.cos(angles)))


def with_current(values: np.ndarray, axis: int = 1, share: float = 1.0) -> np.ndarray:
    """The first ``share`` of the samples mirrored where needed to carry a positive current."""
    negative = bonds(values)[:, axis, ..., -1].sum(axis=(1, 2)) < 0
    negative[round(share * len(values)) :] = False
    values = values.copy()
    values[negative] *= -1 if values.ndim == 3 else np.array([1, -1, 1])
    return values


def ideal_cores(angles: np.ndarray, defects: np.ndarray, pull: float) -> np.ndarray:
    """The four spins of each defect pulled towards the ideal vortex that fits them best."""
    angles = angles.copy()
    for y, x in np.argwhere(defects):
        core = np.s_[:, (y + np.array([0, 0, 1, 1])) % 16, (x + np.array([0, 1, 1, 0])) % 16]
        rest = angles[core] - defects[y, x] * np.pi / 2 * np.arange(4)
        angles[core] -= pull * wrapped(rest - np.angle(np.exp(1j * rest).sum(1, keepdims=True)))
    return angles


def scattered(values: np.ndarray) -> np.ndarray:
    """Sample i shifted by the i-th of 256 translations, in a cycle."""
    return np.stack([np.roll(each, divmod(i, 16), (0, 1)) for i, each in enumerate(values)])


def damped(angles: np.ndarray, loss: float, longest: float) -> np.ndarray:
    """Without a share of the waves of up to ``longest`` periods across the lattice."""
    periods = np.hypot(*np.meshgrid(*(np.fft.fftfreq(n, 1 / n) for n in angles.shape[:0:-1])))
    waves = np.fft.fft2(wrapped(angles - direction(angles))) * (periods > 0) * (periods <= longest)
    return angles - loss * np.fft.ifft2(waves).real


def blurred(angles: np.ndarray, share: float) -> np.ndarray:
    """Each spin mixed with the mean of its four neighbours."""
    spins = np.exp(1j * angles)
    around = sum(np.roll(spins, step, axis) for step in (-1, 1) for axis in (1, 2)) / 4
    return np.angle((1 - share) * spins + share * around)


def gaussian_twin(angles: np.ndarray) -> np.ndarray:
    """A Gaussian field with the correlation function of ``angles``, and their very energies."""
    power = np.mean(np.abs(np.fft.fft2(np.exp(1j * angles))) ** 2, axis=0)
    spectrum = np.fft.fft2(np.log(np.fft.ifft2(power).real)).real.clip(min=0)
    spectrum[0, 0] = 0
    rng = np.random.default_rng(0)
    field = np.fft.ifft2(np.fft.fft2(rng.normal(size=angles.shape)) * np.sqrt(spectrum)).real
    targets = np.sort(energies(angles))[np.argsort(np.argsort(energies(field)))]
    for _ in range(5):
        field *= np.sqrt((2 + targets) / (2 + energies(field)))[:, None, None]
    return field + rng.uniform(-np.pi, np.pi, (len(field), 1, 1))
