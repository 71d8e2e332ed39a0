import numpy as np
import pandas as pd
import pytest

import xytopo as xt
import xytopo_gan as xg
from benchmarks.quench import quench
from xytopo_gan.simulation.bonds import branch_cuts, continuum_state
from xytopo_gan.tracks import draw_along, pattern


def cold(patterns, sectors):
    """Fields without spin waves, each turned at random as a generator's are."""
    states = [continuum_state(branch_cuts(*each)) for each in zip(patterns, sectors, strict=True)]
    return xt.Spins(np.stack(states) + np.random.default_rng(0).uniform(0, 6, (len(states), 1, 1)))


def pair(n, vortex, antivortex):
    rows = [
        (t, particle, *place(t), charge)
        for t in range(n)
        for particle, (place, charge) in enumerate([(vortex, 1), (antivortex, -1)])
    ]
    return pd.DataFrame(rows, columns=["frame", "particle", "y", "x", "charge"])


def likeness(spins):
    return np.cos(np.diff(spins.angles, axis=0)).mean(axis=(1, 2))


def test_the_pattern_of_a_fields_particles_is_its_winding_numbers():
    spins = xt.Spins(np.random.default_rng(0).uniform(0, 6.3, (1, 9, 12)))
    table, expected = xt.particles(spins), xt.winding_numbers(spins)[0]
    np.testing.assert_array_equal(pattern(table, (9, 12)), expected)
    np.testing.assert_array_equal(pattern(table.assign(x=table.x - 36), (9, 12)), expected)
    assert not pattern(table[:0], 4).any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"charge": [1, 1, 1, -1]}, "net charge"),
        ({"charge": [0.5, -0.5, 1, -1]}, r"\+1 or -1"),
        ({"x": [0, 1, 0.5, 3]}, "share the plaquette"),
        ({"x": [0, 1, np.nan, 3]}, "finite"),
        ({"x": [0, 1]}, "one number for each"),
        ({"x": list("abcd")}, "numbers"),
        ({"frame": [0, 0, 1, 1]}, "several of frame"),
    ],
)
def test_bad_tables_are_refused(changes, message):
    with pytest.raises(xt.InputError, match=message):
        pattern({"y": [1] * 4, "x": [0, 1, 2, 3], "charge": [1, -1, 1, -1]} | changes, 8)


@pytest.mark.parametrize(("dy", "dx"), [(0, 1), (-1, 0), (0.6, -0.8)])
@pytest.mark.parametrize("named", [True, False])
def test_the_field_does_not_jump_when_a_vortex_goes_around_the_torus(dy, dx, named):
    table = pair(41, lambda t: (10.5 + dy * t, 12.5 + dx * t), lambda t: (7.5, 9.5))
    film = draw_along(cold, table if named else table.drop(columns="particle"), (20, 24))
    assert likeness(film).min() > 0.9
    turns = np.diff(xt.torus_windings(film)[[0, -1]], axis=0)[0]
    np.testing.assert_allclose(turns, (-40 * dx / 24, 40 * dy / 20), atol=0.7)


def test_a_pair_that_annihilates_around_the_back_leaves_a_turn():
    table = pair(7, lambda t: (4.5, 8.5 + t), lambda t: (4.5, 7.5 - t))
    later = pair(1, lambda t: (1.5, 1.5), lambda t: (2.5, 1.5)).assign(frame=9, particle=[2, 3])
    film = draw_along(cold, pd.concat([later, table]), 16, windings=(0, 1))
    assert xt.torus_windings(film)[[0, 7, 8, 9]].tolist() == [[0, 1]] + [[-1, 1]] * 3


def test_many_pairs_can_carry_more_than_half_a_turn_in_one_step():
    rows = [
        pair(2, lambda t, y=y: (y, 9 + 2 * t), lambda t, y=y: (y, 7 - 2 * t))
        for y in (2, 12, 22, 32)
    ]
    table = pd.concat([each.assign(particle=each.particle + 2 * i) for i, each in enumerate(rows)])
    assert xt.torus_windings(draw_along(cold, table, (40, 20)))[:, 0].tolist() == [0, -1]


def test_frames_that_were_left_out_are_not_taken_for_empty():
    table = pair(9, lambda t: (4.5, 8.5), lambda t: (4.5, 3.5))
    assert len(draw_along(cold, table[table.frame.isin([2, 3, 8])], 12)) == 3


def test_tracking_a_rebuilt_quench_gives_its_tracks_and_its_windings_back():
    film = xt.Spins(quench(24, 300, temperature=0.1, seed=1, skip=40)[::15])
    tracks, windings = xt.track(film), xt.torus_windings(film)
    rebuilt = xg.load_generator().generate_along(tracks, 24, 0.3, seed=0, windings=windings[0])
    again = xt.track(rebuilt).table
    assert len(tracks.events) > 2
    pd.testing.assert_frame_equal(
        *(t[["frame", "y", "x"]] // 1 % 24 for t in (again, tracks.table))
    )
    given, found = (t.index.to_series().groupby(t.particle).shift() for t in (tracks.table, again))
    assert (given == found).sum() >= given.count() - 2 > 100  # three may meet, with a near tie
    np.testing.assert_array_equal(xt.torus_windings(rebuilt), windings)
    with pytest.raises(xt.InputError, match="whole 32×32 torus"):
        xg.load_generator().generate_along(tracks, 32, 0.3)
