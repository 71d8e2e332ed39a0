"""The file of `Measurements`: an ensemble's, with further arrays."""

import json
from collections.abc import Mapping

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.files import PathLike
from xytopo.core.spins import Spins
from xytopo.core.tables import Table
from xytopo.io import npz
from xytopo.io.arrays import load
from xytopo.io.options import about
from xytopo.io.paths import is_paths
from xytopo.measures.census import Census
from xytopo.measures.measure import Stage
from xytopo.measures.part import Part
from xytopo.measures.settings import Settings

#: Raise it when a measure is added or changed: the spins of older files are then measured again.
VERSION = 1
_PREFIX = "measured/"
_CENSUS_ARRAYS, _CENSUS_TABLES = ("chosen", "condition", "starts"), ("samples", "batches")

Contents = tuple[Spins, Settings, Mapping[Stage, Part], Census | None]


def write(contents: Contents, path: PathLike, force: bool) -> None:
    """See `Measurements.save`."""
    spins, settings, parts, census = contents
    header = json.dumps({"version": VERSION, "settings": vars(settings)}, default=str)
    members = {"header": np.array(header)}
    for stage, part in parts.items():
        values = part.values
        if stage == Stage.FEATURES:  # a user's name is no name for a file
            values = {str(settings.features.index(name)): rows for name, rows in values.items()}
        members |= _within(f"{stage}/", {"asked": part.asked, "samples": part.samples})
        members |= _within(f"{stage}/values/", values)
    if census:
        members |= _within("census/", {name: getattr(census, name) for name in _CENSUS_ARRAYS})
        for name in _CENSUS_TABLES:
            members |= _within(f"census/{name}/", getattr(census, name))
    npz.save(spins, path, force=force, extra=_within(_PREFIX, members))


def read(path: PathLike) -> Contents | None:
    """What `write` wrote, or None if this is no path of such a file."""
    one_path = is_paths(path) and not isinstance(path, list | tuple)
    if not (members := _under(_PREFIX, npz.read_extra(path, _PREFIX)) if one_path else {}):
        return None
    spins = load(path)
    with about(path):
        try:
            return _restore(spins, members)
        except InputError:
            raise
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError("the measurements are damaged: measure the spins again") from error


def _restore(spins: Spins, members: Table) -> Contents:
    header = json.loads(str(members["header"]))
    if (version := header["version"]) > VERSION:
        raise InputError(
            f"the measurements have version {version}, and this xytopo reads {VERSION}: "
            "upgrade xytopo"
        )
    lists = {name: tuple(header["settings"][name]) for name in ("thresholds", "features")}
    settings, parts, census = Settings(**header["settings"] | lists), {}, None
    for stage in Stage:
        if f"{stage}/samples" in members and (version == VERSION or stage == Stage.FEATURES):
            samples, values = members[f"{stage}/samples"], _under(f"{stage}/values/", members)
            if any(len(rows) != len(samples) for rows in values.values()):
                raise ValueError(stage)
            if stage == Stage.FEATURES:
                values = {settings.features[int(k)]: rows for k, rows in values.items()}
            parts[stage] = Part(members[f"{stage}/asked"], samples, values)
    if "census/chosen" in members:
        chosen, condition, starts = (members[f"census/{name}"] for name in _CENSUS_ARRAYS)
        tables = (_under(f"census/{name}/", members) for name in _CENSUS_TABLES)
        census = Census(chosen, condition, starts, *tables)
    return spins, settings, parts, census


def _within(prefix: str, arrays: Mapping[str, np.ndarray]) -> Table:
    return {prefix + name: array for name, array in arrays.items()}


def _under(prefix: str, members: Table) -> Table:
    return {k.removeprefix(prefix): v for k, v in members.items() if k.startswith(prefix)}
