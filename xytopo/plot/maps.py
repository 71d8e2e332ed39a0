"""Heat maps over the conditions of a comparison (Fig. 9d)."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from xytopo.core.errors import InputError
from xytopo.plot import style
from xytopo.plot.captions import PAIR_DISTANCE, TEMPERATURE
from xytopo.validation.results import Comparison, Difference
from xytopo.validation.summaries import Label

_MOST_TICKS = 10


def score_map(
    result: Comparison,
    observable: str | None = None,
    *,
    exact: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The paper's agreement scores. Dark is poor, and a score that has no meaning is grey.

    Parameters
    ----------
    result : Comparison
    observable : str, optional
        Show 1 − \\|difference\\| / range of this observable (the cells of Eq. 24) by temperature
        and pair distance. By default, Eq. 25 by measure and condition.
    exact : bool
        Show what exact samples of these sizes would score, on the same colour scale.
    """
    ax = style.axes(ax)
    if observable is None:
        both = _by_measure(ax, result, lambda row: (row.score, row.exact_score))
    else:
        both = _by_distance(ax, result, observable)
    lowest = np.clip(np.nanmin(both, initial=1), 0, 0.9)
    label = "Score of exact samples" if exact else "Agreement score"
    _paint(ax, both[..., int(exact)], label, cmap=style.SCORES, vmin=lowest, vmax=1)
    return ax


def difference_map(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """The size of each significant difference, by measure and condition.

    A difference from a constant real ensemble has no size, and gets the strongest colour.
    """

    def size(row: Difference) -> tuple[float]:
        effect = row.effect if np.isfinite(row.effect) else np.copysign(np.inf, row.difference)
        return (effect if row.differs else 0,)

    ax = style.axes(ax)
    effects = _by_measure(ax, result, size)[..., 0]
    sizes = abs(effects[np.isfinite(effects) & (effects != 0)])
    limit = np.quantile(sizes, 0.9) if len(sizes) else 1
    label = "Generated − real (standard deviations)"
    _paint(ax, effects.clip(-limit, limit), label, cmap=style.DIFFERENCES, vmin=-limit, vmax=limit)
    return ax


def _by_measure(
    ax: Axes, result: Comparison, read: Callable[[Difference], tuple[float, ...]]
) -> np.ndarray:
    """Label the axes, and return the (measures, conditions, k) numbers that ``read`` gives."""
    if not result.conditions:
        raise InputError("no condition is on both sides, so there is nothing to draw")
    rows: dict[str, np.ndarray] = {}
    for column, condition in enumerate(result.conditions):
        for difference in condition.differences.values():
            values = read(difference)
            empty = np.full((len(result.conditions), len(values)), np.nan)
            rows.setdefault(difference.title, empty)[column] = values
    rows = {title: row for title, row in rows.items() if not np.isnan(row).all()}
    ax.set_yticks(range(len(rows)), list(rows), parse_math=False)
    _label_conditions(ax, [condition.label for condition in result.conditions])
    return np.array(list(rows.values()))


def _by_distance(ax: Axes, result: Comparison, observable: str) -> np.ndarray:
    """Label the axes, and return (temperatures, patterns, 2) cells and those of exact samples."""
    scores = [each for each in result.distance_scores if each.observable == observable]
    if not scores:
        raise InputError(f"{observable!r} has no score: that needs conditions with target defects")
    labels = {condition.label.name: condition.label for condition in result.conditions}
    cells = {}
    for row, score in enumerate(scores):
        seen: Counter[tuple[Any, ...]] = Counter()  # (0, 5) and (3, 4) share a distance
        for name, *values in zip(score.conditions, score.cells, score.exact_cells, strict=True):
            pattern = labels[name].defect_count, labels[name].distance
            seen[pattern] += 1
            cells[row, (*pattern, seen[pattern])] = values
    patterns = sorted({pattern for _, pattern in cells})
    absent = [np.nan, np.nan]
    _ticks(ax.set_xticks, dict(enumerate(distance for _, distance, _ in patterns)))
    _ticks(ax.set_yticks, dict(enumerate(score.temperature for score in scores)))
    style.label_axes(ax, PAIR_DISTANCE, TEMPERATURE)
    return np.array(
        [[cells.get((i, each), absent) for each in patterns] for i in range(len(scores))]
    )


def _label_conditions(ax: Axes, labels: Sequence[Label]) -> None:
    temperatures = [label.temperature for label in labels]
    levels = list(dict.fromkeys(temperatures))
    if len(levels) == 1 and len(labels) > 1:
        _ticks(ax.set_xticks, dict(enumerate(label.distance for label in labels)))
        ax.set_xlabel(PAIR_DISTANCE)
        return
    middles = [temperatures.index(t) + (temperatures.count(t) - 1) / 2 for t in levels]
    _ticks(ax.set_xticks, dict(zip(middles, levels, strict=True)))
    ax.set_xlabel(TEMPERATURE + ", and within each by defects" * (len(levels) < len(labels)))


def _ticks(set_ticks: Callable[..., Any], values: dict[Any, float | None]) -> None:
    places = list(values)[:: -(-len(values) // _MOST_TICKS)]
    set_ticks(places, ["none" if values[at] is None else f"{values[at]:.3g}" for at in places])


def _paint(ax: Axes, cells: np.ndarray, label: str, **look: Any) -> None:
    style.colour_bar(ax, ax.imshow(cells, aspect="auto", interpolation="none", **look), label)
