"""What the samples tell before any identity: which are ruled out, and how they were stored."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from xytopo.core.spins import Spins
from xytopo.hamiltonians import Hamiltonian
from xytopo.validation.checks import check_ensemble
from xytopo.validation.decorrelation import Series
from xytopo.validation.diagnoses import Clue, Diagnosis, of_samples
from xytopo.validation.direction import Preference
from xytopo.validation.repeats import is_discrete
from xytopo.validation.storage import COARSEST_STEP, FINEST_STEP, rounding_step
from xytopo.validation.summaries import Check

#: On fewer sites, unrelated samples look alike.
_DISTINCT = 9


@dataclass(frozen=True, eq=False)
class SampleChecks:
    """The checks of one ensemble, and what follows from them.

    Attributes
    ----------
    checks : sequence of Check
    counts : mapping of str to int
        The independent samples that each check rules out.
    rounding : float
        The step to which continuous spins were rounded for storage, or 0.
    preference : Preference or None
        None if the Hamiltonian has a preferred direction of its own.
    """

    spins: Spins
    checks: Sequence[Check]
    counts: dict[str, int]
    rounding: float
    preference: Preference | None
    burn_in: int

    @classmethod
    def of(cls, spins: Spins, series: Sequence[Series], hamiltonian: Hamiltonian) -> "SampleChecks":
        """For an ensemble and its series under each condition."""
        continuous, preference = hamiltonian.states is None, None
        step = rounding_step(spins) if continuous else 0.0
        few_states = step >= COARSEST_STEP and is_discrete(spins)
        rounding = step if FINEST_STEP <= step < COARSEST_STEP else 0.0
        if not hamiltonian.direction_matters(spins.grid):
            sides = [(each,) for each in series]
            (preference,) = Preference.of_sides(sides, spins.planar, few_states or not continuous)
        checks = check_ensemble(spins, series, "", few_states or not continuous, preference)
        failed = {check.name for check in checks if not check.passed}

        counts = {"states": len(spins) * few_states}
        counts["outliers"] = sum(map(_independent_outliers, series))
        if "repeats" in failed and spins.n_sites >= _DISTINCT:
            counts["repeats"] = sum(int((s.recurs | s.has_twin)[s.kept].sum()) for s in series)
        if "defects" in failed and not rounding:  # which may push a bond past π
            counts["defects"] = sum(int((s.values["defect_error"] > 0).sum()) for s in series)
        burn_in = sum(int(each.burn_in.sum()) for each in series)
        return cls(spins, checks, counts, rounding, preference, burn_in)

    def diagnoses(self, failed: Collection[str]) -> list[Diagnosis]:
        """Those of the samples that are ruled out. A few repeats count only if they ``failed``."""
        found, checks = [], {check.name: check for check in self.checks}
        if self.counts["states"]:
            text = (
                "The spins take only a few values, and those of this Hamiltonian are continuous. "
                'Is the output stuck, or is this a clock model? Then say so, as in "clock:q=6".'
            )
            return [Diagnosis("direction", text, side="")]
        if self.counts["outliers"]:
            found.append(of_samples(checks["outliers"], self.spins))
        if "repeats" in failed:
            found.append(of_samples(checks["repeats"], self.spins))
        if self.counts.get("defects"):
            text = f"{checks['defects'].text} Does the generator get each sample's target?"
            found.append(Diagnosis("core", text, samples=checks["defects"].samples, side=""))
        return found

    def direction_clues(self) -> list[Clue]:
        """Whole samples that prefer several directions. A single one may be a convention."""
        seen = self.preference
        if seen is None or not seen.exists or seen.order == 1:
            return []
        text = (
            f"Whole samples prefer {seen.order} directions, and the Hamiltonian none. The verdict "
            "ignores this. Does the generator treat the components of a spin one by one?"
        )
        return [(float(seen.z.max()), Diagnosis("direction", text, side=""))]

    def notes(self) -> Iterator[str]:
        """Sentences on what the test allows for."""
        if self.rounding:
            yield (
                f"The samples are rounded to steps of about {self.rounding:.2g} rad. The "
                "identities and the fit are corrected for the heat that this adds."
            )
        if self.burn_in:
            yield (
                f"{self.burn_in:,} samples look like a chain's way to equilibrium, and the test "
                "leaves them out. The observables have them: cut the burn-in off."
            )


def _independent_outliers(series: Series) -> int:
    """Of weighted samples, only those count that are drawn by their weights."""
    if series.log_weights is not None:
        return int(series.wild[series.kept].sum())
    return math.ceil(series.wild.sum() / series.time)
