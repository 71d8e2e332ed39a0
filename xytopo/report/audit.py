"""What an audit's summary and report show that the others do not."""

from collections.abc import Iterator, Sequence

from xytopo.core.errors import InputError
from xytopo.report.wording import number, with_error
from xytopo.validation.auditing.results import Audit, ConditionAudit

#: The most conditions that a page lists.
_ON_PAGE = 200


def listed(result: Audit, names: Sequence[str] | None) -> list[ConditionAudit]:
    """The conditions of these names, or the first ones."""
    by_name = {each.label.name: each for each in result.conditions}
    names = [names] if isinstance(names, str) else names or list(by_name)[:_ON_PAGE]
    for name in set(names) - by_name.keys():
        raise InputError(f"there is no condition {name!r}: see the names in .conditions")
    return [by_name[name] for name in names]


def fit_rows(result: Audit) -> Iterator[tuple[str, str, str]]:
    """The name of each fitted quantity, its given value, and the fitted one."""
    if "temperature" in result.fit:
        rows = [("temperature", result.conditions[0].label.temperature, result.fit["temperature"])]
    else:
        rows = [("temperature / label", 1, result.fit["temperature_ratio"])]
    rows += [(name, given, result.fit[name]) for name, given in result.couplings.items()]
    for name, given, fitted in rows:
        yield name, number(given, ".6g"), with_error(fitted.value, fitted.error)
