import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster, get_task_stream

import xytopo as xt
import xytopo_gan as xg
from xytopo_gan.cli import main

WORDS = "-o train.npz --size 6 -n 60 -T 0.4 -T 0.8 --pairs 2 --max-distance 2 --patterns 4 --seed 3"


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda words="": CliRunner().invoke(main, ["dataset", *f"{WORDS} {words}".split()])


def assert_written(result):
    assert result.exit_code == 0, result.output
    options = {"temperatures": [0.4, 0.8], "pairs": 2, "max_distance": 2, "patterns": 4}
    data, expected = xt.load("train.npz"), xg.make_dataset(6, 60, 3, workers=1, **options)
    for name in "angles", "temperature", "defects":
        assert np.array_equal(getattr(data, name), getattr(expected, name))


def test_the_file_holds_what_the_library_gives_and_is_kept(dataset):
    assert_written(dataset())
    assert np.load("train.npz")["spins"].dtype == np.float32
    again = dataset()
    assert again.exit_code == 2 and "--force" in again.output


def test_a_cluster_gives_what_threads_give(dataset):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        with get_task_stream(client) as tasks:
            assert_written(dataset(f"--scheduler {cluster.scheduler_address}"))
        assert len(tasks.data) == 10  # five patterns at two temperatures
        there, here = (xg.simulate(6, 0.5, 99, seed=0, chains=99, workers=w) for w in (client, 1))
        assert np.array_equal(there.angles, here.angles)
