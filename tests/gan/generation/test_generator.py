import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import xytopo as xt
import xytopo_gan as xg
from xytopo.physics.defects import torus_windings
from xytopo.physics.measures import sample_measures
from xytopo_gan.generation.generator import SHIPPED_WEIGHTS
from xytopo_gan.generation.request import Request
from xytopo_gan.networks.saved import write_generator
from xytopo_gan.networks.spinwave.generator import SpinWaveGenerator

PAIR = xg.vortex_pair(8, (0, 2))
BLOCKS = np.kron([[1, 0, 0, 0], [0, 0, 0, 0], [0, 0, -1, 0], [0, 0, 0, 0]], np.ones((2, 2)))


@pytest.mark.parametrize(
    ("offset", "temperature"),
    [
        ((0, 5), 0.1),
        ((0, 1), 0.9),
        ((2, 2), 0.45),
    ],
)
def test_the_shipped_weights_match_the_simulator(generator, offset, temperature):
    pattern = xg.vortex_pair(16, offset)
    real = sample_measures(xg.simulate(16, temperature, 4000, pattern, seed=0))
    fake = sample_measures(generator.generate(pattern, temperature, 4000, refine=0, seed=0))
    for name in ("energy", "magnetization"):
        assert xt.wasserstein_agreement(real[name], fake[name]) > 0.98
    assert fake["energy"].var() == pytest.approx(real["energy"].var(), rel=0.15)
    assert not fake["defect_error"].any()
    assert abs(np.exp(1j * fake["global_angle"]).mean()) < 0.05


def test_the_demo_sample_is_the_shipped_models_raw_output(generator):
    path = SHIPPED_WEIGHTS["spinwave"].with_name("demo.npz")
    demo = xt.load(path)
    again = generator.generate_like(demo, refine=0, seed=demo.provenance["seed"])
    assert np.abs(np.exp(1j * again.angles) - np.exp(1j * demo.angles)).max() < 0.01
    assert path.stat().st_size <= 1e6
    assert all(weights.stat().st_size <= 2e6 for weights in SHIPPED_WEIGHTS.values())


@pytest.mark.parametrize(("offset", "temperature"), [((0, 1), 0.2), ((0, 5), 0.8)])
def test_the_shipped_unet_is_near_the_simulator_with_no_correction(offset, temperature):
    real = xg.simulate(16, temperature, 500, xg.vortex_pair(16, offset), seed=0)
    fake = xg.load_generator("paper-small").generate_like(real, seed=0)
    assert (fake.provenance["corrected"], fake.provenance["refinement"]) == (False, 0)
    real, fake = sample_measures(real), sample_measures(fake)
    for name in ("energy", "magnetization"):
        assert xt.wasserstein_agreement(real[name], fake[name]) > 0.9
    assert fake["energy"].var() == pytest.approx(real["energy"].var(), rel=0.3)
    assert fake["defect_error"].mean() <= 1e-4


def test_a_run_comes_before_the_shipped_model_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert xg.load_generator("spinwave").network.shape == xg.load_generator().network.shape
    with pytest.raises(xt.InputError, match="no generator"):
        xg.load_generator("./spinwave")
    network = SpinWaveGenerator((4, 6), (0.5,), channels=4, width=4)
    write_generator(network, tmp_path / "spinwave")
    assert xg.load_generator("spinwave").network.shape == (4, 6)
    assert xg.load_generator().network.shape != (4, 6)


@pytest.mark.parametrize("size", [16, (9, 20), 33])
def test_saved_samples_have_exactly_the_defects(generator, size, tmp_path):
    patterns = np.stack([xg.random_pairs(size, 8, seed=seed) for seed in range(20)])
    generator.generate(patterns, np.linspace(0.05, 1.2, 20), refine=0, seed=0).save(
        tmp_path / "fake.npz"
    )
    spins = xt.load(tmp_path / "fake.npz")
    assert np.array_equal(xt.winding_numbers(spins), patterns)
    assert spins.provenance["wrong_defects"] == 0


def test_one_seed_gives_one_result_and_leaves_torchs_stream_alone(generator):
    state = torch.get_rng_state()
    first = generator.generate(PAIR, 0.5, 5)
    again = generator.generate(PAIR, 0.5, 5, seed=first.provenance["seed"])
    assert np.array_equal(first.angles, again.angles)
    assert not np.array_equal(first.angles, generator.generate(PAIR, 0.5, 5).angles)
    assert torch.equal(state, torch.get_rng_state())


def test_refinement_moves_the_spins_keeps_the_defects_and_is_recorded(generator):
    plain, refined = (generator.generate(PAIR, 0.5, 5, sweeps, seed=0) for sweeps in (0, 3))
    assert (plain.provenance["refinement"], refined.provenance["refinement"]) == (0, 3)
    assert np.abs(np.sin(plain.angles - refined.angles)).mean() > 0.1
    assert (xt.winding_numbers(refined) == PAIR).all()


