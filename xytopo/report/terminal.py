"""A result in a few lines of plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from xytopo.core.text import printable
from xytopo.plot.captions import caption
from xytopo.report.wording import counted, number, with_error
from xytopo.validation.diagnoses import Diagnosis
from xytopo.validation.results import Analysis, Comparison
from xytopo.validation.summaries import Source

_WIDTH = 100
#: The most findings, conditions and unmatched conditions that are listed.
_LISTED = 5


def summary(result: Comparison | Analysis) -> str:
    """The verdict and the clearest differences, or the observables; then any failed checks."""
    lines = [*(_comparison(result) if isinstance(result, Comparison) else _analysis(result))]
    remarks = [f"Warning: {check.text}" for check in result.checks if not check.passed]
    remarks += [f"Note: {note}" for note in result.notes]
    if remarks:
        lines += ["", *(line for remark in remarks for line in _wrapped(remark, "", "  "))]
    return "\n".join(map(printable, lines))


def diagnosis_lines(diagnoses: Sequence[Diagnosis]) -> Iterator[str]:
    """A paragraph for each."""
    for diagnosis in diagnoses:
        yield ""
        yield from _wrapped(f"{diagnosis.title}: {diagnosis.text}", "", "  ")


def _comparison(result: Comparison) -> Iterator[str]:
    yield _source("Real:      ", result.real)
    yield _source("Generated: ", result.fake)
    yield ""
    scope = f", {len(result.conditions)} conditions" if len(result.conditions) > 1 else ""
    yield f"Verdict: {result.verdict} (p = {number(result.p_value, '.2g')}{scope})"
    yield from _wrapped(result.explanation)
    yield from diagnosis_lines(result.diagnoses)
    if result.findings:
        yield ""
    for finding in result.findings[:_LISTED]:
        yield from _wrapped(f"{finding.title}: {finding.text}", "  - ", "    ")
    yield from _rest(result.findings, "measure")
    for each in result.unmatched[:_LISTED]:
        yield f"  - Only {each.side}: {each.label.name} ({counted(each.n, 'sample')})"
    yield from _rest(result.unmatched, "unmatched condition")


def _analysis(result: Analysis) -> Iterator[str]:
    yield _source("", result.source)
    several = len(result.conditions) > 1
    for condition in result.conditions[:_LISTED]:
        observables = condition.summary.observables
        if several:
            observables = {name: observables[name] for name in ("energy", "magnetization")}
        yield ""
        if condition.summary.n > 1 or several:
            samples = counted(condition.summary.n, "sample")
            worth = f"worth {condition.summary.n_effective:,.0f} independent"
            yield f"{condition.label.name}: {samples}, {worth}"
        for name, estimate in observables.items():
            yield f"  {caption(name).label:<25} {with_error(estimate.value, estimate.error)}"
    yield from _rest(result.conditions, "condition")


def _source(role: str, source: Source) -> str:
    return (
        f"{role}{source.name} ({source.description})" if source.name else role + source.description
    )


def _rest(items: Sequence[object], noun: str) -> Iterator[str]:
    if len(items) > _LISTED:
        yield f"  and {counted(len(items) - _LISTED, f'more {noun}')}"


def _wrapped(text: str, first: str = "", later: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
    )
