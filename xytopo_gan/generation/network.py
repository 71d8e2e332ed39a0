"""A network's samples and densities as NumPy arrays, computed in batches."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import torch

from xytopo.core.errors import InputError
from xytopo.core.parallel import chunks
from xytopo.core.progress import progress_bar
from xytopo.core.winding import windings
from xytopo_gan.generation.request import Request
from xytopo_gan.networks.base import Conditions, Generator
from xytopo_gan.networks.devices import batch_sites, seeded, standard_settings
from xytopo_gan.networks.spinwave.generator import SpinWaveGenerator
from xytopo_gan.simulation.patterns import check_possible

Way = Literal["plain", "with density", "sketch"]


@standard_settings()
@torch.inference_mode()
def draw(
    network: Generator,
    request: Request,
    rng: np.random.Generator,
    how: Way = "plain",
    progress: bool = False,
) -> tuple[np.ndarray, np.ndarray | None]:
    """(n, H, W) radians, and their (n,) ln q if that is asked for. Other families draw plainly."""
    angles, log_q = np.empty(request.defects.shape), np.empty(len(request))
    with (
        seeded(int(rng.integers(2**63)), _device(network)),
        progress_bar(len(request), "Generating", progress) as bar,
    ):
        for part, conditions in _batches(network, request):
            if how == "plain" or not isinstance(network, SpinWaveGenerator):
                drawn, how = network.sample(conditions), "plain"
            elif how == "sketch":
                drawn = network.sketch(conditions)
            else:
                drawn, log_density = network.sample_with_density(conditions)
                log_q[part] = log_density.numpy(force=True)
            if not drawn.isfinite().all():
                raise InputError("this model draws angles that are not finite: train it again")
            angles[part], asked = drawn.numpy(force=True), request.defects[part]
            # A sample that has its pattern is the proof that the pattern has a state.
            missed = asked[(windings(angles[part]) != asked).any(axis=(1, 2))]
            for pattern in {pattern.tobytes(): pattern for pattern in missed}.values():
                check_possible(pattern)
            bar.update(len(drawn))
    return angles, log_q - np.log(request.ties) if how == "with density" else None


@standard_settings()
@torch.inference_mode()
def log_density(network: SpinWaveGenerator, request: Request, angles: np.ndarray) -> np.ndarray:
    """(n,) ln q of any (n, H, W) angles that meet the request."""
    log_q = np.empty(len(request))
    for part, conditions in _batches(network, request):
        fields = network.to_fields(torch.tensor(angles[part], device=_device(network)), conditions)
        log_q[part] = network.log_density(fields.float(), conditions).numpy(force=True)
    return log_q - np.log(request.ties)


def _device(network: Generator) -> torch.device:
    return next(network.parameters()).device


def _batches(network: Generator, request: Request) -> Iterator[tuple[slice, Conditions]]:
    device = _device(network)
    for part in chunks(len(request), request.defects[0].size, batch_sites(device)):
        labels = request.defects[part], request.temperature[part], request.sector[part]
        yield part, Conditions(*(torch.tensor(label, device=device).float() for label in labels))
