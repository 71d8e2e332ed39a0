"""Which of a file's arrays are the spins, and which are their labels."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from xytopo.errors import InputError
from xytopo.io import npz, paper
from xytopo.io.archives import PICKLE, Entries, Entry, Hdf5Entries
from xytopo.io.layout import arrange
from xytopo.io.numbers import as_numbers
from xytopo.io.options import Options, option

_TEMPERATURES = ("temperature", "T", "temperatures", "beta")
_LABELS = ("defects", "chain", "periodic", "symmetry", "valid", "lengths", "provenance")


@dataclass(frozen=True)
class Contents:
    """What a file holds: the spins as stored, and the labels under our names for them."""

    array: np.ndarray
    stored: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    ours: bool = False
    layout: str | None = None

    def complete(self, options: Options) -> Options:
        """The options, with what the file stores in place of those that are not stated."""
        known = {name: self.stored.get(name) for name in ("symmetry", "periodic", "valid")}
        known["layout"] = self.layout
        return replace(
            options, **{name: known[name] for name in known if getattr(options, name) is None}
        )


def is_ours(entries: Entries) -> bool:
    """Whether the file is in xytopo's own format."""
    return "format_version" in entries


def select(entries: Entries, options: Options) -> Contents:
    """Read the spins and their labels, and no other array."""
    ours = is_ours(entries)
    if ours:
        npz.check_version(entries["format_version"].read())
    elif (
        isinstance(entries, Hdf5Entries)
        and options.layout is None
        and (sets := paper.find_sets(entries, options.key))
    ):
        return _from_paper(entries, sets)
    key = find_key(entries, "spins" if ours else options.key)
    entry = entries[key]
    if math.prod(entry.shape) > 2**20:  # refuse by the shape alone what can be, before reading
        stated = Options(layout="nyxc"[: max(3, len(entry.shape))]) if ours else options
        kind = complex if entry.dtype.kind == "c" else np.int8
        arrange(np.broadcast_to(np.zeros((), kind), entry.shape), stated)
    array = as_numbers(entry.read())
    labels = _read_labels(entries, key)
    notes = [f'The spins are the array "{key}".'] if key and not ours else []
    if labels and not ours:
        notes.append(f"The file also gives: {', '.join(labels)}.")
    return Contents(array, labels, tuple(notes), ours)


def _from_paper(entries: Entries, sets: list[tuple[str, str]]) -> Contents:
    spins, defects = paper.read_sets(entries, sets)
    others = {name: entry for name, entry in entries.items() if name != "defects"}
    labels = _read_labels(others, sets[0][0])
    if sets[0][0] == "spins" and paper.has_our_signs(spins, defects):
        return Contents(spins, {**labels, "defects": defects}, layout="nyx")
    note = "The file is laid out like the paper's: spins and target defects, with x first."
    return Contents(spins, {**labels, "defects": defects.swapaxes(1, 2)}, (note,), layout="nxy")


def _read_labels(entries: Entries, key: str) -> dict[str, Any]:
    """The labels nearest to the array ``key``: its attributes, its group's, or the file's."""
    parts = key.split("/")
    groups = ["/".join([*parts[:depth], ""]) for depth in range(len(parts), -1, -1)]
    labels: dict[str, Any] = {}
    for group in groups:
        for name in (*_TEMPERATURES, *_LABELS):
            label = "temperature" if name in _TEMPERATURES else name
            if label in labels or group + name == key or group + name not in entries:
                continue
            value = entries[group + name].read()
            if name == "beta":
                with np.errstate(divide="ignore"):
                    value = 1 / as_numbers(value, "beta")
            labels[label] = _plain(value) if name in ("symmetry", "periodic") else value
    return labels


def _plain(value: np.ndarray) -> Any:
    return (value.astype(str) if value.dtype.kind == "S" else value).tolist()


def find_key(entries: Entries, key: str | None) -> str:
    """The name of the array to read: ``key``, or else the only one that could be the spins."""
    if list(entries) == [""]:
        return ""
    if key is not None:
        if key.lstrip("/") not in entries:
            raise InputError(f'there is no array "{key}"; the file holds {_listed(entries)}')
        return key.lstrip("/")
    if "spins" in entries:
        return "spins"
    candidates = {name: entry for name, entry in entries.items() if _could_be_spins(name, entry)}
    if len(candidates) > 1:
        candidates = {
            name: entry
            for name, entry in candidates.items()
            if entry.dtype != bool and sorted(entry.shape)[-2] >= 3
        } or candidates
    if len(candidates) > 1:
        largest = max(candidates, key=lambda name: math.prod(entries[name].shape))
        raise InputError(
            f"several arrays could be the spins, {_listed(candidates)}: "
            f"name one, such as {option('key', largest)}"
        )
    if candidates:
        return next(iter(candidates))
    if len(entries) == 1:
        return next(iter(entries))
    if any(entry.dtype.hasobject for entry in entries.values()):
        raise InputError(PICKLE)
    raise InputError(f"no array looks like spins; the file holds {_listed(entries)}")


def _could_be_spins(name: str, entry: Entry) -> bool:
    is_label = name.rpartition("/")[2] in (*_TEMPERATURES, *_LABELS)
    return not is_label and entry.dtype.kind in "biufc" and len(entry.shape) >= 2


def _listed(entries: Entries) -> str:
    shown = [f'"{name}" {entry.shape}' for name, entry in list(entries.items())[:8]]
    more = f" and {len(entries) - 8} more" if len(entries) > 8 else ""
    return ", ".join(shown) + more if shown else "no arrays"
