"""The one training loop: step, measure, save."""

import time
from collections.abc import Sequence
from pathlib import Path

from xytopo.core.progress import progress_bar
from xytopo_gan.generation.generator import SpinGenerator
from xytopo_gan.training.callbacks import Callback
from xytopo_gan.training.folder import Record, write_run
from xytopo_gan.training.monitor import Monitor
from xytopo_gan.training.trainer import Trainer

CHECKPOINT_SECONDS = 60
MEASUREMENTS = 120  #: in a whole run: for the paper's, one in each epoch
LEAST_STEPS_APART = 25  #: of measurements
GPU_STEPS_AHEAD = 10  #: queued before the host waits for the device, to look at the losses


class Loop:
    """Takes a run from its record's step to its end. Only the first process measures and writes."""

    def __init__(
        self,
        trainer: Trainer,
        monitor: Monitor,
        record: Record,
        folder: Path,
        callbacks: Sequence[Callback],
    ) -> None:
        self.callbacks, self.stopping = callbacks, False
        self.trainer, self.monitor, self.record, self.folder = trainer, monitor, record, folder
        self.leads = trainer.process.rank == 0
        self.wall_origin = time.monotonic() - record.seconds
        self.cpu_origin = time.process_time() - record.cpu_seconds

    def run(self, seconds: float, progress: bool) -> None:
        """Train until the last step, or for so many seconds."""
        trainer, record, total = self.trainer, self.record, self.record.preset.steps
        apart = max(total // MEASUREMENTS, LEAST_STEPS_APART)
        ahead = GPU_STEPS_AHEAD if trainer.process.device.type == "cuda" else 1
        stop_at, save_at = record.seconds + seconds, record.seconds + CHECKPOINT_SECONDS
        saved_step = record.step
        if not record.metrics:
            self._measure()
        if record.step in (0, total):  # at the end, a kill may have come before the other files
            self._save()

        with progress_bar(total, record.preset.name, progress and self.leads, "steps") as bar:
            bar.n = bar.last_print_n = bar.initial = record.step
            ended = record.step == total or trainer.process.agree(self.stopping)
            while not ended:
                for _ in range(min(ahead, apart - record.step % apart, total - record.step)):
                    trainer.step()
                finite, record.seconds = trainer.process.agree(
                    (trainer.losses_are_finite(), time.monotonic() - self.wall_origin)
                )
                record.cpu_seconds = time.process_time() - self.cpu_origin
                record.step = trainer.steps_done
                ended = record.step == total or record.seconds >= stop_at
                measures = ended or record.step % apart == 0
                saves = ended or record.seconds >= save_at
                # An update can spoil the weights one step before a loss shows it.
                if not finite or ((measures or saves) and not trainer.state_is_finite()):
                    raise FloatingPointError(
                        f"training diverged: a loss or weight is not finite by step {record.step}. "
                        f"{self.folder} keeps the checkpoint and generator of step {saved_step}"
                    )
                if measures:
                    bar.set_postfix_str(self._measure(), refresh=False)
                    ended |= trainer.process.agree(self.stopping)
                if saves or ended:
                    self._save()
                    saved_step, save_at = record.step, record.seconds + CHECKPOINT_SECONDS
                bar.update(record.step - bar.n)

    def _measure(self) -> str:
        """Add rows to the metrics, and return a few words on them for the progress bar."""
        record, losses = self.record, self.trainer.take_losses()
        if not self.leads:
            return ""
        clock = {"step": record.step, "seconds": record.seconds, "cpu_seconds": record.cpu_seconds}
        rows = self.monitor(self.trainer.average)
        noted: dict[str, float] = {}
        for callback in self.callbacks:
            try:
                noted |= callback(record.step, SpinGenerator(self.trainer.average)) or {}
            except StopIteration:
                self.stopping = True
        noted = {name: float(value) for name, value in noted.items()}
        record.metrics += [clock | row | losses | noted for row in rows]
        words = "|M| {generated_magnetization:.3f}, data {data_magnetization:.3f}"
        return (words + " at T = {temperature:g}").format_map(rows[-1])

    def _save(self) -> None:
        if self.leads:
            write_run(self.folder, self.record, self.trainer)
