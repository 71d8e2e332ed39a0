import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import xytopo_gan as xg
from xytopo_gan.networks.saved import read_generator
from xytopo_gan.training.data import TrainingSet
from xytopo_gan.training.devices import WARM_UP_STEPS, Process, this_process
from xytopo_gan.training.trainer import Trainer

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")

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


def test_two_processes_keep_equal_weights_on_different_batches(spins, tmp_path):
    first, second = torchrun(2, tmp_path, spins, "--steps", "3", "--device", "cpu")
    assert not torch.equal(first.pop("batch"), second.pop("batch"))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert first["generator.network.output.weight.step"] == 3
    assert first["critic2.network.score.weight.exp_avg"].any()
    assert read_generator(tmp_path / "run").provenance["steps"] == 3


def test_a_batch_that_the_processes_cannot_share_is_refused(spins, tiny):
    with pytest.raises(ValueError, match="3 processes cannot share a batch of 8"):
        Trainer(TrainingSet.from_spins(spins), tiny, 0, Process(torch.device("cpu"), 0, 3))


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("name", xg.PRESETS)
def test_graphed_steps_equal_eager_ones(spins, name):
    """From one state, over the step where the winding loss sets in and with changing rates."""
    preset = replace(xg.PRESETS[name], steps=3 * WARM_UP_STEPS + 6, final_rate=0, critic_steps=2)
    data = TrainingSet.from_spins(spins)
    with this_process("cuda") as process:
        torch.backends.cudnn.benchmark = False
        graphed, eager = (Trainer(data, preset, 0, process, capture) for capture in (True, False))
        for _ in range(WARM_UP_STEPS):
            graphed.step()
        for _ in range(4):
            before = {name: tensor.clone() for name, tensor in graphed.state().items()}
            graphed.take_losses()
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
        assert graphed.run_update.graph is not None
        assert eager.run_update.graph is None
    assert graphed.run_update.graph is None


@pytest.mark.gpu
@needs_gpu
def test_a_run_moves_between_gpu_and_cpu(spins, tiny, tmp_path):
    xg.train(spins, tmp_path, tiny, steps=20)
    xg.train(spins, tmp_path, steps=22, resume=True, device="cpu")
    run = xg.train(spins, tmp_path, steps=40, resume=True)
    assert run.metrics["step"].unique().tolist() == [0, 20, 22, 25, 40]
    state = load_file(tmp_path / "checkpoint.safetensors")
    assert state["generator.network.output.weight.step"] == 40


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("processes", [1, 2])
def test_torchrun_captures_the_step_and_shuts_down(spins, tmp_path, processes):
    if torch.cuda.device_count() < processes:
        pytest.skip("needs two GPUs")
    states = torchrun(processes, tmp_path, spins, "--steps", "20")
    assert b'"graphed":"True"' in (tmp_path / "rank0.safetensors").read_bytes()
    name = "generator.network.output.weight"
    assert states[0][f"{name}.step"] == 20
    for other in states[1:]:
        assert torch.equal(states[0][name], other[name])
