"""The reason for a verdict, in plain words."""

from collections.abc import Sequence

import numpy as np

from xytopo.validation.matching import SIDES
from xytopo.validation.results import ConditionComparison, Finding, Unmatched, Verdict
from xytopo.validation.verdict import ENOUGH, FROZEN

_NAMED = 3
_DOUBTS = {
    "copies": "generated samples are copies, which are no independent evidence.",
    "outliers": "some samples lie far from all others.",
    "direction": "the real samples prefer a direction that the generated ones do not share: "
    'direction="test" or "ignore" (--direction) says whether that matters.',
}


def explain(
    verdict: Verdict,
    measures: Sequence[Finding],
    conditions: Sequence[ConditionComparison],
    unmatched: Sequence[Unmatched],
    frozen: Sequence[str],
    doubts: Sequence[str],
    independent: Sequence[int],
    tolerance: float,
) -> str:
    """A few sentences. ``doubts`` are faults, and ``independent`` counts such samples by side."""
    unit = "standard deviation" + "s" * (tolerance != 1)
    beyond = f" by more than {tolerance:g} {unit}" if tolerance else ""
    if not conditions:
        return "No condition is on both sides, so nothing was compared: check the labels."
    if verdict == "different":
        titles = [_in_sentence(each) for each in measures if each.differs]
        return (
            f"The ensembles differ{beyond} in {len(titles)} of {len(measures)} measures"
            f"{', most clearly in' if len(titles) > _NAMED else ':'} {', '.join(titles[:_NAMED])}."
        )
    text = f"None of {len(measures)} measures was found to differ{beyond}."
    if doubts:
        text += f" But {' And '.join(_DOUBTS[each] for each in doubts)}"
    elif min(independent) < ENOUGH:
        side = int(np.argmin(independent))
        n = sum((each.real, each.fake)[side].n for each in conditions)
        worth = f"give only {independent[side]} independent, which is" if n >= ENOUGH else "are"
        text += (
            f" But the {n:,} {SIDES[side]} samples {worth} too few to tell: {ENOUGH} are needed."
        )
        if n >= ENOUGH:
            text += (
                " Run the chain for longer. If the samples are only sorted, label their "
                "conditions or shuffle them."
            )
    elif frozen:
        more = f" and {len(frozen) - _NAMED} more" if len(frozen) > _NAMED else ""
        text += (
            f" But a side has at most {FROZEN} independent samples for "
            f"{'; '.join(frozen[:_NAMED])}{more}, which is too few to tell. Run those chains for "
            "longer."
        )
    else:
        energy = next(each for each in measures if each.measure == "energy")
        if np.isfinite(energy.detectable):
            text += (
                f" These samples would show a shift of {energy.detectable:.2g} standard deviations "
                f"in the energy{' everywhere' * (len(conditions) > 1)} nine times out of ten."
            )
    if unmatched:
        count = f"{len(unmatched)} conditions are" if len(unmatched) > 1 else "One condition is"
        text += f" {count} on one side only, and could not be compared."
    return text


def _in_sentence(finding: Finding) -> str:
    title = finding.title
    keeps_case = title == finding.measure or title.startswith(("Euler", "Betti"))
    return title if keeps_case else title[0].lower() + title[1:]
