"""The ``xytopo-gan`` command. Each subcommand imports the library only when it runs."""

import click

from xytopo.console import Commands
from xytopo.version import __version__
from xytopo_gan.cli.dataset import dataset
from xytopo_gan.cli.generate import generate
from xytopo_gan.cli.simulate import simulate
from xytopo_gan.cli.train import train


@click.group(cls=Commands)
@click.version_option(__version__)
def main() -> None:
    """Simulate the XY model, train the conditional WGAN, and generate spins from defects."""


main.add_command(simulate)
main.add_command(dataset)
main.add_command(train)
main.add_command(generate)
