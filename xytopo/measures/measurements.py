"""An ensemble with all that has been measured of it, and its file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.files import PathLike
from xytopo.core.spins import Index, Spins, keeping_axis
from xytopo.core.tables import Table
from xytopo.io import npz
from xytopo.io.arrays import load
from xytopo.io.options import about
from xytopo.measures.measure import Stage
from xytopo.measures.settings import Settings

#: Raise it when a measure is added or changed: older files are then measured again.
VERSION = 2
_PREFIX = "measured/"


@dataclass(frozen=True, eq=False)
class Part:
    """What one stage measured: a row of each of the ``values`` for each of the ``samples``.

    Those are all that were ``asked`` for, unless the stage ran out of budget. Both ascend.
    """

    asked: np.ndarray
    samples: np.ndarray
    values: Mapping[str, np.ndarray]

    def __post_init__(self) -> None:
        for array in (self.asked, self.samples, *self.values.values()):
            array.flags.writeable = False
        object.__setattr__(self, "values", MappingProxyType(dict(self.values)))

    def __reduce__(self) -> tuple[type, tuple]:
        return Part, (self.asked, self.samples, dict(self.values))

    def has(self, samples: np.ndarray) -> np.ndarray:
        """For each of these samples, whether it was measured."""
        rows = np.searchsorted(self.samples, samples)
        return np.append(self.samples, -1)[rows] == samples

    def rows(self, samples: np.ndarray, *names: str) -> Table:
        """The named values, or all, of those of these samples that were measured, in order."""
        rows = np.searchsorted(self.samples, samples[self.has(samples)])
        if not len(rows):
            return {}
        in_a_row = (np.diff(rows) == 1).all()  # a view, then, since curves take most of the memory
        index = slice(rows[0], rows[-1] + 1) if in_a_row else rows
        return {name: self.values[name][index] for name in names or self.values}


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    """All that a comparison needs of one ensemble. `measure` makes it, and nothing can change it.

    ``measured[indices]`` selects samples, as for `Spins`.

    Attributes
    ----------
    spins : Spins
        Reports draw them, and the maps of bonds depend on what they are compared with.
    settings
        ``plaquette``, ``thresholds``, ``diameter_samples``, ``hamiltonian``, and the names of the
        ``features``.
    """

    spins: Spins
    settings: Settings
    parts: Mapping[Stage, Part]

    def __len__(self) -> int:
        return len(self.spins)

    def __getitem__(self, index: Index) -> "Measurements":
        samples = np.arange(len(self))[keeping_axis(index, len(self))]
        parts = {
            stage: Part(
                np.flatnonzero(np.isin(samples, part.asked)),
                np.flatnonzero(part.has(samples)),
                part.rows(samples),
            )
            for stage, part in self.parts.items()
        }
        return replace(self, spins=self.spins[samples], parts=parts)

    def __repr__(self) -> str:
        return f"Measurements of {self.spins!r}"

    def restated(self, spins: Spins) -> "Measurements":
        """For the same samples with more labels or another boundary, less what that changes."""
        parts = dict(self.parts)
        if (spins.grid, spins.space) != (self.spins.grid, self.spins.space):
            parts.clear()
        elif spins.labels.keys() != self.spins.labels.keys():
            parts.pop(Stage.THERMODYNAMICS, None)
        return replace(self, spins=spins, parts=parts)

    def rows(self, samples: np.ndarray, *stages: Stage) -> Table:
        """What these stages have measured of these samples."""
        parts = (self.parts[stage] for stage in stages if stage in self.parts)
        return {name: values for part in parts for name, values in part.rows(samples).items()}

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write an ``.npz`` file for `load_measurements`. ``force`` allows overwriting."""
        header = json.dumps({"version": VERSION, "settings": vars(self.settings)}, default=str)
        members = {"header": np.array(header)}
        for stage, part in self.parts.items():
            members |= {f"{stage}/asked": part.asked, f"{stage}/samples": part.samples}
            names = self.settings.features if stage == Stage.FEATURES else None
            for name, values in part.values.items():  # a user's name is no name for a file
                members[f"{stage}/values/{names.index(name) if names else name}"] = values
        extra = {_PREFIX + name: array for name, array in members.items()}
        npz.save(self.spins, path, force=force, extra=extra)


def load_measurements(path: PathLike) -> Measurements:
    """Read a file that `Measurements.save` or ``xytopo measure`` wrote."""
    if (measured := stored_measurements(path)) is None:
        load(path)  # says what is wrong with a file that cannot be read at all
        raise InputError(f"{path} holds spins alone: measure them with measure (xytopo measure)")
    return measured


def stored_measurements(path: PathLike) -> Measurements | None:
    """The measurements in a file, if it has any."""
    members = {k.removeprefix(_PREFIX): v for k, v in npz.read_extra(path, _PREFIX).items()}
    if not members:
        return None
    spins = frozen(load(path))
    with about(path):
        try:
            return _restore(spins, members)
        except InputError:
            raise
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError("the measurements are damaged: measure the spins again") from error


def frozen(spins: Spins) -> Spins:
    """The same spins, with arrays that cannot be written to."""
    for array in (spins.values, spins.valid, *spins.labels.values()):
        if array is not None:
            array.flags.writeable = False
    return spins


def _restore(spins: Spins, members: Table) -> Measurements:
    header = json.loads(str(members["header"]))
    if header["version"] > VERSION:
        raise InputError(
            f"the measurements have version {header['version']}, and this xytopo reads {VERSION}: "
            "upgrade xytopo"
        )
    stored = header["settings"]
    settings = Settings(
        **stored | {name: tuple(stored[name]) for name in ("thresholds", "features")}
    )
    parts = {}
    for stage in Stage:
        if f"{stage}/samples" not in members:
            continue
        prefix, samples = f"{stage}/values/", members[f"{stage}/samples"]
        values = {k.removeprefix(prefix): v for k, v in members.items() if k.startswith(prefix)}
        if any(len(rows) != len(samples) for rows in values.values()):
            raise ValueError(stage)
        if stage == Stage.FEATURES:
            values = {settings.features[int(k)]: rows for k, rows in values.items()}
        elif header["version"] < VERSION:
            continue
        parts[stage] = Part(members[f"{stage}/asked"], samples, values)
    return Measurements(spins, settings, parts)
