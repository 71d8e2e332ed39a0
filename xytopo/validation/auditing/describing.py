"""From an audit's sums and outcomes to what its result holds."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.core.spins import Spins
from xytopo.core.tables import Table
from xytopo.physics.balance.excesses import Identities
from xytopo.physics.conditions import FEW, Condition
from xytopo.physics.densities import Densities
from xytopo.physics.observables import estimates
from xytopo.statistics.autocorrelation import standard_error
from xytopo.statistics.weights import relative_weights
from xytopo.validation.auditing.blocks import Stratum
from xytopo.validation.auditing.results import ConditionAudit, Identity, Thermometers
from xytopo.validation.auditing.testing import Outcome
from xytopo.validation.decorrelation import Series
from xytopo.validation.densities import from_densities
from xytopo.validation.results import Verdict
from xytopo.validation.summaries import Check
from xytopo.validation.summarising import label
from xytopo.validation.verdict import ENOUGH

_NAMED = 3
#: The median size of a normal variable is 0.67.
_SCATTERED = 0.9


def stratum_name(stratum: Stratum, conditions: Sequence[Condition]) -> tuple[str, float | None]:
    """Its name, and its temperature if it has just one."""
    own = [conditions[i] for i in stratum.conditions]
    name = own[0].label if len(own) == 1 else f"the {len(own):,} conditions of few samples"
    return name, own[0].temperature if own[0].temperature == own[-1].temperature else None


def measures(
    outcomes: Sequence[Outcome], strata: Sequence[str], alpha: float
) -> tuple[Identity, ...]:
    """Each family in the scope where it is clearest, and the clearest first."""
    found: dict[str, Identity] = {}
    for each in sorted(outcomes, key=lambda outcome: (outcome.p_value, -abs(outcome.t))):
        family, scope = each.family, each.scope
        name = "all samples" if scope.stratum is None else strata[scope.stratum]
        numbers = each.t, each.t / np.sqrt(scope.worth), each.detectable, each.p_value
        row = Identity(
            family.name, family.title, family.meaning, name, *numbers, numbers[3] <= alpha
        )
        found.setdefault(family.name, row)
    return tuple(found.values())


def thermometers(sums: Table, identities: Identities) -> Thermometers:
    """The ratio of measured to expected power in each shell, with its error."""
    lengths = identities.bands.wavelengths
    measured, expected = (sums[side][:, : len(lengths)] for side in ("measured", "expected"))
    with np.errstate(divide="ignore", invalid="ignore"):  # frozen spins have no waves
        ratio = measured.sum(axis=0) / expected.sum(axis=0)
        deviations = np.nan_to_num(
            (measured - ratio * expected) / expected.mean(axis=0), posinf=0, neginf=0
        )
    return Thermometers(lengths, ratio, standard_error(deviations))


def conditions(
    spins: Spins,
    labels: Sequence[Condition],
    series: Sequence[Series],
    strata: Sequence[Stratum],
    ratios: Sequence[Estimate],
) -> tuple[ConditionAudit, ...]:
    """Each condition's observables, its fitted temperature, and what its densities tell."""
    alone = {
        s.conditions[0]: r for s, r in zip(strata, ratios, strict=True) if len(s.conditions) == 1
    }
    found = []
    for i, (condition, each) in enumerate(zip(labels, series, strict=True)):
        assert condition.temperature is not None
        weights = None if each.log_weights is None else relative_weights(each.log_weights)
        observables = estimates(each.values, condition, spins.n_sites, each.chain, weights)
        fitted = None
        if ratio := alone.get(i):
            fitted = Estimate(*(condition.temperature * x for x in (ratio.value, ratio.error)))
        densities, reweighted = from_densities(condition, spins, each)
        counts = len(each), each.n_effective
        found.append(
            ConditionAudit(label(condition), *counts, fitted, observables, densities, reweighted)
        )
    return tuple(found)


def check_weights(audited: Sequence[ConditionAudit], series: Sequence[Series]) -> Iterator[Check]:
    """Whether the weights, from ``log_q`` or as given, can be trusted, if there are any."""
    known = [(each.densities, each.label.name) for each in audited if each.densities]
    for each, own in zip(audited, series, strict=True):
        if own.log_weights is not None and len(own) >= FEW:
            known.append((Densities.of(own.log_weights), each.label.name))
    if not known:
        return
    worst, name = max(known, key=lambda pair: (pair[0].heavy_tailed, -pair[0].ess))
    shape = f"Pareto k = {worst.pareto_k:.2f}, " if np.isfinite(worst.pareto_k) else ""
    figures = f"{shape}effective share {worst.ess:.2g}{f', for {name}' * (len(audited) > 1)}"
    text = f"The weights show no heavy tail ({figures})."
    if worst.heavy_tailed:
        text = (
            f"The weights have a heavy tail ({figures}). A few samples decide, so no figure "
            "that rests on the weights can be trusted, nor its error."
        )
    yield Check("weights", "", not worst.heavy_tailed, worst.pareto_k, text)


def explain(
    verdict: Verdict,
    found: Sequence[Identity],
    fit: Mapping[str, Estimate],
    worth: float,
    frozen: Sequence[str],
    doubts: Sequence[str],
) -> str:
    """The verdict's reason, and what it does not cover."""
    if verdict == "different":
        titles = [each.title[0].lower() + each.title[1:] for each in found if each.fails]
        return (
            f"The samples are not the Boltzmann distribution: {len(titles)} of {len(found)} checks "
            f"of equilibrium fail{'s' * (len(titles) == 1)}"
            f"{', most clearly' if len(titles) > _NAMED else ':'} {', '.join(titles[:_NAMED])}."
        )
    text = f"None of {len(found)} checks of equilibrium was found to fail."
    if round(worth) < ENOUGH:
        return (
            f"{text} But the samples are worth only {worth:.0f} independent ones, which is too few "
            f"to tell: {ENOUGH} are needed."
        )
    if frozen:
        return f"{text} But the chains hardly moved for {'; '.join(frozen[:_NAMED])}."
    if doubts:
        return f"{text} But a few samples cannot be from equilibrium."
    if (error := fit["temperature_ratio"].error / abs(fit["temperature_ratio"].value)) < 0.3:
        text += f" The temperature is pinned down to {error:.2%}."
    return (
        f"{text} An audit cannot see a missing valley: if the sampler leaves out a whole family of "
        "states, only a reference shows it."
    )


def notes(
    spins: Spins,
    strata: Sequence[Stratum],
    audited: Sequence[ConditionAudit],
    failed: Sequence[Outcome],
) -> Iterator[str]:
    """Sentences on autocorrelation and on weights."""
    n, weighted = sum(len(each.samples) for each in strata), spins.log_weights is not None
    states = ["autocorrelated"] * any(each.correlated for each in strata) + ["weighted"] * weighted
    if states:
        worth = sum(each.n_effective for each in audited)
        yield (
            f"The {n:,} samples are {' and '.join(states)}, and worth about {worth:,.0f} "
            "independent ones. The test uses all of them."
        )
    if any(each.family.name == "bond_waves" and each.typical > _SCATTERED for each in failed):
        yield (
            "The errors look too small all over the lattice. If the samples are a shuffled Markov "
            "chain, or were resampled, that alone can explain the verdict: give them in order."
        )
    if spins.log_q is not None and not any(each.densities for each in audited):
        yield f"log_q is not used: it takes {FEW} samples of one temperature and pattern."
    elif spins.log_q is not None and not weighted:
        yield "The verdict is on the samples as drawn. xt.reweight gives them their weights."
