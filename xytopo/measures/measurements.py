"""An ensemble with all that has been measured of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.files import PathLike
from xytopo.core.frozen import Frozen, lock
from xytopo.core.spins import Index, Spins, keeping_axis
from xytopo.core.tables import Table
from xytopo.io.arrays import load
from xytopo.measures import saved
from xytopo.measures.census import Census
from xytopo.measures.measure import Stage
from xytopo.measures.part import Part
from xytopo.measures.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    """All that a comparison needs of one ensemble. `measure` makes it, and nothing can change it.

    ``measured[indices]`` selects samples, as for `Spins`.

    Attributes
    ----------
    spins : Spins
        Reports draw them, and the maps of bonds depend on what they are compared with. Of a very
        large ensemble they are a subsample, and ``census`` has the rest.
    settings
        ``plaquette``, ``thresholds``, ``diameter_samples``, ``hamiltonian``, and the names of the
        ``features``.
    """

    spins: Spins
    settings: Settings
    parts: Mapping[Stage, Part]
    census: Census | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", Frozen(self.parts))

    def __len__(self) -> int:
        return len(self.census or self.spins)

    def __getitem__(self, index: Index) -> "Measurements":
        self._check_whole("select samples")
        samples = np.arange(len(self))[keeping_axis(index, len(self))]
        parts = {
            stage: Part(
                np.flatnonzero(np.isin(samples, part.asked)),
                np.flatnonzero(part.has(samples)),
                part.rows(samples),
            )
            for stage, part in self.parts.items()
        }
        return replace(self, spins=self.spins[samples], parts=parts).frozen()

    def __repr__(self) -> str:
        return f"Measurements of {self.spins!r}" + (f" among {len(self):,}" if self.census else "")

    def restated(self, spins: Spins) -> "Measurements":
        """For the same samples with more labels or another boundary, less what that changes."""
        parts = dict(self.parts)
        if (spins.grid, spins.space) != (self.spins.grid, self.spins.space):
            self._check_whole("change the lattice")
            parts.clear()
        elif spins.labels.keys() != self.spins.labels.keys():
            parts.pop(Stage.THERMODYNAMICS, None)
        return replace(self, spins=spins, parts=parts)

    def rows(self, samples: np.ndarray, *stages: Stage) -> Table:
        """What these stages have measured of these samples."""
        parts = (self.parts[stage] for stage in stages if stage in self.parts)
        return {name: values for part in parts for name, values in part.rows(samples).items()}

    def sample(self, indices: Sequence[int]) -> Spins | None:
        """The first of these samples whose spins are at hand."""
        chosen = self.census.chosen if self.census else np.arange(len(self))
        at_hand = np.flatnonzero(np.isin(chosen, indices))
        return self.spins[at_hand[:1]] if len(at_hand) else None

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write an ``.npz`` file for `load_measurements`. ``force`` allows overwriting."""
        saved.write((self.spins, self.settings, self.parts, self.census), path, force)

    def frozen(self) -> "Measurements":
        """With the spins read-only, which must therefore be nobody else's."""
        spins = self.spins.replace(provenance=Frozen(self.spins.provenance))
        lock(spins.values, spins.valid)
        vars(spins)["labels"] = Frozen(spins.labels)
        return replace(self, spins=spins)

    def _check_whole(self, action: str) -> None:
        if self.census:
            raise InputError(f"these measurements keep few of the spins: {action} before measuring")


def load_measurements(path: PathLike) -> Measurements:
    """Read a file that `Measurements.save` or ``xytopo measure`` wrote."""
    if (measured := stored_measurements(path)) is None:
        load(path)  # says what is wrong with a file that cannot be read at all
        raise InputError(f"{path} holds spins alone: measure them with measure (xytopo measure)")
    return measured


def stored_measurements(path: PathLike) -> Measurements | None:
    """The measurements in a file, if it is the path of one that has any."""
    contents = saved.read(path)
    return contents and Measurements(*contents).frozen()
