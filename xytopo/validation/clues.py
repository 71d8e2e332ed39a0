"""Reading faults off the measures that differ."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from xytopo.measures.filters import Place
from xytopo.measures.maps import Maps
from xytopo.physics.spectra import ring_edges
from xytopo.validation import thermal
from xytopo.validation.diagnoses import CAUSES, Clue, Diagnosis, around_defects
from xytopo.validation.places import describe, is_long
from xytopo.validation.sightings import Case, Sighting

#: A reversed anisotropy or current explains all else, however clearly that shows.
_CERTAIN = 1e9
#: A fault with a place shows in the sums over all places too, but seldom the other way round. And
#: a seam is one of the lines.
_PRECEDENCE = {"seam": 1.5, "local": 1.25, "core": 1.25, "periodic_pattern": 1.2}


def clues_in(case: Case) -> Iterator[Clue]:
    """What the evidence of each measure points to."""
    for name, measure in case.reading.measures.items():
        if name != "energy" and (trend := case.trend(name)):
            yield trend, thermal.by_label(measure.title[0].lower() + measure.title[1:])
        if measure.fault and (seen := case.sighting(name)):
            read = _of_map if isinstance(measure.axis, Maps) else _READERS[measure.fault]
            if clue := read(case, seen):
                yield clue
    if clue := thermal.of_labels(case):
        yield clue


def _of_anisotropy(case: Case, seen: Sighting) -> Clue:
    pair = ("x", "y") if seen.column < 3 else ("the rising diagonal", "the falling diagonal")
    better, worse = pair if seen.z > 0 else pair[::-1]
    cause = "Do the kernels, the masks or the order of sampling treat both alike?"
    text = (
        f"The generated spins are too well aligned along {better}, compared with {worse}: "
        f"{seen.place} is {seen.numbers}. {'Are y and x exchanged?' if seen.reversed else cause}"
    )
    return _CERTAIN if seen.reversed else abs(seen.z), Diagnosis("anisotropy", text)


def _of_current(case: Case, seen: Sighting) -> Clue:
    text = (
        f"The spins turn with another handedness: the mean sine of {seen.place} is {seen.numbers}."
    )
    if seen.reversed:
        cause = "Is the lattice mirrored, or the sign of the angles reversed?"
        return _CERTAIN, Diagnosis("current", f"{text} {cause}")
    cause = "Does the generator favour one sense of rotation?"
    return abs(seen.z), Diagnosis("current", f"{text} {cause}")


def _of_sectors(case: Case, seen: Sighting) -> Clue:
    text = f"The {seen.measure.title.lower()} is {seen.numbers}."
    if seen.place:
        text = (
            f"The generated samples wind around the torus too {'rarely' if seen.z < 0 else 'often'}"
            f": the mean of {seen.place} is {seen.numbers}."
        )
    text += " Can the sampler reach every topological sector, with the right weight?"
    # A sector is a rare event, whose own z stays below that of what it does to other measures.
    return 2 * abs(seen.z), Diagnosis("sectors", text)


def _of_long_waves(case: Case, seen: Sighting) -> Clue | None:
    grid = case.reading.setup.grid
    if not is_long(ring_edges(grid.shape)[seen.column], grid) or not seen.real > 0:
        return None
    text = (
        f"The spin waves of {seen.place} are too {'weak' if seen.z < 0 else 'strong'}: they have "
        f"{seen.fake / seen.real:.0%} of the real power{seen.scope}. {CAUSES['long_waves']}"
    )
    return abs(seen.z), Diagnosis("long_waves", text)


def _of_core(case: Case, seen: Sighting) -> Clue:
    text = f"The cores of the defects are wrong: {seen.place} is {seen.numbers}. {CAUSES['core']}"
    return abs(seen.z), Diagnosis("core", text, _cores(case, seen, 0))


def _of_map(case: Case, seen: Sighting) -> Clue:
    axis, source = seen.measure.axis, seen.measure.source
    assert isinstance(axis, Maps)
    parts = [case.tested[i] for i in seen.conditions]
    maps = np.average([part.maps[source] for part in parts], 0, [part.size for part in parts])
    # The defects are in one place in the aligned maps, or else in all.
    aligned = source == "aligned_maps"
    cores = _cores(case, seen, 1) if aligned == ("aligned_maps" in parts[0].maps) else None
    scope = seen.scope + (f", with all samples moved to have {cores}" if aligned and cores else "")
    bond = float(np.mean([case.conditions[i].real.correlation.mean[1] for i in seen.conditions]))
    fault: Any = seen.measure.fault
    found = describe(fault, axis, seen.column, maps, case.reading.setup, cores, scope, bond=bond)
    return abs(seen.z) * _PRECEDENCE.get(found.fault, 1), found


def _cores(case: Case, seen: Sighting, margin: int) -> Place | None:
    pattern = case.tested[seen.conditions[0]].pattern
    return None if pattern is None else around_defects(pattern, case.reading.setup.grid, margin)


_READERS: dict[str, Callable[[Case, Sighting], Clue | None]] = {
    "anisotropy": _of_anisotropy,
    "current": _of_current,
    "sectors": _of_sectors,
    "long_waves": _of_long_waves,
    "core": _of_core,
    "temperature": thermal.of_temperature,
}
