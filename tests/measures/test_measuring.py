import os
import signal

import pytest

import xytopo as xt
from tests.fields import waves

distributed = pytest.importorskip("distributed")


class Interrupted:
    """A client that kills one of its own worker processes when the topology is under way."""

    def __init__(self, client):
        self.client, self.submitted = client, 0
        self.victim = min(client.run(os.getpid).values())
        self.status, self.nthreads = client.status, client.nthreads

    def submit(self, *arguments, **options):
        future = self.client.submit(*arguments, **options)
        self.submitted += 1
        if self.submitted == 3:
            os.kill(self.victim, signal.SIGTERM)
        return future


def test_threads_and_a_cluster_that_loses_a_worker_give_one_result():
    labels = [0.4, 0.5, 0.6, 0.7] * 30
    real, fake = (xt.as_spins(waves(120, seed), temperature=labels) for seed in (1, 2))
    expected = xt.compare(real, fake, workers=1).to_json()
    assert xt.compare(real, fake, workers=3).to_json() == expected
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        before = set(client.run(os.getpid).values())
        assert xt.compare(real, fake, workers=client).to_json() == expected
        assert xt.compare(real, fake, workers=Interrupted(client)).to_json() == expected
        assert before - set(client.run(os.getpid).values())
