"""Several ensembles on one lattice, as one."""

from collections.abc import Sequence

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS
from xytopo.core.limits import check_memory
from xytopo.core.spins import Spins
from xytopo.io.options import option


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
    labels = {}
    for name, label in LABELS.items():
        has = [name in part.labels for part in parts]
        if any(has) and not all(has) and label.default is None:
            raise InputError(
                f"{names[has.index(True)]} has a {name} label, and {names[has.index(False)]} "
                f"has none: give it one with {name}="
            )
        if any(has):
            labels[name] = label.join([p.labels.get(name) for p in parts], list(map(len, parts)))
    check_memory(sum(part.values.nbytes for part in parts))
    values = np.concatenate([part.values for part in parts])
    common = [line for line in first.reading[1:] if all(line in part.reading for part in parts)]
    return first.replace(
        values=values,
        labels=labels,
        provenance={
            key: value
            for key, value in first.provenance.items()
            if all(repr(part.provenance.get(key)) == repr(value) for part in parts)
        },
        source=first.source if len(set(names)) == 1 else "",
        reading=(f"Joined {len(parts)} ensembles into {len(values)} configurations.", *common),
    )
