import numpy as np
import pytest

from xytopo.core.jit import kernel
from xytopo.core.simd import aligned_zeros, greatest, load, sqrt, store, to_float, where


@kernel
def mix(floats, integers, results):
    x, n = load(floats, 1), load(integers, 0)
    store(results, 0, where((x > 0) & (n < 0), sqrt(abs(x)), greatest(1 - 2 * x, -x / 3)))
    store(results, 16, to_float(((n + 2**30) ^ (n << 3)) >> 9))


def test_vectors_compute_what_numpy_does():
    rng, results = np.random.default_rng(0), aligned_zeros((2, 16), np.float32)
    floats, n = rng.normal(size=17).astype(np.float32), rng.integers(-(2**31), 2**31, 16, np.int32)
    mix(floats, n, results)
    x = floats[1:]
    expected = np.where((x > 0) & (n < 0), np.sqrt(abs(x)), np.maximum(1 - 2 * x, -x / 3))
    assert results[0] == pytest.approx(expected, abs=1e-6)
    assert np.array_equal(results[1], ((n + 2**30) ^ (n << 3)).view(np.uint32) >> 9)
    assert results.ctypes.data % 64 == 0
