"""Run with ``python -m benchmarks.calibration``. All of it is seeded; none of it is a timing."""

import click
from threadpoolctl import threadpool_limits

from benchmarks.calibration.alarms import chain_alarms, independent_alarms
from benchmarks.calibration.power import faults_found, samples_needed
from benchmarks.harness import publish

TABLES = {
    "alarms": independent_alarms,
    "chains": chain_alarms,
    "power": faults_found,
    "peers": samples_needed,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(TABLES)))
def main(names: tuple[str, ...]) -> None:
    """Measure the tables with these NAMES, or all, and write them to docs/results."""
    with threadpool_limits(1):
        for name in names or TABLES:
            publish(f"calibration_{name}", TABLES[name]())


if __name__ == "__main__":
    main()
