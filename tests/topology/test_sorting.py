import numpy as np
import pytest

from xytopo.core.jit import kernel
from xytopo.topology.sorting import digit_bits, sort_unpaired

VALUES = {
    "spread": lambda rng, size: rng.uniform(0, np.pi, size),
    "tied": lambda rng, size: rng.choice([0, np.pi / 2, np.pi, np.inf], size),
    "far below the digits": lambda rng, size: 1e-9 * rng.random(size),
    "alike but for the last bits": lambda rng, size: 0.37 + 1e-16 * rng.integers(9, size=size),
    "in small crowds": lambda rng, size: rng.random(size).round(3) + 1e-12 * rng.random(size),
}


@kernel
def sort(edges, unpaired, bits, keys, slots, queue):
    return sort_unpaired(edges, unpaired, bits, keys, slots, queue)


@pytest.mark.parametrize("sites", [1, 12, 256, 5000])
@pytest.mark.parametrize("kind", VALUES)
def test_the_order_is_by_value_site_and_axis(kind, sites):
    rng = np.random.default_rng(sites)
    edges = VALUES[kind](rng, (3, 2 * sites))
    unpaired = rng.random(edges.shape) < [[0.3], [0], [1]]
    bits, queue = digit_bits(2 * sites), np.empty(2 * sites, np.uint32)
    scratch = np.empty((2, 2 * sites), np.uint64), np.empty((2, 2**bits), np.uint32)
    axis, site = np.divmod(np.arange(2 * sites), sites)
    for values, chosen in zip(edges, unpaired, strict=True):
        count = sort(values.view(np.int64), chosen, bits, *scratch, queue)
        order = np.lexsort([axis, site, values])
        np.testing.assert_array_equal(queue[:count], order[chosen[order]])
