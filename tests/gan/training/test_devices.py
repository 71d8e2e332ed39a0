import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import xytopo_gan as xg
from tests.devices import on_each_device
from xytopo_gan.networks.devices import batch_sites, choose_device
from xytopo_gan.networks.saved import read_generator
from xytopo_gan.training.data import TrainingSet
from xytopo_gan.training.devices import WARM_UP_STEPS, Process, this_process
from xytopo_gan.training.trainer import Trainer

EVERY_TERM = replace(xg.PRESETS["spinwave"], hamiltonian="xy", adversarial=0.05)
PRESETS = {**xg.PRESETS, "spinwave with every term": EVERY_TERM}

# Runs the real command, and has every process save its own state at the end of the loop.
RANK_SCRIPT = """
import sys
from safetensors.torch import save_file
from xytopo_gan.cli import main
from xytopo_gan.training.data import Batches
from xytopo_gan.training.loop import Loop

def draw_and_keep(self, n, draw=Batches.draw):
    self.last = draw(self, n)
    return self.last

def run_and_keep(self, *arguments, run=Loop.run):
    run(self, *arguments)
    trainer = self.trainer
    state = trainer.state() | {"batch": trainer.batches.last[0]}
    state = {name: tensor.cpu().contiguous() for name, tensor in state.items()}
    notes = {"graphed": str(trainer.run_update.graph is not None)}
    save_file(state, f"rank{trainer.process.rank}.safetensors", notes)

Batches.draw, Loop.run = draw_and_keep, run_and_keep
main(sys.argv[1:])
"""


def torchrun(processes, folder, spins, *options):
    spins.save(folder / "data.npz")
    (folder / "rank.py").write_text(RANK_SCRIPT)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    command += ["--master-addr=127.0.0.1", f"--master-port={port}", "rank.py", "train", "data.npz"]
    command += ["-o", "run", "--preset", "paper-small", *options]
    environment = os.environ | {"PYTHONPATH": str(Path(xg.__file__).parents[1])}
    subprocess.run(command, cwd=folder, env=environment, check=True, timeout=600)
    return [load_file(folder / f"rank{rank}.safetensors") for rank in range(processes)]


def shrunk(preset):
    """The same step, quick on a CPU."""
    narrow = {"widths": [4, 4], "critic_widths": [4]} if "widths" in preset.network else {}
    return replace(preset, batch_size=2, critic_steps=2, network={**preset.network, **narrow})


def test_a_batch_that_the_processes_cannot_share_is_refused(spins, tiny):
    with pytest.raises(ValueError, match="3 processes cannot share a batch of 8"):
        Trainer(TrainingSet.from_spins(spins), tiny, 0, Process(torch.device("cpu"), 0, 3))


@on_each_device
@pytest.mark.parametrize("name", PRESETS)
def test_graphed_steps_equal_eager_ones(spins, name, device):
    """From one state, over the step where the winding loss sets in and with changing rates."""
    preset = replace(PRESETS[name], steps=3 * WARM_UP_STEPS + 6, final_rate=0, critic_steps=2)
    data, preset = TrainingSet.from_spins(spins), preset if device == "cuda" else shrunk(preset)
    with this_process(device) as process:
        torch.backends.cudnn.benchmark = False
        graphed, eager = (Trainer(data, preset, 0, process, capture) for capture in (True, False))
        for _ in range(WARM_UP_STEPS):
            graphed.step()
        graphed.take_losses()
        for _ in range(4):
            before = {name: tensor.clone() for name, tensor in graphed.state().items()}
            eager.restore(before, graphed.steps_done)
            graphed.step()
            eager.step()
            assert graphed.take_losses() == pytest.approx(eager.take_losses(), rel=0.02, abs=0.02)
            ours, theirs = (
                torch.cat(
                    [(state[k] - before[k]).flatten() for k in before if k.endswith(".weight")]
                )
                for state in (graphed.state(), eager.state())
            )
            # Atomic additions reorder sums on a GPU, so the updates agree only nearly.
            assert (ours - theirs).norm() < 0.05 * theirs.norm()
        assert (graphed.run_update.graph is not None) == (device == "cuda")
        assert eager.run_update.graph is None
    assert graphed.run_update.graph is None


@on_each_device
def test_a_run_moves_between_gpu_and_cpu(spins, tiny, tmp_path, device, blank_plots):
    xg.train(spins, tmp_path, tiny, steps=20, device=device)
    xg.train(spins, tmp_path, steps=22, resume=True, device="cpu")
    run = xg.train(spins, tmp_path, steps=40, resume=True, device=device)
    assert run.metrics["step"].unique().tolist() == [0, 20, 22, 25, 40]
    state = load_file(tmp_path / "checkpoint.safetensors")
    assert state["generator.network.output.weight.step"] == 40


