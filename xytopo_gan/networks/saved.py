"""Weights on disk: safetensors files with a versioned JSON header. Reading one runs no code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from xytopo.core.errors import InputError
from xytopo.core.files import PathLike, replacing
from xytopo_gan.networks.base import Generator
from xytopo_gan.networks.devices import standard_settings
from xytopo_gan.networks.spinwave.generator import SpinWaveGenerator
from xytopo_gan.networks.unet import UNet

FORMAT_VERSION = 1
GENERATOR_FILE = "generator.safetensors"

FAMILIES: dict[str, type[Generator]] = {"unet": UNet, "spinwave": SpinWaveGenerator}


def write_tensors(
    path: PathLike, kind: str, tensors: Mapping[str, Tensor], header: Mapping[str, Any]
) -> None:
    """Write tensors and a JSON header, so that a kill leaves the old file or the new one."""
    text = json.dumps({"format_version": FORMAT_VERSION, "kind": kind, **header})
    on_host = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as stream:
        stream.write(safetensors.torch.save(on_host, metadata={"xytopo": text}))


def read_tensors(path: PathLike, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and the header of a file that `write_tensors` wrote as this kind."""
    if not Path(path).is_file():
        raise InputError(f"there is no {kind} at {path}: 'xytopo-gan train' writes one")
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["xytopo"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        newer, found = header["format_version"] > FORMAT_VERSION, header["kind"]
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or no {kind} from 'xytopo-gan train'") from error
    if newer:
        raise InputError(
            f"{path} has format version {header['format_version']}, and this xytopo reads up to "
            f"{FORMAT_VERSION}: upgrade xytopo"
        )
    if found != kind:
        raise InputError(f"{path} holds a {found}, not a {kind}: name the run's folder instead")
    return tensors, header


def write_generator(generator: Generator, path: PathLike) -> None:
    """Save a generator of any family, with all that is needed to build it again."""
    header = {
        "family": {family: name for name, family in FAMILIES.items()}[type(generator)],
        "shape": generator.shape,
        "temperatures": generator.temperatures,
        "options": generator.options,
        "provenance": generator.provenance,
    }
    write_tensors(path, "generator", generator.state_dict(), header)


@standard_settings()
def read_generator(path: PathLike) -> Generator:
    """The generator in a file or in a run's folder, on the CPU and ready to sample."""
    file = Path(path) / GENERATOR_FILE if Path(path).is_dir() else path
    weights, header = read_tensors(file, "generator")
    try:
        family = FAMILIES[header["family"]]
        with torch.random.fork_rng(devices=[]):  # initial weights must not use the caller's stream
            generator = family(header["shape"], header["temperatures"], **header["options"])
        generator.load_state_dict(weights)
        generator.provenance = header["provenance"]
    except (KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"{file} fits no network of this xytopo: upgrade, or retrain") from error
    return generator.eval().requires_grad_(False)
