"""Several ensembles on one lattice, as one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS
from xytopo.core.limits import check_memory
from xytopo.core.spins import Spins
from xytopo.io.options import option
from xytopo.io.parts import SpinsInParts

Ensemble = Spins | SpinsInParts


def check_alike(first: Ensemble, second: Ensemble, names: tuple[str, str]) -> None:
    """Refuse two ensembles on different lattices, or of different kinds of spin."""
    if first.grid.shape != second.grid.shape:
        fault, remedy = "lattices of different sizes", ""
    elif first.space.planar != second.space.planar:
        fault, remedy = "different kinds of spin", ""
    elif first.space != second.space:
        fault = "different kinds of spin"
        remedy = f"; to read both alike, pass {option('symmetry', first.space.symmetry)}"
    elif first.grid.periodic != second.grid.periodic:
        fault = "different boundaries"
        remedy = f"; to read both alike, pass {option('periodic', False)}"
    elif first.grid != second.grid:
        fault = "different masks"
        remedy = "; pass the sites that both have as valid=mask (--valid FILE)"
    else:
        return
    raise InputError(f"{fault}: {names[0]} is {first!r}, and {names[1]} is {second!r}{remedy}")


def join(parts: Sequence[Spins]) -> Spins:
    """One ensemble with the samples of all the parts, in order."""
    if not parts:
        raise InputError("there are no ensembles to concatenate")
    first, names = parts[0], _names(parts)
    if len(parts) == 1:
        return first
    for part, name in zip(parts[1:], names[1:], strict=True):
        check_alike(first, part, (names[0], name))
    labels = join_labels(parts, [part.labels for part in parts])
    check_memory(sum(part.values.nbytes for part in parts))
    values = np.concatenate([part.values for part in parts])
    common = [line for line in first.reading[1:] if all(line in part.reading for part in parts)]
    return first.replace(
        values=values,
        labels=labels,
        provenance=common_provenance(parts),
        source=first.source if len(set(names)) == 1 else "",
        reading=(f"Joined {len(parts)} ensembles into {len(values)} configurations.", *common),
    )


def join_labels(
    parts: Sequence[Ensemble], labels: Sequence[Mapping[str, np.ndarray]]
) -> dict[str, np.ndarray]:
    """These of the parts' labels, joined. Refuse any label that only some parts have."""
    held = [set(part.labels) for part in parts]
    joined, names = {}, _names(parts)
    for name, label in LABELS.items():
        has = [name in each for each in held]
        if any(has) and not all(has) and label.default is None:
            raise InputError(
                f"{names[has.index(True)]} has a {name} label, and {names[has.index(False)]} "
                f"has none: give it one with {name}="
            )
        if any(name in each for each in labels):
            joined[name] = label.join([each.get(name) for each in labels], list(map(len, parts)))
    return joined


def common_provenance(parts: Sequence[Ensemble], overruled: bool = False) -> dict[str, Any]:
    """What all the parts say alike. Their Hamiltonians must agree, unless ``overruled``."""
    plain = "xy" if parts[0].space.planar else "heisenberg"
    models = [str(part.provenance.get("hamiltonian") or plain) for part in parts]
    for name, model in zip(_names(parts), models, strict=True):
        if model != models[0] and not overruled:
            raise InputError(
                f"different Hamiltonians: {_names(parts)[0]} has {models[0]}, and {name} has "
                f"{model}; keep them apart, or give all one with hamiltonian="
            )
    return {
        key: value
        for key, value in parts[0].provenance.items()
        if all(repr(part.provenance.get(key)) == repr(value) for part in parts)
    }


def _names(parts: Sequence[Ensemble]) -> list[str]:
    return [part.source or f"part {index}" for index, part in enumerate(parts)]
