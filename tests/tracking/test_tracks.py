import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import xytopo as xt
import xytopo_gan as xg
from benchmarks.quench import followed, quench
from tests.physics import naive
from tests.tracking import fields
from xytopo.tracking import links
from xytopo.tracking.events import ENDINGS


def film(shape, *frames):
    return np.stack([fields.defects(shape, *cores) for cores in frames])


def kinds(tracks):
    return list(zip(tracks.events.frame, tracks.events.kind, strict=True))


@pytest.fixture(scope="module")
def frames():
    return quench(64, 300, temperature=0.1, seed=0, skip=30)


@pytest.mark.parametrize("kind", ["polar", "nematic", "vector"])
@pytest.mark.parametrize("periodic", [(True, True), (True, False), (False, False)])
def test_events_account_for_every_particle_even_between_unrelated_frames(kind, periodic, caplog):
    spins = naive.random_spins(kind, periodic, masked=not periodic[1], n=12, shape=(9, 13))
    tracks = xt.track(spins)
    table, alive = tracks.table, set()
    assert (table.groupby("particle").charge.nunique() == 1).all()
    assert not table.duplicated(["frame", "particle"]).any()
    charge = table.groupby("particle").charge.first()
    for frame in range(12):
        for event in tracks.events[tracks.events.frame == frame].itertuples():
            who = {event.particle, event.partner} - {-1}
            assert charge[list(who)].sum() == event.charge
            assert who <= alive if event.kind in ENDINGS else not who & alive
            alive ^= who
        seen = set(table.particle[table.frame == frame])
        assert seen == alive or frame == 0
        alive = seen
    if kind != "vector":
        np.testing.assert_array_equal(tracks.counts().charge, xt.winding_numbers(spins).sum((1, 2)))
        assert all(periodic) == set(tracks.events.kind).isdisjoint({"entry", "exit"})
        assert "save frames more often" in caplog.text


def test_positions_are_unwrapped_around_the_torus():
    field = xg.ground_state(xg.vortex_pair(16, (0, 6)))
    tracks = xt.track(xt.Spins(np.stack([np.roll(field, (-2 * t, t), (0, 1)) for t in range(30)])))
    assert tracks.n_particles == 2 and tracks.events.empty and not tracks.warning
    steps = tracks.table.groupby("particle")[["y", "x"]].diff().dropna()
    np.testing.assert_allclose(steps, np.broadcast_to((-2, 1), (58, 2)), atol=0.02)
    msd = tracks.msd()
    np.testing.assert_allclose(msd, 5.0 * np.outer(msd.index**2, [1, 1, 1]), rtol=1e-2)


def test_a_pair_is_created_and_annihilates():
    pairs = [[(9.5, 10.2 - d, 1), (9.5, 10.2 + d, -1)] for d in (1, 2, 1)]
    tracks = xt.track(film((20, 20), [], *pairs, []), periodic=False)
    assert kinds(tracks) == [(1, "creation"), (4, "annihilation")]
    np.testing.assert_allclose(tracks.events[["y", "x"]], [(9.5, 10.2)] * 2, atol=0.05)
    assert tracks.counts().positive.tolist() == [0, 1, 1, 1, 0]


def test_a_defect_leaves_through_an_edge_while_another_enters_far_away():
    frames = [[(5.5, 26.3 + 2 * t, 0.5), (15.5, 2 * t - 2.7, 0.5)] for t in range(4)]
    tracks = xt.track(film((20, 30), *frames), periodic=False, symmetry="nematic")
    assert kinds(tracks) == [(2, "exit"), (2, "entry")]
    assert tracks.events.charge.tolist() == [0.5, 0.5]


def test_a_defect_passes_under_a_mask():
    valid = np.ones((21, 30), bool)
    valid[7:14, 12:18] = False
    frames = film(valid.shape, *[[(10.4, 6.5 + 2 * t, -1)] for t in range(9)])
    assert kinds(xt.track(frames, periodic=False, valid=valid)) == [(3, "exit"), (6, "entry")]


def test_a_defect_that_runs_along_an_edge_stays_one():
    frames = film((12, 40), *[[(1.4, 3.5 + 3 * t, 1)] for t in range(11)])
    assert xt.track(frames, periodic=False).n_particles == 1


def test_a_short_lived_pair_does_not_end_the_track_of_a_defect_beside_it():
    old, young = (10.5, 8.5, 1), [(10.5, 9.6, -1), (10.5, 10.9, 1)]
    tracks = xt.track(film((20, 20), [old], [old, *young], young[1:], young[1:]), periodic=False)
    assert tracks.table.query("particle == 0").frame.tolist() == [0, 1, 2, 3]
    created, annihilated = tracks.events[["particle", "partner"]].to_numpy().tolist()
    assert created == annihilated


def test_skyrmions_move_collapse_and_leave():
    centres = [[(12, 40 + 4 * t), (36, 20)][: 2 - (t > 2)] for t in range(5)]
    frames = np.stack([fields.skyrmions((48, 80), *each, radius=3) for each in centres])
    assert kinds(xt.track(frames, periodic=True)) == [(3, "collapse")]
    assert kinds(xt.track(frames[:, :, :54], periodic=False)) == [(3, "collapse"), (4, "exit")]
    assert kinds(xt.track(frames[::-1], periodic=True)) == [(2, "nucleation")]


