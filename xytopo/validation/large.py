"""What a `Census` adds to the results of its subsample."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xytopo.core.tables import Table
from xytopo.measures.census import FEWEST_BATCHES
from xytopo.measures.maps import finished_maps
from xytopo.measures.measurements import Measurements
from xytopo.physics.conditions import Condition
from xytopo.physics.observables import estimates
from xytopo.statistics.weights import relative_weights
from xytopo.validation import outliers
from xytopo.validation.checks import check_outliers
from xytopo.validation.decorrelation import Series
from xytopo.validation.summaries import Check, Summary


def batch_tables(
    sides: Sequence[Measurements], series: Sequence[Series], with_spins: bool
) -> tuple[list[Table], float]:
    """Both sides' means over equally many batches of all samples, and the size of a batch.

    With equally many, the test holds though a chain's means scatter more. The tables are empty if
    the subsamples were thinned, since all samples then tell no more than they do.
    """
    found = []
    for side, each in zip(sides, series, strict=True):
        number = side.census.number(each.members) if side.census else None
        if side.census is None or number is None or len(each.kept) + each.burn_in.sum() < len(each):
            return [{}, {}], 1
        found.append((side.census, number))
    count = min(np.diff(census.starts)[number] for census, number in found)
    if count < FEWEST_BATCHES:
        return [{}, {}], 1
    tables = [census.means(number, count) for census, number in found]
    for table in tables:
        raw = {name: table.pop(name).swapaxes(0, 1) for name in ("cos", "sin", "spectra", "field")}
        raw["field"] = raw["field"] if with_spins else raw["field"][:0]
        table |= finished_maps(raw, sides[0].spins.grid)
    sizes = [np.count_nonzero(census.condition == number) for census, number in found]
    return tables, float(2 / sum(count / size for size in sizes))


def whole_summary(
    summary: Summary, side: Measurements, series: Series, condition: Condition
) -> Summary:
    """With the number and the observables of all samples."""
    if side.census is None or (number := side.census.number(series.members)) is None:
        return summary
    members, values = side.census.rows(number)
    weights = relative_weights(values["log_weights"]) if "log_weights" in values else None
    found = estimates(values, condition, side.spins.n_sites, values.get("chain"), weights)
    gain = (summary.observables["energy"].error / (found["energy"].error or np.inf)) ** 2
    worth = float(np.clip(summary.n_effective * gain, summary.n_effective, len(members)))
    return replace(
        summary, n=len(members), n_effective=worth, observables={**summary.observables, **found}
    )


def whole_checks(
    checks: Sequence[Check],
    sides: Sequence[Measurements],
    series: Sequence[Sequence[Series]],
    discrete: bool,
) -> tuple[Check, ...]:
    """With indices among all samples, and with the outliers among all."""
    if not any(side.census for side in sides):
        return tuple(checks)
    rows = [list(map(_all_rows, sides, each)) for each in series]
    quantum = outliers.quantum(sides[0].spins.grid, discrete)
    wild = outliers.far_out([[values for _, values in each] for each in rows], quantum)
    found = []
    for check in checks:
        position = 0 if check.side == "real" else len(sides) - 1
        if census := sides[position].census:
            check = replace(check, samples=tuple(census.chosen[list(check.samples)].tolist()))
            if check.name == "outliers":
                members, flags = [each[position][0] for each in rows], []
                for each, far in zip(rows, wild, strict=True):
                    flags.append(_without_burn_in(each[position][1], far[position]))
                among_all = check_outliers(members, flags, check.side)
                check = max(among_all, check, key=lambda each: len(each.samples))
        found.append(check)
    return tuple(found)


def census_notes(sides: Sequence[Measurements], names: Sequence[str]) -> list[str]:
    """A sentence for each side that had a census."""
    return [
        f"All {len(side):,} {f'{name} samples'.strip()} were measured. To save memory, variances, "
        f"distributions, scores, plots, repeats and features use {len(side.spins):,} of them."
        for side, name in zip(sides, names, strict=True)
        if side.census
    ]


def _all_rows(side: Measurements, series: Series) -> tuple[np.ndarray, Table]:
    if side.census is None:
        return series.members, series.values
    number = side.census.number(series.members)
    return (
        (side.census.chosen[series.members], series.values)
        if number is None
        else side.census.rows(number)
    )


def _without_burn_in(values: Table, wild: np.ndarray) -> np.ndarray:
    if not wild.any():
        return wild
    chain = values.get("chain", np.zeros(len(wild), int))
    order, burn_in = np.argsort(chain, kind="stable"), np.zeros_like(wild)
    burn_in[order] = outliers.burn_in(values["energy"][order], wild[order], chain[order], False)
    return wild & ~burn_in
