"""``xytopo-gan train``."""

import os
from pathlib import Path

import click

from xytopo.console import force_option, say
from xytopo_gan.extras import require_torch
from xytopo_gan.training.presets import PRESETS


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The run's folder."
)
@click.option("--preset", type=click.Choice(list(PRESETS)), help="Needed unless resuming.")
@click.option("--steps", type=int, help="Generator updates in the whole run.  [default: preset's]")
@click.option("--minutes", type=float, help="Stop after so long, ready to be resumed.")
@click.option("--seed", type=int, help="[default: a fresh one, which the run records]")
@click.option("--no-fourier-critic", is_flag=True, help="Train with the real-space critic alone.")
@click.option("--device", metavar="cpu|cuda|cuda:N", help="[default: a GPU if there is one]")
@click.option(
    "--hamiltonian",
    metavar="TEXT",
    help="That of the data, such as xy or xy:jx=0.9,nematic=0.3. Adds its free energy (spinwave).",
)
@click.option(
    "--validate",
    type=click.Path(exists=True, path_type=Path),
    help="Held-out spins, or their measurements, to compare with each time the run is measured.",
)
@click.option("--resume", is_flag=True, help="Go on from the folder's last checkpoint.")
@force_option
def train(
    data: Path,
    output: Path,
    preset: str | None,
    steps: int | None,
    minutes: float | None,
    seed: int | None,
    no_fourier_critic: bool,
    device: str | None,
    hamiltonian: str | None,
    validate: Path | None,
    resume: bool,
    force: bool,
) -> None:
    """Train a generator on DATA, such as a file from 'xytopo-gan dataset'.

    The folder receives the generator, a checkpoint every minute, and the metrics with their plots.
    For several GPUs, start it as 'torchrun --nproc-per-node 4 -m xytopo_gan train ...'.
    """
    require_torch()
    import xytopo_gan as xg

    try:
        run = xg.train(
            data,
            output,
            preset,
            steps=steps,
            minutes=minutes,
            seed=seed,
            fourier_critic=not no_fourier_critic,
            hamiltonian=hamiltonian,
            callbacks=[xg.Validation(validate)] if validate else [],
            resume=resume,
            force=force,
            device=device,
            progress=True,
        )
    except FloatingPointError as error:
        raise click.ClickException(str(error)) from error
    if os.environ.get("RANK", "0") == "0":
        more = "; go on with --resume" if run.steps_done < run.preset.steps else ""
        say(
            f"{run.folder}: {run.steps_done} of {run.preset.steps} steps of {run.preset.name} "
            f"in {run.seconds / 60:.1f} minutes{more}"
        )