def test_a_thinned_quench_has_the_links_of_the_whole(frames):
    whole, thinned = (
        [np.argwhere(now[:, None] == after).tolist() for now, after in pairwise(each)]
        for each in (followed(xt.track(frames).table)[::20], followed(xt.track(frames[::20]).table))
    )
    assert whole == thinned and sum(map(len, whole)) > 400


def test_every_way_of_handing_in_a_film_gives_the_same_tracks(frames, tmp_path, monkeypatch):
    expected = xt.track(xt.as_spins(frames), workers=1)
    monkeypatch.setattr(links, "_BATCH", 500)
    np.save(tmp_path / "film.npy", frames)
    ways = {
        "array": (frames, {}),
        "iterator": (iter(frames), {}),
        "parts": ([xt.as_spins(frames[:7]), xt.as_spins(frames[7:])], {}),
        "file": (tmp_path / "film.npy", {}),
        "degrees": (np.degrees(frames), {"units": "degrees"}),
        "vectors": (np.stack([np.cos(frames), np.sin(frames)], axis=1), {}),
        "time last": (np.moveaxis(frames, 0, -1), {"layout": "yxn"}),
    }
    for name, (given, options) in ways.items():
        tracks = xt.track(given, workers=2, **options)
        pd.testing.assert_frame_equal(tracks.table, expected.table, atol=0.01, obj=name)
        assert tracks.n_frames == 300


def test_a_site_that_is_missing_once_is_masked_throughout(frames):
    frames = frames.copy()
    frames[131, 5, 5] = np.nan
    assert xt.track(frames, valid="finite").last.n_sites == 64 * 64 - 1
    with pytest.raises(xt.InputError, match=r"sample 131.*y=5, x=5"):
        xt.track(frames)


def test_memory_does_not_grow_with_the_film():
    field = xg.ground_state(xg.vortex_pair(128, (0, 9))).astype(np.float32)
    long = np.broadcast_to(field, (1000, 128, 128))
    xt.track(long[:2])
    for frames in (long, iter(long)):
        tracemalloc.start()
        assert xt.track(frames, workers=1).n_particles == 2
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < long.nbytes / 4


def test_bad_films_are_refused():
    with pytest.raises(xt.InputError, match="no frames"):
        xt.track(iter([]))
    with pytest.raises(xt.InputError, match=r"item 1 .* differs from the first"):
        xt.track([np.zeros((4, 4)), np.zeros((5, 4))])


def test_films_without_defects_or_of_one_frame(frames):
    for tracks in (xt.track(np.zeros((5, 8, 8))), xt.track(frames[-1])):
        assert tracks.events.empty and tracks.msd().empty and "none" in tracks.summary()


def test_trackpy_takes_the_table(frames):
    trackpy = pytest.importorskip("trackpy")
    tracks = xt.track(frames[:40])
    long = trackpy.filter_stubs(tracks.table, 40).reset_index(drop=True)
    ours = replace(tracks, table=long).msd()["all"]
    theirs = trackpy.emsd(long, mpp=1, fps=1, max_lagtime=39)
    np.testing.assert_allclose(ours, theirs.to_numpy()[ours.index - 1])


def test_pair_correlation_is_one_far_apart_and_shows_bound_pairs():
    hot = xt.Spins(np.random.default_rng(0).uniform(0, 2 * np.pi, (20, 32, 32)))
    g = xt.track(hot).pair_correlation()
    np.testing.assert_allclose(g[g.index > 3], 1, atol=0.1)
    assert g.unlike.iloc[0] > 1.5 > 0.7 > g.like.iloc[0]


def test_the_layers_of_a_film_are_not_taken_for_time():
    xarray = pytest.importorskip("xarray")
    layers = [[fields.skyrmions((20, 30), (9 + z, 8 + t)) for z in range(3)] for t in range(6)]
    film = xarray.DataArray(np.array(layers), dims=("time", "z", "y", "x", "component"))
    tracks = xt.track(film)
    expected = [(10, 8 + t) for t in range(6)]
    np.testing.assert_allclose(tracks.table[["y", "x"]], expected, atol=0.01)
    assert "middle layer" in tracks.summary()
    np.testing.assert_allclose(xt.track(film[0]).table.y, [9, 10, 11], atol=0.01)


def test_a_list_of_frames_takes_the_options_of_their_stack():
    frames = film((40, 64), *[[(20.3, 12.4 + t, 1)] for t in range(5)])
    frames[3, 2, 2] = np.nan
    options = {"periodic": False, "valid": "finite", "temperature": np.arange(1, 6)}
    pd.testing.assert_frame_equal(*(xt.track(f, **options).table for f in (frames, list(frames))))
    with pytest.raises(xt.InputError, match=r"item 3 .* one mask"):
        xt.track(iter(frames), **options)


def test_frames_of_several_chains_get_a_warning(frames):
    assert "2 Markov chains" in xt.track(frames[:6], chain=[0, 0, 0, 1, 1, 1]).warning
