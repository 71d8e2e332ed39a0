import numpy as np
import torch

import xytopo_gan as xg


def test_the_callers_default_type_and_autocast_do_not_change_the_samples(request):
    def draw():
        return xg.load_generator().generate(xg.vortex_pair(8, (0, 3)), 0.5, 4, seed=0).angles

    expected = draw()
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    torch.set_default_dtype(torch.float64)
    with torch.autocast("cpu"):
        np.testing.assert_array_equal(draw(), expected)
    assert torch.get_default_dtype() == torch.float64
