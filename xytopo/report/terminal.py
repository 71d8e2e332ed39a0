"""A result in a few lines of plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from xytopo.core.text import printable
from xytopo.plot.captions import caption
from xytopo.report.audit import fit_rows
from xytopo.report.densities import density_figures
from xytopo.report.wording import counted, number, with_error
from xytopo.validation.auditing.results import Audit
from xytopo.validation.results import Analysis, Comparison
from xytopo.validation.summaries import Source

_WIDTH = 100
#: The most findings, conditions and unmatched conditions that are listed.
_LISTED = 5


def summary(result: Comparison | Analysis | Audit) -> str:
    """The verdict and the clearest differences, or the observables; then any failed checks."""
    if isinstance(result, Comparison):
        lines = list(_comparison(result))
    else:
        lines = list(_audit(result) if isinstance(result, Audit) else _analysis(result))
    remarks = [f"Warning: {check.text}" for check in result.warnings]
    remarks += [f"Note: {note}" for note in result.notes]
    if remarks:
        lines += ["", *(line for remark in remarks for line in _wrapped(remark, "", "  "))]
    return "\n".join(map(printable, lines))


def _verdict(result: Comparison | Audit) -> Iterator[str]:
    """The Hamiltonian, the verdict with its reason, and a paragraph for each diagnosis."""
    yield f"Hamiltonian: {result.settings['hamiltonian']}"
    yield ""
    scope = f", {len(result.conditions)} conditions" if len(result.conditions) > 1 else ""
    yield f"Verdict: {result.verdict} (p = {number(result.p_value, '.2g')}{scope})"
    yield from _wrapped(result.explanation)
    for diagnosis in result.diagnoses:
        yield ""
        yield from _wrapped(f"{diagnosis.title}: {diagnosis.text}", "", "  ")


def _densities(result: Comparison | Analysis | Audit) -> Iterator[str]:
    """What ``log_q`` tells, under each condition."""
    known = [(each.label.name, each.densities) for each in result.conditions if each.densities]
    if known:
        yield ""
    for name, found in known[:_LISTED]:
        text = ", ".join(f"{noun} {value}" for noun, value in density_figures(found).items())
        if found.heavy_tailed and not isinstance(result, Audit):  # which has a check for it
            text += ". The weights have a heavy tail: trust none of these."
        yield from _wrapped(f"{name}: {text}", "", "  ")
    yield from _rest(known, "condition")


def _comparison(result: Comparison) -> Iterator[str]:
    yield _source("Real:        ", result.real)
    yield _source("Generated:   ", result.fake)
    yield from _verdict(result)
    if result.findings:
        yield ""
    for finding in result.findings[:_LISTED]:
        yield from _wrapped(f"{finding.title}: {finding.text}", "  - ", "    ")
    yield from _rest(result.findings, "measure")
    for each in result.unmatched[:_LISTED]:
        yield f"  - Only {each.side}: {each.label.name} ({counted(each.n, 'sample')})"
    yield from _rest(result.unmatched, "unmatched condition")
    yield from _densities(result)


def _audit(result: Audit) -> Iterator[str]:
    yield _source("Samples:     ", result.source)
    yield from _verdict(result)
    yield ""
    for row in [("", "Given", "Fitted"), *fit_rows(result)]:
        yield "  {:<25} {:<24} {}".format(*row)
    yield from _densities(result)
    if len(result.conditions) == 1 and (only := result.conditions[0]).reweighted:
        yield f"  {'':<25} {'As given':<24} Reweighted"
        for name, after in only.reweighted.items():
            if before := only.observables.get(name):
                both = (with_error(each.value, each.error) for each in (before, after))
                yield "  {:<25} {:<24} {}".format(caption(name).label, *both)


def _analysis(result: Analysis) -> Iterator[str]:
    yield _source("", result.source)
    yield f"Hamiltonian: {result.settings['hamiltonian']}"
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
    yield from _densities(result)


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
