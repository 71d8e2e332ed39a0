"""What two ensembles tell before any test: their independent samples, and their plain faults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from xytopo.measures.measure import Measure
from xytopo.measures.measurements import Measurements
from xytopo.physics.conditions import Group
from xytopo.validation.checks import check_copies, check_ensemble
from xytopo.validation.decorrelation import Series, decorrelate
from xytopo.validation.diagnoses import Clue, Diagnosis, of_direction, of_samples
from xytopo.validation.direction import Preference
from xytopo.validation.large import whole_checks
from xytopo.validation.matching import SIDES
from xytopo.validation.repeats import is_discrete
from xytopo.validation.results import Finding
from xytopo.validation.summaries import Check

Direction = Literal["ignore", "test"] | None


@dataclass(frozen=True, eq=False)
class Inspection:
    """The real and the generated side under the conditions that both have, which may be none.

    Attributes
    ----------
    series : indexed ``[condition][ensemble]``
    discrete : bool
        Whether the spins have few states, so that samples recur by chance.
    preferences : a `Preference` for each side
    """

    sides: Sequence[Measurements]
    series: Sequence[Sequence[Series]]
    discrete: bool
    preferences: Sequence[Preference]
    direction: Direction

    @classmethod
    def of(
        cls,
        sides: Sequence[Measurements],
        groups: Sequence[Group],
        measures: Mapping[str, Measure],
        direction: Direction,
    ) -> "Inspection":
        """``measures`` are those that will be tested."""
        series = decorrelate(sides, groups, measures)
        discrete = all(is_discrete(side.spins) for side in sides)
        preferences = Preference.of_sides(series, sides[0].spins.planar, discrete)
        return cls(sides, series, discrete, preferences, direction)

    @property
    def chosen(self) -> list[list[np.ndarray]]:
        """The samples to test, indexed ``[ensemble][condition]``."""
        return [[pair[i].members[pair[i].kept] for pair in self.series] for i in (0, 1)]

    @property
    def spins_are_comparable(self) -> bool:
        """Whether single spins' directions may be tested: no convention or slow chain sets them."""
        return self.direction != "ignore" and not any(each.leans for each in self.preferences)

    @property
    def direction_is_in_doubt(self) -> bool:
        """Whether the sides differ in a preference, and nobody has said if that matters."""
        return self.direction is None and self._disagreement > 0

    @property
    def _disagreement(self) -> float:
        return self.preferences[0].disagreement(self.preferences[1]) if self.series else 0

    def direction_clues(self) -> list[Clue]:
        """See `of_direction`."""
        if not self.series:
            return []
        return list(of_direction(self.preferences[0], self.preferences[1], self.direction))

    def checks(self, train: np.ndarray | None, findings: Sequence[Finding]) -> tuple[Check, ...]:
        """Copies first, and then the checks of the generated and of the real side."""
        if not self.series:
            return ()
        by_chance = self.discrete and not _differs(findings, "repeats")
        checks = [check_copies(self.series, train, self.discrete)]
        for i in (1, 0):
            own, spins = [pair[i] for pair in self.series], self.sides[i].spins
            checks += check_ensemble(spins, own, SIDES[i], by_chance, self.preferences[i])
        if all(each.exists for each in self.preferences) and not self._disagreement:
            checks = [_shared(each) if each.name == "global_angle" else each for each in checks]
        return whole_checks(checks, self.sides, self.series, self.discrete)

    def diagnoses(self, checks: Sequence[Check], findings: Sequence[Finding]) -> list[Diagnosis]:
        """Copies, outliers on one side alone, and outliers or repeats of which one has more."""
        found = []
        for name, measure in (("copies", ""), ("outliers", "wild_samples"), ("repeats", "repeats")):
            failed = [check for check in checks if check.name == name and not check.passed]
            alone = len(failed) == 1 and name != "repeats"
            if failed and (alone or _differs(findings, measure)):
                worst = max(failed, key=lambda check: check.value)
                found.append(
                    of_samples(worst, self.sides[SIDES.index(worst.side)].sample(worst.samples))
                )
        return found


def _shared(check: Check) -> Check:
    return replace(check, passed=True, text=f"{check.text} Both sides agree in this.")


def _differs(findings: Sequence[Finding], measure: str) -> bool:
    return any(each.differs for each in findings if each.measure == measure)
