"""Several ensembles on one lattice, as one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xytopo.errors import InputError
from xytopo.io.limits import check_memory
from xytopo.io.options import option
from xytopo.spins import Spins


def check_alike(first: Spins, second: Spins, names: tuple[str, str]) -> None:
    """Refuse two ensembles on different lattices, or of different kinds of spin."""
    if first.lattice != second.lattice:
        fault, remedy = "lattices of different sizes", ""
    elif first.planar != second.planar:
        fault, remedy = "different kinds of spin", ""
    elif first.symmetry != second.symmetry:
        fault = "different kinds of spin"
        remedy = f"; to read both alike, pass {option('symmetry', first.symmetry)}"
    elif first.periodic != second.periodic:
        fault = "different boundaries"
        remedy = f"; to read both alike, pass {option('periodic', False)}"
    elif not np.array_equal(first.valid, second.valid):  # type: ignore[arg-type]
        fault = "different masks"
        remedy = "; pass the sites that both have as valid=mask (--valid FILE)"
    else:
        return
    raise InputError(f"{fault}: {names[0]} is {first!r}, and {names[1]} is {second!r}{remedy}")


def join(parts: Sequence[Spins]) -> Spins:
    """One ensemble with the samples of all the parts, in order."""
    if not parts:
        raise InputError("there are no ensembles to concatenate")
    first = parts[0]
    if len(parts) == 1:
        return first
    names = [part.source or f"part {index}" for index, part in enumerate(parts)]
    for part, name in zip(parts[1:], names[1:], strict=True):
        check_alike(first, part, (names[0], name))
    for label in ("temperature", "defects"):
        has = [getattr(part, label) is not None for part in parts]
        if any(has) and not all(has):
            raise InputError(
                f"{names[has.index(True)]} has a {label} label, and {names[has.index(False)]} "
                f"has none: give it one with {label}="
            )
    check_memory(sum(part.values.nbytes for part in parts))
    values = np.concatenate([part.values for part in parts])
    common = [line for line in first.reading[1:] if all(line in part.reading for part in parts)]
    return replace(
        first,
        values=values,
        temperature=_joined([part.temperature for part in parts]),
        defects=_defects(parts, len(values)),
        chain=_chains(parts),
        lengths=_lengths(parts),
        provenance={
            key: value
            for key, value in first.provenance.items()
            if all(repr(part.provenance.get(key)) == repr(value) for part in parts)
        },
        source=first.source if len(set(names)) == 1 else "",
        reading=(f"Joined {len(parts)} ensembles into {len(values)} configurations.", *common),
    )


def _joined(labels: list) -> np.ndarray | None:
    return None if labels[0] is None else np.concatenate(labels)


def _defects(parts: Sequence[Spins], n: int) -> np.ndarray | None:
    labels = [part.defects for part in parts if part.defects is not None]
    if labels and all((label == labels[0][0]).all() for label in labels):
        return np.broadcast_to(labels[0][0], (n, *labels[0].shape[1:]))
    return _joined([part.defects for part in parts])


def _chains(parts: Sequence[Spins]) -> np.ndarray | None:
    """Chains of different parts get different numbers. A part without any counts as one."""
    if all(part.chain is None for part in parts):
        return None
    chains, count = [], 0
    for part in parts:
        given = np.zeros(len(part), np.int64) if part.chain is None else part.chain
        distinct, numbers = np.unique(given, return_inverse=True)
        chains.append(count + numbers)
        count += len(distinct)
    return np.concatenate(chains).astype(np.int64)


def _lengths(parts: Sequence[Spins]) -> np.ndarray | None:
    if all(part.lengths is None for part in parts):
        return None
    return np.concatenate(
        [np.ones(part.values.shape[:3]) if part.lengths is None else part.lengths for part in parts]
    )
