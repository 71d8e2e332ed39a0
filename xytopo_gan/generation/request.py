"""What is asked of each sample: its defects, its temperature and its sector."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.errors import InputError
from xytopo.core.numbers import as_numbers
from xytopo.core.spins import Spins
from xytopo_gan.simulation.arguments import check_memory, whole_number
from xytopo_gan.simulation.bonds import branch_cuts, continuum_state
from xytopo_gan.simulation.patterns import checked_pattern, sectors

DEFAULT_SAMPLES = 1000

#: While the network draws one sample, it needs the memory of so many finished ones.
_WORKING_SAMPLES = 100
#: On more sites than this, the network would take long to find that a pattern has no state.
_LARGE = 64 * 64


@dataclass(frozen=True)
class Request:
    """The conditions of ``n`` samples.

    Attributes
    ----------
    defects : (n, H, W) int8
    temperature : (n,)
    sector : (n, 2) int
        The turns along column 0 and along row 0.
    ties : (n,) int
        Out of how many sectors that one was drawn.
    """

    defects: np.ndarray
    temperature: np.ndarray
    sector: np.ndarray
    ties: np.ndarray

    @classmethod
    def checked(
        cls,
        defects: ArrayLike,
        temperature: ArrayLike,
        n: int | None,
        sector: ArrayLike | None,
        rng: np.random.Generator,
    ) -> Self:
        """From a user's arguments, each of which is one for all samples or one for each."""
        patterns = np.asarray(as_numbers(defects, "defects"))
        temperatures = np.asarray(as_numbers(temperature, "temperature"))
        if temperatures.ndim > 1 and temperatures.size in temperatures.shape:  # a row or a column
            temperatures = temperatures.ravel()
        stack = patterns if patterns.ndim == 3 and len(patterns) else patterns[None]
        shape = checked_pattern(stack[0]).shape
        given = None if sector is None else _checked_sectors(sector, stack[0])
        if n is None:
            labels = [(patterns, 2), (temperatures, 0), *([] if given is None else [(given, 1)])]
            n = max((len(x) for x, axes in labels if x.ndim > axes), default=DEFAULT_SAMPLES)
        check_memory(whole_number("n", n) + _WORKING_SAMPLES, shape)
        # The labels are read as those of any ensemble. These zeros are never written to.
        blank = Spins(np.zeros((n, *shape)), temperature=temperatures, defects=patterns)
        assert blank.defects is not None and blank.temperature is not None
        for suspect in stack[(np.abs(stack) > 1.5).any((1, 2)) | (stack.sum((1, 2)) != 0)]:
            checked_pattern(suspect)

        if given is not None:
            if given.shape not in ((2,), (1, 2), (n, 2)):
                raise InputError(f"there are {n} samples: give one sector, or one for each")
            turns, ties = np.broadcast_to(given, (n, 2)), np.ones(n, int)
        else:
            least = -np.broadcast_to(twist_in_sector_zero(blank.defects[: len(stack)]), (n, 2))
            turns = np.rint(least + rng.choice([-1e-9, 1e-9], (n, 2))).astype(int)
            ties = 2 ** (least % 1 == 0.5).sum(1)
        if stack[0].size > _LARGE:
            asked = zip(blank.defects, map(tuple, turns), strict=True)
            for pattern, winding in {(p.tobytes(), w): (p, w) for p, w in asked}.values():
                continuum_state(branch_cuts(pattern, winding))
        return cls(blank.defects, blank.temperature, turns, ties)

    def __len__(self) -> int:
        return len(self.temperature)

    def __getitem__(self, index: slice | np.ndarray) -> Self:
        return type(self)(*(label[index] for label in vars(self).values()))

    @property
    def shape(self) -> tuple[int, int]:
        return self.defects.shape[1], self.defects.shape[2]

    @property
    def twisted(self) -> np.ndarray:
        """(n,) whether each sample is to have more than the least twist."""
        return np.abs(self.twist).max(axis=1) > 0.5 + 1e-9

    @property
    def twist(self) -> np.ndarray:
        """(n, 2) turns along y and x, averaged over columns and rows. No shift changes them."""
        return self.sector + twist_in_sector_zero(self.defects)


def twist_in_sector_zero(patterns: np.ndarray) -> np.ndarray:
    """(n, 2) mean turns along y and x that the dipole moments of (n, H, W) patterns cause."""
    height, width = patterns.shape[1:]
    along_x, along_y = patterns.sum(1) @ np.arange(width), patterns.sum(2) @ np.arange(height)
    return np.stack([-along_x / width, along_y / height], axis=1)


def sectors_of(angles: np.ndarray) -> np.ndarray:
    """(n, 2) turns of (n, H, W) angles along column 0 and along row 0."""
    loops = angles[:, :, 0], angles[:, 0]
    wraps = [np.rint((loop - np.roll(loop, -1, 1)) / (2 * np.pi)).sum(1) for loop in loops]
    return np.stack(wraps, axis=1).astype(int)


def _checked_sectors(sector: ArrayLike, pattern: np.ndarray) -> np.ndarray:
    turns = np.asarray(as_numbers(sector, "sector"))
    whole = turns.dtype.kind != "c" and np.isfinite(turns).all() and not (turns % 1).any()
    if turns.ndim not in (1, 2) or turns.shape[-1] != 2 or not turns.size or not whole:
        raise InputError("sector must be two whole numbers, for y and x, or two for each sample")
    for wy, wx in np.unique(turns.reshape(-1, 2), axis=0):
        sectors(pattern, (int(wy), int(wx)))
    return turns.astype(int)
