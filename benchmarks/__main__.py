"""Run the timing benchmarks, print their tables, and write them to ``docs/results``."""

import importlib

import click

#: Each is a module of this package with a ``main()``.
BENCHMARKS = [
    "peers",
    "command",
    "scaling",
    "interfaces",
    "simulator",
    "generator",
    "headline",
    "cores",
    "tracking",
    "gradients",
    "reading",
    "audit",
    "streaming",
]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(BENCHMARKS))
def main(names: tuple[str, ...]) -> None:
    """Run the NAMES, or all. Keep the machine quiet meanwhile."""
    for name in names or BENCHMARKS:
        importlib.import_module(f"benchmarks.{name}").main()


if __name__ == "__main__":
    main()
