"""Dask workers on this machine give what threads give."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster

import xytopo as xt
from xytopo.cli import main
from xytopo.core.errors import ClusterError
from xytopo.core.parallel import over_samples, run

LOCAL = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": 50,
}
SCHEDULER = f"""
import time, distributed
cluster = distributed.LocalCluster(n_workers=0, **{LOCAL})
print(cluster.scheduler_address, flush=True)
time.sleep(100)
"""
REAL, FAKE = 0.5 * np.random.default_rng(0).normal(size=(2, 600, 16, 16))


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_functions_give_the_same_on_a_cluster(client):
    diagrams = xt.persistence(REAL, workers=client)
    assert diagrams.to_frame().equals(xt.persistence(REAL).to_frame())
    images = partial(xt.persistence_images, diagrams, pixel=0.2)
    np.testing.assert_array_equal(images(workers=client), images())
    curves = partial(xt.descriptors, REAL, 8)
    assert curves(workers=client).to_frame().equals(curves().to_frame())
    assert xt.observables(REAL, 0.5, workers=client).equals(xt.observables(REAL, 0.5))


def test_the_command_takes_a_scheduler(client, tmp_path):
    np.save(tmp_path / "real.npy", REAL)
    np.save(tmp_path / "fake.npy", FAKE)
    results = []
    for where in ([], ["--scheduler", client.scheduler.address]):
        files = [tmp_path / "real.npy", tmp_path / "fake.npy", "--json", tmp_path / "result.json"]
        done = CliRunner().invoke(main, ["compare", *map(str, files), "--no-report", *where])
        assert done.exit_code == 0, done.output
        results.append((tmp_path / "result.json").read_text())
    assert results[0] == results[1]


def test_a_worker_may_be_killed_on_the_way(client, tmp_path):
    killed = tmp_path / "killed"

    def die_once(spins):
        if spins.values[0, 0, 0] == REAL[256, 0, 0] and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), 9)
        return xt.descriptors(spins, 8, workers=1)["diameter"]

    parts = list(over_samples(die_once, xt.as_spins(REAL), client))
    assert killed.exists()
    np.testing.assert_array_equal(np.concatenate(parts), xt.descriptors(REAL, 8)["diameter"])


@pytest.mark.parametrize("error", [xt.InputError, TimeoutError, FileNotFoundError])
def test_the_error_of_a_task_stays_its_own(client, error):
    def fail(_):
        raise error("its own")

    with pytest.raises(error, match="its own"):
        list(run(fail, [1], client))


def test_a_worker_of_another_release_is_refused(client, monkeypatch):
    monkeypatch.setattr("xytopo.core.cluster.__version__", "99.0")
    with pytest.raises(ClusterError, match=r"install 99\.0"):
        list(run(abs, [1], client))


def test_late_workers_are_waited_for_aloud_and_then_all_used(caplog, monkeypatch):
    monkeypatch.setattr("xytopo.core.cluster.POLL_SECONDS", 0.05)
    together = threading.Barrier(4, timeout=20)
    monkeypatch.setattr(time, "together", together, raising=False)  # the workers share this process
    settings = LOCAL | {"processes": False, "threads_per_worker": 4, "protocol": "tcp"}
    with LocalCluster(n_workers=0, **settings) as cluster, Client(cluster) as client:
        threading.Timer(0.3, cluster.scale, [1]).start()
        assert sorted(run(lambda _: time.together.wait(), range(4), client)) == [0, 1, 2, 3]
        assert caplog.text.count(f"worker to join the scheduler at {client.scheduler.address}") == 1


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_scheduler_ends_the_command(fate, tmp_path, monkeypatch):
    monkeypatch.setattr("xytopo.core.cluster.PATIENCE_SECONDS", 2)
    np.save(tmp_path / "real.npy", REAL)
    with subprocess.Popen([sys.executable, "-c", SCHEDULER], stdout=subprocess.PIPE) as scheduler:
        try:
            address = scheduler.stdout.readline().decode().strip()
            waiting = threading.Timer(0.3, scheduler.send_signal, [fate])
            monkeypatch.setattr(logging.getLogger("xytopo"), "warning", lambda *_: waiting.start())
            line = ["analyze", str(tmp_path / "real.npy"), "--no-report", "--scheduler", address]
            done = CliRunner().invoke(main, line)
        finally:
            scheduler.kill()
    assert done.exit_code == 4
    assert f"the Dask scheduler at {address} no longer answers" in done.stderr
