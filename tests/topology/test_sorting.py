import numpy as np
import pytest

from xytopo.topology.sorting import unpaired_in_order

VALUES = {
    "spread": lambda rng, size: rng.uniform(0, np.pi, size),
    "tied": lambda rng, size: rng.choice([0, np.pi / 2, np.pi, np.inf], size),
    "far below the digits": lambda rng, size: 1e-9 * rng.random(size),
    "alike but for the last bits": lambda rng, size: 0.37 + 1e-16 * rng.integers(9, size=size),
    "in small crowds": lambda rng, size: rng.random(size).round(3) + 1e-12 * rng.random(size),
}


@pytest.mark.parametrize("sites", [1, 12, 256, 5000])
@pytest.mark.parametrize("kind", VALUES)
def test_the_order_is_by_value_site_and_axis(kind, sites):
    rng = np.random.default_rng(sites)
    edges = VALUES[kind](rng, (3, 2 * sites))
    unpaired = rng.random(edges.shape) < [[0.3], [0], [1]]
    queues, counts = unpaired_in_order(edges.view(np.int64), unpaired)
    axis, site = np.divmod(np.arange(2 * sites), sites)
    for values, chosen, queue, count in zip(edges, unpaired, queues, counts, strict=True):
        order = np.lexsort([axis, site, values])
        np.testing.assert_array_equal(queue[:count], order[chosen[order]])
