"""Pairing the conditions of two ensembles, of which one may have no labels."""

from dataclasses import replace

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.spins import Spins
from xytopo.physics.conditions import Group, split_conditions
from xytopo.physics.defects import winding_numbers

SIDES = ("real", "generated")
#: Samples that are looked at to see whether defects lie where the other side's do.
_LOOK = 32


def match(real: Spins, fake: Spins) -> tuple[tuple[Spins, ...], list[Group], list[str]]:
    """Both ensembles with the labels that they lend each other, their conditions, and notes."""
    sides, notes = [real, fake], []
    stored = [
        str(side.provenance["hamiltonian"]) for side in sides if "hamiltonian" in side.provenance
    ]
    if len(set(stored)) > 1:
        notes.append(f"The two sides store different Hamiltonians, {' and '.join(stored)}.")
    if (bare := _only_one_without("temperature", sides)) is not None:
        groups = split_conditions(sides[1 - bare].replace(defects=None))
        if len(groups) > 1:
            raise _ambiguous(sides, bare, f"{len(groups)} temperatures", "temperature")
        temperature = groups[0].condition.temperature
        sides[bare] = sides[bare].replace(temperature=np.full(len(sides[bare]), temperature))
        notes.append(
            f"The {SIDES[bare]} samples have no temperature, and take {temperature:g} from the "
            f"{SIDES[1 - bare]} ones."
        )
    if (bare := _only_one_without("defects", sides)) is None:
        return tuple(sides), split_conditions(*sides), notes

    patterns = split_conditions(sides[1 - bare].replace(temperature=None))
    if len(patterns) > 1:
        raise _ambiguous(sides, bare, f"{len(patterns)} defect patterns", "defects")
    pattern = patterns[0].condition
    groups = [
        replace(group, condition=replace(pattern, temperature=group.condition.temperature))
        for group in split_conditions(*(side.replace(defects=None) for side in sides))
    ]
    notes.append(
        f"The {SIDES[bare]} samples have no target defects, and take the condition "
        f'"{pattern.pattern}" from the {SIDES[1 - bare]} ones.'
    )
    sides[bare] = _with_targets(sides[bare], sides[1 - bare].defects)
    if sides[bare].defects is None:
        notes.append("Their defects lie elsewhere, so the defect error is left out.")
    return tuple(sides), groups, notes


def _only_one_without(label: str, sides: list[Spins]) -> int | None:
    missing = [getattr(side, label) is None for side in sides]
    return missing.index(True) if sum(missing) == 1 else None


def _with_targets(spins: Spins, targets: np.ndarray | None) -> Spins:
    """Lend one target pattern, unless these samples have it at some other place."""
    if targets is None or (targets != targets[0]).any():
        return spins
    pattern = targets[0]
    charges = winding_numbers(spins[:_LOOK], workers=1)
    if pattern.any() and np.mean((charges == pattern)[:, pattern != 0]) < 0.5:
        return spins
    return spins.replace(defects=np.broadcast_to(pattern, (len(spins), *pattern.shape)))


def _ambiguous(sides: list[Spins], bare: int, several: str, label: str) -> InputError:
    names = [side.source or f"the {role} ensemble" for side, role in zip(sides, SIDES, strict=True)]
    return InputError(
        f"{names[1 - bare]} has {several}, but {names[bare]} has no such labels: store "
        f"'{label}' in its file, pass {label}= to as_spins or load, or compare it with the "
        "samples of one condition only"
    )
