"""Which of a file's arrays are the spins, and which are their labels."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.numbers import as_numbers
from xytopo.io import npz, paper
from xytopo.io.archives import PICKLE, Entries, Entry, Hdf5Entries
from xytopo.io.layout import arrange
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
    if is_ours(entries):
        npz.check_version(entries["format_version"].read())
        entry = entries[find_key(entries, "spins")]
        array = _read_spins(entry, Options(layout="nyxc" if len(entry.shape) == 4 else "nyx"))
        return Contents(array, _read_labels(entries, "spins"), ours=True)
    layout: str | None
    if isinstance(entries, Hdf5Entries) and (sets := paper.find_sets(entries, options.key)):
        key, (array, defects) = sets[0][0], paper.read_sets(entries, sets)
        others = {name: entry for name, entry in entries.items() if name != "defects"}
        labels = {**_read_labels(others, key), "defects": defects}
        plain = key == "spins" and paper.has_our_signs(array, defects)
        layout = options.layout or ("nyx" if plain else "nxy")
        notes = [] if plain else ["The file is laid out like the paper's, with x first."]
    else:
        key, layout = find_key(entries, options.key), options.layout
        array = _read_spins(entries[key], options)
        labels = _read_labels({name: e for name, e in entries.items() if _is_label(name, e)}, key)
        notes = [f"The spins are the array {key!r}."] if key else []
    if layout is not None and layout.index("x") < layout.index("y"):
        for name in {"defects", "valid", "lengths"} & labels.keys():
            labels[name] = labels[name].swapaxes(-1, -2)
    if labels:
        notes.append(f"The file also gives: {', '.join(labels)}.")
    return Contents(array, labels, tuple(notes), layout=layout)


def _read_spins(entry: Entry, options: Options) -> np.ndarray:
    if math.prod(entry.shape) > 2**20:  # what the shape alone rules out is refused unread
        zero = np.zeros((), complex if entry.dtype.kind == "c" else np.int8)
        arrange(np.broadcast_to(zero, entry.shape), options)
    return as_numbers(entry.read())


def _is_label(name: str, entry: Entry) -> bool:
    """Whether an array of another program means by its name what we do.

    Its "valid" may be a validation set, its "chain" the samples, and its "defects" a count.
    """
    name, axes, kind = name.rpartition("/")[2], len(entry.shape), entry.dtype.kind
    if name in (*_TEMPERATURES, "chain"):
        return kind in "iuf" and sum(side > 1 for side in entry.shape) <= 1
    return {
        "valid": axes == 2 and kind in "biu",
        "defects": axes >= 2,
        "lengths": axes == 3,
        "periodic": True,
        "symmetry": True,
        "provenance": kind == "U",
    }.get(name, False)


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
                    value = 1 / as_numbers(value, "beta").astype(float)
            labels[label] = _plain(value) if name in ("symmetry", "periodic") else value
    return labels


def _plain(value: np.ndarray) -> Any:
    return (value.astype(str) if value.dtype.kind == "S" else value).tolist()


def find_key(entries: Entries, key: str | None) -> str:
    """The name of the array to read: ``key``, or else the only one that could be the spins."""
    if list(entries) == [""]:
        return ""
    if key is not None:
        key = str(key).lstrip("/")
        if key not in entries:
            raise InputError(f"there is no array {key!r}; the file holds {_listed(entries)}")
        return key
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
    return entry.dtype.kind in "biufc" and len(entry.shape) >= 2 and not _is_label(name, entry)


def _listed(entries: Entries) -> str:
    shown = [f"{name!r} {entry.shape}" for name, entry in list(entries.items())[:8]]
    more = f" and {len(entries) - 8} more" if len(entries) > 8 else ""
    return ", ".join(shown) + more if shown else "no arrays"
