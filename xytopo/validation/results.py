"""The results of `compare` and `analyze`. They hold every number that a report shows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from xytopo.core.estimate import Estimate
from xytopo.physics.densities import Densities
from xytopo.validation.diagnoses import Diagnosis
from xytopo.validation.export import Result
from xytopo.validation.summaries import Check, Label, Source, Summary

Verdict = Literal["different", "consistent", "inconclusive"]


@dataclass(frozen=True)
class Difference:
    """How one measure differs under one condition. A number that has no meaning is NaN.

    For a measure with many values (a curve, the image, the correlation function), ``real`` to
    ``effect`` are taken where the evidence for a difference is strongest, which is ``at``.

    Attributes
    ----------
    measure, title : str
        Such as "image" and "Persistence image".
    kind : "scalar", "distribution", "profile", "map", "correlation", "image", "curve" or "feature"
    score, exact_score : float
        Eq. 25, and what exact samples of these sizes would score on average.
    real, fake, difference, error : float
        The two means, generated minus real, and the standard error of that.
    effect : float
        The difference in standard deviations of the real ensemble (NaN if that is constant).
    detectable : float
        The effect that these samples would show nine times out of ten.
    p_value : float
        Adjusted for all measures and conditions.
    differs : bool
        Whether ``p_value`` is at most alpha.
    at, where : str
        In words: the place of the strongest evidence, and all places that differ. Or "".
    regions : tuple of tuples of float
        The places that differ: (from, to) on the axis of a curve or of the correlation function,
        (birth from, birth to, lifetime from, lifetime to) in the image.
    """

    measure: str
    title: str
    kind: str
    score: float
    exact_score: float
    real: float
    fake: float
    difference: float
    error: float
    effect: float
    detectable: float
    p_value: float
    differs: bool
    at: str
    where: str
    regions: tuple[tuple[float, ...], ...]


@dataclass(frozen=True, eq=False)
class ConditionComparison:
    """Both ensembles under one condition.

    ``differences`` is keyed by measure, and ``p_value`` is the smallest of theirs.
    ``observable_differences`` holds generated minus real, for the observables that both have.
    """

    label: Label
    real: Summary
    fake: Summary
    p_value: float
    differences: Mapping[str, Difference] = field(repr=False)
    observable_differences: Mapping[str, Estimate] = field(repr=False)

    @property
    def densities(self) -> Densities | None:
        """What the generated side's ``log_q`` tells, with the real side's the forward measures."""
        return self.fake.densities


@dataclass(frozen=True)
class Finding:
    """One measure over all conditions.

    Attributes
    ----------
    measure, title : str
    p_value : float
        Adjusted; from single conditions and from a shift that all have in common.
    differs : bool
    effect, detectable : float
        In standard deviations of the real ensemble, as in `Difference`.
    conditions : tuple of str
        Names of the conditions that differ on their own, the clearest first.
    text : str
        What differs, where and by how much, in a sentence or two.
    """

    measure: str
    title: str
    p_value: float
    differs: bool
    effect: float
    detectable: float
    conditions: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class DistanceScore:
    """Eq. 24 for one observable, across the pair distances at one temperature.

    ``cells`` holds 1 − \\|difference\\| / range for each of the named ``conditions``, and
    ``exact_score`` and ``exact_cells`` what exact samples would score. With one distance or no
    range all are NaN: `ConditionComparison.observable_differences` then tells what there is.
    """

    observable: str
    temperature: float | None
    score: float
    exact_score: float
    conditions: tuple[str, ...]
    cells: tuple[float, ...]
    exact_cells: tuple[float, ...]


@dataclass(frozen=True)
class Unmatched:
    """A condition that only one ``side`` ("real" or "generated") has, with ``n`` samples."""

    label: Label
    side: str
    n: int


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """What `compare` found.

    Attributes
    ----------
    verdict : "different", "consistent" or "inconclusive"
    p_value : float
        For all measures and conditions together.
    explanation : str
        The verdict's reason in plain words, with the size of difference that could be found.
    diagnoses : tuple of Diagnosis
        What is wrong, where, and its usual cause; the clearest first.
    distance : Estimate
        The mean squared difference of the measures, in variances of single samples. It is 0 within
        its error for equal ensembles, at most 4, and does not grow with the number of samples.
    measures : tuple of Finding
        Every measure, the clearest difference first. `findings` has those that differ.
    conditions : tuple of ConditionComparison
        Sorted by temperature and pair distance.
    distance_scores : tuple of DistanceScore
    checks : tuple of Check
    unmatched : tuple of Unmatched
    real, fake : Source
    settings : mapping
        alpha, tolerance, seed, permutations, plaquette, thresholds, diameter_samples (the most
        that any side and condition had), sigma, pixel, tau_ref.
    notes : tuple of str
        Sentences on thinning, and on what was subsampled or left out.
    """

    verdict: Verdict
    p_value: float
    explanation: str
    diagnoses: tuple[Diagnosis, ...]
    distance: Estimate
    measures: tuple[Finding, ...]
    conditions: tuple[ConditionComparison, ...]
    distance_scores: tuple[DistanceScore, ...]
    checks: tuple[Check, ...]
    unmatched: tuple[Unmatched, ...]
    real: Source
    fake: Source
    settings: Mapping[str, Any]
    notes: tuple[str, ...]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The measures that differ, the clearest first."""
        return tuple(finding for finding in self.measures if finding.differs)

    def metrics(self) -> dict[str, float]:
        """Finite numbers by flat names, for a logger.

        They are ``p_value``, ``different`` and ``inconclusive`` (1 or 0), ``distance``,
        ``distance_error``, and for each measure ``effect/NAME``, ``p_value/NAME`` and
        ``score/NAME`` (a mean over conditions). With ``log_q``, also ``ess``; and if the real side
        has it too, ``forward_ess`` and ``coverage``.
        """
        found = verdict_metrics(self.verdict, self.p_value if self.measures else math.nan)
        found |= {"distance": self.distance.value, "distance_error": self.distance.error}
        for finding in sorted(self.measures, key=lambda each: each.measure):
            name = finding.measure
            scores = [c.differences[name].score for c in self.conditions if name in c.differences]
            found |= {f"effect/{name}": finding.effect, f"p_value/{name}": finding.p_value}
            found[f"score/{name}"] = sum(scores) / len(scores)
        known = [each.densities for each in self.conditions if each.densities]
        for name, values in {
            "ess": [each.ess for each in known],
            "forward_ess": [each.forward_ess for each in known if each.forward_ess is not None],
            "coverage": [each.coverage.value for each in known if each.coverage],
        }.items():
            found[name] = sum(values) / len(values) if values else math.nan
        return finite(found)

    def __repr__(self) -> str:
        differing = ", ".join(finding.measure for finding in self.findings)
        return f"Comparison({self.verdict}, p = {self.p_value:.3g}{differing and ': '}{differing})"

    def _records(self) -> list[dict[str, Any]]:
        return [
            _label_columns(condition.label)
            | {name: value for name, value in vars(row).items() if name not in _NOT_IN_TABLE}
            | {"n_real": condition.real.n, "n_effective_real": condition.real.n_effective}
            | {"n_fake": condition.fake.n, "n_effective_fake": condition.fake.n_effective}
            for condition in self.conditions
            for row in condition.differences.values()
        ]

    def _document(self) -> dict[str, Any]:
        observables = [
            {"condition": each.label.name, "real": each.real.observables}
            | {"fake": each.fake.observables, "reweighted": each.fake.reweighted}
            | {"densities": each.densities}
            for each in self.conditions
        ]
        content = {name: value for name, value in vars(self).items() if name != "conditions"}
        return content | {
            "diagnoses": [each.record() for each in self.diagnoses],
            "observables": observables,
        }


