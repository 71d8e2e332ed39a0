"""The reason for a verdict, in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np

from xytopo.validation.matching import SIDES
from xytopo.validation.results import ConditionComparison, Finding, Unmatched, Verdict
from xytopo.validation.verdict import ENOUGH, FROZEN

_NAMED = 3


def explain(
    verdict: Verdict,
    measures: Sequence[Finding],
    conditions: Sequence[ConditionComparison],
    unmatched: Sequence[Unmatched],
    frozen: Sequence[str],
    independent: Sequence[int],
    tolerance: float,
) -> str:
    """One to three sentences. ``independent`` counts such samples on each side."""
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
    if min(independent) < ENOUGH:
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


def thinning_notes(conditions: Sequence[ConditionComparison]) -> Iterator[str]:
    """A sentence for each side that was thinned."""
    for position, side in enumerate(SIDES):
        summaries = [(each.real, each.fake)[position] for each in conditions]
        n, kept = sum(s.n for s in summaries), sum(s.n_independent for s in summaries)
        if kept < n:
            yield (
                f"The {n:,} {side} samples are autocorrelated, and worth about "
                f"{sum(s.n_effective for s in summaries):,.0f} independent ones. Tests, scores, "
                f"images and curves use {kept:,} that lie far enough apart."
            )


def _in_sentence(finding: Finding) -> str:
    title = finding.title
    keeps_case = title == finding.measure or title.startswith(("Euler", "Betti"))
    return title if keeps_case else title[0].lower() + title[1:]
