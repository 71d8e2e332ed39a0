"""A thermometer for each wavelength.

Each compares a power in Fourier space with what equilibrium makes it. For continuous spins that is
the power of the torque, which for the XY model is T λ(k) ⟨cos bond⟩, with λ the eigenvalue of the
lattice's Laplacian. For discrete spins it is the rate at which moves drain the structure factor.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from xytopo.core.lattice import Lattice
from xytopo.hamiltonians import Field
from xytopo.hamiltonians.field import beside

#: The ratio of the wavelengths at the two ends of a shell, beyond the first few.
_SHELL = 1.6
#: Upsampling leaves patterns whose periods divide this.
_PERIOD = 4


@dataclass(frozen=True, eq=False)
class Bands:
    """Sets of Fourier modes: shells of about one wavelength, longest first, then sharp modes.

    Attributes
    ----------
    laplacian : (2, modes)
        The parts of λ along y and x, for the modes of a real transform.
    weights : (modes, bands)
        Each mode counts as often as it occurs, over λ.
    wavelengths : (shells,)
        Typical of each shell, in sites.
    sharp : (bands − shells, 2)
        The wave vectors along y and x, in turns per site.
    """

    laplacian: np.ndarray
    weights: np.ndarray
    wavelengths: np.ndarray
    sharp: np.ndarray

    @classmethod
    def of(cls, grid: Lattice) -> "Bands":
        """The bands of a lattice. With open edges or a mask, waves mix and the identities hold."""
        height, width = grid.shape
        axes = np.meshgrid(fft.fftfreq(height), fft.rfftfreq(width), indexing="ij")
        vectors = np.reshape(axes, (2, -1))
        laplacian, size = 4 * np.sin(np.pi * vectors) ** 2, np.hypot(*vectors)
        waves = np.flatnonzero(size)
        count = np.where(vectors[1] % 0.5 == 0, 1, 2)[waves]

        octaves = np.log(size[waves] * max(grid.shape) / 1.2) / np.log(_SHELL)
        shell = np.unique(np.floor(octaves), return_inverse=True)[1]
        in_shell = shell[:, None] == np.arange(shell.max(initial=-1) + 1)
        wavelengths = (count @ in_shell) / ((count * size[waves]) @ in_shell)

        is_sharp = np.all(np.abs(_PERIOD * vectors - np.rint(_PERIOD * vectors)) < 1e-9, axis=0)
        is_mirror_image = (vectors[1] % 0.5 == 0) & (vectors[0] > -0.5) & (vectors[0] < 0)
        sharp = waves[(is_sharp & ~is_mirror_image)[waves]]
        members = np.hstack([in_shell, waves[:, None] == sharp])
        weights = np.zeros((len(size), members.shape[1]))
        weights[waves] = members * (count / laplacian.sum(axis=0)[waves])[:, None]
        return cls(laplacian, weights, wavelengths, vectors[:, sharp].T)

    def torque_power(
        self, field: Field, grid: Lattice, about: int, net: np.ndarray, sweep: Field
    ) -> np.ndarray:
        """(2, n, bands) measured and expected power of the torque about one axis.

        Parameters
        ----------
        net : (n, H, W)
            The acceptance of a small turn minus that of its inverse.
        sweep : Field
            The same difference of the accepted changes of each spin.
        """
        torque, stiffness = np.zeros_like(net), []
        for axis, present in enumerate(grid.bonds):
            following = field.following(axis)
            current = field.cross(following, about) * present
            torque += current - beside(current, axis, -1)
            change = following.cross(sweep, about) + field.cross(sweep.following(axis), about)
            stiffness.append((change * present).sum(axis=(1, 2)) / 4)
        expected = np.column_stack(stiffness) @ (self.laplacian @ self.weights)
        return np.stack([self._cross_power(net, torque), expected])

    def spin_power(self, field: Field, drift: Field, noise: np.ndarray) -> np.ndarray:
        """(2, n, bands) what moves take from the structure factor, and what they add.

        Parameters
        ----------
        drift : Field
            The summed changes of each spin.
        noise : (n,)
            Their summed squares.
        """
        pairs = zip(field.components, drift.components, strict=True)
        drained = -2 * sum(self._cross_power(spin, change) for spin, change in pairs)
        return np.stack([drained, np.outer(noise, self.weights.sum(axis=0))])

    def _cross_power(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        first, second = fft.rfft2(a), fft.rfft2(b)
        power = first.real * second.real + first.imag * second.imag
        return power.reshape(len(a), -1) @ self.weights