@dataclass(frozen=True, eq=False)
class ConditionAnalysis:
    """One ensemble under one condition."""

    label: Label
    summary: Summary

    @property
    def densities(self) -> Densities | None:
        """What ``log_q`` tells."""
        return self.summary.densities


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """What `analyze` measured. The attributes mean what they do in `Comparison`."""

    conditions: tuple[ConditionAnalysis, ...]
    checks: tuple[Check, ...]
    source: Source
    settings: Mapping[str, Any]
    notes: tuple[str, ...]

    def metrics(self) -> dict[str, float]:
        """The observables for a logger: by name, or as ``CONDITION/NAME`` if there are several."""
        several = len(self.conditions) > 1
        return finite(
            {
                f"{each.label.name}/{name}" if several else name: estimate.value
                for each in self.conditions
                for name, estimate in each.summary.observables.items()
            }
        )

    def __repr__(self) -> str:
        return f"Analysis({self.source.description}; conditions: {len(self.conditions)})"

    def _records(self) -> list[dict[str, Any]]:
        return [
            _label_columns(condition.label)
            | {"measure": name, "value": estimate.value, "error": estimate.error}
            | {"n": condition.summary.n, "n_effective": condition.summary.n_effective}
            for condition in self.conditions
            for name, estimate in condition.summary.observables.items()
        ]

    def _document(self) -> dict[str, Any]:
        functions = [
            {"condition": each.label.name, "correlation": each.summary.correlation}
            | dict(each.summary.curves)
            | {"densities": each.densities, "reweighted": each.summary.reweighted}
            for each in self.conditions
        ]
        content = {name: value for name, value in vars(self).items() if name != "conditions"}
        return content | {"curves": functions}


_NOT_IN_TABLE = ("title", "kind", "regions")


def _label_columns(label: Label) -> dict[str, Any]:
    return {"condition": label.name, "temperature": label.temperature, "distance": label.distance}


def verdict_metrics(verdict: Verdict, p_value: float) -> dict[str, float]:
    """A verdict as numbers."""
    return {"p_value": p_value} | {name: verdict == name for name in ("different", "inconclusive")}


def finite(values: Mapping[str, float]) -> dict[str, float]:
    """Those of these numbers that a logger can take."""
    return {name: float(value) for name, value in values.items() if math.isfinite(value)}
