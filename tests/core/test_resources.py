import resource

import numpy as np
import psutil
import pytest

import xytopo as xt
from xytopo.core import resources
from xytopo.core.parallel import run

MB = 10**6


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """Puts this process into made-up cgroups."""
    monkeypatch.setattr(resources, "_MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(resources, "_GROUPS", tmp_path)

    def join(memberships, files):
        for name, content in (files | {"cgroup": memberships}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return join


@pytest.mark.parametrize("limited", ["", "job/", "job/step/"])
def test_memory_in_a_group_of_version_2(groups, limited):
    files = {"job/step/memory.max": "max", "job/step/memory.current": 0}
    files |= {f"{limited}memory.max": 500 * MB, f"{limited}memory.current": 450 * MB}
    files |= {f"{limited}memory.stat": f"anon 5\nactive_file {20 * MB}\ninactive_file {30 * MB}"}
    groups("0::/job/step", files)
    assert resources.free_memory() == 100 * MB
    with pytest.raises(xt.InputError, match=r"0\.1 GB of memory"):
        xt.descriptors(np.zeros((200, 4, 4)), thresholds=10_000)


def test_memory_in_a_group_of_version_1(groups):
    files = {"limit_in_bytes": 500 * MB, "usage_in_bytes": 450 * MB}
    files["stat"] = f"inactive_file 1\ntotal_inactive_file {30 * MB}"
    groups("4:memory:/job/step\n0::/", {f"memory/job/memory.{k}": v for k, v in files.items()})
    assert resources.free_memory() == 80 * MB


@pytest.mark.parametrize(("kind", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_memory_and_threads_under_ulimit(kind, used, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    kind = getattr(resource, kind)
    usual, spins = resource.getrlimit(kind), xt.as_spins(np.zeros((2000, 4, 4)))
    resource.setrlimit(kind, (getattr(psutil.Process().memory_info(), used) + 900 * MB, usual[1]))
    try:
        assert resources.cores() <= 5
        with pytest.raises(xt.InputError, match=r"0\.[78] GB of memory"):
            xt.descriptors(spins, thresholds=10_000)
    finally:
        resource.setrlimit(kind, usual)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}, 3),
        ({"cpu,cpuacct/job/cpu.cfs_quota_us": 50, "cpu,cpuacct/job/cpu.cfs_period_us": 100}, 1),
        ({"cpu,cpuacct/job/cpu.cfs_quota_us": -1, "cpu,cpuacct/job/cpu.cfs_period_us": 100}, 64),
    ],
)
def test_threads_keep_to_a_quota(groups, monkeypatch, files, expected):
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    groups("2:cpu,cpuacct:/job\n0::/job/step", files)
    assert resources.cores() == expected
    tasks = iter(range(1000))
    next(run(abs, tasks))
    assert next(tasks) <= 2 * expected + 1
