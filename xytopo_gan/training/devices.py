"""Where a run computes: the device, CUDA graphs and streams, and the processes of ``torchrun``."""

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from xytopo_gan.networks.devices import choose_device, standard_settings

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


@contextmanager
def _tuned_for(device: torch.device) -> Iterator[None]:
    """Make a GPU the current one, and let cuDNN time its algorithms.

    Matrices are multiplied in TF32, unless the caller has chosen a precision.
    """
    if device.type != "cuda":
        yield
        return
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    with torch.cuda.device(device), ExitStack() as undo:
        undo.callback(setattr, cudnn, "benchmark", cudnn.benchmark)
        cudnn.benchmark = True
        if matmul.fp32_precision == "none":
            undo.callback(setattr, matmul, "fp32_precision", "none")
            matmul.fp32_precision = "tf32"
        yield


@contextmanager
def this_process(device_name: str | None = None) -> Iterator[Process]:
    """Take a GPU if there is one, and join the other processes if ``torchrun`` started this one.

    torch's settings and its current device are the caller's again afterwards.
    """
    device = choose_device(device_name)
    with (
        standard_settings(),
        torch.inference_mode(False),
        torch.enable_grad(),
        _tuned_for(device),
        ExitStack() as at_exit,
    ):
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
