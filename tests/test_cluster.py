"""Dask workers on this machine give what threads give."""

import os
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster

import xytopo as xt
from xytopo.cli import main
from xytopo.core.parallel import over_samples

REAL, FAKE = 0.5 * np.random.default_rng(0).normal(size=(2, 600, 16, 16))


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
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
