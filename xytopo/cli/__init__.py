"""The ``xytopo`` command. Each subcommand imports the library only when it runs."""

import click

from xytopo.cli.analyze import analyze
from xytopo.cli.audit import audit
from xytopo.cli.compare import compare
from xytopo.cli.convert import convert
from xytopo.cli.measure import measure
from xytopo.cli.rank import rank
from xytopo.cli.track import track
from xytopo.console import Commands
from xytopo.version import __version__


@click.group(cls=Commands)
@click.version_option(__version__)
def main() -> None:
    """Compare ensembles of spin lattices by their topology and thermodynamics."""


main.add_command(compare)
main.add_command(audit)
main.add_command(rank)
main.add_command(analyze)
main.add_command(measure)
main.add_command(track)
main.add_command(convert)
