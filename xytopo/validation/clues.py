"""Reading faults off the measures that differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xytopo.measures.filters import Place
from xytopo.measures.maps import Maps
from xytopo.measures.measure import Measure
from xytopo.physics.spectra import ring_edges
from xytopo.statistics.permutation import Evidence
from xytopo.validation.diagnoses import CAUSES, Clue, Diagnosis, around_defects
from xytopo.validation.differences import Reading
from xytopo.validation.places import describe, is_long
from xytopo.validation.results import ConditionComparison
from xytopo.validation.testing import Tested

#: A reversed anisotropy or current explains all else, however clearly that shows.
_CERTAIN = 1e9
#: Once the ensembles differ, so many standard errors make the energy or the sectors a suspect.
_SUSPECT = 3.3

#: A fault with a place shows in the sums over all places too, but seldom the other way round. And
#: a seam is one of the lines.
_PRECEDENCE = {"seam": 1.5, "local": 1.25, "core": 1.25, "periodic_pattern": 1.2}


@dataclass(frozen=True, eq=False)
class Sighting:
    """Where a measure differs most clearly: in one condition, or in all together.

    Attributes
    ----------
    conditions : sequence of int
    column : int
    z : float
        Generated minus real in standard errors, from the spread within each side.
    real, fake, error : float
        The two means and the error of their difference. NaN for a map over several conditions.
    """

    conditions: Sequence[int]
    column: int
    z: float
    real: float
    fake: float
    error: float

    @property
    def reversed(self) -> bool:
        """Whether both sides clearly have it, with opposite signs."""
        return self.real * self.fake < 0 and min(abs(self.real), abs(self.fake)) > 4 * self.error


@dataclass(frozen=True, eq=False)
class Clues:
    """What the evidence of a test that found a difference points to."""

    reading: Reading
    tested: Sequence[Tested]
    conditions: Sequence[ConditionComparison]

    def __iter__(self) -> Iterator[Clue]:
        readers: dict[str, Callable[[Measure, Sighting], Clue | None]] = {
            "anisotropy": self._anisotropy,
            "current": self._current,
            "sectors": self._sectors,
            "long_waves": self._long_waves,
            "core": self._core,
            "temperature": self._temperature,
        }
        for name, measure in self.reading.measures.items():
            if name != "energy" and (
                trend := self._significant(self.reading.test.trends.get(name))
            ):
                yield (
                    abs(trend.z[trend.strongest]),
                    _condition(measure.title[0].lower() + measure.title[1:], ""),
                )
            if measure.fault and (seen := self._sighting(name)):
                read = self._map if isinstance(measure.axis, Maps) else readers[measure.fault]
                if clue := read(measure, seen):
                    yield clue
        if clue := self._label_dependence():
            yield clue

    def _significant(self, evidence: Evidence | None) -> Evidence | None:
        test = self.reading.test
        return (
            evidence if evidence and test.adjusted(evidence).min() <= self.reading.alpha else None
        )

    def _sighting(self, name: str) -> Sighting | None:
        test, found = self.reading.test, []
        having = [i for i, each in enumerate(test.evidence) if name in each]
        lenient = self.reading.measures[name].fault in ("temperature", "sectors")
        everywhere = [(having, test.common.get(name))]
        for conditions, evidence in [([i], test.evidence[i][name]) for i in having] + everywhere:
            if evidence is None:
                continue
            best, sizes = evidence.strongest, [self.tested[i].size for i in conditions]
            z, means = float(evidence.z[best]), np.full(3, np.nan)
            suspect = (
                lenient and evidence.excess[best] > _SUSPECT and len(conditions) == len(having)
            )
            if not (suspect or self._significant(evidence)):
                continue
            if len(conditions) == 1 or evidence.size == len(evidence.columns):
                rows = [self.tested[i].moments[name] for i in conditions]
                parts = [(each.real[best], each.fake[best], each.error[best]) for each in rows]
                means = np.average(parts, axis=0, weights=sizes) / [1, 1, np.sqrt(len(rows))]
            if len(conditions) == 1 and min(sizes) >= 5:  # the z of the test levels off
                error = max(means[2] * evidence.inflation[best], 1e-9)
                z = float(np.sign(z) * max(abs(z), abs(means[1] - means[0]) / error))
            found.append(Sighting(conditions, int(evidence.columns[best]), z, *means.tolist()))
        return max(found, key=lambda seen: abs(seen.z), default=None)

    def _scope(self, seen: Sighting) -> str:
        alone = len(seen.conditions) == 1 < len(self.conditions)
        return f" (for {self.conditions[seen.conditions[0]].label.name})" if alone else ""

    def _label(self, measure: Measure, seen: Sighting) -> str:
        chosen = np.arange(seen.column + 2) == seen.column
        return measure.axis.places(chosen, self.reading.setup)[1]

    def _numbers(self, seen: Sighting) -> str:
        return f"{seen.fake:.3g} against {seen.real:.3g}{self._scope(seen)}".replace("-", "−")

    def _anisotropy(self, measure: Measure, seen: Sighting) -> Clue:
        pair = ("x", "y") if seen.column < 3 else ("the rising diagonal", "the falling diagonal")
        better, worse = pair if seen.z > 0 else pair[::-1]
        cause = "Are y and x exchanged?"
        if not seen.reversed:
            cause = "Do the kernels, the masks or the order of sampling treat both alike?"
        text = (
            f"The generated spins are too well aligned along {better}, compared with {worse}: "
            f"{self._label(measure, seen)} is {self._numbers(seen)}. {cause}"
        )
        return _CERTAIN if seen.reversed else abs(seen.z), Diagnosis("anisotropy", text)

    def _current(self, measure: Measure, seen: Sighting) -> Clue:
        cause = "Is the lattice mirrored, or the sign of the angles reversed?"
        if not seen.reversed:
            cause = "Does the generator favour one sense of rotation?"
        text = (
            f"The spins turn with another handedness: the mean sine of "
            f"{self._label(measure, seen)} is {self._numbers(seen)}. {cause}"
        )
        return _CERTAIN if seen.reversed else abs(seen.z), Diagnosis("current", text)

    def _sectors(self, measure: Measure, seen: Sighting) -> Clue:
        amount = "too rarely" if seen.z < 0 else "too often"
        text = f"The {measure.title.lower()} is {self._numbers(seen)}."
        if measure.name == "torus_winding":
            text = (
                f"The generated samples wind around the torus {amount}: the mean of "
                f"{self._label(measure, seen)} is {self._numbers(seen)}."
            )
        text += " Can the sampler reach every topological sector, with the right weight?"
        # A sector is a rare event, whose own z stays below that of what it does to other measures.
        return 2 * abs(seen.z), Diagnosis("sectors", text)

    def _long_waves(self, measure: Measure, seen: Sighting) -> Clue | None:
        edge = ring_edges(self.reading.setup.grid.shape)[seen.column]
        if not is_long(edge, self.reading.setup.grid) or not seen.real > 0:
            return None
        text = (
            f"The spin waves of {self._label(measure, seen)} are too "
            f"{'weak' if seen.z < 0 else 'strong'}: they have {seen.fake / seen.real:.0%} of the "
            f"real power{self._scope(seen)}. {CAUSES['long_waves']}"
        )
        return abs(seen.z), Diagnosis("long_waves", text)

    def _core(self, measure: Measure, seen: Sighting) -> Clue:
        text = (
            f"The cores of the defects are wrong: {self._label(measure, seen)} is "
            f"{self._numbers(seen)}. {CAUSES['core']}"
        )
        return abs(seen.z), Diagnosis("core", text, self._cores(seen, 0))

    def _temperature(self, measure: Measure, seen: Sighting) -> Clue | None:
        """No measure shows a change of temperature more clearly than the energy does."""
        if measure.of:
            return self._fluctuations(seen)
        test = self.reading.test
        evidence = test.evidence[seen.conditions[0]] if len(seen.conditions) == 1 else test.common
        clearest = max(np.abs(each.z).max() for each in evidence.values())
        if abs(evidence["energy"].z[0]) < 0.8 * clearest - 2 or self._label_dependence():
            return None
        text = (
            f"The generated samples are too {'hot' if seen.z > 0 else 'cold'}: "
            f"{self._fitted(seen.conditions) or f'their energy is {self._numbers(seen)}'}. "
        )
        rough = sum(self.tested[i].roughness for i in seen.conditions) / np.sqrt(
            len(seen.conditions)
        )
        if abs(rough) > max(_SUSPECT, 0.2 * abs(seen.z)):
            text += "But for that energy they are too "
            text += "rough. Is noise left over?" if rough > 0 else "smooth. Is the output blurred?"
        else:
            text += "Is the temperature or the coupling in other units, or the noise scaled?"
        return abs(seen.z), Diagnosis("temperature", text)

    def _fluctuations(self, seen: Sighting) -> Clue | None:
        if not seen.real > 0:
            return None
        cause = "Is the noise truncated, or each sample normalised?"
        text = (
            f"The energy fluctuates too {'much' if seen.z > 0 else 'little'} for one temperature: "
            f"its variance is {seen.fake / seen.real:.0%} of the real one{self._scope(seen)}. "
            f"{'Are several temperatures mixed?' if seen.z > 0 else cause}"
        )
        return abs(seen.z), Diagnosis("temperature", text)

    def _fitted(self, conditions: Sequence[int]) -> str:
        """The temperature that the energy stands for, by the real side's specific heat."""
        shift = capacity = 0.0
        for i in conditions:
            each, size = self.conditions[i], self.tested[i].size
            if (heat := each.real.observables.get("specific_heat")) and each.label.temperature:
                shift += size * each.differences["energy"].difference / each.label.temperature
                capacity += size * heat.value
        if not capacity > 0 or not -1 < (ratio := shift / capacity) < 3:
            return ""
        if len(conditions) > 1:
            return f"their energy fits temperatures that are {abs(ratio):.1%} off"
        labelled = self.conditions[conditions[0]].label.temperature or 0
        return f"their energy fits T = {labelled * (1 + ratio):.3g}, not {labelled:.3g}"

    def _label_dependence(self) -> Clue | None:
        """An error of the energy that varies over the conditions more than it is common to them."""
        test = self.reading.test
        if "energy" not in test.common:
            return None
        z = np.array([each["energy"].z[0] for each in test.evidence])
        common, trend = test.common["energy"].z[0], self._significant(test.trends.get("energy"))
        scatter = z @ z - common**2 - (len(z) - 1)
        seen = self._sighting("energy")
        uneven = seen and scatter > max(common**2, 8 + 4 * np.sqrt(2 * len(z)))
        if not uneven and not (trend and 2 * trend.z[0] ** 2 > common**2):
            return None
        told = []
        for word, sign in (("high", 1), ("low", -1)):
            sums = np.convolve(sign * z, np.ones(width := 1 + len(z) // 10), "same") / np.sqrt(
                width
            )
            if sums.max() > 2.5:
                told.append(f"too {word} at {self.conditions[sums.argmax()].label.name}")
        strength = max(abs(trend.z[0]) if trend else 0, abs(seen.z) if seen else 0)
        # No other measure shows it more clearly, but where the z of small conditions levels off.
        return 1.2 * strength, _condition("energy", f": it is {' and '.join(told)}" * bool(told))

    def _map(self, measure: Measure, seen: Sighting) -> Clue:
        axis, setup = measure.axis, self.reading.setup
        assert isinstance(axis, Maps)
        parts = [self.tested[i] for i in seen.conditions]
        shifts = [part.maps[measure.source] for part in parts]
        maps = np.average(shifts, axis=0, weights=[part.size for part in parts])
        fault: Any = measure.fault
        # The defects are in one place in the aligned maps, or else in all.
        pinned = ("aligned_maps" in parts[0].maps) == (measure.source == "aligned_maps")
        cores = self._cores(seen, 1) if pinned else None
        bonds = [self.conditions[i].real.correlation.mean[1] for i in seen.conditions]
        framed = cores and measure.source == "aligned_maps"
        scope = self._scope(seen) + (f", with all samples moved to have {cores}" if framed else "")
        found = describe(
            fault, axis, seen.column, maps, setup, cores, scope, bond=float(np.mean(bonds))
        )
        return abs(seen.z) * _PRECEDENCE.get(found.fault, 1), found

    def _cores(self, seen: Sighting, margin: int) -> Place | None:
        pattern, grid = self.tested[seen.conditions[0]].pattern, self.reading.setup.grid
        return None if pattern is None else around_defects(pattern, grid, margin)


def _condition(quantity: str, detail: str) -> Diagnosis:
    text = (
        f"The error in the {quantity} depends on the label{detail}. Does the generator get each "
        "sample's label, on the scale that it was trained with?"
    )
    return Diagnosis("condition", text)