@on_each_device
def test_torchrun_keeps_equal_weights_on_different_batches(spins, tmp_path, device):
    """With a single GPU, one process still shows that the step is captured and shuts down."""
    processes, steps = (2, 3) if device == "cpu" else (min(2, torch.cuda.device_count()), 20)
    first, *others = torchrun(processes, tmp_path, spins, f"--steps={steps}", f"--device={device}")
    graphed = b'"graphed":"True"' in (tmp_path / "rank0.safetensors").read_bytes()
    assert graphed == (device == "cuda")
    assert first["generator.network.output.weight.step"] == steps
    assert first["critic2.network.score.weight.exp_avg"].any()
    assert read_generator(tmp_path / "run").provenance["steps"] == steps
    for other in others:
        assert not torch.equal(first.pop("batch"), other.pop("batch"))
        torch.testing.assert_close(first, other, rtol=0, atol=0)


class Recording(TorchDispatchMode):
    """The operations of a step, with their tensors' shapes and their other arguments."""

    def __init__(self):
        super().__init__()
        self.calls, self.on_host = [], []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        inputs = tree_leaves((args, kwargs))
        fused = operation is torch.ops.aten._fused_adam_.tensor_lr  # it has no meta kernel
        result = None if fused else operation(*args, **kwargs or {})
        tensors = [each for each in inputs + tree_leaves(result) if torch.is_tensor(each)]
        self.on_host += [operation for each in tensors if each.is_cpu and each.ndim]
        if operation.namespace == "aten":
            self.calls.append((operation, [getattr(each, "shape", each) for each in inputs]))
        return result


@pytest.mark.parametrize("name", PRESETS)
def test_a_step_never_meets_the_host_and_is_the_same_each_time(spins, name, monkeypatch):
    """What a CUDA graph needs. The meta device has no values, so to read one is an error."""
    preset = replace(shrunk(PRESETS[name]), critic_steps=1)
    with monkeypatch.context() as while_setting_up:  # Adam checks the sign of its rate
        while_setting_up.setattr(torch.Tensor, "__bool__", lambda _: True)
        trainer = Trainer(TrainingSet.from_spins(spins), preset, 0, Process(torch.device("meta")))
    recordings = []
    for trainer.steps_done in (0, 1, preset.steps - 1):
        with Recording() as recording:
            trainer.update()
        recordings.append(recording)
        for copy_from_host in ("tensor", "as_tensor"):  # on this device they leave no trace
            monkeypatch.setattr(torch, copy_from_host, None)
    _, early, late = recordings  # the first step fills caches
    assert not early.on_host
    assert len(early.calls) > 100 and early.calls == late.calls


@pytest.fixture
def two_gpus(monkeypatch):
    """torch's bookkeeping of two GPUs, without them."""
    state = SimpleNamespace(current=0, free=0)

    @contextmanager
    def switched(device):
        before, state.current = state.current, device.index
        try:
            yield
        finally:
            state.current = before

    stand_ins = {
        "is_available": lambda: True,
        "device_count": lambda: 2,
        "current_device": lambda: state.current,
        "device": switched,
        "mem_get_info": lambda _: (state.free, 0),
        "memory_reserved": lambda _: 0,
        "memory_allocated": lambda _: 0,
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    return state


def test_any_gpu_can_be_chosen_and_the_current_one_stays(two_gpus, monkeypatch):
    with this_process("cuda:1") as process:
        assert process.device.index == two_gpus.current == 1
    assert choose_device(torch.device("cuda", 1)).index == 1
    assert two_gpus.current == choose_device(None).index == 0
    two_gpus.current = 1
    assert choose_device("cuda").index == 1
    for name in ("cuda:2", "cuda:-1", "gpu"):
        with pytest.raises(ValueError, match="device"):
            choose_device(name)
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    assert choose_device("cuda").index == 0
    with pytest.raises(ValueError, match="cannot share"):
        choose_device("cuda:1")


def test_batches_shrink_with_the_free_memory(two_gpus):
    sites = [batch_sites(torch.device("cuda", 1)) for two_gpus.free in (0, 2**30, 2**31, 2**40)]
    assert sites[0] == 1 and 2 * sites[1] == sites[2] < sites[3] == 2**22


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("chosen", ["none", "tf32", "ieee"])
def test_the_callers_precision_is_kept(two_gpus, request, device, chosen):
    matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
    request.addfinalizer(lambda: setattr(matmul, "fp32_precision", "none"))
    matmul.fp32_precision = chosen
    with pytest.raises(ZeroDivisionError), this_process(device):
        assert matmul.fp32_precision == ("tf32" if (device, chosen) == ("cuda", "none") else chosen)
        raise ZeroDivisionError
    assert (matmul.fp32_precision, cudnn.benchmark) == (chosen, False)


@contextmanager
def doubles():
    torch.set_default_dtype(torch.float64)
    try:
        yield
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "habit", [doubles, torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")]
)
def test_the_callers_habits_do_not_change_a_run(spins, tiny, tmp_path, blank_plots, habit):
    xg.train(spins, tmp_path / "plain", tiny, steps=1, seed=0, device="cpu")
    with habit():
        xg.train(spins, tmp_path / "other", tiny, steps=1, seed=0, device="cpu")
    weights = (load_file(tmp_path / run / "generator.safetensors") for run in ("plain", "other"))
    torch.testing.assert_close(*weights, rtol=0, atol=0)
