"""Where a run computes: the device, CUDA graphs and streams, and the processes of ``torchrun``."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from xytopo.core.errors import InputError

Value = TypeVar("Value")

WARM_UP_STEPS = 11  #: DistributedDataParallel needs this many before it can be captured


@dataclass(frozen=True)
class Process:
    """This process among those that train together. ``at_exit`` unwinds before it leaves them."""

    device: torch.device
    rank: int = 0
    count: int = 1
    at_exit: ExitStack = field(default_factory=ExitStack)

    def share(self, module: nn.Module) -> nn.Module:
        """The module, with its gradients averaged over the processes."""
        if not distributed.is_initialized():
            return module
        return DistributedDataParallel(module)

    def agree(self, value: Value) -> Value:
        """The first process's value. Every process must call this at the same point."""
        box: list[Any] = [value]
        if self.count > 1:
            distributed.broadcast_object_list(box)
        return box[0]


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


@contextmanager
def _tuned_for(device: torch.device) -> Iterator[None]:
    """On a GPU, let cuDNN time its algorithms, and multiply matrices in TF32."""
    before = torch.backends.cudnn.benchmark, torch.get_float32_matmul_precision()
    if device.type == "cuda":
        torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.backends.cudnn.benchmark = before[0]
        torch.set_float32_matmul_precision(before[1])


@contextmanager
def this_process(device_name: str | None = None) -> Iterator[Process]:
    """Take a GPU if there is one, and join the other processes if ``torchrun`` started this one.

    torch's settings are the caller's again afterwards.
    """
    device = choose_device(device_name)
    with _tuned_for(device), ExitStack() as at_exit:
        if distributed.is_torchelastic_launched() and not distributed.is_initialized():
            distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
            at_exit.callback(distributed.destroy_process_group)
        if distributed.is_initialized():
            yield Process(device, distributed.get_rank(), distributed.get_world_size(), at_exit)
        else:
            yield Process(device, at_exit=at_exit)


class Lane:
    """A CUDA stream for work that may overlap other work. On a CPU it does nothing."""

    def __init__(self, device: torch.device) -> None:
        self.stream = torch.cuda.Stream(device) if device.type == "cuda" else None

    @contextmanager
    def branch(self) -> Iterator[None]:
        """Work in this lane, after all that the current one has been given so far."""
        if self.stream is None:
            yield
            return
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            yield

    def merge(self) -> None:
        """Make the current lane wait for this one. The host waits for neither."""
        if self.stream is not None:
            torch.cuda.current_stream().wait_stream(self.stream)


class Replayed:
    """Calls ``work`` in a lane: plainly at first, and from then on as one CUDA graph.

    The warm-up calls are real ones and the capture runs nothing, so ``work`` takes effect exactly
    once for each call.
    """

    def __init__(self, work: Callable[[], None], lane: Lane, capture: bool) -> None:
        self.work, self.lane = work, lane
        self.capture = capture and lane.stream is not None
        self.calls = 0
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        if self.capture and self.calls == WARM_UP_STEPS:
            gc.collect()  # to free an earlier graph in the middle of a capture is a CUDA error
            self.graph = torch.cuda.CUDAGraph()
            # NCCL's watchdog thread makes calls that the default error mode forbids to all threads.
            with torch.cuda.graph(
                self.graph, stream=self.lane.stream, capture_error_mode="thread_local"
            ):
                self.work()
        self.calls += 1
        if self.graph is not None:
            self.graph.replay()
            return
        with self.lane.branch():
            self.work()
        self.lane.merge()

    def close(self) -> None:
        """Free the graph. NCCL cannot shut down while one holds its all-reduces."""
        if self.graph is not None:
            torch.cuda.synchronize()
            self.graph.reset()
            self.graph = None
