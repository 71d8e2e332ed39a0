import numpy as np
import pytest

from tests.io.ensembles import spin_waves


@pytest.fixture
def angles():
    """Six warm configurations of 8×12 on a torus, in [0, 2π)."""
    return spin_waves(6, (8, 12), 0.7) % (2 * np.pi)


@pytest.fixture
def rng():
    return np.random.default_rng(5)
