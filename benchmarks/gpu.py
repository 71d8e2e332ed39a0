"""On a GPU: run its tests, time the graphed step against eager torch, and train ``paper``.

    python -m benchmarks.gpu --minutes 30 --output run-paper

The same command again goes on with the same run.
"""

import subprocess
import sys
import time
from pathlib import Path

import click
import torch

import xytopo as xt
import xytopo_gan as xg
from benchmarks.harness import publish
from xytopo_gan.training.data import TrainingSet
from xytopo_gan.training.devices import WARM_UP_STEPS, this_process
from xytopo_gan.training.folder import CHECKPOINT_FILE
from xytopo_gan.training.trainer import Trainer

TESTS = Path(__file__).parents[1] / "tests"
STEPPING_SHARE = 0.9  #: of a run's time; the rest goes on warming up, monitoring and checkpoints


def seconds_per_step(data: TrainingSet, preset: xg.Preset, capture: bool) -> float:
    """The best of three timings of five steps, after the warm-up and the capture."""
    with this_process("cuda") as process:
        trainer = Trainer(data, preset, 0, process, capture)
        for _ in range(WARM_UP_STEPS + 1 if capture else 2):
            trainer.step()
        timings = []
        for _ in range(3):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(5):
                trainer.step()
            torch.cuda.synchronize()
            timings.append((time.perf_counter() - start) / 5)
    return min(timings)


def time_steps(data: TrainingSet) -> None:
    """Publish a row for each preset."""
    rows = []
    for name, preset in xg.PRESETS.items():
        eager, graphed = (seconds_per_step(data, preset, capture) for capture in (False, True))
        rows.append(
            {
                "Preset": f"`{name}`",
                "GPU": torch.cuda.get_device_name(),
                "Eager step": f"{1e3 * eager:.1f} ms",
                "Graphed step": f"{1e3 * graphed:.1f} ms",
                "Speed-up": f"{eager / graphed:.1f}×",
            }
        )
    publish("gpu", rows)


def train_paper(spins: xt.Spins, output: Path, minutes: float, fit: bool) -> None:
    """Begin the run in ``output``, or go on with it."""
    resume, steps = (output / CHECKPOINT_FILE).exists(), None
    if fit and not resume:
        paper = xg.PRESETS["paper"]
        step = seconds_per_step(TrainingSet.from_spins(spins), paper, capture=True)
        steps = min(int(STEPPING_SHARE * 60 * minutes / step) + 1, paper.steps)
    run = xg.train(
        spins, output, "paper", steps=steps, minutes=minutes, seed=0, resume=resume, progress=True
    )
    print(run, run.metrics.tail(3).T, sep="\n")


@click.command(help=__doc__)
@click.option("--minutes", default=10.0, show_default=True, help="Of training; 0 for none.")
@click.option("--output", default="run-paper", show_default=True, type=click.Path(path_type=Path))
@click.option("--fit", is_flag=True, help="Shorten the schedule so that it ends in those minutes.")
@click.option("--train-only", is_flag=True, help="Leave out the tests and the timings.")
def main(minutes: float, output: Path, fit: bool, train_only: bool) -> None:
    if not torch.cuda.is_available():
        raise click.ClickException("torch finds no GPU")
    data = output / "train.npz"
    pytest = [sys.executable, "-m", "pytest", "-v", "-m", "gpu", str(TESTS)]
    tests = None if train_only else subprocess.Popen(pytest)  # while the CPUs simulate
    if not data.exists():
        xg.make_dataset(seed=1).save(data)
    spins = xt.load(data)
    failed = tests is not None and tests.wait() != 0
    if not train_only:
        time_steps(TrainingSet.from_spins(spins))
    if minutes:
        train_paper(spins, output, minutes, fit)
    if failed:
        raise click.ClickException("the GPU tests failed: see their output above")


if __name__ == "__main__":
    main()
