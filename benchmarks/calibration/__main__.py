"""Run with ``python -m benchmarks.calibration``. All of it is seeded; none of it is a timing."""

from collections import Counter
from collections.abc import Iterable

import click
from threadpoolctl import threadpool_limits

from benchmarks.calibration.cases import CASES, GROUPS
from benchmarks.calibration.tables import TABLES
from benchmarks.harness import publish


@click.group()
@click.pass_context
def main(context: click.Context) -> None:
    """Measure how often `compare` is right. Samples are kept in $XYTOPO_POOLS or build/pools."""
    context.with_resource(threadpool_limits(1))


@main.command()
@click.argument(
    "names", nargs=-1, required=True, type=click.Choice([*GROUPS, *CASES]), metavar="NAMES"
)
@click.option("-n", "--samples", default=1000, show_default=True, help="Samples a side.")
@click.option("-t", "--trials", default=3, show_default=True)
@click.option("-s", "--seed", default=0, show_default=True)
@click.option("-v", "--verbose", is_flag=True, help="Print the first sentence of each trial.")
def run(names: tuple[str, ...], samples: int, trials: int, seed: int, verbose: bool) -> None:
    """Print the verdicts, first diagnoses and failed checks of these cases or groups.

    A line starts with ! if a trial had a wrong verdict, and with ? if only a diagnosis was wrong.
    """
    for name in (each for given in names for each in GROUPS.get(given, [given])):
        case = CASES[name]
        outcomes = list(case.outcomes(samples, trials, seed))
        mark = " " if all(case.is_named(each) for each in outcomes) else "?"
        mark = mark if all(each.verdict in case.verdicts for each in outcomes) else "!"
        print(
            f"{mark} {name:22}{_tally(each.verdict for each in outcomes):34}",
            f"{case.fault or '-'}: {_tally(each.first or '-' for each in outcomes):34}",
            _tally(check for each in outcomes for check in each.failed),
            flush=True,
        )
        for each in outcomes * verbose:
            print("     ", each.sentences[0])


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(list(TABLES)))
@click.option("-t", "--trials", type=int, help="For each case, in place of the table's own number.")
def tables(names: tuple[str, ...], trials: int | None) -> None:
    """Measure these tables, or all, and write them to docs/results."""
    for name in names or TABLES:
        table, default = TABLES[name]
        publish(f"calibration_{name}", list(table(trials or default)))


def _tally(words: Iterable[str]) -> str:
    return ", ".join(f"{count} {word}" for word, count in Counter(words).most_common())


if __name__ == "__main__":
    main()
