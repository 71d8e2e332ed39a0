"""How large each difference is and where it lies, in numbers and in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xytopo.measures import axes
from xytopo.measures.chunk import Setup
from xytopo.measures.measure import Measure
from xytopo.statistics.columns import Moments
from xytopo.statistics.permutation import Evidence, PermutationTest
from xytopo.validation.results import ConditionComparison, Difference, Finding


@dataclass(frozen=True, eq=False)
class Reading:
    """Turns the evidence of a finished test into differences and findings.

    ``image_factor`` brings images to the paper's τ_ref.
    """

    test: PermutationTest
    alpha: float
    measures: Mapping[str, Measure]
    setup: Setup
    image_factor: float

    def difference(
        self, name: str, moments: Moments, scores: tuple[float, float], evidence: Evidence
    ) -> Difference:
        """One measure under one condition."""
        measure, column = self.measures[name], evidence.strongest
        p_values = self.test.adjusted(evidence)
        factor = self.image_factor if measure.axis is axes.IMAGE else 1
        real, fake, error, spread = (
            factor * float(values[column])
            for values in (moments.real, moments.fake, moments.error, moments.spread)
        )
        regions, where = self._places(name, evidence, p_values <= self.alpha)
        return Difference(
            measure=name,
            title=measure.title,
            kind=measure.axis.kind,
            score=scores[0],
            exact_score=scores[1],
            real=real,
            fake=fake,
            difference=fake - real,
            error=error * float(evidence.inflation[column]),
            effect=(fake - real) / spread if spread > 0 else np.nan,
            detectable=self.test.detectable(evidence, self.alpha),
            p_value=float(p_values[column]),
            differs=bool(p_values[column] <= self.alpha),
            at=self._at(name, evidence),
            where=where,
            regions=regions,
        )

    def findings(self, conditions: Sequence[ConditionComparison]) -> tuple[Finding, ...]:
        """Each measure over all conditions, the clearest difference first."""
        ranked = []
        for name in self.measures:
            rows = [
                (evidence[name].significance.max(), condition)
                for evidence, condition in zip(self.test.evidence, conditions, strict=True)
                if name in evidence
            ]
            if rows:
                rows.sort(key=lambda row: -row[0])
                sums = filter(None, (self.test.common.get(name), self.test.trends.get(name)))
                significance = max([rows[0][0], *(each.significance.max() for each in sums)])
                ranked.append((significance, self._finding(name, [each for _, each in rows])))
        return tuple(finding for _, finding in sorted(ranked, key=lambda pair: -pair[0]))

    def _finding(self, name: str, conditions: list[ConditionComparison]) -> Finding:
        best = conditions[0].differences[name]
        differing = tuple(c.label.name for c in conditions if c.differences[name].differs)
        p_value, effect, detectable = best.p_value, best.effect, best.detectable
        axis = self.measures[name].axis
        text = _in_words(best, axis)
        if differing and len(conditions) > 1:
            text += f" That is for {differing[0]}; {len(differing)} of {len(conditions)} "
            text += "conditions differ."
        if common := self.test.common.get(name):
            p_values, column = self.test.adjusted(common), common.strongest
            p_value = min(p_value, float(p_values[column]))
            detectable = self.test.detectable(common, self.alpha)
            if not differing:
                effect = float(common.z[column] * common.resolution[column])
                at, where = (
                    self._at(name, common),
                    self._places(name, common, p_values <= self.alpha)[1],
                )
                text = (
                    f"Over all conditions together, {_direction(effect, at, axis)} by "
                    f"{abs(effect):.2g} standard deviations.{_where(at, where, axis)} No single "
                    "condition shows it."
                )
        if trend := self.test.trends.get(name):
            varying = float(self.test.adjusted(trend)[trend.strongest])
            if varying <= self.alpha < p_value:
                effect = float(abs(trend.z * trend.resolution)[trend.strongest])
                text = (
                    "The generated value is too high under some conditions and too low under "
                    f"others, by about {effect:.2g} standard deviations. No single one shows it."
                )
            p_value = min(p_value, varying)
        if p_value > self.alpha:
            text = "No difference found."
            if np.isfinite(detectable):
                text += f" One of {detectable:.2g} standard deviations would have shown."
        differs = p_value <= self.alpha
        return Finding(name, best.title, p_value, differs, effect, detectable, differing, text)

    def _at(self, name: str, evidence: Evidence) -> str:
        strongest = np.arange(len(evidence.z)) == evidence.strongest
        return self._places(name, evidence, strongest)[1] if evidence.z.any() else ""

    def _places(self, name: str, evidence: Evidence, kept: np.ndarray) -> tuple[axes.Regions, str]:
        chosen = np.zeros(evidence.size, bool)
        chosen[evidence.columns] = kept
        return self.measures[name].axis.places(chosen, self.setup) if kept.any() else ((), "")


def _in_words(row: Difference, axis: axes.Axis) -> str:
    if axis.sentence:
        return axis.sentence.format(**vars(row))
    numbers = f"{_rounded(row.fake, row.error)} against {_rounded(row.real, row.error)}"
    size = f" by {abs(row.effect):.3g} standard deviations" if np.isfinite(row.effect) else ""
    if row.kind == "distribution" and row.real > 0:
        size = f", {row.fake / row.real:.3g} times the real one"
    sentence = f"{_direction(row.difference, row.at, axis)}{size} ({numbers})."
    sentence += _where(row.at, row.where, axis)
    return sentence[0].upper() + sentence[1:]


def _direction(difference: float, at: str, axis: axes.Axis) -> str:
    place = at and f"{axis.preposition} {at} "
    return f"{place}the generated value is {'higher' if difference > 0 else 'lower'}"


def _where(at: str, where: str, axis: axes.Axis) -> str:
    return f" It differs {axis.preposition} {where}." if where and where != at else ""


def _rounded(value: float, error: float) -> str:
    """With the digits that its error leaves."""
    digits = np.ceil(np.log10(abs(value) / error)) + 1 if value and error > 0 else 3
    return f"{value:.{int(np.clip(digits, 3, 8))}g}".replace("-", "−", value < 0)
