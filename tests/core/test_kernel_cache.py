import importlib
import resource
import sys

import numba
import pytest

KERNEL = """
import xytopo_parts
from xytopo.core.jit import kernel
from xytopo_parts import TABLE, scaled

@kernel(_nrt=False)
def total(x):
    return scaled(x) + TABLE[0] + xytopo_parts.OFFSET
"""
PARTS = """
import numpy as np
from xytopo.core.jit import step

FACTOR, OFFSET, TABLE = 2, 100, np.array([1000])

@step
def scaled(x):
    return FACTOR * x
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Imports the kernel as a new process would. Gives its result, and whether it was cached."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "xytopo_kernel.py").write_text(KERNEL)

    def run(parts=PARTS, file_size=None):
        (tmp_path / "xytopo_parts.py").write_text(parts)
        importlib.invalidate_caches()
        total = importlib.import_module("xytopo_kernel").total
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        monkeypatch.setattr("logging.Logger.warning", lambda *_: None)
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size or usual[0], usual[1]))
            return total(3), bool(total.stats.cache_hits)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
            del sys.modules["xytopo_kernel"], sys.modules["xytopo_parts"]

    return run


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [("= 2,", "= 3,", 1109), ("100,", "200,", 1206), ("1000", "2000", 2106), ("* x", "+ x", 1105)],
)
def test_a_change_in_another_file_renews_the_kernel(start, old, new, result):
    assert start() == (1106, False)
    assert start(PARTS + "UNUSED = 1") == (1106, True)
    assert start(PARTS.replace(old, new)) == (result, False)


def test_another_release_renews_the_kernel(start, monkeypatch):
    start()
    monkeypatch.setattr("xytopo.core.kernel_cache.__version__", "99.0")
    assert start() == (1106, False)


def test_a_full_quota_neither_stops_a_kernel_nor_leaves_a_stale_one(start):
    start()
    changed = PARTS.replace("* x", "+ x")
    assert start(changed, file_size=2000) == (1105, False)
    assert start(changed) == (1105, False)


@pytest.mark.parametrize("kept", [0, 32, 500])
def test_a_damaged_entry_is_replaced(start, tmp_path, kept):
    start()
    for entry in (tmp_path / "cache").rglob("*.nb?"):
        entry.write_bytes(entry.read_bytes()[:kept])
    assert [start(), start()] == [(1106, False), (1106, True)]
