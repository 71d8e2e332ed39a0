import tracemalloc
from functools import partial

import numpy as np
import pytest

import xytopo as xt
import xytopo_gan as xg
from xytopo_gan.simulation import storage
from xytopo_gan.simulation.dataset import draw_dataset
from xytopo_gan.simulation.sampling import draw_samples

#: Its sectors tie, so the rows are written out of order.
PAIR = xg.vortex_pair(8, (4, 4))


def samples(allocate, n=700, size=8, defects=PAIR):
    options = dict.fromkeys(["sector", "step", "burn_in", "thinning", "chains"])
    options |= {"method": "overrelaxation", "rotate": True, "workers": 2, "progress": False}
    return draw_samples(allocate, size, 0.5, n, defects, 0, **options)


def dataset(allocate):
    options = {"temperatures": [0.4, 0.8], "pairs": 1, "max_distance": 1, "patterns": 1}
    return draw_dataset(allocate, 8, 300, 0, workers=2, progress=False, **options)


@pytest.mark.parametrize("limit", [0, 2**29], ids=["disk", "memory"])
@pytest.mark.parametrize("draw", [samples, dataset])
def test_the_file_holds_what_memory_would(draw, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_IN_MEMORY_BYTES", limit)
    provenance = storage.draw_to_file(draw, tmp_path / "a.npz", force=False)
    found, expected = xt.load(tmp_path / "a.npz"), draw(storage.in_memory).spins()
    assert np.array_equal(found.angles, expected.angles)
    assert found.labels.keys() == expected.labels.keys()
    assert all(np.array_equal(found.labels[name], x) for name, x in expected.labels.items())
    assert found.provenance == expected.provenance == provenance
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]


def test_more_than_the_disk_holds_is_refused(tmp_path):
    with pytest.raises(xt.InputError, match="GB"):
        storage.draw_to_file(partial(samples, n=10**14), tmp_path / "a.npz", force=False)


def test_the_samples_are_never_in_memory_together(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_IN_MEMORY_BYTES", 0)
    xg.simulate(8, 0.5, 1)  # loads the kernels
    tracemalloc.start()
    draw = partial(samples, n=32_000, size=32, defects=None)
    storage.draw_to_file(draw, tmp_path / "a.npz", force=False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 0.4 * (tmp_path / "a.npz").stat().st_size
