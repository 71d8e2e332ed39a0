"""A run's folder: the checkpoint, and the files that are made from it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

import pandas as pd
from torch import Tensor

from xytopo.core.errors import InputError
from xytopo.core.files import check_target, replacing
from xytopo.version import __version__
from xytopo_gan.networks.saved import GENERATOR_FILE, read_tensors, write_generator, write_tensors
from xytopo_gan.networks.unet import UNet
from xytopo_gan.training.monitor import Row
from xytopo_gan.training.plots import embedding_figure, monitoring_figure
from xytopo_gan.training.presets import Preset
from xytopo_gan.training.trainer import Trainer

CHECKPOINT_FILE = "checkpoint.safetensors"
METRICS_FILE = "metrics.csv"
MONITORING_FILE = "monitoring.png"
EMBEDDING_FILE = "embedding.png"
FILES = (CHECKPOINT_FILE, GENERATOR_FILE, METRICS_FILE, MONITORING_FILE, EMBEDDING_FILE)


@dataclass
class Record:
    """All that a checkpoint holds beside its tensors."""

    preset: Preset
    seed: int
    data_checksum: int
    step: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    metrics: list[Row] = field(default_factory=list)


def claim(folder: Path, force: bool) -> None:
    """Refuse to start a run over another one without ``force``."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run needs a folder: choose another name")
    if not force and any((folder / name).exists() for name in FILES):
        raise InputError(
            f"{folder} holds a run: go on with --resume, overwrite it with --force, "
            "or choose another name"
        )
    check_target(folder / CHECKPOINT_FILE, force=True)


def read_checkpoint(folder: Path) -> tuple[Record, dict[str, Tensor]]:
    """The record and the tensors of the last checkpoint."""
    tensors, header = read_tensors(folder / CHECKPOINT_FILE, "checkpoint")
    try:
        settings = header["record"]["preset"]
        if settings["family"] == "spinwave":  # in release 0.1.0 it always learnt this one
            settings.setdefault("hamiltonian", "xy")
        record = Record(**header["record"] | {"preset": Preset(**settings)})
    except (KeyError, TypeError) as error:
        raise InputError(f"another version of xytopo began {folder}: resume with that") from error
    return record, tensors


def write_run(folder: Path, record: Record, trainer: Trainer) -> None:
    """Replace each file whole. Only the checkpoint is read to resume, so a kill does no harm."""
    write_tensors(
        folder / CHECKPOINT_FILE, "checkpoint", trainer.state(), {"record": asdict(record)}
    )
    generator = trainer.average
    generator.provenance = {
        "preset": record.preset.name,
        "steps": record.step,
        "seed": record.seed,
        "version": __version__,
        "hamiltonian": record.preset.hamiltonian,
    }
    write_generator(generator, folder / GENERATOR_FILE)
    metrics = pd.DataFrame(record.metrics)
    with replacing(folder / METRICS_FILE) as stream:
        metrics.to_csv(stream, index=False, float_format="%.6g")
    with replacing(folder / MONITORING_FILE) as stream:
        monitoring_figure(metrics).savefig(stream, format="png")
    if isinstance(generator, UNet):
        with replacing(folder / EMBEDDING_FILE) as stream:
            embedding_figure(generator).savefig(stream, format="png")
    else:
        (folder / EMBEDDING_FILE).unlink(missing_ok=True)  # that of an overwritten run
