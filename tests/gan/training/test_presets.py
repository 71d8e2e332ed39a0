import math

import pytest

import xytopo_gan as xg


@pytest.mark.parametrize(
    ("shape", "defects", "rate", "critic_steps"),
    [((16, 16), 2, 1e-4, 10), ((32, 32), 2, 5e-5, 20), ((16, 16), 4, 5e-5, 20)],
)
def test_paper_has_the_published_settings(shape, defects, rate, critic_steps):
    preset = xg.PRESETS["paper"].suited_to(shape, defects)
    assert (preset.generator_rate, preset.critic_steps) == (rate, critic_steps)
    assert (preset.batch_size, preset.critic_rate, preset.penalty) == (64, 1e-4, 1)
    assert preset.steps == math.ceil(120 * 315_000 / (64 * critic_steps))
    assert {preset.rate_factor(step) for step in (0, 1000, preset.steps - 1)} == {1}


def test_the_rate_rises_and_then_falls_along_a_cosine():
    preset = xg.Preset("test", "unet", steps=10_000, warm_up=3, final_rate=0.1)
    factors = [preset.rate_factor(step) for step in (0, 1, 3, 5000, 10_000)]
    assert factors == pytest.approx([0.25, 0.5, 1, 0.55, 0.1])
