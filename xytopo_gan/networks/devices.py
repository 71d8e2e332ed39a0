"""Where a network computes, and its random stream there."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from xytopo.core.errors import InputError

#: Lattice sites in one call of a network. A CPU wants them in its cache, a GPU wants many.
_CPU_SITES, _GPU_SITES = 2**14, 2**22
#: More than any preset needs while it draws a site.
_BYTES_PER_SITE = 2**13


def choose_device(name: str | torch.device | None) -> torch.device:
    """The device "cpu", "cuda" or, say, "cuda:1". By default a GPU, if there is one.

    "cuda" is this process's own GPU under ``torchrun``, and otherwise torch's current one.
    """
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if str(name) == "cpu":
        return torch.device("cpu")
    if not (gpu := re.fullmatch(r"cuda(?::(\d+))?", str(name))):
        raise InputError(f"the device is 'cpu', 'cuda' or one such as 'cuda:1', not {name!r}")
    count = torch.cuda.device_count()
    index = int(gpu[1] or os.environ.get("LOCAL_RANK") or (count and torch.cuda.current_device()))
    if gpu[1] and int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > 1:
        raise InputError(f"torchrun's processes cannot share {name}: choose the device 'cuda'")
    if index >= count:
        raise InputError(
            f"torch finds {count} GPUs, and GPU {index} is needed: "
            "choose one that exists, with at most one process for each, or the device 'cpu'"
        )
    return torch.device("cuda", index)


def batch_sites(device: torch.device) -> int:
    """The lattice sites to draw at once: on a GPU, as many as its free memory allows.

    The random stream depends on the batches, so these change only by powers of two.
    """
    if device.type != "cuda":
        return _CPU_SITES
    in_reserve = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    fitting = (torch.cuda.mem_get_info(device)[0] + in_reserve) // _BYTES_PER_SITE
    return min(_GPU_SITES, 1 << max(fitting.bit_length() - 1, 0))


@contextmanager
def standard_settings() -> Iterator[None]:
    """Compute in float32, whatever the caller's default type and autocast, and give those back."""
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            yield
    finally:
        torch.set_default_dtype(before)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the CPU and this device alone, and give the caller's streams back afterwards."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield
