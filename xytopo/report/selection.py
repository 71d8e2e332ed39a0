"""Choosing what a report draws, so that it stays short however many conditions there are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from xytopo.core.errors import InputError
from xytopo.measures.catalogue import catalogue
from xytopo.plot.averages import Condition, sides
from xytopo.validation.results import Analysis, Comparison, ConditionComparison, Finding

#: The most conditions that get their own figures by default, and the most series of observables.
_MOST_CONDITIONS, _MOST_SERIES = 6, 10
#: The most conditions in a table. The JSON results hold all.
_MOST_LISTED = 200
_HEADLINES = 3
#: In standard deviations. One huge difference must not flatten the bars of all others.
_LONGEST_BAR = 5.0
#: Shown first where fewer measures differ than there are headlines.
_AT_A_GLANCE = ("energy", "correlation", "betti1")


@dataclass(frozen=True)
class Headline:
    """A finding, and the ``figure`` (a measure's name, or "") that shows it best.

    That is drawn across ``series`` if there is one, and otherwise under ``condition``.
    """

    finding: Finding
    condition: ConditionComparison
    figure: str
    series: "Series | None"


@dataclass(frozen=True)
class Series:
    """Conditions that differ in one label only, which they are drawn ``against``."""

    title: str
    against: Literal["temperature", "distance"]
    conditions: Sequence[Condition]


def headlines(result: Comparison) -> list[Headline]:
    """The clearest differences, of which no two share a figure; or else three typical measures.

    Those that a diagnosis speaks for are left to it.
    """
    by_name = {condition.label.name: condition for condition in result.conditions}
    typical = [each for name in _AT_A_GLANCE for each in result.measures if each.measure == name]
    all_series = series(result.conditions)
    chosen: dict[str, Headline] = {}
    named = {name for name, each in catalogue().items() if each.fault and name != "energy"}
    unnamed = [each for each in result.findings if each.measure not in named]
    for finding in (*unnamed, *typical):
        having = [each for each in result.conditions if finding.measure in each.differences]
        condition = (
            by_name[finding.conditions[0]] if finding.conditions else having[len(having) // 2]
        )
        figure = _figure(finding.measure, condition)
        across = None
        if finding.measure in condition.real.observables and not (figure and finding.conditions):
            across = next((each for each in all_series if condition in each.conditions), None)
            figure = finding.measure if across else figure
        chosen.setdefault(figure or finding.measure, Headline(finding, condition, figure, across))
    return list(chosen.values())[:_HEADLINES]


def detailed(result: Comparison | Analysis, names: Sequence[str] | None) -> list[Condition]:
    """The conditions that get their own figures: those named, or a few that tell the most."""
    by_name: dict[str, Condition] = {each.label.name: each for each in result.conditions}
    if names is None:
        names = list(by_name)
        if len(names) > _MOST_CONDITIONS:
            names = list(
                dict.fromkeys([*_clearest(result, _MOST_CONDITIONS - 3), *_spread(names, 3)])
            )
    elif isinstance(names, str):
        names = [names]
    for name in names:
        if name not in by_name:
            known = "; ".join(_spread(list(by_name), 5))
            raise InputError(f"there is no condition {name!r}: their names are like {known}")
    return [by_name[name] for name in names]


def listed(result: Comparison | Analysis) -> list[Condition]:
    """The conditions in tables: all, or else the clearest differences and an even spread."""
    conditions: list[Condition] = list(result.conditions)
    names = {*_clearest(result, _MOST_LISTED // 2)}
    others = [each.label.name for each in conditions if each.label.name not in names]
    names.update(_spread(others, _MOST_LISTED - len(names)))
    return [each for each in conditions if each.label.name in names]


def scored(result: Comparison) -> list[str]:
    """The observables for which Eq. 24 is defined at some temperature."""
    defined = (each for each in result.distance_scores if np.isfinite(each.score))
    return list(dict.fromkeys(each.observable for each in defined))


def largest_effect(result: Comparison) -> float:
    """The full length of the bars in the table of measures, in standard deviations."""
    sizes = np.abs([(each.effect, each.detectable) for each in result.measures])
    return min(float(sizes.max(initial=0.1, where=np.isfinite(sizes))), _LONGEST_BAR)


def series(conditions: Sequence[Condition]) -> list[Series]:
    """Against the pair distance at each temperature, and what remains against the temperature."""
    at_temperature, with_defects = defaultdict(list), defaultdict(list)
    for each in conditions:
        if each.label.distance is not None:
            at_temperature[each.label.temperature].append(each)
    found = [
        Series(
            "No temperature" if temperature is None else f"T = {temperature:g}", "distance", alike
        )
        for temperature, alike in at_temperature.items()
        if len({each.label.distance for each in alike}) > 1
    ]
    drawn = {each for one in found for each in one.conditions}
    for each in conditions:
        if each not in drawn and each.label.temperature is not None:
            with_defects[each.label.defect_count, each.label.distance].append(each)
    found += [
        Series(_defects_in_words(*defects), "temperature", alike)
        for defects, alike in with_defects.items()
        if len({each.label.temperature for each in alike}) > 1
    ]
    return _spread(found, _MOST_SERIES)


def observables(conditions: Sequence[Condition]) -> list[str]:
    """The names of the observables that any of these conditions has."""
    summaries = (summary for each in conditions for summary in sides(each).values())
    return list(dict.fromkeys(name for summary in summaries for name in summary.observables))


def curves(condition: Condition) -> list[str]:
    """The names of the curves that every side has."""
    first, *others = sides(condition).values()
    return [name for name in first.curves if all(name in other.curves for other in others)]


def _figure(measure: str, condition: ConditionComparison) -> str:
    drawn = ("correlation", "image", *condition.real.histograms, *curves(condition))
    source = catalogue(set(condition.real.histograms) - catalogue().keys()).get(measure)
    return source.source if source and source.source in drawn else ""


def _clearest(result: Comparison | Analysis, most: int) -> list[str]:
    """Names of conditions that differ, and first those of the headlines."""
    if isinstance(result, Analysis):
        return []
    names = [name for each in headlines(result) for name in each.finding.conditions[:1]]
    names += [name for finding in result.findings for name in finding.conditions]
    return list(dict.fromkeys(names))[:most]


def _spread(items: list[Any], most: int) -> list[Any]:
    """Evenly spaced items, with the first and the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items)))
    return [items[round(place)] for place in places]


def _defects_in_words(count: int | None, distance: float | None) -> str:
    if count is None:
        return "No target defects"
    return f"{count} defects, d = {distance:.3g}" if count else "Vortex-free"
