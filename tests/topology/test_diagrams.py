import numpy as np
import pytest

import xytopo as xt
from tests.topology import naive


@pytest.fixture(scope="module")
def diagrams():
    return xt.persistence(naive.random_spins("hot", (6, 7), holes=0.2, n=5), method="elz")


@pytest.mark.parametrize("dim", range(3))
def test_finite_leaves_out_the_essential_bars_only(diagrams, dim):
    for finite, diagram in zip(diagrams.finite(dim), diagrams, strict=True):
        np.testing.assert_array_equal(finite, diagram[dim][np.isfinite(diagram[dim][:, 1])])


@pytest.mark.parametrize("index", [slice(1, None, 2), [4, 0], np.arange(5) > 2, slice(0)])
def test_a_selection_keeps_bars_cells_and_cycles(diagrams, index):
    for diagram, sample in zip(diagrams[index], np.arange(5)[index], strict=True):
        assert naive.multisets(diagram) == naive.multisets(diagrams[sample])
        np.testing.assert_array_equal(diagram.creators(1), diagrams[sample].creators(1))
        np.testing.assert_array_equal(diagram.cycle(-1), diagrams[sample].cycle(-1))


def test_the_table_has_a_row_for_each_bar(diagrams):
    table = diagrams.to_frame()
    assert len(table) == sum(len(bars) for diagram in diagrams for bars in diagram)
    rows, diagram = table.query("sample == 3 and dim == 1"), diagrams[3]
    np.testing.assert_array_equal(rows[["birth", "death"]], diagram[1])
    np.testing.assert_array_equal(rows[["creator_y", "creator_x"]], diagram.creators(1))
    np.testing.assert_array_equal(rows[["destructor_y", "destructor_x"]], diagram.destructors(1))
    assert diagrams.longest_lifetime(1) == table.query("dim == 1 and death < inf").lifetime.max()


def test_bad_requests_say_what_to_do(diagrams):
    with pytest.raises(xt.InputError, match="0, 1 or 2"):
        diagrams.finite(3)
    with pytest.raises(xt.InputError, match="no bar 99"):
        diagrams[0].cycle(99)
    with pytest.raises(xt.InputError, match='method="elz"'):
        xt.persistence(naive.random_spins("hot", (4, 4)))[0].cycle(0)
    with pytest.raises(IndexError):
        diagrams[5]
