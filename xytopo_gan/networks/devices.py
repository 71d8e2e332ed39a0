"""Where a network computes, and its random stream there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from xytopo.core.errors import InputError


def choose_device(name: str | None) -> torch.device:
    """The device of this name. By default a GPU, if there is one."""
    if name not in (None, "cpu", "cuda"):
        raise InputError(f"the device is 'cpu' or 'cuda', not {name!r}")
    if name == "cpu" or (name is None and not torch.cuda.is_available()):
        return torch.device("cpu")
    index = int(os.environ.get("LOCAL_RANK", 0))
    if index >= torch.cuda.device_count():
        raise InputError(
            f"torch finds {torch.cuda.device_count()} GPUs, and GPU {index} is needed: "
            "run one process for each GPU, or choose the device 'cpu'"
        )
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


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
