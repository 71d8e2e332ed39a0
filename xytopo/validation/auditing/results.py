"""The result of `audit`. It holds every number that its report shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.physics.densities import Densities
from xytopo.validation.diagnoses import Diagnosis
from xytopo.validation.export import Result
from xytopo.validation.results import Verdict, finite, verdict_metrics
from xytopo.validation.summaries import Check, Label, Source


@dataclass(frozen=True)
class Identity:
    """One family of identities, where it comes closest to failing.

    Attributes
    ----------
    measure, title, meaning : str
    scope : str
        "all samples", or the condition in which it is clearest.
    z : float
        The excess, in standard errors.
    effect, detectable : float
        The excess, and one that would be found nine times out of ten, in standard deviations of
        single samples.
    p_value : float
        Adjusted for all identities and conditions.
    fails : bool
    """

    measure: str
    title: str
    meaning: str
    scope: str
    z: float
    effect: float
    detectable: float
    p_value: float
    fails: bool


@dataclass(frozen=True, eq=False, repr=False)
class Thermometers:
    """Each of the ``wavelengths``, in sites, has ``ratio`` times the labelled temperature.

    For discrete spins, only a ratio of 1 has that meaning.
    """

    wavelengths: np.ndarray
    ratio: np.ndarray
    error: np.ndarray


@dataclass(frozen=True, eq=False)
class ConditionAudit:
    """One condition.

    Attributes
    ----------
    label : Label
    n : int
    n_effective : float
    temperature : Estimate or None
        The one that fits; None for a condition of few samples among others.
    observables : mapping of str to Estimate
    densities : Densities or None
        None without ``log_q``, and for a condition of under 10 samples or of pooled patterns.
    reweighted : mapping of str to Estimate
        The observables with the weights that ``log_q`` gives; empty without densities.
    """

    label: Label
    n: int
    n_effective: float
    temperature: Estimate | None
    observables: Mapping[str, Estimate] = field(repr=False)
    densities: Densities | None
    reweighted: Mapping[str, Estimate] = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    """What `audit` found. What is not explained here means what it does in `Comparison`.

    Attributes
    ----------
    verdict : "different", "consistent" or "inconclusive"
        From the Boltzmann distribution of the Hamiltonian, at the labelled temperatures.
    p_value : float
    explanation : str
    diagnoses : tuple of Diagnosis
    fit : mapping of str to Estimate
        ``"temperature"`` with the couplings as given, if the samples have just one; its ratio to
        the labelled ones as ``"temperature_ratio"``; and by their names all couplings, fitted
        together at the labelled temperatures.
    couplings : mapping of str to float
        As given.
    measures : tuple of Identity
        The clearest first.
    thermometers : Thermometers
    conditions : tuple of ConditionAudit
    checks : tuple of Check
    source : Source
    settings : mapping
    notes : tuple of str
    """

    verdict: Verdict
    p_value: float
    explanation: str
    diagnoses: tuple[Diagnosis, ...]
    fit: Mapping[str, Estimate]
    couplings: Mapping[str, float]
    measures: tuple[Identity, ...]
    thermometers: Thermometers
    conditions: tuple[ConditionAudit, ...]
    checks: tuple[Check, ...]
    source: Source
    settings: Mapping[str, Any]
    notes: tuple[str, ...]

    @property
    def ess(self) -> float | None:
        """The effective share of the samples, from 0 to 1; None without ``log_q``."""
        known = [(c.densities.ess, c.n) for c in self.conditions if c.densities]
        return sum(share * n for share, n in known) / sum(n for _, n in known) if known else None

    @property
    def pareto_k(self) -> float | None:
        """The heaviest tail of the weights in any condition; None without ``log_q``."""
        known = [each.densities.pareto_k for each in self.conditions if each.densities]
        return float(np.fmax.reduce(known)) if known else None

    @property
    def log_z(self) -> Estimate | None:
        """ln Z, from ``log_q``. Several `conditions` each have their own, and this is None."""
        densities = self.conditions[0].densities
        return densities.log_z if densities and len(self.conditions) == 1 else None

    def metrics(self) -> dict[str, float]:
        """Finite numbers by flat names, for a logger.

        They are ``p_value``, ``different`` and ``inconclusive`` (1 or 0), ``fit/NAME`` and
        ``effect/NAME``; and with ``log_q``, ``ess``, ``pareto_k`` and ``log_z``.
        """
        found: dict[str, Any] = verdict_metrics(self.verdict, self.p_value)
        found |= {f"fit/{name}": estimate.value for name, estimate in self.fit.items()}
        found |= dict(sorted((f"effect/{each.measure}", each.effect) for each in self.measures))
        found |= {"ess": self.ess, "pareto_k": self.pareto_k}
        found["log_z"] = self.log_z and self.log_z.value
        return finite({name: value for name, value in found.items() if value is not None})

    def __repr__(self) -> str:
        faults = ", ".join(each.fault for each in self.diagnoses)
        return f"Audit({self.verdict}, p = {self.p_value:.3g}{faults and ': '}{faults})"

    def _records(self) -> list[dict[str, Any]]:
        hidden = "title", "meaning"
        return [{k: v for k, v in vars(each).items() if k not in hidden} for each in self.measures]

    def _document(self) -> dict[str, Any]:
        content = {name: value for name, value in vars(self).items() if name != "measures"}
        return content | {"diagnoses": [each.record() for each in self.diagnoses], "ess": self.ess}
