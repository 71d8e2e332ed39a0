"""Telling a wrong or missing term of the Hamiltonian from a wrong temperature."""

from collections.abc import Mapping, Sequence

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.hamiltonians import Hamiltonian, Site
from xytopo.hamiltonians.terms import Term
from xytopo.validation.auditing.testing import Outcome
from xytopo.validation.diagnoses import Diagnosis

#: In errors: a coupling that lies further from a value does not have it.
_OFF = 4
#: A term that is the cause has an excess at least this clear, against the clearest of all.
_CLEAR = 0.7


def lone_misfit(
    hamiltonian: Hamiltonian, fit: Mapping[str, Estimate], failed: Sequence[Outcome]
) -> Term | None:
    """The one term whose coupling is off at any temperature, if that explains what fails."""

    def is_off(term: Term, ratio: float = 1) -> bool:
        return abs(fit[term.name].value - term.coupling / ratio) > _OFF * fit[term.name].error

    off = [term for term in hamiltonian.terms if is_off(term)]
    overall = [each for each in failed if each.scope.stratum is None]
    if len(off) != 1 or not overall or not is_off(off[0], fit["temperature_ratio"].value):
        return None
    excess = overall[0].scope.sums["terms"][:, hamiltonian.terms.index(off[0])]
    error = excess.std() * np.sqrt(len(excess))
    return off[0] if abs(excess.sum()) > _CLEAR * error * max(abs(e.t) for e in overall) else None


def of_term(term: Term, fitted: Estimate) -> Diagnosis:
    """What a wrong coupling of this term shows as."""
    value = f"fits {with_error(fitted)}, not" if np.isfinite(fitted.value) else "is not"
    text = f"The coupling {term.name} {value} {term.coupling:g}.".replace("-", "−")
    if isinstance(term, Site):
        cause = "Is a field missing, or are the components in another order or sign?"
        return Diagnosis("direction", f"{text} {cause}", side="")
    if term.along(0) and term.along(1):
        cause = "Is this the Hamiltonian that was meant, or are the bonds too Gaussian?"
        return Diagnosis("coupling", f"{text} {cause}", side="")
    cause = "Are y and x exchanged, or does the sampler treat them differently?"
    return Diagnosis("anisotropy", f"{text} {cause}", side="")


def with_error(estimate: Estimate) -> str:
    """To the first digit of its error."""
    if not 0 < estimate.error < np.inf:
        return f"{estimate.value:.3g}"
    decimals = int(np.clip(-np.floor(np.log10(estimate.error)), 0, 9))
    return f"{estimate.value:.{decimals}f} ± {estimate.error:.{decimals}f}"
