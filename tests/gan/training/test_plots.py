import numpy as np
import torch
from matplotlib.image import imread
from scipy.stats import pearsonr

import xytopo_gan as xg
from xytopo_gan.networks.unet import UNet
from xytopo_gan.training.plots import PANELS, embedding_figure, monitoring_figure


def test_a_run_draws_its_metrics(spins, tiny, tmp_path):
    metrics = xg.train(spins, tmp_path, tiny, steps=2).metrics
    for name in ("monitoring.png", "embedding.png"):
        assert imread(tmp_path / name).std() > 0.05
    hot = metrics[metrics["temperature"] == 0.8]
    for name, ax in zip(PANELS, monitoring_figure(metrics).axes, strict=True):
        lines = {line.get_label(): line.get_xydata() for line in ax.lines}
        for side in ("generated", "data"):
            np.testing.assert_array_equal(
                lines[f"{side}, T = 0.8"], hot[["step", f"{side}_{name}"]]
            )


@torch.no_grad()
def test_the_embedding_shows_what_the_last_adain_does_to_features():
    torch.manual_seed(0)
    generator = UNet((8, 8), [0.2, 0.5, 0.8])
    features = 1000 * torch.randn(3, 32, 8, 8)  # so wide that ε does not count
    styled = generator.decoder[-1].adain(features, generator.embedding.weight).flatten(2).numpy()
    panels = embedding_figure(generator).axes[:2]
    for ax, values in zip(panels, (styled.mean(2), styled.var(2)), strict=True):
        expected = [[pearsonr(one, other).statistic for one in values] for other in values]
        np.testing.assert_allclose(ax.images[0].get_array(), expected, atol=1e-4)
