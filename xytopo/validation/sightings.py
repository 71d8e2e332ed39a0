"""Where each measure differs most clearly, and by how many standard errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xytopo.measures.measure import Measure
from xytopo.statistics.permutation import Evidence
from xytopo.validation.differences import Reading
from xytopo.validation.results import ConditionComparison
from xytopo.validation.testing import Tested

#: Once the ensembles differ, so many standard errors make the temperature or the sectors a suspect.
SUSPECT = 3.3


@dataclass(frozen=True, eq=False)
class Sighting:
    """A measure that differs, in one condition or in all together.

    Attributes
    ----------
    measure : Measure
    conditions : sequence of int
    column : int
    z : float
        Generated minus real in standard errors, from the spread within each side.
    real, fake, error : float
        The two means and the error of their difference. NaN for a map over several conditions.
    place, scope : str
        The column in words; and the condition in brackets, if it is one of several.
    """

    measure: Measure
    conditions: Sequence[int]
    column: int
    z: float
    real: float
    fake: float
    error: float
    place: str
    scope: str

    @property
    def reversed(self) -> bool:
        """Whether both sides clearly have it, with opposite signs."""
        return self.real * self.fake < 0 and min(abs(self.real), abs(self.fake)) > 4 * self.error

    @property
    def numbers(self) -> str:
        """Such as "0.12 against −0.03"."""
        return f"{self.fake:.3g} against {self.real:.3g}".replace("-", "−") + self.scope


@dataclass(frozen=True, eq=False)
class Case:
    """A finished test that found a difference, with all that is known of its conditions."""

    reading: Reading
    tested: Sequence[Tested]
    conditions: Sequence[ConditionComparison]

    def is_significant(self, evidence: Evidence) -> bool:
        """At the test's level, adjusted for all else."""
        return bool(self.reading.test.adjusted(evidence).min() <= self.reading.alpha)

    def trend(self, name: str) -> float:
        """The z of an error that varies with the label, or 0 if none is significant."""
        found = self.reading.test.trends.get(name)
        return float(abs(found.z[found.strongest])) if found and self.is_significant(found) else 0

    def sighting(self, name: str) -> Sighting | None:
        """The clearest of a measure, if it differs at all."""
        test, measure = self.reading.test, self.reading.measures[name]
        having = [i for i, each in enumerate(test.evidence) if name in each]
        candidates = [([i], test.evidence[i][name]) for i in having]
        if name in test.common:
            candidates.append((having, test.common[name]))
        lenient = measure.fault in ("temperature", "sectors")
        found = [
            self._sighting(measure, conditions, evidence)
            for conditions, evidence in candidates
            if self.is_significant(evidence)
            or (lenient and conditions == having and evidence.excess.max() > SUSPECT)
        ]
        return max(found, key=lambda seen: abs(seen.z), default=None)

    def _sighting(self, measure: Measure, conditions: list[int], evidence: Evidence) -> Sighting:
        best, alone = evidence.strongest, len(conditions) == 1
        z, column = float(evidence.z[best]), int(evidence.columns[best])
        sizes = [self.tested[i].size for i in conditions]
        real = fake = error = np.nan
        if alone or evidence.size == len(evidence.columns):
            rows = [self.tested[i].moments[measure.name] for i in conditions]
            parts = [(each.real[best], each.fake[best], each.error[best]) for each in rows]
            real, fake, error = np.average(parts, axis=0, weights=sizes).tolist()
            error /= np.sqrt(len(rows))
        if alone and sizes[0] >= 5:  # the z of the test levels off, and Welch's t does not
            welch = abs(fake - real) / max(error * evidence.inflation[best], 1e-9)
            z = float(np.sign(z) * max(abs(z), welch))
        place = measure.axis.places(np.arange(evidence.size) == column, self.reading.setup)[1]
        name = self.conditions[conditions[0]].label.name
        scope = f" (for {name})" if alone and len(self.conditions) > 1 else ""
        return Sighting(measure, conditions, column, z, real, fake, error, place, scope)
