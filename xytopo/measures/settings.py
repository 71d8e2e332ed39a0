"""The choices that measurements depend on."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.errors import InputError
from xytopo.core.spins import Spins
from xytopo.geometry.descriptors import threshold_grid
from xytopo.hamiltonians import HamiltonianLike, resolve
from xytopo.io.arrays import as_spins
from xytopo.io.parts import SpinsInParts
from xytopo.topology.filtration import PlaquetteRule, filter_chunk

#: Results hold each curve of each condition at this many thresholds at most.
MOST_THRESHOLDS = 4096


@dataclass(frozen=True)
class Settings:
    """The arguments of `measure`, checked and complete. ``features`` holds their names."""

    plaquette: PlaquetteRule
    thresholds: tuple[float, ...]
    diameter_samples: int | None
    hamiltonian: HamiltonianLike
    features: tuple[str, ...]

    @classmethod
    def of(
        cls,
        spins: Spins | SpinsInParts,
        plaquette: PlaquetteRule | None = None,
        thresholds: int | ArrayLike | None = None,
        diameter_samples: int | None = None,
        hamiltonian: HamiltonianLike | None = None,
        features: Sequence[str] | None = None,
    ) -> "Settings":
        """With the defaults for these spins in place of None."""
        check_count("diameter_samples", diameter_samples)
        plaquette = "corners" if plaquette is None else plaquette
        if not len(spins):
            raise InputError("there are no samples")
        filter_chunk(
            Spins(np.zeros((0, 3, 3))), plaquette
        )  # refuses an unknown rule before the work starts
        grid = threshold_grid(thresholds, spins.space.max_distance)
        grid = np.unique(np.nan_to_num(grid, posinf=spins.space.max_distance, neginf=0))
        if len(grid) > MOST_THRESHOLDS:
            raise InputError(
                f"a report takes at most {MOST_THRESHOLDS} thresholds, not {len(grid):,}: "
                "descriptors gives finer curves"
            )
        paths = None if diameter_samples is None else int(diameter_samples)
        names = tuple(sorted(features or ()))
        return cls(
            plaquette, tuple(grid.tolist()), paths, resolve(as_spins(spins[0]), hamiltonian), names
        )

    def check_same(self, wanted: "Settings", subject: str) -> None:
        """Refuse, by the name of the setting, what was measured otherwise than it is wanted."""
        for name, used in vars(self).items():
            if str(used) != str(other := getattr(wanted, name)):
                was, now = _shown(name, used), _shown(name, other)
                raise InputError(
                    f"{subject} was measured with {name} = {was}, and this call has "
                    f"{'others' if now == was else now}: pass the same {name} to both, "
                    "or measure it again"
                )


def check_count(name: str, value: Any) -> None:
    """Refuse anything but None and whole numbers from 0."""
    if value is not None and (not isinstance(value, Integral) or value < 0):
        raise InputError(f"{name} must be a whole number from 0, not {value!r}")


def _shown(name: str, value: Any) -> str:
    return str(len(value) if name == "thresholds" else value if value != () else None)