def test_like_a_free_ensemble_takes_each_samples_own_defects(generator):
    real = xg.simulate(12, 0.9, 100, seed=0)
    fake = generator.generate_like(real, seed=0)
    assert xt.winding_numbers(real).any()
    assert np.array_equal(xt.winding_numbers(fake), xt.winding_numbers(real))
    assert fake.defects is None
    assert generator.generate_like(real[:5], refine=0, seed=0).log_q is None


@pytest.mark.parametrize("refine", [0, None])
def test_each_sample_is_in_its_sector_and_like_copies_that(generator, refine):
    asked = np.array([(0, 0), (1, 0), (-1, 1)])
    spins = generator.generate(xg.vortex_pair((12, 10), (1, 2)), 0.5, None, refine, 0, sector=asked)
    assert np.array_equal(torus_windings(spins), asked)
    assert np.array_equal(torus_windings(generator.generate_like(spins, refine, 1)), asked)


def test_the_default_sectors_are_the_simulators():
    rng, tied = np.random.default_rng(0), 0
    for _ in range(30):
        pattern = xg.random_pairs((4, 6), 2, seed=rng)
        request, expected = Request.checked(pattern, 0.5, 64, None, rng), xg.sectors(pattern)
        assert set(map(tuple, request.sector.tolist())) == set(expected)
        assert (request.ties == len(expected)).all()
        tied += len(expected) > 1
    assert tied


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"temperature": None}, "no temperature"),
        ({"symmetry": "nematic"}, "polar XY spins"),
        ({"periodic": (True, False), "defects": None}, "whole torus"),
    ],
)
def test_like_refuses_what_the_model_cannot_draw(generator, changes, message):
    real = generator.generate(PAIR, 0.5, 2, seed=0)
    with pytest.raises(xt.InputError, match=message):
        generator.generate_like(replace(real, **changes))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"temperature": 1.3}, "from 0.05 to 1.2"),
        ({"temperature": 0}, "above 0"),
        ({"temperature": np.nan}, "finite"),
        ({"temperature": None}, "temperature"),
        ({"temperature": [0.2, 0.3]}, "one for each"),
        ({"defects": None}, "defects"),
        ({"defects": np.abs(PAIR)}, "net charge"),
        ({"defects": BLOCKS}, "no state"),
        ({"defects": np.stack([PAIR, PAIR, BLOCKS])}, "no state"),
        ({"defects": np.stack([PAIR, PAIR, 2 * PAIR])}, "-1, 0 or 1"),
        ({"defects": np.pad(BLOCKS, 250)}, "no state"),
        ({"sector": (0, 4)}, "no state"),
        ({"defects": xg.vortex_pair(4, (0, 2)), "sector": (-1, 1.5)}, "whole numbers"),
        ({"sector": 1}, "two whole numbers"),
        ({"sector": [(0, 0), (0, 1)]}, "one for each"),
        ({"n": 0}, "1 or more"),
        ({"n": 10**12}, "GB"),
        ({"refine": -1}, "0 or more"),
    ],
)
def test_bad_arguments_are_refused(generator, arguments, message):
    with pytest.raises(xt.InputError, match=message):
        generator.generate(**{"defects": PAIR, "temperature": 0.5, "n": 3} | arguments)


@pytest.mark.parametrize("preset", xg.PRESETS)
def test_a_run_of_any_preset_loads_and_generates(preset, tmp_path):
    data = xg.simulate(8, 0.5, 32, PAIR, seed=0)
    xg.train(
        data,
        tmp_path,
        replace(xg.PRESETS[preset], batch_size=2, critic_steps=1),
        steps=1,
        device="cpu",
    )
    trained = xg.load_generator(tmp_path)
    fake = trained.generate_like(data, seed=0)
    wrong = (xt.winding_numbers(fake) != PAIR).any(axis=(1, 2)).sum()
    assert fake.provenance["wrong_defects"] == wrong
    assert (wrong == 0) == (preset != "paper")
    assert not fake.provenance["corrected"]
    assert (fake.log_q is not None) == (preset == "spinwave")
    if preset != "spinwave":
        with pytest.raises(xt.InputError, match="least twist"):
            trained.generate(PAIR, 0.5, 2, sector=(1, 0))
    assert preset in repr(trained)
    with pytest.raises(xt.InputError, match="this model serves"):
        trained.generate(PAIR, 0.6)


def test_the_validation_example_draws_the_papers_figures(tmp_path):
    network = SpinWaveGenerator((4, 4), (0.5,), channels=4, width=4)
    write_generator(network, tmp_path / "generator.safetensors")
    example = runpy.run_path(Path(__file__).parents[3] / "examples" / "validate_generator.py")
    words = ["--model", str(tmp_path), "-o", str(tmp_path), "-n", "20"]
    example["main"](words, standalone_mode=False)
    assert {path.name[:5] for path in tmp_path.glob("*.png")} == {
        "fig09",
        "fig10",
        "fig11",
        "fig12",
    }
    assert (tmp_path / "report.html").exists()
